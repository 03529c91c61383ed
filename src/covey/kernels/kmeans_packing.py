"""Pack rows and centres for the assignment step, and keep track of the row in each slot.

They are packed as float32, or quantised to int16 pairs. A quantised row or centre is first scaled
to the length `SPAN`, so its numbers fit in 16 bits and its dot products in 32, wherever it lies.
"""

import math

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.int16_pairs import as_int16_pairs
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
"""The bins of Hamerly margin into which each label's rows are sorted."""


@inline
def pack_tile(
    points: Floats,
    origin: Floats,
    rows: Ints,
    transposed: Floats,
    tile: Floats,
    length: Floats,
    quantised: bool,
) -> None:
    """Fill `tile` with 16 of `rows`, and `length` with their squared lengths.

    `rows` goes on with the 16 to prefetch, and 8 spare. `transposed` is scratch, with a row more
    than there are columns. It and `origin` have room for at least 8 columns.
    """
    count, width = points.shape
    last = max(width - SQUARE, 0)  # The last square overlaps the one before, or else the next rows.
    if last or (largest(load(rows, 0)) + SQUARE < count):
        for lane in range(0, LANES, SQUARE):
            own, ahead = load(rows, lane), load(rows, LANES + lane)
            for j in range(0, width, SQUARE):
                transpose_8x8(points, origin, own, ahead, min(j, last), transposed, lane)
    else:
        for lane in range(LANES):
            for j in range(width):
                transposed[j, lane] = points[np.uintp(rows[lane]), j] - origin[j]
    even = odd = splat(transposed, 0.0)
    store(transposed, width * LANES, even)
    for j in range(0, width, 2):
        low, high = load(transposed, j * LANES), load(transposed, (j + 1) * LANES)
        even, odd = even + low * low, odd + high * high
    store(length, 0, even + odd)
    if quantised:
        scale = splat(transposed, SPAN) * reciprocal(sqrt(even + odd + splat(transposed, TINY)))
        for j in range(0, width, 2):
            low, high = load(transposed, j * LANES), load(transposed, (j + 1) * LANES)
            store(tile, j * (LANES // 2), as_int16_pairs(low * scale, high * scale))
    else:
        for j in range(width):
            store(tile, j * LANES, load(transposed, j * LANES))


@inline
def pack_centres(centres: Floats, factors: Floats, terms: Floats, quantised: bool) -> None:
    """Pack each centre c into `factors` and `terms`, and pad them with infinitely far ones.

    `factors` receives -2 c, or c quantised. `terms` receives |c|^2, and the scale that turns a
    quantised dot product into -2 c . x / |x|.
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
            elif quantised:
                low, high = centres[c, 2 * j], centres[c, 2 * j + 1] if 2 * j + 1 < width else 0.0
                scale = SPAN / length
                factors[c, j] = as_int16_pairs(np.float32(low * scale), np.float32(high * scale))
            else:
                factors[c, j] = -2.0 * centres[c, j]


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
            slot, changed = at + first_lane(changed), changed & (changed - 1)
            move = moves[np.uintp(moved)]
            move[0] = rows[np.uintp(slot)] if len(rows) else slot
            move[1], move[2] = former[np.uintp(slot)], labels[np.uintp(slot)]
            moved += slot < count  # The slots after are padding.
        store(former, at, load(labels, at))
    return moved


@kernel
def sort_slots(
    rows: Ints,
    count: int,
    labels: Ints,
    hamerly_margins: Floats,
    starts: Ints,
    keys: Ints,
    new_rows: Ints,
    new_labels: Ints,
) -> None:
    """Counting-sort the rows by label, then by Hamerly margin in `LEVELS` that double from 1.

    `starts` comes in as a zero for each label and level, and `keys` is scratch.
    """
    for slot in range(count):
        level = 0
        for power in range(LEVELS - 1):
            level += hamerly_margins[slot] > np.float32(1 << power)
        keys[slot] = labels[slot] * LEVELS + level
    for slot in range(count):
        starts[np.uintp(keys[slot])] += 1
    total = 0
    for key in range(len(starts)):
        starts[key], total = total, total + starts[key]
    for slot in range(count):
        own = np.uintp(keys[slot])
        target = np.uintp(starts[own])
        new_rows[target], new_labels[target] = rows[slot] if len(rows) else slot, labels[slot]
        starts[own] += 1
    for slot in range(count, len(labels)):
        new_rows[slot], new_labels[slot] = new_rows[count - 1], new_labels[count - 1]
