"""Sums over each cluster's rows, in float64.

A row of `sums` holds a cluster's weighted sum of each column, then its weight, then its weighted
sum of squared lengths, all relative to `origin`. Empty `weights` mean that every row weighs 1.
"""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel


@inline
def _add_row(points: Floats, i: int, origin: Floats, weight: float, sums: Floats, c: int) -> None:
    width = points.shape[1]
    squared = 0.0
    for j in range(width):
        value = np.float64(points[np.uintp(i), j]) - np.float64(origin[j])
        sums[np.uintp(c), j] += weight * value
        squared += value * value
    sums[np.uintp(c), np.uintp(width)] += weight
    sums[np.uintp(c), np.uintp(width + 1)] += weight * squared


@kernel
def accumulate(
    points: Floats, origin: Floats, weights: Floats, labels: Ints, moves: Ints, sums: Floats
) -> None:
    """Bring `sums` up to date with `labels`, given each changed row and its former label.

    The sums start afresh where that is less work, or where taking a row out cancelled so much of a
    sum that the rest would be mostly rounding error.
    """
    width, weighted = points.shape[1], weights.shape[0] > 0
    afresh = 2 * moves.shape[0] > points.shape[0]
    for move in range(0 if afresh else moves.shape[0]):
        i, former = moves[move, 0], moves[move, 1]
        weight = weights[i] if weighted else 1.0
        weight_before, squares_before = sums[former, width], sums[former, width + 1]
        _add_row(points, i, origin, -weight, sums, former)
        _add_row(points, i, origin, weight, sums, labels[i])
        afresh |= sums[former, width] < 1e-4 * weight_before
        afresh |= sums[former, width + 1] < 1e-4 * squares_before
    if afresh:
        for c in range(sums.shape[0]):
            for j in range(sums.shape[1]):
                sums[c, j] = 0.0
        for row in range(points.shape[0]):
            _add_row(points, row, origin, weights[row] if weighted else 1.0, sums, labels[row])


@kernel
def move_centres(sums: Floats, centres: Floats, moved: Floats) -> tuple[float, int]:
    """Put each cluster's mean in `moved`. Return the summed squared shift, and how many are empty.

    An empty cluster stays where it was.
    """
    k, width = centres.shape
    shift, empty = 0.0, 0
    for c in range(k):
        weight = sums[c, width]
        empty += weight <= 0.0
        for j in range(width):
            moved[c, j] = sums[c, j] / weight if weight > 0.0 else centres[c, j]
            shift += (moved[c, j] - centres[c, j]) * (moved[c, j] - centres[c, j])
    return shift, empty
