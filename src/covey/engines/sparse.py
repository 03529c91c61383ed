"""The engine for a SciPy sparse matrix, whose zeros stay unwritten."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from covey.arrays import Floats, Ints
from covey.engines.lloyd_state import Centres
from covey.engines.memory import MemoryRows
from covey.engines.rows import Block, Nearest, Rows, block_bounds


class _SparseBlock(Block):
    def __init__(self, points: Any, origin: Floats, weights: Floats | None, start: int) -> None:
        self.points, self.origin, self.weights, self.start = points, origin, weights, start
        self._lengths = points.multiply(points).sum(axis=1)

    def sum_clusters(self, centres: Centres) -> Floats:
        weights = np.ones(len(self)) if self.weights is None else self.weights
        members = csr_array(
            (weights, (self.labels(centres), np.arange(len(self)))),
            shape=(len(centres.exact), len(self)),
        )
        sums = (members @ self.points).toarray()
        return np.column_stack([sums, members.sum(axis=1), members @ self._lengths])

    def labels(self, centres: Centres) -> Ints:
        return self._scores(centres).argmin(axis=1).astype(np.int32)

    def nearest(self, centres: Centres) -> Nearest:
        squared = np.maximum(self._scores(centres) + self._lengths[:, None], 0.0)
        own = np.arange(len(self)), squared.argmin(axis=1)
        to_own = squared[own]
        squared[own] = np.inf
        return Nearest(own[1].astype(np.int32), to_own, np.sqrt(squared.min(axis=1)))

    def take(self, rows: Ints) -> Floats:
        return csr_array(self.points)[rows].toarray()

    def _scores(self, centres: Centres) -> Floats:
        return np.square(centres.exact).sum(axis=1) - 2.0 * (self.points @ centres.exact.T)


class SparseRows(MemoryRows):
    """The rows of a sparse matrix. The origin is zero, since any other would make it dense."""

    def __init__(self, matrix: Any, weights: Floats | None = None) -> None:
        self.points = csr_array(matrix, dtype=np.float64)
        self._divide(_SparseBlock, np.zeros(matrix.shape[1]), weights)

    def _block_bounds(self) -> list[tuple[int, int]]:
        return block_bounds(self.n_rows, 1)

    def subset(self, numbers: Ints, weights: Floats | None = None) -> Rows:
        return SparseRows(self.points[numbers], weights)
