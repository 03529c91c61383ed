"""Arrays that are on the card already, such as CuPy's and PyTorch's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import cuda

from covey.arrays import Floats, Ints
from covey.engines.choice import detached
from covey.engines.gpu.launches import Table, compute
from covey.engines.gpu.storage import Stored, card
from covey.errors import CoveyError
from covey.kernels.cuda.tasks import take_rows


@dataclass(frozen=True)
class DeviceMatrix:
    """A view of a C-ordered matrix on the card."""

    stored: Stored
    shape: tuple[int, int]
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Ints) -> Any:
        """A view of consecutive rows, given a slice. Given their numbers, a NumPy copy."""
        width = self.shape[1]
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            stored = Stored(self.stored.buffer, self.stored.at + start * width)
            return DeviceMatrix(stored, (stop - start, width), self.dtype)
        if not len(rows):
            return np.empty((0, width), self.dtype)
        table, cells = Table(self.stored, len(self), np.zeros(width)), len(rows) * width
        taken = compute(take_rows, table, rows, len(rows), cells, cells)
        return taken.reshape(-1, width).astype(self.dtype)


def as_matrix(array: Any) -> DeviceMatrix:
    """A view of anything that has the CUDA array interface. Nothing is copied."""
    flat, shape = _flat_view(array)
    if len(shape) != 2 or 0 in shape:
        raise ValueError(f"Expected a matrix with rows and columns, got shape {shape}.")
    if flat.dtype not in (np.float32, np.float64):
        raise CoveyError(f"The array on the GPU holds {flat.dtype}. Make it float32 or float64.")
    return DeviceMatrix(Stored(flat, 0), (shape[0], shape[1]), flat.dtype)


def to_numpy(array: Any) -> Floats:
    """A copy of anything that has the CUDA array interface."""
    flat, shape = _flat_view(array)
    with card():
        return flat.copy_to_host().reshape(shape)


def _flat_view(array: Any) -> tuple[Any, tuple[int, ...]]:
    array = detached(array)
    interface = array.__cuda_array_interface__
    shape = tuple(interface["shape"])
    if not _is_packed(shape, interface.get("strides"), np.dtype(interface["typestr"]).itemsize):
        raise CoveyError(
            "The array on the GPU is not C-contiguous. "
            "Pass it through cupy.ascontiguousarray or Tensor.contiguous."
        )
    place = getattr(array, "device", None)  # CuPy numbers it by `id`, and PyTorch by `index`.
    number = getattr(place, "id", getattr(place, "index", None))
    if isinstance(number, int) and number:
        raise CoveyError(
            f"The array is on GPU {number}, but Covey uses the first. "
            "Move it there, or set CUDA_VISIBLE_DEVICES."
        )
    flat = {**interface, "shape": (int(np.prod(shape)),), "strides": None, "stream": None}
    with card():
        cuda.synchronize()  # PyTorch does not say which stream may still be writing to it.
        return cuda.from_cuda_array_interface(flat, owner=array), shape


def _is_packed(shape: tuple[int, ...], strides: tuple[int, ...] | None, step: int) -> bool:
    if strides is None:
        return True
    for length, stride in zip(reversed(shape), reversed(strides), strict=True):
        if length > 1 and stride != step:
            return False
        step *= length
    return True
