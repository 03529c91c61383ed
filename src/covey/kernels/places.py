"""The places of rows in tiles. A tile that is not full repeats its last row."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.simd import LANES, first_lane, load, store, unequal

LEVELS = 8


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
