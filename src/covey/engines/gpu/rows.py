"""The seam's operations, on rows that stay on the card or stream through it."""

from typing import Any

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.block import Block, Nearest
from covey.engines.centres import Centres
from covey.engines.gpu.arrays import DeviceMatrix
from covey.engines.gpu.launches import Table, compute, total
from covey.engines.gpu.storage import store
from covey.engines.memory import MemoryRows, as_points
from covey.kernels.cuda.assign import find_nearest, sum_clusters
from covey.kernels.cuda.members import SPAN
from covey.kernels.cuda.tasks import THREADS

_BLOCK_CELLS = 2**28
_BLOCK_ROWS = 2**25


class _GpuBlock(Block):
    def __init__(self, points: Any, origin: Floats, weights: Floats | None, start: int) -> None:
        self.points, self.origin, self.weights, self.start = points, origin, weights, start
        stored = points.stored if isinstance(points, DeviceMatrix) else store(points)
        self._table = Table(stored, len(self), origin, None if weights is None else store(weights))

    def sum_clusters(self, centres: Centres) -> Floats:
        k, width = centres.exact.shape
        sets = max(1, THREADS // (k * width))  # So that few clusters still keep a team busy.
        sums = total(sum_clusters, self._table, centres.exact, k * sets * (2 * width + 1), SPAN)
        sums = sums.reshape(k, sets, -1).sum(axis=1)
        columns, squares, sizes = np.split(sums, (width, 2 * width), axis=1)
        return np.column_stack([columns, sizes, squares.sum(axis=1)])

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
