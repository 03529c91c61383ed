"""The assignment step of k-means: each row's nearest centre.

Distances are first computed in float32 or int16, with an error bound. A row whose nearest centres
lie within that bound of each other, a near tie, is decided in float64, ties going to the lower
number. The int16 bound is strict. The float32 bound is statistical: it grows with the root of the
number of columns, as independent rounding errors do.

A tile of 16 rows is skipped while the centres have not moved enough to change any of its labels,
after Hamerly, "Making k-means even faster" (2010). Centres are relative to `origin`, which has the
dtype of the points.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.errors import CoveyError
from covey.kernels.compile import inline, kernel
from covey.kernels.kmeans_bounds import list_candidates, update_elkan_bounds
from covey.kernels.kmeans_packing import pack_centres, pack_tile
from covey.kernels.kmeans_search import FAR, search_tile
from covey.kernels.simd import (
    LANES,
    first_lane,
    lane_numbers,
    lane_zero,
    load,
    minimum,
    not_less,
    prefetch,
    reciprocal,
    smallest,
    splat,
    sqrt,
    store,
    where_less,
)

NOT_FINITE = "Input contains NaN, infinity or a value too large to square."
BATCH = 4
"""Tiles that are packed together, so that the waits of one overlap the work of the next."""


class PackedRows(NamedTuple):
    """A block's rows, and their copy in tiles. A slot is one lane of one tile."""

    points: Floats
    origin: Floats
    """Padded with zeros to at least 8 numbers."""
    slot_rows: Ints
    """The row in each slot. Empty until the rows are sorted: slot i then holds row i."""
    tiles: Floats
    """Every tile, or room for one `BATCH` if the copy is not kept."""
    lengths: Floats
    """The squared length of each packed row."""
    quantised: bool
    """Whether the tiles hold int16 pairs instead of float32."""


class Bounds(NamedTuple):
    """The labels, and the bounds that are carried from one pass to the next."""

    labels: Ints
    """For each slot."""
    hamerly_margins: Floats
    """For each tile, how far the centres may yet drift before one of its labels can change."""
    elkan_bounds: Ints
    """For each tile and centre, if `Mode.elkan`. They replace the Hamerly margins."""
    sampled_bounds: Floats
    """For the first row of each tile, if `Mode.keep_packed`: its upper and lower bound, and its
    squared distance to an arbitrary centre. `PruningCostModel` reads them."""


class Workspace(NamedTuple):
    """Arrays that a pass overwrites. The centres are padded with at least one far one."""

    factors: Floats
    """The packed centres."""
    terms: Floats
    """For each centre: two rows from `pack_centres`, its drift, and a row of scratch."""
    queue: Ints
    """Receives the numbers of the tiles that were visited."""
    scratch: Floats
    """16 lanes for each centre and each column, and 8 rows more."""
    lanes: Ints
    """Room for the row numbers of three tiles."""
    order: Ints
    """A row of the centres' numbers, which is only read, and a row for those to try."""


class Mode(NamedTuple):
    """What a pass does."""

    pack: bool
    """Fill the tiles on the way."""
    keep_packed: bool
    """Another pass may follow, so update the bounds."""
    elkan: bool
    """Try only the centres whose Elkan bound has reached zero. It pays on sorted rows."""
    row_bounds: bool
    """Write out the bounds of each visited slot."""


@inline
def squared_distance(points: Floats, i: int, origin: Floats, centres: Floats, c: int) -> float:
    """The squared distance from row `i` to centre `c`, in float64."""
    squared = 0.0
    for j in range(points.shape[1]):
        gap = np.float64(points[np.uintp(i), j]) - np.float64(origin[j])
        gap -= centres[np.uintp(c), j]
        squared += gap * gap
    return squared


@inline
def _measure_drifts(centres: Floats, previous: Floats, drifts: Floats) -> float:
    """Fill in how far each centre moved. Returns the most that one can have gained on another."""
    first = second = 0.0
    for c in range(centres.shape[0]):
        squared = 0.0
        for j in range(centres.shape[1]):
            squared += (centres[c, j] - previous[c, j]) * (centres[c, j] - previous[c, j])
        drifts[c] = drift = math.sqrt(squared) * (1.0 + 1e-6)
        first, second = max(first, drift), max(second, min(first, drift))
    return first + second


@inline
def _exact_nearest(
    points: Floats,
    i: int,
    origin: Floats,
    centres: Floats,
    order: Ints,
    scores: Floats,
    lane: int,
    worst: float,
) -> tuple[int, float]:
    """Row `i`'s nearest centre in float64, and a lower bound on the distance to the next.

    Only the centres in `order` that score no more than `worst` are measured.
    """
    label, nearest, second = 0, np.inf, np.inf
    for position in range(len(order)):
        c = order[position]
        if not scores[position, np.uintp(lane)] > worst:
            squared = squared_distance(points, i, origin, centres, c)
            second = min(second, max(nearest, squared))
            if squared < nearest or (squared == nearest and c < label):
                nearest, label = squared, c
    if not nearest < np.inf:
        raise CoveyError(NOT_FINITE)
    return label, math.sqrt(min(second, FAR)) * (1.0 - 2e-7)


@inline
def _list_rows(rows: Ints, at: int, count: int, lanes: Ints) -> None:
    """Fill `lanes` with the row numbers of the 32 slots from `at`."""
    if len(rows):
        store(lanes, 0, load(rows, at))
        store(lanes, LANES, load(rows, min(at + LANES, len(rows) - LANES)))
    else:
        numbers, last = splat(lanes, at) + lane_numbers(), splat(lanes, count - 1)
        store(lanes, 0, minimum(numbers, last))
        store(lanes, LANES, minimum(numbers + splat(lanes, LANES), last))


