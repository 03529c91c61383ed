"""A block's state between passes of Lloyd's loop: labels, packed rows and pruning bounds.

A cost model decides when to sort the rows, and for which pruning. It affects speed alone.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.kmeans_assign import BATCH, Bounds, Mode, PackedRows, Workspace, assign
from covey.kernels.kmeans_packing import LEVELS, find_moves, sort_slots
from covey.kernels.simd import IS_X86, LANES, SQUARE
from covey.kernels.tiles import aligned

Pruning = Literal["hamerly", "elkan"]
"""Hamerly margins skip whole tiles. Elkan bounds also skip centres, and need sorted rows."""

WIDE = 12
INT16_IS_FASTER = IS_X86
_SORT_AFTER = {1, 2} | {2**power + 1 for power in range(1, 20)}
"""The passes after which sorting is considered."""

_FEWEST_FOR_ELKAN, _MOST_FOR_ELKAN = 24, 2048
_FEWEST_ROWS_A_CENTRE = 4
# Costs count multiplications of a row's number by a centre's.
_TRY_COST, _ELKAN_COST = 7, 12  # For each centre that a row tries, besides its dot product.
_BOUNDS_COST = 300  # For each row, to keep its tile's Elkan bounds.
_SORT_COST, _PACK_COST = 250, 10  # For each row, and for each of its numbers.
_FIXED_COST = 8_000_000  # For each sort.
_SAMPLED_TILES = 64

_FEWEST_TO_QUANTISE = 12  # With fewer, one pass cannot pay for quantising.
_MANY_CENTRES = 128  # With so many, half as many columns pay for it over several passes.
_MOST_NEAR_TIES = 0.1
_MOST_MOVED = 0.25

_UNSORTED = np.empty(0, np.int32)
_NO_BOUNDS = np.empty((2, 0), np.float32)
_SHARING = threading.RLock()

Shared = TypeVar("Shared")


class Centres:
    """The centres of one pass, and whatever its blocks derive from them."""

    def __init__(self, exact: Floats, n_rows: int = 0) -> None:
        self.exact = exact
        """k by columns, float64, relative to the origin of the rows."""
        self.n_rows = n_rows
        """The rows of all the blocks, if known. They share the cost of what is derived."""
        self._shared: dict[Hashable, Any] = {}

    def shared(self, key: Hashable, make: Callable[[], Shared]) -> Shared:
        """What `make` returns. Only the first block to ask for `key` calls it."""
        with _SHARING:
            if key not in self._shared:
                self._shared[key] = make()
        return self._shared[key]


class PruningCostModel(NamedTuple):
    """Estimates whether sorting a block's rows would pay, from its last pass."""

    shape: tuple[int, ...]
    depth: int
    """The number of vectors in a tile."""
    passes: int
    tried: int
    """How many centres the tiles of the last pass tried."""
    drift: float
    previous: Floats
    """The centres of that pass."""
    tile_labels: Ints
    """The label of each tile's first row."""
    sampled_bounds: Floats

    def _cost(self, pruning: Pruning) -> int:
        return self.depth + _TRY_COST + _ELKAN_COST * (pruning == "elkan")

    def _passes_ahead(self) -> int:
        return max(2 * self.passes, 10)

    def margin(self, now: Pruning, then: Pruning) -> float:
        """The cost of the coming passes without sorting, less 1.5 times the cost of sorting."""
        count, width = self.shape
        price = count * (_SORT_COST + _PACK_COST * width) + _FIXED_COST
        if then == "elkan":  # The next pass would try every centre, and set its bound.
            price += count * len(self.previous) * self._cost(then)
        return self.tried * LANES * self._cost(now) * self._passes_ahead() - 1.5 * price

    def sorted_cost(self, pruning: Pruning, centres: Centres) -> float:
        """The cost of the coming passes once similar rows share tiles."""
        k, step = len(self.previous), len(self.sampled_bounds) // _SAMPLED_TILES + 1
        upper, lower, other = self.sampled_bounds[::step].T.astype(float)
        with np.errstate(all="ignore"):
            if pruning == "elkan":
                spent = 3.0 * np.linalg.norm(centres.exact - self.previous, axis=1).mean()
                tried = 6 + k * spent / (np.fmax(np.sqrt(other) - upper, 0.0) + spent)
            else:
                tried = k * np.where(lower < upper + (3.0 * self.drift or np.inf), 1.0, 0.2)
        cost = tried.mean() * self._cost(pruning) + _BOUNDS_COST * (pruning == "elkan")
        return float(self.shape[0] * cost * self._passes_ahead())


