"""Caps on the time and memory of a child process."""


def caps(megabytes):
    """Lines of Python that cap the process which runs them.

    Address space says little, as libraries reserve far more than they use. macOS refuses any cap.
    """
    return f"""
import contextlib, resource
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
with contextlib.suppress(ValueError):
    resource.setrlimit(resource.RLIMIT_DATA, ({megabytes} << 20, {megabytes} << 20))
"""
