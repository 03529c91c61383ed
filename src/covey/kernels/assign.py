"""Find each row's nearest centre.

Distances are first worked out in float32, with a bound on their rounding error. A row whose two
nearest centres lie within that error of each other is settled in float64, so labels are those of
a plain float64 search, ties going to the lower number, whatever was pruned.

Centres are given relative to `origin`, which has the dtype of the points.
"""

import math

import numpy as np

from covey.arrays import Floats, Ints
from covey.errors import CoveyError
from covey.kernels.compile import inline, kernel
from covey.kernels.simd import (
    LANES,
    SQUARE,
    Vector,
    largest,
    load,
    maximum,
    minimum,
    prefetch,
    splat,
    sqrt,
    store,
    transpose_square,
    where_less,
)

NOT_FINITE = "Input contains NaN, infinity or a value too large to square."

_FAR = 1e30  # Squared lengths past this could overflow float32.
_TINY = 1e-30  # Squared lengths under this could have underflowed.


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
def _fill_tile(points: Floats, origin: Floats, rows: Ints, tile: Floats) -> None:
    width = points.shape[1]
    if width < SQUARE:
        for j in range(width):
            for lane in range(LANES):
                tile[j, lane] = points[np.uintp(rows[lane]), j] - origin[j]
        return
    for lane in range(0, LANES, SQUARE):
        for j in range(0, width, SQUARE):  # The last square may overlap the one before.
            transpose_square(points, origin, rows, lane, min(j, width - SQUARE), tile)


@inline
def _rank(
    score: Vector, centre: np.uintp, ranking: tuple[Vector, Vector, Vector]
) -> tuple[Vector, Vector, Vector]:
    """The best score, the second best and the best's centre, after one more centre."""
    best, second, label = ranking
    return (
        minimum(score, best),
        minimum(maximum(best, score), second),
        where_less(score, best, splat(label, np.int32(centre)), label),
    )


@inline
def _search_tile(
    tile: Floats, scaled: Floats, order: Ints, gaps: Floats, home: int, found: Floats
) -> None:
    """Fill `found` with each lane's label, upper bound and lower bound.

    Centres are tried four at a time, nearest to `home` first, until the triangle inequality rules
    out the rest. A score is the squared distance less the row's own squared length.
    """
    width = tile.shape[0]
    zero, far = splat(tile, 0.0), splat(tile, _FAR)
    length = zero
    for j in range(width):
        column = load(tile, j * LANES)
        length = length + column * column
    # Rounding error grows with (|row| + |centre|)^2, which is under 8 |row|^2 + 2 distance^2.
    unit = 6e-8 * (4.0 + math.sqrt(width))
    error = length * splat(tile, 8.0 * unit) + splat(tile, _TINY)
    over, under = splat(tile, 1.0 + 2.0 * unit), splat(tile, 1.0 - 2.0 * unit)

    ranking = far, far, zero
    to_home, reach, position = zero, np.float32(np.inf), 0
    while position < order.shape[1] and not gaps[np.uintp(home), np.uintp(position)] > reach:
        a = np.uintp(order[np.uintp(home), np.uintp(position)])
        b = np.uintp(order[np.uintp(home), np.uintp(position + 1)])
        c = np.uintp(order[np.uintp(home), np.uintp(position + 2)])
        d = np.uintp(order[np.uintp(home), np.uintp(position + 3)])
        last = np.uintp(width)
        score_a, score_b = splat(tile, scaled[a, last]), splat(tile, scaled[b, last])
        score_c, score_d = splat(tile, scaled[c, last]), splat(tile, scaled[d, last])
        for j in range(width):
            column = load(tile, j * LANES)
            score_a = score_a + column * splat(tile, scaled[a, j])
            score_b = score_b + column * splat(tile, scaled[b, j])
            score_c = score_c + column * splat(tile, scaled[c, j])
            score_d = score_d + column * splat(tile, scaled[d, j])
        ranking = _rank(score_b, b, _rank(score_a, a, ranking))
        ranking = _rank(score_d, d, _rank(score_c, c, ranking))
        if position == 0:
            to_home = sqrt(minimum((score_a + length) * over + error, splat(tile, np.inf)))
            reach = np.float32(2.0) * largest(to_home)
        position += 4

    best, second, label = ranking
    upper = where_less(length, far, sqrt((best + length) * over + error), splat(tile, np.inf))
    lower = sqrt(maximum((second + length) * under - error, zero))
    if position < order.shape[1]:
        lower = minimum(splat(tile, gaps[np.uintp(home), np.uintp(position)]) - to_home, lower)
    store(found, 0, label)
    store(found, LANES, upper)
    store(found, 2 * LANES, lower)


@kernel
def assign(
    points: Floats,
    origin: Floats,
    centres: Floats,
    scaled: Floats,
    order: Ints,
    gaps: Floats,
    queue: Ints,
    starts: Ints,
    labels: Ints,
    bounds: Floats,
    moves: Ints,
    scratch: Floats,
    lanes: Ints,
) -> int:
    """Label the rows in `queue`, and return how many changed label.

    The rows from `starts[c]` to `starts[c + 1]` try the centres in `order[c]`. `bounds` receives
    for each row an upper bound on the distance to its centre and a lower bound on the distance to
    any other; `moves` receives each changed row with its former label. `scratch` has 3 more rows
    than `points` has columns; it and `lanes` are 16 wide.
    """
    width = points.shape[1]
    tile, found = scratch[:width], scratch[width:]
    line = 64 // points.itemsize
    queued, moved = starts[order.shape[0]], 0
    for home in range(order.shape[0]):
        stop = starts[home + 1]
        for first in range(starts[home], stop, LANES):
            for lane in range(LANES):
                lanes[lane] = queue[np.uintp(min(first + lane, stop - 1))]
            _fill_tile(points, origin, lanes, tile)
            after = min(first + LANES, stop)
            if width >= SQUARE:
                for ahead in range(after, min(after + LANES, queued)):
                    for j in range(0, min(width, 8 * line), line):
                        prefetch(points, queue[np.uintp(ahead)] * width + j)
            _search_tile(tile, scaled, order, gaps, home, found)
            for lane in range(after - first):
                i = np.uintp(lanes[lane])
                label, upper, lower = np.int32(found[0, lane]), found[1, lane], found[2, lane]
                if not upper < lower:
                    nearest = second = np.inf
                    label = np.int32(0)
                    for c in range(centres.shape[0]):
                        squared = squared_distance(points, lanes[lane], origin, centres, c)
                        second = min(second, max(nearest, squared))
                        if squared < nearest:
                            nearest, label = squared, np.int32(c)
                    upper = np.float32(math.sqrt(nearest + _TINY) * (1.0 + 2e-7))
                    lower = np.float32(math.sqrt(min(second, _FAR)) * (1.0 - 2e-7))
                    if not nearest < np.inf:
                        raise CoveyError(NOT_FINITE)
                moves[np.uintp(moved), 0], moves[np.uintp(moved), 1] = i, labels[i]
                moved += label != labels[i]
                labels[i], bounds[0, i], bounds[1, i] = label, upper, lower
    return moved


@kernel
def own_distances(
    points: Floats, origin: Floats, centres: Floats, labels: Ints, squared: Floats
) -> None:
    """Each row's squared distance to the centre that it is labelled with, in float64."""
    for i in range(points.shape[0]):
        squared[i] = squared_distance(points, i, origin, centres, labels[i])
