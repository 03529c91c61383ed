"""A block's labels, with what lets the next pass of Lloyd's loop do less."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines import pruning
from covey.engines.centres import Centres
from covey.kernels.assign import BATCH, assign
from covey.kernels.places import LEVELS, find_moves, sort_places
from covey.kernels.simd import LANES
from covey.kernels.tiles import aligned
from covey.kernels.turning import SQUARE

_FEWEST_CENTRES = 12  # With fewer, one pass cannot pay for making the words.
_MOST_DOUBTS = 0.1
_MOST_STRAYS = 0.25

_IN_ORDER = np.empty(0, np.int32)
_NO_GAPS = np.empty((0, 0), np.float32)
_NO_LEADS = np.empty((0, 0), np.uint16)
_NO_BOUNDS = np.empty((2, 0), np.float32)


class Assignment:
    """Each row's nearest centre.

    One that is `lasting` keeps a packed copy of the rows, and can `follow` the centres. One that
    is `measured` has `bounds` to float32's precision.
    """

    def __init__(
        self,
        points: Floats,
        origin: Floats,
        centres: Centres,
        *,
        lasting: bool = False,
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
        self._pruning: pruning.Pruning = "slacks"
        self._passes = self._sorted_after = self._strays = 0
        is_wide = width >= pruning.WIDE and pruning.WORDS_ARE_FASTER
        self._make_room(is_wide and (lasting or k >= _FEWEST_CENTRES) and not measured, lasting)
        self.bounds = np.empty((2, len(self._labels)), np.float32) if measured else _NO_BOUNDS
        self._pass(centres, self.bounds)
        if lasting:
            self._former, self._moves = self._labels.copy(), np.empty((count // 2 + 1, 3), np.int32)

    def labels(self) -> Ints:
        """By row."""
        if not len(self._rows):
            return self._labels[: len(self._points)]
        labels = np.empty(len(self._points), np.int32)
        labels[self._rows] = self._labels
        return labels

    def follow(self, centres: Centres) -> Ints | None:
        """Relabel for new positions of the same centres.

        Returns each changed row with its former and its new label, or None if most have changed.
        """
        count, bounds = len(self._points), _NO_BOUNDS
        if self._in_words and self._doubts > _MOST_DOUBTS * count:
            self._make_room(in_words=False, lasting=True)
        elif self._passes in pruning.ASKED_AFTER and (best := self._worth_sorting_for(centres)):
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

    def _make_room(self, in_words: bool, lasting: bool) -> None:
        count, width = len(self._labels) // LANES, self._points.shape[1]
        self._in_words, depth = in_words, (width + 1) // 2 if in_words else width
        self._tiles = aligned((count if lasting else BATCH, depth, LANES), np.float32)
        self._lengths = aligned((len(self._tiles), LANES), np.float32)
        self._factors = np.empty((self._padded, depth), np.float32)
        self._slacks, self._queue = np.zeros(count), np.empty(count, np.int32)
        self._glimpse, self._leads = np.empty((count * lasting, 3), np.float32), _NO_LEADS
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

    def _worth_sorting_for(self, centres: Centres) -> pruning.Pruning | None:
        """The pruning to sort the rows for, if that would save more than it costs."""
        if self._sorted_after and self._passes <= self._sorted_after + 1:
            return None  # The pass that packs them says nothing of later ones.
        shape, homes = self._points.shape, self._labels[::LANES]
        best = pruning.best_pruning(shape, len(self.centres))
        seen = self._tried, self._drift, self.centres, homes, self._glimpse
        outlook = pruning.Outlook(shape, self._tiles.shape[1], self._passes, *seen)
        if (margin := outlook.margin(self._pruning, best)) <= 0.0:
            return None
        if self._pruning == "leads":  # Tiles that skip centres give no glimpse.
            return best if self._strays > _MOST_STRAYS * shape[0] else None
        return best if outlook.sorted_cost(best, centres) < margin else None

    def _sort(self, slacks: Floats) -> None:
        count, k = len(self._points), len(self.centres)
        self._pruning = pruning.best_pruning(self._points.shape, k)
        parted, starts = self._pruning != "slacks", np.zeros(k * LEVELS, np.int32)
        rows, labels = np.empty((2, count + LANES * (k if parted else 1)), np.int32)
        places = sort_places(
            self._rows, count, self._labels, slacks, parted, starts, self._former, rows, labels
        )
        self._rows, self._labels, self._former = rows[:places], labels[:places], labels.copy()
        self._sorted_after, self._strays = self._passes, 0
        self._make_room(self._in_words, lasting=True)
