"""`Rows` that stay on the device or stream through it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import cuda

from covey.arrays import Floats, Ints, detached
from covey.engines.gpu.launches import Table, compute, starves, total
from covey.engines.gpu.storage import Stored, device_lock, store
from covey.engines.lloyd_state import Centres
from covey.engines.memory import MemoryRows, as_points
from covey.engines.rows import Block, Nearest
from covey.errors import CoveyError
from covey.kernels.cuda.assign import SPAN, find_nearest, sum_clusters, sum_listed
from covey.kernels.cuda.tasks import THREADS, take_rows

_BLOCK_CELLS = 2**28
_BLOCK_ROWS = 2**25


@dataclass(frozen=True)
class DeviceMatrix:
    """A view of a C-ordered matrix on the device."""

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
    with device_lock():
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
    device = getattr(array, "device", None)  # CuPy numbers it by `id`, and PyTorch by `index`.
    number = getattr(device, "id", getattr(device, "index", None))
    if isinstance(number, int) and number:
        raise CoveyError(
            f"The array is on GPU {number}, but Covey uses the first. "
            "Move it there, or set CUDA_VISIBLE_DEVICES."
        )
    flat = {**interface, "shape": (int(np.prod(shape)),), "strides": None, "stream": None}
    with device_lock():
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


class _GpuBlock(Block):
    def __init__(self, points: Any, origin: Floats, weights: Floats | None, start: int) -> None:
        self.points, self.origin, self.weights, self.start = points, origin, weights, start
        stored = points.stored if isinstance(points, DeviceMatrix) else store(points)
        self._table = Table(stored, len(self), origin, None if weights is None else store(weights))

    def sum_clusters(self, centres: Centres) -> Floats:
        k, width = centres.exact.shape
        sets = max(1, THREADS // (k * width))  # So that few clusters still keep a team busy.
        cells = k * sets * (2 * width + 1)
        if sets == 1 and starves(cells):
            sums = self._sum_by_cluster(centres, cells)
        else:
            sums = total(sum_clusters, self._table, centres.exact, cells, SPAN)
        sums = sums.reshape(k, sets, -1).sum(axis=1)
        columns, squares, sizes = np.split(sums, (width, 2 * width), axis=1)
        return np.column_stack([columns, sizes, squares.sum(axis=1)])

    def _sum_by_cluster(self, centres: Centres, cells: int) -> Floats:
        """Label the rows in one launch and sum them in another, which needs no partial sums."""
        labels, k = self.labels(centres), len(centres.exact)
        rows = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")  # A radix sort.
        given = np.concatenate([[0], np.bincount(labels, minlength=k).cumsum(), rows])
        return compute(sum_listed, self._table, given, k, cells, centres.exact.size)

    def labels(self, centres: Centres) -> Ints:
        return self._find(centres, 1)[0].astype(np.int32)

    def nearest(self, centres: Centres) -> Nearest:
        labels, squared, second = self._find(centres, 3)
        return Nearest(labels.astype(np.int32), squared, second.astype(np.float32))

    def _find(self, centres: Centres, fields: int) -> Floats:
        k, rows = len(centres.exact), len(self)
        found = compute(find_nearest, self._table, centres.exact, k, fields * rows, rows)
        return found.reshape(fields, rows)


class GpuRows(MemoryRows):
    """Blocks of a NumPy array or a `DeviceMatrix`. They remember nothing between passes."""

    concurrent = True
    _block = _GpuBlock

    @staticmethod
    def _checked(points: Any) -> Any:
        return points if isinstance(points, DeviceMatrix) else as_points(points)

    def _block_bounds(self) -> list[tuple[int, int]]:
        """Few and large, yet small enough to stream. Free memory has no say, so no result moves."""
        height = max(1, min(_BLOCK_ROWS, _BLOCK_CELLS // len(self.origin)))
        return [(at, min(at + height, self.n_rows)) for at in range(0, self.n_rows, height)]