def best_pruning(shape: tuple[int, ...], k: int) -> Pruning:
    """The best pruning for sorted rows."""
    count, width = shape
    if not _FEWEST_FOR_ELKAN <= k <= min(_MOST_FOR_ELKAN, count // _FEWEST_ROWS_A_CENTRE):
        return "hamerly"
    return "elkan" if k * (width / 2 + _TRY_COST) > 2 * _BOUNDS_COST else "hamerly"


class LloydState:
    """Each row's nearest centre.

    With `keep_packed` it keeps a packed copy of the rows, and can `reassign` them. With `measured`,
    `row_bounds` holds each row's distances to its two nearest centres, to float32's precision.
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
        self._points, self.centres, self._keep_packed = points, centres.exact, keep_packed
        self._origin = np.zeros(max(width, SQUARE), origin.dtype)
        self._origin[:width] = origin
        self._slot_rows, self._labels = _UNSORTED, aligned((count + -count % LANES,), np.int32)
        self._pruning: Pruning = "hamerly"
        self._passes = self._sorted_after = self._moved = 0
        is_wide = width >= (WIDE // 2 if keep_packed and k >= _MANY_CENTRES else WIDE)
        pays = INT16_IS_FASTER and is_wide and (keep_packed or k >= _FEWEST_TO_QUANTISE)
        self._allocate(quantised=pays and not measured)
        self.row_bounds = np.empty((2, len(self._labels)), np.float32) if measured else _NO_BOUNDS
        self._pass(centres, self.row_bounds)
        if keep_packed:
            self._former, self._moves = self._labels.copy(), np.empty((count // 2 + 1, 3), np.int32)

    def labels(self) -> Ints:
        """The labels, in the order of the rows."""
        if not len(self._slot_rows):
            return self._labels[: len(self._points)]
        labels = np.empty(len(self._points), np.int32)
        labels[self._slot_rows] = self._labels
        return labels

    def reassign(self, centres: Centres) -> Ints | None:
        """Relabel for new positions of the same centres.

        Returns each changed row with its former and its new label, or None if most have changed.
        """
        count, bounds = len(self._points), _NO_BOUNDS
        if self._rows.quantised and self._near_ties > _MOST_NEAR_TIES * count:
            self._allocate(quantised=False)
        elif self._passes in _SORT_AFTER and (best := self._worth_sorting_for(centres)):
            if best == "elkan" or self._passes == 1:  # Sort by label alone.
                self._sort(np.zeros(len(self._labels), np.float32))
            else:  # Visit every tile, to sort by each row's margin afterwards.
                self._bounds.hamerly_margins[:] = 0.0
                bounds = np.empty((2, len(self._labels)), np.float32)
        queue = self._pass(centres, bounds)
        moved = find_moves(self._slot_rows, count, queue, self._former, self._labels, self._moves)
        self._moved += moved
        if bounds.size:
            with np.errstate(all="ignore"):
                self._sort((bounds[1] - bounds[0]) / np.float32(self._drift / 4))
        return self._moves[:moved] if moved < len(self._moves) else None

    def _allocate(self, quantised: bool) -> None:
        """Make new tiles and bounds, which the next pass fills."""
        count, width, k = len(self._labels) // LANES, self._points.shape[1], len(self.centres)
        depth, padded = (width + 1) // 2 if quantised else width, k + 4 - k % 4
        tiles = aligned((count if self._keep_packed else BATCH, depth, LANES), np.float32)
        lengths = aligned((len(tiles), LANES), np.float32)
        self._rows = PackedRows(
            self._points, self._origin, self._slot_rows, tiles, lengths, bool(quantised)
        )
        self._bounds = Bounds(
            self._labels,
            np.zeros(count),
            np.zeros((count * (self._pruning == "elkan"), k + -k % LANES), np.uint16),
            np.empty((count * self._keep_packed, 3), np.float32),
        )
        order = np.empty((2, padded + 4), np.int32)
        order[0] = np.arange(padded + 4)
        self._workspace = Workspace(
            np.empty((padded, depth), np.float32),
            np.zeros((4, padded + -padded % LANES), np.float32),
            np.empty(count, np.int32),
            aligned((padded + width + SQUARE, LANES), np.float32),
            np.empty(3 * LANES, np.int32),
            order,
        )
        self._is_packed, self._near_ties = False, 0

    def _pass(self, centres: Centres, row_bounds: Floats) -> Ints:
        """Run the assignment step, and return the numbers of the tiles that it visited."""
        elkan = self._pruning == "elkan"
        mode = Mode(not self._is_packed, self._keep_packed, elkan, row_bounds.size > 0)
        # Numba finds the type of a plain tuple several times faster than that of a named one.
        plain: tuple[Any, ...] = self._rows[:], mode[:], self._bounds[:], self._workspace[:]
        rows, flags, bounds, workspace = plain
        queued, self._tried, self._near_ties, self._drift = assign(
            rows, centres.exact, self.centres, flags, bounds, workspace, row_bounds
        )
        self.centres, self._is_packed, self._passes = centres.exact, True, self._passes + 1
        return self._workspace.queue[:queued]

    def _worth_sorting_for(self, centres: Centres) -> Pruning | None:
        """The pruning to sort the rows for, if that would save more than it costs."""
        if self._sorted_after and self._passes <= self._sorted_after + 1:
            return None  # The pass that packs them says nothing of later ones.
        shape, tile_labels = self._points.shape, self._labels[::LANES]
        best = best_pruning(shape, len(self.centres))
        seen = self._tried, self._drift, self.centres, tile_labels, self._bounds.sampled_bounds
        costs = PruningCostModel(shape, self._rows.tiles.shape[1], self._passes, *seen)
        if (margin := costs.margin(self._pruning, best)) <= 0.0:
            return None
        if self._pruning == "elkan":  # Such a pass samples no bounds.
            return best if self._moved > _MOST_MOVED * shape[0] else None
        return best if costs.sorted_cost(best, centres) < margin else None

    def _sort(self, margins: Floats) -> None:
        count, k = len(self._points), len(self.centres)
        self._pruning = best_pruning(self._points.shape, k)
        starts = np.zeros(k * LEVELS, np.int32)
        rows, labels = aligned((2, len(self._labels)), np.int32)
        sort_slots(
            self._slot_rows, count, self._labels, margins, starts, self._former, rows, labels
        )
        self._slot_rows, self._labels, self._former = rows, labels, labels.copy()
        self._sorted_after, self._moved = self._passes, 0
        self._allocate(self._rows.quantised)
