"""The distances between centres, by which a tile of narrow rows tries only those near its own."""

import math

import numpy as np

from covey.arrays import Floats
from covey.kernels.compile import inline, kernel
from covey.kernels.simd import LANES, Vector, largest, load, splat, sqrt


@kernel
def measure_gaps(centres: Floats, gaps: Floats) -> None:
    """Lower bounds on the distances between centres. Padding comes last, as if very far."""
    k, width = centres.shape
    for a in range(k):
        for b in range(a):
            squared = 0.0
            for j in range(width):
                squared += (centres[a, j] - centres[b, j]) * (centres[a, j] - centres[b, j])
            gaps[a, b] = gaps[b, a] = max(min(math.sqrt(squared), 1e15) * (1.0 - 1e-6), 1e-30)
        gaps[a, a] = 0.0
        for b in range(k, gaps.shape[1]):
            gaps[a, b] = 1e16


@inline
def count_within_reach(
    tile: Floats, length: Vector, home: Floats, gaps: Floats
) -> tuple[int, Vector]:
    """How many centres the triangle inequality leaves, and each row's least distance to the rest.

    `home` holds the factors of one centre, and `gaps` the rising distances from it.
    """
    squared = splat(tile, 0.0)
    for j in range(tile.shape[0]):
        step = load(tile, j * LANES) + splat(tile, 0.5 * home[j])
        squared = squared + step * step
    rounding = sqrt(length) * splat(tile, 3e-7) + splat(tile, 1e-15)
    to_home = sqrt(squared) * splat(tile, 1.0 + 1e-5) + rounding
    reach, count = np.float32(2.0) * largest(to_home), 4
    while count < len(gaps) and not gaps[np.uintp(count)] > reach:
        count += 4
    if count == len(gaps):
        return count, splat(tile, np.inf)
    return count, splat(tile, gaps[np.uintp(count)]) - to_home
