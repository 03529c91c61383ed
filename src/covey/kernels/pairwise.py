"""Sums of distances between rows, each pair visited once."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import kernel
from covey.kernels.simd import LANES, load, splat, sqrt, store, total
from covey.kernels.tiles import squared_distances


@kernel
def sum_distances(
    strip: Floats,
    strip_weights: Floats,
    others: Floats,
    other_weights: Floats,
    ends: Ints,
    sizes: Floats,
    own: Floats,
    nearest: Floats,
    across: Floats,
    running: Floats,
    recent: Floats,
) -> None:
    """Weighted distances between a strip of tiles from one cluster and all the rows from it on.

    `others` is sorted by cluster, each padded to a multiple of 4 with rows of no weight; `ends`
    and `sizes` give where each stops and what it weighs, the strip's own cluster first. For each
    row of the strip, `own` receives its sum to that cluster and `nearest` its least mean to a
    later one. For each row of `others`, `across` receives its sum to the strip. `running`
    (float64) and `recent` are scratch.
    """
    zero = splat(strip, 0.0)
    start = 0
    for cluster in range(ends.shape[0]):
        for i in range(own.shape[0]):
            running[i] = 0.0
        # Float32 sums are carried into float64 often enough to stay exact to 1e-6.
        for piece in range(start, ends[cluster], 512):
            for i in range(own.shape[0]):
                recent[i] = 0.0
            for first in range(piece, min(piece + 512, ends[cluster]), 4):
                weight_a = splat(strip, other_weights[first])
                weight_b = splat(strip, other_weights[first + 1])
                weight_c = splat(strip, other_weights[first + 2])
                weight_d = splat(strip, other_weights[first + 3])
                sum_a = sum_b = sum_c = sum_d = zero
                for tile in range(strip.shape[0]):
                    a, b, c, d = squared_distances(strip, tile, others, first)
                    a, b, c, d = sqrt(a), sqrt(b), sqrt(c), sqrt(d)
                    at = tile * LANES
                    to_four = a * weight_a + b * weight_b + c * weight_c + d * weight_d
                    store(recent, at, load(recent, at) + to_four)
                    weight = load(strip_weights, at)
                    sum_a, sum_b = sum_a + a * weight, sum_b + b * weight
                    sum_c, sum_d = sum_c + c * weight, sum_d + d * weight
                across[first], across[first + 1] = total(sum_a), total(sum_b)
                across[first + 2], across[first + 3] = total(sum_c), total(sum_d)
            for i in range(own.shape[0]):
                running[i] += recent[i]
        for i in range(own.shape[0]):
            if cluster == 0:
                own[i], nearest[i] = running[i], np.inf
            elif sizes[cluster] > 0.0:
                nearest[i] = min(nearest[i], running[i] / sizes[cluster])
        start = ends[cluster]
