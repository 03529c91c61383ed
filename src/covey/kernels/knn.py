"""Exact nearest neighbours among rows that are stored in the leaves (boxes) of a k-d tree."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.simd import LANES, largest, load, maximum, splat, store, where_less


@inline
def _box_distance(bounds: Floats, a: int, b: int) -> float:
    """The squared distance between two boxes."""
    gap = 0.0
    for j in range(bounds.shape[2]):
        step = max(bounds[a, 0, j] - bounds[b, 1, j], bounds[b, 0, j] - bounds[a, 1, j])
        gap += step * step if step > 0 else 0.0
    return gap


@inline
def _insert(found: Ints, squared: Floats, row: int, other: int, distance: float) -> None:
    """Put `other` among the row's sorted neighbours, and drop the furthest."""
    position = found.shape[1] - 1
    while position > 0 and squared[row, position - 1] > distance:
        found[row, position], squared[row, position] = (
            found[row, position - 1],
            squared[row, position - 1],
        )
        position -= 1
    found[row, position], squared[row, position] = other, distance


@kernel
def nearest_of_other_colour(
    boxes: Floats,
    bounds: Floats,
    colours: Floats,
    floors: Floats,
    least: Floats,
    first: int,
    stop: int,
    found: Ints,
    squared: Floats,
    waiting: Ints,
    scratch: Floats,
) -> None:
    """Improve the sorted neighbours (`found`, `squared`) of the rows in boxes `first` to `stop`.

    `boxes` is (a power of two, columns, 32) and `bounds` is (boxes, low and high, columns). A
    squared distance is raised to the `floors` of both rows, and counts only between rows of
    different `colours`. A row is skipped if it already has neighbours as near as `least`.
    `waiting` and `scratch` have room for one box.
    """
    width, size, last = boxes.shape[1], 2 * LANES, found.shape[1] - 1
    zero, never = splat(boxes, 0.0), splat(boxes, np.inf)
    for box in range(first, stop):
        count, reach, plain = 0, 0.0, True
        for row in range(box * size, (box + 1) * size):
            plain &= colours[row] == colours[box * size]
            if squared[row, last] > least[row]:
                waiting[count], reach = row, max(reach, squared[row, last])
                count += 1
        # Boxes are the leaves of a k-d tree, so this order works outwards from the row's own.
        for turn in range(1 if plain else 0, boxes.shape[0] if count else 0):
            other = box ^ turn
            gap = _box_distance(bounds, box, other)
            if gap >= reach:
                continue
            at, reach = other * size, 0.0
            for position in range(count):
                row = waiting[position]
                if gap < squared[row, last]:
                    a = b = zero
                    for j in range(width):
                        value = splat(boxes, boxes[box, j, row - box * size])
                        to_a = load(boxes, (other * width + j) * size) - value
                        to_b = load(boxes, (other * width + j) * size + LANES) - value
                        a, b = a + to_a * to_a, b + to_b * to_b
                    floor, colour = splat(boxes, floors[row]), splat(boxes, colours[row])
                    a = maximum(maximum(a, floor), load(floors, at))
                    b = maximum(maximum(b, floor), load(floors, at + LANES))
                    apart_a, apart_b = (
                        load(colours, at) - colour,
                        load(colours, at + LANES) - colour,
                    )
                    a = where_less(zero, apart_a * apart_a, a, never)
                    b = where_less(zero, apart_b * apart_b, b, never)
                    if -largest(maximum(zero - a, zero - b)) < squared[row, last]:
                        store(scratch, 0, a)
                        store(scratch, LANES, b)
                        for lane in range(size):
                            if scratch[lane] < squared[row, last]:
                                _insert(found, squared, row, at + lane, scratch[lane])
                reach = max(reach, squared[row, last])
