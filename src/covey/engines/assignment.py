"""A block's labels, with what lets the next pass of Lloyd's loop do less."""

import platform

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.centres import MOST_RANKED, Centres
from covey.kernels.assign import BATCH, assign
from covey.kernels.places import LEVELS, find_moves, sort_places
from covey.kernels.simd import LANES
from covey.kernels.tiles import aligned
from covey.kernels.turning import SQUARE

_WORDS_ARE_FASTER = platform.machine().lower() in ("x86_64", "amd64")
_WIDE = 12
_FEWEST_CENTRES = 12  # With fewer, one pass cannot pay for making the words.
_MOST_DOUBTS = 0.1

# Costs, in products of a row's number and a centre's: of trying a centre beyond its products, of
# sorting a row and each of its numbers, and of asking whether to sort.
_TRYING, _SORTING, _PACKING, _ASKING = 7, 250, 10, 1_500_000
_ASKED_TILES = 64
_ASKED_AFTER = {3**power for power in range(12)}

_IN_ORDER = np.empty(0, np.int32)
_NO_GAPS = np.empty((1, 0), np.float32)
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
        self._points, self.centres = points, centres.exact
        self._origin = np.zeros(max(len(origin), SQUARE), origin.dtype)
        self._origin[: len(origin)] = origin
        (count, width), k = points.shape, len(centres.exact)
        in_words = (
            width >= _WIDE
            and (lasting or k >= _FEWEST_CENTRES)
            and _WORDS_ARE_FASTER
            and not measured
        )
        self._rows, self._labels = _IN_ORDER, aligned((count + -count % LANES,), np.int32)
        padded = k + -k % 4
        self._unranked = np.arange(padded, dtype=np.int32)[None], _NO_GAPS
        self._terms = np.empty((2, padded), np.float32)
        self._make_room(in_words, lasting)
        self._scratch = aligned((padded + width + SQUARE, LANES), np.float32)
        self._lanes = np.empty(3 * LANES, np.int32)
        self.bounds = np.empty((2, len(self._labels)), np.float32) if measured else _NO_BOUNDS
        self._passes, self._is_ranked = 0, False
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
        elif self._is_packed and self._passes in _ASKED_AFTER and self._gains_by_sorting(centres):
            self._slacks[:] = 0.0
            bounds = np.empty((2, len(self._labels)), np.float32)
        queue = self._pass(centres, bounds)
        moved = find_moves(self._rows, count, queue, self._former, self._labels, self._moves)
        if bounds.size:
            self._sort(bounds)
        return self._moves[:moved] if moved < len(self._moves) else None

    def _make_room(self, in_words: bool, lasting: bool) -> None:
        count, width = len(self._labels) // LANES, self._points.shape[1]
        self._in_words, depth = in_words, (width + 1) // 2 if in_words else width
        self._tiles = aligned((count if lasting else BATCH, depth, LANES), np.float32)
        self._factors = np.empty((self._terms.shape[1], depth), np.float32)
        self._lengths = aligned((len(self._tiles), LANES), np.float32)
        self._slacks, self._queue = np.zeros(count), np.empty(count, np.int32)
        self._glimpse = np.empty((count, 2), np.float32)
        self._is_packed, self._doubts = False, 0

    def _pass(self, centres: Centres, bounds: Floats) -> Ints:
        order, gaps = centres.ranked() if self._is_ranked else self._unranked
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
            self._glimpse,
            bounds,
            self._queue,
            self._scratch,
            self._lanes,
        )
        self.centres, self._is_packed, self._passes = centres.exact, True, self._passes + 1
        return self._queue[:queued]

    def _can_rank(self) -> bool:
        return 8 < len(self.centres) <= min(MOST_RANKED, len(self._points) // LANES)

    def _gains_by_sorting(self, centres: Centres) -> bool:
        """Whether like rows in the same tiles would save more in the next passes than it costs.

        Such tiles are skipped more often, and try only the centres near their own.
        """
        (count, width), k = self._points.shape, len(self.centres)
        ahead = max(2 * self._passes, 10) * (self._tiles.shape[1] + _TRYING)
        now, price = self._tried * LANES * ahead, count * (_SORTING + _PACKING * width) + _ASKING
        if now < 2 * price:
            return False
        step = len(self._glimpse) // _ASKED_TILES + 1
        (upper, lower), homes, tried = self._glimpse[::step].T, self._labels[:: step * LANES], k
        if self._can_rank():
            gaps = centres.ranked()[1][homes]
            tried = (gaps < 2.6 * upper[:, None]).sum(axis=1) + 8
        awake = lower < upper + np.float64(3.0 * self._drift or np.inf)
        return bool(now - count * np.mean(tried * np.maximum(awake, 0.2)) * ahead > 1.5 * price)

    def _sort(self, bounds: Floats) -> None:
        count, k, self._is_ranked = len(self._points), len(self.centres), self._can_rank()
        rows, labels = np.empty((2, count + LANES * (k if self._is_ranked else 1)), np.int32)
        places = sort_places(
            self._rows,
            count,
            self._labels,
            (bounds[1] - bounds[0]) / np.float32(min(max(self._drift, 1e-20), 1e20) / 4),
            self._is_ranked,
            np.zeros(k * LEVELS, np.int32),
            self._former,
            rows,
            labels,
        )
        self._rows, self._labels, self._former = rows[:places], labels[:places], labels.copy()
        self._make_room(self._in_words, lasting=True)
