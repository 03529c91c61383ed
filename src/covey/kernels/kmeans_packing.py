"""Pack rows and centres into tiles for the assignment step, and keep track of each row's slot."""

import math

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.int16_pairs import as_words
from covey.kernels.simd import (
    LANES,
    SQUARE,
    first_lane,
    largest,
    load,
    reciprocal,
    splat,
    sqrt,
    store,
    transpose_8x8,
    unequal,
)

SPAN = 32_600.0
TINY = 1e-30
"""Squared lengths under this could have underflowed."""

LEVELS = 8


# Lay rows and centres out for `assign`: as float32, or as words.
#
# For words, each row and each centre is first scaled to the length `SPAN`. So its numbers fit in 16
# bits and its dot products in 32, however far from the others it lies.


@inline
def pack_tile(
    points: Floats,
    origin: Floats,
    rows: Ints,
    turned: Floats,
    tile: Floats,
    length: Floats,
    in_words: bool,
) -> None:
    """Fill `tile` with 16 of `rows`, and `length` with their squared lengths.

    `rows` goes on with the 16 to prefetch, and 8 spare. `turned` is scratch, with a row more than
    there are columns. It and `origin` have room for at least 8 columns.
    """
    count, width = points.shape
    last = max(width - SQUARE, 0)  # The last square overlaps the one before, or else the next rows.
    if last or (largest(load(rows, 0)) + SQUARE < count):
        for lane in range(0, LANES, SQUARE):
            own, ahead = load(rows, lane), load(rows, LANES + lane)
            for j in range(0, width, SQUARE):
                transpose_8x8(points, origin, own, ahead, min(j, last), turned, lane)
    else:
        for lane in range(LANES):
            for j in range(width):
                turned[j, lane] = points[np.uintp(rows[lane]), j] - origin[j]
    even = odd = splat(turned, 0.0)
    store(turned, width * LANES, even)
    for j in range(0, width, 2):
        low, high = load(turned, j * LANES), load(turned, (j + 1) * LANES)
        even, odd = even + low * low, odd + high * high
    store(length, 0, even + odd)
    if in_words:
        scale = splat(turned, SPAN) * reciprocal(sqrt(even + odd + splat(turned, TINY)))
        for j in range(0, width, 2):
            low, high = load(turned, j * LANES), load(turned, (j + 1) * LANES)
            store(tile, j * (LANES // 2), as_words(low * scale, high * scale))
    else:
        for j in range(width):
            store(tile, j * LANES, load(turned, j * LANES))


@inline
def pack_centres(centres: Floats, factors: Floats, terms: Floats, in_words: bool) -> None:
    """For each centre c, fill `factors` with -2 c, or with its words; and `terms` with |c|^2 and
    with what turns a dot product of words into -2 c . x / |x|.

    What lies past the last centre is padding, which no row is near.
    """
    k, width = centres.shape
    for c in range(len(factors)):
        squared = 0.0
        for j in range(width if c < k else 0):
            squared += centres[c, j] * centres[c, j]
        length = math.sqrt(squared + TINY)
        terms[0, c], terms[1, c] = squared if c < k else np.inf, -2.0 * length / SPAN**2
        for j in range(factors.shape[1]):
            if c >= k:
                factors[c, j] = 0
            elif in_words:
                low, high = centres[c, 2 * j], centres[c, 2 * j + 1] if 2 * j + 1 < width else 0.0
                scale = SPAN / length
                factors[c, j] = as_words(np.float32(low * scale), np.float32(high * scale))
            else:
                factors[c, j] = -2.0 * centres[c, j]


@inline
def _is_repeat(rows: Ints, place: int, count: int) -> bool:
    if len(rows):
        return place > 0 and rows[np.uintp(place)] == rows[np.uintp(place - 1)]
    return place >= count


@kernel
def find_moves(rows: Ints, count: int, queue: Ints, former: Ints, labels: Ints, moves: Ints) -> int:
    """List each row of the tiles in `queue` that changed label, with its former and its new one.

    `former` is brought up to date. Returns the number of moves, or of those there was room for.
    """
    moved = 0
    for number in queue:
        at = number * LANES
        changed = unequal(load(former, at), load(labels, at))
        while changed and moved < len(moves):
            place, changed = at + first_lane(changed), changed & (changed - 1)
            move = moves[np.uintp(moved)]
            move[0] = rows[np.uintp(place)] if len(rows) else place
            move[1], move[2] = former[np.uintp(place)], labels[np.uintp(place)]
            moved += not _is_repeat(rows, place, count)
        store(former, at, load(labels, at))
    return moved


@kernel
def sort_places(
    rows: Ints,
    count: int,
    labels: Ints,
    slacks: Floats,
    parted: bool,
    starts: Ints,
    keys: Ints,
    new_rows: Ints,
    new_labels: Ints,
) -> int:
    """Order the rows by label, and then by slack in `LEVELS` that double from 1.

    If `parted`, no tile holds two labels. `starts` comes in as a zero for each label and level,
    and `keys` is scratch. Returns the number of places.
    """
    for place in range(len(labels)):
        level = 0
        for power in range(LEVELS - 1):
            level += slacks[place] > np.float32(1 << power)
        keys[place] = labels[place] * LEVELS + level
    for place in range(len(labels)):
        starts[np.uintp(keys[place])] += not _is_repeat(rows, place, count)
    total = 0
    for key in range(len(starts)):
        starts[key], total = total, total + starts[key]
        if (parted and key % LEVELS == LEVELS - 1) or key == len(starts) - 1:
            total += -total % LANES
    for place in range(total):
        new_rows[place] = -1
    for place in range(len(labels)):
        if not _is_repeat(rows, place, count):
            own = np.uintp(keys[place])
            target = np.uintp(starts[own])
            new_rows[target], new_labels[target] = (
                rows[place] if len(rows) else place,
                labels[place],
            )
            starts[own] += 1
    for place in range(1, total):
        if new_rows[place] < 0:
            new_rows[place], new_labels[place] = new_rows[place - 1], new_labels[place - 1]
    return total
