"""A block's labels, with what lets the next pass of Lloyd's loop do less."""

import platform
from typing import Literal, NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.kmeans_assign import BATCH, assign
from covey.kernels.kmeans_bounds import measure_gaps
from covey.kernels.kmeans_packing import LEVELS, find_moves, sort_places
from covey.kernels.simd import LANES, SQUARE
from covey.kernels.tiles import aligned

MOST_RANKED = 2048

Pruning = Literal["slacks", "gaps", "leads"]
"""Skip whole tiles; or also the centres far from a tile's own; or those with a lead left."""

WIDE = 12
WORDS_ARE_FASTER = platform.machine().lower() in ("x86_64", "amd64")
ASKED_AFTER = {1, 2} | {2**power + 1 for power in range(1, 20)}
"""The passes after which sorting is considered."""

_FEWEST_FOR_GAPS, _FEWEST_FOR_LEADS = 9, 24
_TRYING, _LEADING = 7, 12  # For each centre that a row tries: beyond its products; with leads.
_SORTING, _PACKING, _ASKING = 250, 10, 1_500_000  # For a row; for each of its numbers; once.
_ASKED_TILES = 64

_FEWEST_CENTRES = 12  # With fewer, one pass cannot pay for making the words.
_MOST_DOUBTS = 0.1
_MOST_STRAYS = 0.25

_IN_ORDER = np.empty(0, np.int32)
_NO_GAPS = np.empty((0, 0), np.float32)
_NO_LEADS = np.empty((0, 0), np.uint16)
_NO_BOUNDS = np.empty((2, 0), np.float32)


class Centres:
    """Shared by the blocks of a pass, so that they are ranked only once."""

    def __init__(self, exact: Floats) -> None:
        self.exact = exact
        """k by columns, float64, relative to the origin of the rows."""
        self._ranked: tuple[Ints, Floats] | None = None

    def ranked(self) -> tuple[Ints, Floats]:
        """For each centre, all centres from the nearest on, and lower bounds on their distances.

        Both are padded to a multiple of 4.
        """
        if self._ranked is None:
            k = len(self.exact)
            gaps = np.empty((k, k + -k % 4), np.float32)
            measure_gaps(self.exact, gaps)
            # Positive floats sort as their bits do. With its number in its lowest bits, each gap
            # carries its centre through one plain sort, and is only rounded down.
            low_bits = MOST_RANKED - 1
            keys = gaps.view(np.int32)
            keys &= ~low_bits
            keys |= np.arange(gaps.shape[1], dtype=np.int32)
            keys.sort(axis=1)
            order = keys & low_bits
            keys ^= order
            self._ranked = order, gaps
        return self._ranked


# How a block's passes can do less, and whether sorting its rows for that would pay.
#
# Costs are in products of a row's number and a centre's. They choose only how labels are reached.


class PruningCostModel(NamedTuple):
    """A block after some passes."""

    shape: tuple[int, ...]
    depth: int
    """Of a tile."""
    passes: int
    tried: int
    """How many centres the tiles of the last pass tried."""
    drift: float
    previous: Floats
    """The centres of that pass."""
    homes: Ints
    """The label of each tile's first row."""
    glimpse: Floats
    """Of that row, as `assign` gives it."""

    def _cost(self, pruning: Pruning) -> int:
        return self.depth + _TRYING + _LEADING * (pruning == "leads")

    def _ahead(self) -> int:
        return max(2 * self.passes, 10)

    def margin(self, now: Pruning, then: Pruning) -> float:
        """What the coming passes would cost as things are, less the price of sorting and a half."""
        count, width = self.shape
        price = count * (_SORTING + _PACKING * width) + _ASKING
        if then == "leads":  # The next pass would try every centre, and note each lead.
            price += count * len(self.previous) * self._cost(then)
        return self.tried * LANES * self._cost(now) * self._ahead() - 1.5 * price

    def sorted_cost(self, pruning: Pruning, centres: Centres) -> float:
        """What they would cost with like rows in the same tiles."""
        k, step = len(self.previous), len(self.glimpse) // _ASKED_TILES + 1
        upper, lower, other = self.glimpse[::step].T.astype(float)
        with np.errstate(all="ignore"):
            if pruning == "leads":
                spent = 5.0 * np.linalg.norm(centres.exact - self.previous, axis=1).mean()
                tried = 6 + k * spent / (np.fmax(np.sqrt(other) - upper, 0.0) + spent)
            else:
                tried = k * np.where(lower < upper + (3.0 * self.drift or np.inf), 1.0, 0.2)
            if pruning == "gaps":
                near = centres.ranked()[1][self.homes[::step]] < 2.6 * upper[:, None]
                tried *= (near.sum(axis=1) + 8) / k
        return float(self.shape[0] * tried.mean() * self._cost(pruning) * self._ahead())


