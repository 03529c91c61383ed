"""Find each row's nearest centre.

Distances are first worked out roughly, with a bound on their error. A row whose nearest centres
lie within that error of each other is settled in float64, so labels are those of a plain float64
search, ties going to the lower number, whatever was pruned.

A tile of 16 rows is skipped while the centres have not moved enough to change any of its labels,
after Hamerly, "Making k-means even faster" (2010). Centres are relative to `origin`, which has the
dtype of the points.
"""

import math

import numpy as np

from covey.arrays import Floats, Ints
from covey.errors import CoveyError
from covey.kernels.compile import inline, kernel
from covey.kernels.kmeans_bounds import count_within_reach, list_rivals, renew_leads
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


@inline
def squared_distance(points: Floats, i: int, origin: Floats, centres: Floats, c: int) -> float:
    """From row `i` to centre `c`, in float64."""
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
def _settle(
    points: Floats,
    i: int,
    origin: Floats,
    centres: Floats,
    order: Ints,
    scores: Floats,
    lane: int,
    worst: float,
) -> tuple[int, float]:
    """Of the centres in `order` that score no more than `worst`: the nearest to row `i`, and the
    distance to the next.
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
    """The rows at the 32 places from `at`."""
    if len(rows):
        store(lanes, 0, load(rows, at))
        store(lanes, LANES, load(rows, min(at + LANES, len(rows) - LANES)))
    else:
        numbers, last = splat(lanes, at) + lane_numbers(), splat(lanes, count - 1)
        store(lanes, 0, minimum(numbers, last))
        store(lanes, LANES, minimum(numbers + splat(lanes, LANES), last))


@kernel
def assign(
    points: Floats,
    origin: Floats,
    rows: Ints,
    tiles: Floats,
    lengths: Floats,
    in_words: bool,
    pack: bool,
    centres: Floats,
    previous: Floats,
    factors: Floats,
    terms: Floats,
    order: Ints,
    gaps: Floats,
    labels: Ints,
    slacks: Floats,
    leads: Ints,
    glimpse: Floats,
    bounds: Floats,
    queue: Ints,
    scratch: Floats,
    lanes: Ints,
) -> tuple[int, int, int, float]:
    """Bring `labels` up to date, for centres that have moved from `previous`.

    `rows` lists the row at each place in the tiles; if it is empty, they are in order. With `pack`,
    `tiles` and `lengths` are filled on the way; they may have room for a `BATCH` only. `slacks`
    holds, for each tile, how much nearer any other centre may yet come. If `leads` has a row for
    each tile, it takes their place. `order` has the centres in order and a row of scratch or,
    unless `gaps` is empty, both have a row for each centre.

    `queue` receives the tiles that were looked at. Unless it is empty, `bounds` receives for their
    places an upper bound on the distance to the nearest centre, and a lower bound on that to any
    other; `glimpse` is empty if no pass follows, and else receives these for each one's first
    place, and the squared distance from there to some centre. `scratch` has a row for each centre
    and column, and eight more. `terms` has four rows, `lanes` room for three tiles' rows, and
    `origin` at least 8 numbers.

    Returns the length of the queue, how many centres its tiles tried, how many rows were settled
    in float64, and the drift.
    """
    (count, width), k, padded = points.shape, len(centres), len(factors)
    scores, limits, turned = scratch[:padded], scratch[padded], scratch[padded + 1 :]
    pack_centres(centres, factors, terms, in_words)
    drift = _measure_drifts(centres, previous, terms[2])
    queued = work = doubts = some = 0
    for number in range(len(slacks)):
        slacks[number] -= drift
        queue[np.uintp(queued)] = number
        queued += len(leads) > 0 or not slacks[number] > 0.0
    stride = LANES * points.strides[0] if pack else tiles.strides[0]
    is_known = stride > 256 and not (len(leads) or len(gaps) or (pack and len(rows)))
    share = 64 * (stride // (16 * padded)) if is_known else 0
    for turn in range(queued):
        number = queue[turn]
        at, slot = number * LANES, np.uintp(number if len(tiles) > BATCH else number % BATCH)
        if pack and turn % BATCH == 0:
            for step in range(min(BATCH, queued - turn)):
                _list_rows(rows, at + step * LANES, count, lanes)
                into = slot + np.uintp(step)
                pack_tile(points, origin, lanes, turned, tiles[into], lengths[into], in_words)
        tried, listed = k, order[np.uintp(len(leads) > 0 and not pack)]
        if pack:
            coming = np.int64(points.ctypes.data) + (number + BATCH) * stride, share
        else:
            ahead = queue[np.uintp(min(turn + 2, queued - 1))]
            prefetch(lengths, ahead * LANES)
            prefetch(labels, ahead * LANES)
            coming = np.int64(tiles.ctypes.data) + ahead * stride, share
            if len(leads):
                tried = list_rivals(leads[slot], terms[2], load(labels, at), k, listed)
                if tried == 1:
                    continue
        length, beyond = load(lengths[slot], 0), splat(terms, np.inf)
        if len(gaps):
            home = np.uintp(labels[np.uintp(at)])
            tried, beyond = count_within_reach(tiles[slot], length, factors[home], gaps[home])
            tried, listed = min(tried, k), order[home]
        label, most, least, under, shift = search_tile(
            tiles[slot], in_words, length, width, factors, terms, listed, tried, scores, coming
        )
        upper, lower = sqrt(most), minimum(beyond, sqrt(least))
        store(labels, at, label)
        work += tried
        if len(leads):
            renew_leads(leads[slot], listed[:tried], scores, under, shift - most, upper, terms[3])
        elif len(glimpse):
            slacks[np.uintp(number)] = smallest(lower - upper) * np.float32(1.0 - 1e-6)
            seen, some = glimpse[np.uintp(number)], some + 1 if some + 1 < tried else 0
            seen[0], seen[1] = lane_zero(upper), lane_zero(lower)
            seen[2] = scores[np.uintp(some), 0] + lane_zero(length)
        if bounds.size:
            store(bounds, at, upper)
            store(bounds, len(labels) + at, lower)
        doubtful = not_less(upper, lower)
        if doubtful:
            slacks[np.uintp(number)] = 0.0
            _list_rows(rows, at, count, lanes)
            # No centre that scores more than this is as near as the best.
            worst = (most * splat(terms, 1.0 + 1e-6) - shift) * reciprocal(under)
            store(
                limits, 0, where_less(most + most, splat(terms, FAR), worst, splat(terms, np.inf))
            )
            while doubtful:
                lane, doubtful, doubts = first_lane(doubtful), doubtful & (doubtful - 1), doubts + 1
                labels[at + lane], second = _settle(
                    points, lanes[lane], origin, centres, listed[:tried], scores, lane, limits[lane]
                )
                if bounds.size:
                    bounds[1, at + lane] = second
    return queued, work, doubts, drift


@kernel
def own_distances(
    points: Floats, origin: Floats, centres: Floats, labels: Ints, squared: Floats
) -> None:
    """Each row's squared distance to the centre that it is labelled with, in float64."""
    for i in range(points.shape[0]):
        squared[i] = squared_distance(points, i, origin, centres, labels[i])
