"""The faults that users can mend."""

import importlib
from types import ModuleType


class CoveyError(ValueError):
    """A fault in the input or the options. Its message gives the cause and the remedy."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module that an extra supplies, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise CoveyError(
            f'{purpose} needs the "{extra}" extra. In a clone of Covey, run: '
            f'pip install ".[{extra}]"'
        ) from error