def best_pruning(shape: tuple[int, ...], k: int) -> Pruning:
    """For sorted rows. Among many columns, the triangle inequality rules out nothing."""
    count, width = shape
    fewest = _FEWEST_FOR_GAPS if width < WIDE else _FEWEST_FOR_LEADS
    if not fewest <= k <= min(MOST_RANKED, count // LANES):
        return "slacks"
    return "gaps" if width < WIDE else "leads"


class LloydState:
    """Each row's nearest centre.

    One that is `keep_packed` keeps a packed copy of the rows, and can `reassign` the centres. One that
    is `measured` has `bounds` to float32's precision.
    """

    def __init__(
        self,
        points: Floats,
        origin: Floats,
        centres: Centres,
        *,
        keep_packed: bool = False,
        measured: bool = False,
    ) -> None:
        (count, width), k = points.shape, len(centres.exact)
        self._points, self.centres, self._padded = points, centres.exact, k + -k % 4
        self._origin = np.zeros(max(width, SQUARE), origin.dtype)
        self._origin[:width] = origin
        self._rows, self._labels = _IN_ORDER, aligned((count + -count % LANES,), np.int32)
        self._order = np.empty((2, self._padded + 4), np.int32)
        self._order[0] = np.arange(self._padded + 4)
        self._terms = np.zeros((4, k + -k % LANES), np.float32)
        self._scratch = aligned((self._padded + width + SQUARE, LANES), np.float32)
        self._lanes = np.empty(3 * LANES, np.int32)
        self._pruning: Pruning = "slacks"
        self._passes = self._sorted_after = self._strays = 0
        is_wide = width >= WIDE and WORDS_ARE_FASTER
        self._make_room(
            is_wide and (keep_packed or k >= _FEWEST_CENTRES) and not measured, keep_packed
        )
        self.bounds = np.empty((2, len(self._labels)), np.float32) if measured else _NO_BOUNDS
        self._pass(centres, self.bounds)
        if keep_packed:
            self._former, self._moves = self._labels.copy(), np.empty((count // 2 + 1, 3), np.int32)

    def labels(self) -> Ints:
        """By row."""
        if not len(self._rows):
            return self._labels[: len(self._points)]
        labels = np.empty(len(self._points), np.int32)
        labels[self._rows] = self._labels
        return labels

    def reassign(self, centres: Centres) -> Ints | None:
        """Relabel for new positions of the same centres.

        Returns each changed row with its former and its new label, or None if most have changed.
        """
        count, bounds = len(self._points), _NO_BOUNDS
        if self._in_words and self._doubts > _MOST_DOUBTS * count:
            self._make_room(in_words=False, keep_packed=True)
        elif self._passes in ASKED_AFTER and (best := self._worth_sorting_for(centres)):
            if best == "leads" or self._passes == 1:  # Labels alone will do.
                self._sort(np.zeros(len(self._labels), np.float32))
            else:
                self._slacks[:] = 0.0
                bounds = np.empty((2, len(self._labels)), np.float32)
        queue = self._pass(centres, bounds)
        moved = find_moves(self._rows, count, queue, self._former, self._labels, self._moves)
        self._strays += moved
        if bounds.size:
            with np.errstate(all="ignore"):
                self._sort((bounds[1] - bounds[0]) / np.float32(self._drift / 4))
        return self._moves[:moved] if moved < len(self._moves) else None

    def _make_room(self, in_words: bool, keep_packed: bool) -> None:
        count, width = len(self._labels) // LANES, self._points.shape[1]
        self._in_words, depth = in_words, (width + 1) // 2 if in_words else width
        self._tiles = aligned((count if keep_packed else BATCH, depth, LANES), np.float32)
        self._lengths = aligned((len(self._tiles), LANES), np.float32)
        self._factors = np.empty((self._padded, depth), np.float32)
        self._slacks, self._queue = np.zeros(count), np.empty(count, np.int32)
        self._glimpse, self._leads = np.empty((count * keep_packed, 3), np.float32), _NO_LEADS
        if self._pruning == "leads":
            self._leads = np.zeros((count, self._terms.shape[1]), np.uint16)
        self._is_packed, self._doubts = False, 0

    def _pass(self, centres: Centres, bounds: Floats) -> Ints:
        order, gaps = centres.ranked() if self._pruning == "gaps" else (self._order, _NO_GAPS)
        queued, self._tried, self._doubts, self._drift = assign(
            self._points,
            self._origin,
            self._rows,
            self._tiles,
            self._lengths,
            self._in_words,
            not self._is_packed,
            centres.exact,
            self.centres,
            self._factors,
            self._terms,
            order,
            gaps,
            self._labels,
            self._slacks,
            self._leads,
            self._glimpse,
            bounds,
            self._queue,
            self._scratch,
            self._lanes,
        )
        self.centres, self._is_packed, self._passes = centres.exact, True, self._passes + 1
        return self._queue[:queued]

    def _worth_sorting_for(self, centres: Centres) -> Pruning | None:
        """The pruning to sort the rows for, if that would save more than it costs."""
        if self._sorted_after and self._passes <= self._sorted_after + 1:
            return None  # The pass that packs them says nothing of later ones.
        shape, homes = self._points.shape, self._labels[::LANES]
        best = best_pruning(shape, len(self.centres))
        seen = self._tried, self._drift, self.centres, homes, self._glimpse
        outlook = PruningCostModel(shape, self._tiles.shape[1], self._passes, *seen)
        if (margin := outlook.margin(self._pruning, best)) <= 0.0:
            return None
        if self._pruning == "leads":  # Tiles that skip centres give no glimpse.
            return best if self._strays > _MOST_STRAYS * shape[0] else None
        return best if outlook.sorted_cost(best, centres) < margin else None

    def _sort(self, slacks: Floats) -> None:
        count, k = len(self._points), len(self.centres)
        self._pruning = best_pruning(self._points.shape, k)
        parted, starts = self._pruning != "slacks", np.zeros(k * LEVELS, np.int32)
        rows, labels = np.empty((2, count + LANES * (k if parted else 1)), np.int32)
        places = sort_places(
            self._rows, count, self._labels, slacks, parted, starts, self._former, rows, labels
        )
        self._rows, self._labels, self._former = rows[:places], labels[:places], labels.copy()
        self._sorted_after, self._strays = self._passes, 0
        self._make_room(self._in_words, keep_packed=True)
