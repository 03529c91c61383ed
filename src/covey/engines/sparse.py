"""The engine for a SciPy sparse matrix, whose zeros stay unwritten."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from covey.arrays import Floats, Ints, read_only, without_repeats
from covey.engines.lloyd_state import Centres
from covey.engines.memory import MemoryRows
from covey.engines.rows import Block, Nearest, block_bounds
from covey.engines.threads import parallel_map
from covey.kernels.columnwise import transpose
from covey.kernels.sparse_rows import add_rows, find_nearest

_FEW_CELLS = 2**16
_CELLS_PER_VALUE = 8
_MOSTLY_USED = 0.9
_ROUNDING = 1e-13  # Of a squared length: a row this near to a centre lies on it.


def is_nearly_dense(matrix: Any) -> bool:
    """Whether a sparse matrix would take little more memory as an array, which is faster."""
    return bool(matrix.shape[0] * matrix.shape[1] <= max(_FEW_CELLS, _CELLS_PER_VALUE * matrix.nnz))


class SparseBlock(Block):
    """All the rows of a matrix. Threads share its work by rows, so that no centre is held twice."""

    def __init__(self, points: Any, origin: Floats, weights: Floats | None, start: int) -> None:
        self.points, self.origin, self.weights, self.start = points, origin, weights, start
        self.arrays = read_only(points.data), read_only(points.indices), read_only(points.indptr)
        self.amounts = np.ones(len(self)) if weights is None else weights
        """The weight of each row."""
        self._summed: tuple[Floats, Ints] | None = None

    @cached_property
    def lengths(self) -> Floats:
        """The squared length of each row."""
        data, indices, indptr = self.arrays
        return csr_array((np.square(data), indices, indptr), self.points.shape).sum(axis=1)

    def sum_clusters(self, centres: Centres) -> Floats:
        self._summed = None
        labels, (k, width) = self.labels(centres), centres.exact.shape
        self._summed, sums = (centres.exact, labels), np.zeros((k, width + 2))
        add_rows(*self.arrays, labels, self.amounts, sums.ravel(), (1, width + 2), np.zeros(k))
        sums[:, -2] = np.bincount(labels, self.amounts, k)
        sums[:, -1] = np.bincount(labels, self.amounts * self.lengths, k)
        return sums

    def labels(self, centres: Centres) -> Ints:
        if self._summed is not None and self._summed[0] is centres.exact:
            return self._summed[1]
        return self.nearest(centres).labels

    def nearest(self, centres: Centres) -> Nearest:
        return SparseMeans.of(centres.exact).nearest(self)

    def take(self, rows: Ints) -> Floats:
        return csr_array(self.points)[rows].toarray()


class SparseMeans:
    """Centres that sparse rows can read and move in time that follows their stored values alone.

    Centre c is `table[:, c] * scales[c]`, of squared length `lengths[c]`. Scaling it writes one
    number, as in Bottou, "Stochastic gradient descent tricks" (2012).
    """

    def __init__(self, table: Floats, lengths: Floats) -> None:
        self.table, self.scales, self.lengths = table, np.ones(len(lengths)), lengths

    @classmethod
    def of(cls, centres: Floats) -> Self:
        """These centres, k by columns. If they are in Fortran order, their memory is used."""
        if centres.flags.f_contiguous:
            table = np.require(centres.T, np.float64, ("C", "W"))
        else:
            table = np.empty(centres.T.shape)
            transpose(np.require(centres, np.float64, ("C", "W")), table)
        return cls(table, np.einsum("ij,ij->i", centres, centres, dtype=np.float64))

    @classmethod
    def summed(cls, block: SparseBlock, labels: Ints, k: int) -> Self:
        """The weighted sum of each cluster's rows."""
        sums = cls(np.zeros((len(block.origin), k)), np.zeros(k))
        sums.add(block, labels, block.amounts)
        return sums

    def centres(self) -> Floats:
        """A view of the centres, k by columns, which later changes overwrite."""
        if (self.scales != 1.0).any():
            self.table *= self.scales
            self.scales = np.ones(len(self.scales))
        return self.table.T

    def scale(self, factors: Floats) -> None:
        """Multiply each centre by its factor, which may be 0."""
        self.scales, self.lengths = self.scales * factors, self.lengths * factors**2
        if self.scales.min() < 1e-30:
            self.centres()

    def add(self, block: SparseBlock, labels: Ints, amounts: Floats) -> None:
        """Add each row, times its amount, to the centre of its label."""
        k, labels = len(self.scales), labels.astype(np.int32)
        growth, amounts = np.zeros(k), amounts / self.scales[labels]
        add_rows(*block.arrays, labels, amounts, self.table.ravel(), (k, 1), growth)
        self.lengths = self.lengths + growth * self.scales**2

    def nearest(self, block: SparseBlock, without: Ints | None = None) -> Nearest:
        """Each row's nearest centre, apart from those `without`."""
        labels, scores = np.empty(len(block), np.int32), np.empty((len(block), 2))
        (data, indices, indptr), lengths = block.arrays, self.lengths.copy()
        if without is not None:
            lengths[without] = np.inf

        def search(bounds: tuple[int, int]) -> None:
            start, stop = bounds
            rows, found = indptr[start : stop + 1], (labels[start:stop], scores[start:stop])
            dots = np.empty(len(lengths))
            find_nearest(data, indices, rows, self.table, self.scales, lengths, *found, dots)

        parallel_map(search, block_bounds(len(block), len(data) // len(block) + 1))
        squared = scores.T + block.lengths
        squared[squared < _ROUNDING * block.lengths] = 0.0
        return Nearest(labels, squared[0].copy(), np.sqrt(squared[1]))


class SparseRows(MemoryRows):
    """The rows of a sparse matrix. The origin is zero, since any other would make it dense."""

    points: Any

    def __init__(self, matrix: Any, weights: Floats | None = None) -> None:
        points = csr_array(matrix, dtype=np.float64)
        points.check_format()  # Kernels check no bounds.
        self.points = without_repeats(points)
        self._divide(SparseBlock, np.zeros(matrix.shape[1]), weights)
        self.block = SparseBlock(self.points, self.origin, self.weights, 0)
        self._blocks = [self.block]
        self._used: Any = None

    def _block_bounds(self) -> list[tuple[int, int]]:
        return []  # Even a slice of all the rows would be a copy.

    def subset(self, numbers: Ints, weights: Floats | None = None) -> "SparseRows":
        return SparseRows(self.points[numbers], weights)

    def for_seeding(self, numbers: Ints) -> Any:
        return self.points[numbers]

    def sum_clusters(self, centres: Floats) -> Floats:
        return self.block.sum_clusters(Centres(centres))

    def compacted(self) -> "SparseRows":
        """The same rows without their empty columns, of which hashing leaves many."""
        points, used = self.points, np.zeros(len(self.origin), bool)
        used.put(points.indices, True)
        if not 0.0 < used.mean() < _MOSTLY_USED:
            return self
        indices = (np.cumsum(used, dtype=points.indices.dtype) - 1).take(points.indices)
        narrow = csr_array((points.data, indices, points.indptr), (self.n_rows, used.sum()))
        rows = SparseRows(narrow, self.weights)
        rows._used = used
        return rows

    def widened(self, centres: Floats) -> Floats:
        """Centres with the columns that `compacted` has dropped."""
        if self._used is None:
            return centres
        table = np.zeros((len(self._used), len(centres)), centres.dtype)
        table[np.flatnonzero(self._used)] = centres.T
        return table.T
