"""A block of rows, and the few operations from which every step is built."""

from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints, read_only
from covey.engines.assignment import Assignment
from covey.engines.centres import Centres
from covey.kernels.accumulate import accumulate, transfer
from covey.kernels.assign import own_distances

_UNWEIGHTED = np.empty(0)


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

    lasting = True
    """Whether a second pass may follow, for which a packed copy of the rows is worth keeping."""

    def __init__(self, points: Floats, origin: Floats, weights: Floats | None, start: int) -> None:
        self.points = read_only(points)
        self.origin = origin
        self.weights = weights
        self.start = start
        """The number of its first row in the whole table."""
        self._last: Assignment | None = None

    def __len__(self) -> int:
        return self.points.shape[0]

    def sum_clusters(self, centres: Centres) -> Floats:
        """For the rows nearest to each centre: their sum, their weight, their summed squares.

        The array is good until the next call.
        """
        k, last, moves = len(centres.exact), self._last, None
        rows = self.points, self.origin, _UNWEIGHTED if self.weights is None else self.weights
        if self.lasting and last is not None and len(last.centres) == k:
            moves = last.follow(centres)
        else:
            self._last = last = Assignment(self.points, self.origin, centres, lasting=self.lasting)
        if moves is None or not transfer(*rows, moves, self._sums):
            self._sums: Floats = np.zeros((k, len(self.origin) + 2))
            accumulate(*rows, last.labels(), self._sums)
        return self._sums

    def labels(self, centres: Centres) -> Ints:
        """The number of each row's nearest centre."""
        if self._last is not None and np.array_equal(self._last.centres, centres.exact):
            return self._last.labels()
        return Assignment(self.points, self.origin, centres).labels()

    def nearest(self, centres: Centres) -> Nearest:
        """Each row's nearest centre, and how near it and the next one are."""
        found = Assignment(self.points, self.origin, centres, measured=True)
        labels, squared = found.labels(), np.empty(len(self))
        own_distances(self.points, self.origin, centres.exact, labels, squared)
        return Nearest(labels, squared, found.bounds[1, : len(self)])

    def take(self, rows: Ints) -> Floats:
        """The given rows, counted from the start of the block."""
        return self.points[rows]
