"""`Rows` and `Block`: the interface through which algorithms read a table, on any engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from covey.arrays import Floats, Ints, join_fields, read_only
from covey.engines.lloyd_state import Centres, LloydState
from covey.engines.screening import ScreenedState, suits_screening
from covey.kernels.kmeans_assign import own_distances
from covey.kernels.kmeans_sums import accumulate, transfer

_UNWEIGHTED = np.empty(0)

Part = TypeVar("Part")


class Nearest(NamedTuple):
    """Each row's nearest centre."""

    labels: Ints
    squared: Floats
    """The squared distance to it."""
    second: Floats
    """The distance, not squared, to the next nearest, to float32's precision."""


class Block:
    """Consecutive rows of a table, in memory.

    It remembers its last pass so that the next is quicker, but no result depends on that memory.
    An engine that keeps rows in another form or place overrides the operations.
    """

    keep_packed = True
    """Whether a second pass may follow, for which a packed copy of the rows is worth keeping."""

    def __init__(self, points: Floats, origin: Floats, weights: Floats | None, start: int) -> None:
        self.points = read_only(points)
        self.origin = origin
        self.weights = weights
        self.start = start
        """The number of its first row in the whole table."""
        self._last: LloydState | ScreenedState | None = None

    def __len__(self) -> int:
        return self.points.shape[0]

    def sum_clusters(self, centres: Centres) -> Floats:
        """For the rows nearest to each centre: their sum, their weight, their summed squares.

        The array is valid until the next call.
        """
        k, last, moves = len(centres.exact), self._last, None
        rows = self.points, self.origin, _UNWEIGHTED if self.weights is None else self.weights
        if self.keep_packed and last is not None and len(last.centres) == k:
            moves = last.reassign(centres)
        elif self.keep_packed and suits_screening(self.points.shape, k):
            self._last = last = ScreenedState(self.points, self.origin, centres)
        else:
            self._last = last = LloydState(
                self.points, self.origin, centres, keep_packed=self.keep_packed
            )
        if moves is None or not transfer(*rows, moves, self._sums):
            self._sums: Floats = np.zeros((k, len(self.origin) + 2))
            accumulate(*rows, last.labels(), self._sums)
        return self._sums

    def labels(self, centres: Centres) -> Ints:
        """The number of each row's nearest centre."""
        if self._last is not None and np.array_equal(self._last.centres, centres.exact):
            return self._last.labels()
        return LloydState(self.points, self.origin, centres).labels()

    def nearest(self, centres: Centres) -> Nearest:
        """Each row's nearest centre, and how near it and the next one are."""
        found = LloydState(self.points, self.origin, centres, measured=True)
        labels, squared = found.labels(), np.empty(len(self))
        own_distances(self.points, self.origin, centres.exact, labels, squared)
        return Nearest(labels, squared, found.row_bounds[1, : len(self)])

    def take(self, rows: Ints) -> Floats:
        """The given rows, counted from the start of the block."""
        return self.points[rows]


def block_bounds(n_rows: int, n_columns: int, at_least: int = 8) -> list[tuple[int, int]]:
    """Where each block starts and stops. The shape alone decides, never the thread count.

    There are `at_least` so many, for threads to share, if the rows are enough.
    """
    # On fewer rows than this, a thread costs more than it saves.
    fewest = max(256, min(8192, 2**17 // n_columns))
    most = max(256, min(65536, 2**22 // n_columns))
    shares = n_rows // fewest  # Larger blocks prune better, so past two their number grows slowly.
    count = max(-(-n_rows // most), min(at_least, max(shares // 3, min(shares, 2))), 1)
    count += count > 1 and count % 2
    return list(pairwise(n_rows * block // count for block in range(count + 1)))


def origin_rows(n_rows: int) -> Ints:
    """The rows from which `choose_origin` works."""
    return np.arange(0, n_rows, n_rows // 32 + 1)


def choose_origin(points: Floats) -> Floats:
    """The median of each column, which sums and centres are taken relative to.

    Being one of the column's own values, it shifts exactly as the column does.
    """
    return np.sort(points, axis=0)[len(points) // 2].copy()


class Rows(ABC):
    """A numeric table in blocks. Centres passed to it and from it are relative to `origin`."""

    n_rows: int
    origin: Floats
    total_weight: float
    concurrent = False
    """Whether several threads may make passes at once, and gain by it."""

    @abstractmethod
    def map(self, step: Callable[..., Part], *arguments: Any) -> list[Part]:
        """`step(block, *arguments)` for every block, in block order. `step` must pickle."""

    @abstractmethod
    def subset(self, numbers: Ints, weights: Floats | None = None) -> "Rows":
        """The rows with these rising numbers, in memory, with new weights and the same origin."""

    def take(self, numbers: Ints) -> Floats:
        """The rows with these rising numbers, as a dense array."""
        return np.concatenate(self.map(_take, numbers))

    def offsets(self, numbers: Ints) -> Floats:
        """The rows with these rising numbers, in float64, relative to the origin."""
        return np.subtract(self.take(numbers), self.origin, dtype=np.float64)

    def for_seeding(self, numbers: Ints) -> Any:
        """These rows as a `Seeder` takes them: their `offsets`, unless they are sparse."""
        return self.offsets(numbers)

    def sum_clusters(self, centres: Floats) -> Floats:
        """For the rows nearest to each centre: their sum, their weight, their summed squares."""
        first, *rest = self.map(_sum_clusters, Centres(centres, self.n_rows))
        sums = first.copy()
        for part in rest:
            sums += part
        return sums

    def labels(self, centres: Floats) -> Ints:
        """The number of each row's nearest centre."""
        return np.concatenate(self.map(_labels, Centres(centres)))

    def nearest(self, centres: Floats) -> Nearest:
        """Each row's nearest centre, and how near it and the next one are."""
        parts = self.map(_nearest, Centres(centres))
        return Nearest(*join_fields(parts))


def _take(block: Block, numbers: Ints) -> Floats:
    first, last = np.searchsorted(numbers, (block.start, block.start + len(block)))
    return block.take(numbers[first:last] - block.start)


def _sum_clusters(block: Block, centres: Centres) -> Floats:
    return block.sum_clusters(centres)


def _labels(block: Block, centres: Centres) -> Ints:
    return block.labels(centres)


def _nearest(block: Block, centres: Centres) -> Nearest:
    return block.nearest(centres)