@inline
def _queue_tiles(hamerly_margins: Floats, drift: float, every_tile: bool, queue: Ints) -> int:
    """Lower the margins by `drift`, queue the tiles that have none left, and return their count."""
    queued = 0
    for number in range(len(hamerly_margins)):
        hamerly_margins[number] -= drift
        queue[np.uintp(queued)] = number
        queued += every_tile or not hamerly_margins[number] > 0.0
    return queued


@kernel
def assign(
    rows: PackedRows,
    centres: Floats,
    previous: Floats,
    mode: Mode,
    state: Bounds,
    workspace: Workspace,
    row_bounds: Floats,
) -> tuple[int, int, int, float]:
    """Update `state` for centres that have moved from `previous` to `centres`.

    With `mode.row_bounds`, `row_bounds` receives for each visited slot an upper bound on the
    distance to the nearest centre, and a lower bound on that to any other.

    Returns the number of tiles visited, the centres they tried, the near ties, and the drift.
    """
    points, origin, slot_rows, tiles, lengths, quantised = rows
    labels, hamerly_margins, elkan_bounds, sampled_bounds = state
    factors, terms, queue, scratch, lanes, order = workspace
    pack, keep_packed, elkan, write_bounds = mode
    (count, width), k, padded = points.shape, len(centres), len(factors)
    scores, limits, transposed = scratch[:padded], scratch[padded], scratch[padded + 1 :]

    pack_centres(centres, factors, terms, quantised)
    drift = _measure_drifts(centres, previous, terms[2])
    queued = _queue_tiles(hamerly_margins, drift, elkan, queue)
    # Prefetching a later tile pays where tiles are large and every centre is tried.
    stride = LANES * points.strides[0] if pack else tiles.strides[0]
    fetch_ahead = stride > 256 and not (elkan or (pack and len(slot_rows)))
    fetch_bytes = 64 * (stride // (16 * padded)) if fetch_ahead else 0
    all_tried = near_ties = sampled = 0
    for turn in range(queued):
        number = queue[turn]
        at, tile = number * LANES, np.uintp(number if len(tiles) > BATCH else number % BATCH)

        # 1. Pack the tile, or prefetch a later one.
        if pack:
            for step in range(min(BATCH, queued - turn) if turn % BATCH == 0 else 0):
                _list_rows(slot_rows, at + step * LANES, count, lanes)
                into = tile + np.uintp(step)
                pack_tile(points, origin, lanes, transposed, tiles[into], lengths[into], quantised)
            coming = np.int64(points.ctypes.data) + (number + BATCH) * stride, fetch_bytes
        else:
            ahead = queue[np.uintp(min(turn + 2, queued - 1))]
            prefetch(lengths, ahead * LANES)
            prefetch(labels, ahead * LANES)
            coming = np.int64(tiles.ctypes.data) + ahead * stride, fetch_bytes

        # 2. List the centres to try.
        tried, listed = k, order[np.uintp(elkan and not pack)]
        if elkan and not pack:
            tried = list_candidates(elkan_bounds[tile], terms[2], load(labels, at), k, listed)
            if tried == 1:
                continue

        # 3. Search them in low precision.
        length = load(lengths[tile], 0)
        label, most, least, under, shift = search_tile(
            tiles[tile], quantised, length, width, factors, terms, listed, tried, scores, coming
        )
        upper, lower = sqrt(most), sqrt(least)
        store(labels, at, label)
        all_tried += tried

        # 4. Update the bounds.
        if elkan:
            bounds = elkan_bounds[tile]
            update_elkan_bounds(
                bounds, listed[:tried], scores, under, shift - most, upper, terms[3]
            )
        elif keep_packed:
            hamerly_margins[np.uintp(number)] = smallest(lower - upper) * np.float32(1.0 - 1e-6)
            sampled = sampled + 1 if sampled + 1 < tried else 0
            sample = sampled_bounds[np.uintp(number)]
            sample[0], sample[1] = lane_zero(upper), lane_zero(lower)
            sample[2] = scores[np.uintp(sampled), 0] + lane_zero(length)
        if write_bounds:
            store(row_bounds, at, upper)
            store(row_bounds, len(labels) + at, lower)

        # 5. Decide the near ties in float64.
        tied = not_less(upper, lower)
        if tied:
            hamerly_margins[np.uintp(number)] = 0.0
            _list_rows(slot_rows, at, count, lanes)
            # No centre that scores more than this is as near as the best.
            worst = (most * splat(terms, 1.0 + 1e-6) - shift) * reciprocal(under)
            worst = where_less(most + most, splat(terms, FAR), worst, splat(terms, np.inf))
            store(limits, 0, worst)
            while tied:
                lane, tied, near_ties = first_lane(tied), tied & (tied - 1), near_ties + 1
                labels[at + lane], second = _exact_nearest(
                    points, lanes[lane], origin, centres, listed[:tried], scores, lane, limits[lane]
                )
                if write_bounds:
                    row_bounds[1, at + lane] = second
    return queued, all_tried, near_ties, drift


@kernel
def own_distances(
    points: Floats, origin: Floats, centres: Floats, labels: Ints, squared: Floats
) -> None:
    """Each row's squared distance to the centre that it is labelled with, in float64."""
    for i in range(points.shape[0]):
        squared[i] = squared_distance(points, i, origin, centres, labels[i])
