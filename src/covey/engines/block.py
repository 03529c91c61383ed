"""A block of rows, and the few operations from which every step is built."""

from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.centres import Centres
from covey.kernels.accumulate import accumulate
from covey.kernels.assign import assign, own_distances
from covey.kernels.bounds import queue_unsettled
from covey.kernels.simd import LANES

_UNWEIGHTED = np.empty(0)
# Up to this many, reading rows in order saves more than skipping far centres would.
_FEW_CENTRES = 16


class Nearest(NamedTuple):
    """Each row's nearest centre."""

    labels: Ints
    squared: Floats
    """The squared distance to it."""
    second: Floats
    """The distance, not squared, to the next nearest, to float32's precision."""


def read_only(points: Floats) -> Floats:
    """A view that cannot be written to. Numba would compile again for each kind of view."""
    view = points.view()
    view.flags.writeable = False
    return view


class _Assignment:
    """Labels, with the bounds that let the next pass skip the rows that cannot have moved."""

    def __init__(self, points: Floats, origin: Floats, centres: Centres) -> None:
        rows, k = len(points), len(centres.exact)
        self.centres = centres.exact
        self._padded = np.zeros(-(-rows // LANES) * LANES, np.int32)
        self.labels = self._padded[:rows]
        self.labels[:] = -1
        self.bounds = np.empty((2, len(self._padded)), np.float32)
        self.bounds[:, rows:] = 0.0
        self._origin = origin
        self._queue = np.arange(rows, dtype=np.int32)
        self._moves = np.empty((rows, 2), np.int32)
        self._starts = np.full(k + 2, rows)
        self._starts[0] = 0
        self._drift = np.empty((4, k), np.float32)
        self._scratch = np.empty((points.shape[1] + 3, LANES), np.float32)
        self._lanes = np.empty(LANES, np.int32)
        self._assign(points, centres.unranked())

    def follow(self, points: Floats, centres: Centres) -> None:
        """Relabel for new positions of the same centres."""
        by_home = len(centres.order) > _FEW_CENTRES
        queue_unsettled(
            centres.exact,
            self.centres,
            centres.order,
            centres.gaps,
            self._padded,
            self.bounds,
            self._queue,
            self._starts,
            self._moves.ravel(),
            self._drift,
            by_home,
        )
        self.centres = centres.exact
        self._assign(points, centres if by_home else centres.unranked())

    def _assign(self, points: Floats, centres: Centres) -> None:
        moved = assign(
            points,
            self._origin,
            *centres,
            self._queue,
            self._starts,
            self.labels,
            self.bounds,
            self._moves,
            self._scratch,
            self._lanes,
        )
        self.moves = self._moves[:moved]


class Block:
    """Consecutive rows of a table, in memory.

    It remembers its last pass so that the next is quicker, but no result depends on that memory.
    An engine that keeps rows in another form or place overrides the operations.
    """

    def __init__(self, points: Floats, origin: Floats, weights: Floats | None, start: int) -> None:
        self.points = read_only(points)
        self.origin = origin
        self.weights = weights
        self.start = start
        """The number of its first row in the whole table."""
        self._last: _Assignment | None = None

    def __len__(self) -> int:
        return self.points.shape[0]

    def sum_clusters(self, centres: Centres) -> Floats:
        """For the rows nearest to each centre: their sum, their weight, their summed squares.

        The array is good until the next call.
        """
        if self._last is not None and len(self._last.centres) == len(centres.exact):
            self._last.follow(self.points, centres)
        else:
            self._last = _Assignment(self.points, self.origin, centres)
            self._sums = np.empty((len(centres.exact), self.points.shape[1] + 2))
        weights = _UNWEIGHTED if self.weights is None else self.weights
        last = self._last
        accumulate(self.points, self.origin, weights, last.labels, last.moves, self._sums)
        return self._sums

    def labels(self, centres: Centres) -> Ints:
        """The number of each row's nearest centre."""
        if self._last is not None and np.array_equal(self._last.centres, centres.exact):
            return self._last.labels
        return _Assignment(self.points, self.origin, centres).labels

    def nearest(self, centres: Centres) -> Nearest:
        """Each row's nearest centre, and how near it and the next one are."""
        found = _Assignment(self.points, self.origin, centres)
        squared = np.empty(len(self))
        own_distances(self.points, self.origin, centres.exact, found.labels, squared)
        return Nearest(found.labels, squared, found.bounds[1, : len(self)])

    def take(self, rows: Ints) -> Floats:
        """The given rows, counted from the start of the block."""
        return self.points[rows]
