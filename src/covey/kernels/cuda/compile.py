"""The decorators through which the card's kernels are compiled and cached."""

import functools
import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import config, cuda

from covey import progress

SIMULATED = bool(config.ENABLE_CUDASIM)  # type: ignore[attr-defined]

device = cuda.jit(device=True)
inline = cuda.jit(device=True, inline="always")
"""For a function that returns an array it declares, which would not outlive a call."""


@functools.cache
def _source_digest() -> str:
    """A digest of every kernel module, since the card's take constants from the CPU's."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class _Cache(object if SIMULATED else cuda.dispatcher.CUDACache):  # type: ignore[misc]
    """Numba's cache, which by itself misses a change to a callee in another file."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return (*super()._index_key(sig, codegen), _source_digest())

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = super().load_overload(sig, target_context)
        if compiled is None:
            progress.notice("Compiling for this GPU. This happens once.")
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run its head start, no more.
            super().save_overload(sig, data)


def kernel(function: Callable[..., None]) -> Any:
    """Compile `function` at its first launch, and keep the result on disk."""
    dispatcher = cuda.jit(function)
    if not SIMULATED:
        with suppress(RuntimeError):  # No folder is writable: each process compiles for itself.
            dispatcher._cache = _Cache(function)
    return dispatcher
