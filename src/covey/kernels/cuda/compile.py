"""The decorators through which the card's kernels are compiled and cached."""

import functools
import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import config, cuda

from covey.kernels.compile import CarefulCache

SIMULATED = bool(config.ENABLE_CUDASIM)  # type: ignore[attr-defined]

device = cuda.jit(device=True)
inline = cuda.jit(device=True, inline="always")
"""For a function that returns an array it declares, which would not outlive a call."""


@functools.cache
def _source_digest() -> str:
    """A digest of every kernel module, since the card's take constants from the CPU's."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class _Cache(CarefulCache, object if SIMULATED else cuda.dispatcher.CUDACache):  # type: ignore[misc]
    def digest(self) -> str:
        return _source_digest()


def kernel(function: Callable[..., None]) -> Any:
    """Compile `function` at its first launch, and keep the result on disk."""
    dispatcher = cuda.jit(function)
    if not SIMULATED:
        with suppress(RuntimeError):  # No folder is writable: each process compiles for itself.
            dispatcher._cache = _Cache(function)
    return dispatcher
