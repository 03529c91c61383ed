"""Sums over each cluster's rows, in float64.

A row of `sums` holds a cluster's weighted sum of each column, then its weight, then its weighted
sum of squared lengths, all relative to `origin`. Empty `weights` mean that every row weighs 1.
"""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import kernel
from covey.kernels.simd import prefetch

_AHEAD = 16


@kernel
def accumulate(points: Floats, origin: Floats, weights: Floats, labels: Ints, sums: Floats) -> None:
    """Add every row to its cluster's sums."""
    width = np.uintp(points.shape[1])
    for i in range(points.shape[0]):
        weight, own, squared = weights[i] if len(weights) else 1.0, sums[np.uintp(labels[i])], 0.0
        for j in range(points.shape[1]):
            value = np.float64(points[i, j]) - np.float64(origin[j])
            own[j] += weight * value
            squared += value * value
        own[width] += weight
        own[width + np.uintp(1)] += weight * squared


@kernel
def transfer(points: Floats, origin: Floats, weights: Floats, moves: Ints, sums: Floats) -> bool:
    """Move each row of `moves` from its former cluster's sums to its new one's.

    False if that cancelled so much of a sum that the rest is mostly rounding error.
    """
    width, line, accurate = points.shape[1], 64 // points.itemsize, True
    for move in range(len(moves)):
        ahead = moves[np.uintp(min(move + _AHEAD, len(moves) - 1)), 0] * width
        for j in range(0, min(width + line - 1, 16 * line), line):
            prefetch(points, ahead + j)
        i, squared = np.uintp(moves[move, 0]), 0.0
        former, own = sums[np.uintp(moves[move, 1])], sums[np.uintp(moves[move, 2])]
        weight = weights[i] if len(weights) else 1.0
        for j in range(width):
            value = np.float64(points[i, j]) - np.float64(origin[j])
            former[j] -= weight * value
            own[j] += weight * value
            squared += value * value
        if not len(weights) and former[width] == 1.0:  # Its last row: nothing at all is left.
            for j in range(width + 2):
                former[j] = 0.0
            own[width] += 1.0
            own[width + 1] += squared
            continue
        for at, amount in ((np.uintp(width), weight), (np.uintp(width + 1), weight * squared)):
            accurate &= amount <= (1.0 - 1e-4) * former[at]
            former[at] -= amount
            own[at] += amount
    return accurate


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
