"""Where arrays lie on the device. Every allocation is a plain one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from covey.arrays import Floats

_SLAB_CELLS = 2**23
_SHARED_CELLS = _SLAB_CELLS // 4
_RESERVE_BYTES = 2**32  # For one streamed block, with its weights and its results.

_lock = threading.RLock()
_slabs: dict[np.dtype[Any], "Stored"] = {}
_scratch: dict[str, Any] = {}


class Stored(NamedTuple):
    """An offset in a flat array, which is on the device unless it has to be streamed."""

    buffer: Any
    at: int


@contextmanager
def device_lock() -> Iterator[None]:
    """Sole use of the first GPU, from whichever thread."""
    with _lock:
        cuda.current_context()  # The thread keeps it, for when Numba frees an array later.
        with cuda.gpus[0]:
            yield


def store(array: Floats) -> Stored:
    """Put `array` on the device, or leave it to be streamed if there is no room.

    Small arrays share a slab, so that one launch can reach many. It is freed with the last of them.
    """
    flat = np.ascontiguousarray(array).reshape(-1)
    with device_lock():
        if flat.size > _SHARED_CELLS:
            return Stored(cuda.to_device(flat) if _has_room(flat.nbytes) else flat, 0)
        free = _slabs.get(flat.dtype)
        if free is None or free.at + flat.size > _SLAB_CELLS:
            free = Stored(cuda.device_array(_SLAB_CELLS, flat.dtype), 0)
        free.buffer[free.at : free.at + flat.size].copy_to_device(flat)
        _slabs[flat.dtype] = Stored(free.buffer, free.at + flat.size)
        return free


def resident(buffer: Any) -> Any:
    """`buffer` on the device. A streamed one is copied there for as long as the result is held."""
    return cuda.to_device(buffer) if isinstance(buffer, np.ndarray) else buffer


def scratch(purpose: str, size: int, dtype: Any) -> Any:
    """A flat array that is good until `device_lock` is left. Small ones reuse their memory."""
    if size > _SLAB_CELLS:
        return cuda.device_array(size, dtype)
    if purpose not in _scratch or _scratch[purpose].size < size:
        _scratch[purpose] = cuda.device_array(min(2 * size, _SLAB_CELLS), dtype)
    return _scratch[purpose][:size]


def _has_room(size: int) -> bool:
    context = cuda.current_context()
    free, total = context.get_memory_info()
    needed = size + min(_RESERVE_BYTES, total / 2)
    if free < needed:  # Numba puts off freeing what is no longer used.
        context.deallocations.clear()
        free, _ = context.get_memory_info()
    return free >= needed
