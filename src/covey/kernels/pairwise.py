"""Sums of distances between rows, for the silhouette. Each pair is visited once."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.simd import LANES, Vector, load, minimum, not_less, splat, sqrt, store, total
from covey.kernels.tiles import dot_products, squared_distances

WIDE = 8
"""From this many columns, dot products save more than checking them costs."""

_TOO_CLOSE = 0.05  # Under this share of a squared length, a dot product has cancelled too far.


@inline
def _to_four(
    strip: Floats, lengths: Floats, tile: int, four: Floats, four_lengths: Floats
) -> tuple[Vector, Vector, Vector, Vector]:
    """Squared distances from a tile to four rows, given the squared lengths of both."""
    length = load(lengths, tile * LANES)
    a, b, c, d = dot_products(strip, tile, four)
    two = splat(strip, 2.0)
    a = length + splat(strip, four_lengths[0]) - two * a
    b = length + splat(strip, four_lengths[1]) - two * b
    c = length + splat(strip, four_lengths[2]) - two * c
    d = length + splat(strip, four_lengths[3]) - two * d
    if not not_less(length * splat(strip, _TOO_CLOSE), minimum(minimum(a, b), minimum(c, d))):
        return a, b, c, d
    return squared_distances(strip, tile, four, 0)


@inline
def _take_four(others: Floats, first: int, middle: Floats, four: Floats, lengths: Floats) -> None:
    for row in range(4):
        length = four.dtype.type(0.0)
        for j in range(four.shape[1]):
            value = others[np.uintp(first + row), j] - middle[j]
            four[row, j] = value
            length += value * value
        lengths[row] = length


@kernel
def sum_distances(
    strip: Floats,
    middle: Floats,
    lengths: Floats,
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
    four: Floats,
    four_lengths: Floats,
) -> None:
    """Weighted distances between a strip of tiles from one cluster and all the rows from it on.

    A `WIDE` strip is relative to `middle`, and `lengths` are the squared lengths of its rows.
    `others` is sorted by cluster, each padded to a multiple of 4 with rows of no weight; `ends`
    and `sizes` give where each stops and what it weighs, the strip's own cluster first. For each
    row of the strip, `own` receives its sum to that cluster and `nearest` its least mean to a
    later one. For each row of `others`, `across` receives its sum to the strip. `running`
    (float64) and the rest are scratch.
    """
    zero, wide = splat(strip, 0.0), strip.shape[1] >= WIDE
    start = 0
    for cluster in range(ends.shape[0]):
        for i in range(own.shape[0]):
            running[i] = 0.0
        # Float32 sums are carried into float64 often enough to stay exact to 1e-6.
        for chunk in range(start, ends[cluster], 512):
            for i in range(own.shape[0]):
                recent[i] = 0.0
            for first in range(chunk, min(chunk + 512, ends[cluster]), 4):
                if wide:
                    _take_four(others, first, middle, four, four_lengths)
                weight_a = splat(strip, other_weights[first])
                weight_b = splat(strip, other_weights[first + 1])
                weight_c = splat(strip, other_weights[first + 2])
                weight_d = splat(strip, other_weights[first + 3])
                sum_a = sum_b = sum_c = sum_d = zero
                for tile in range(strip.shape[0]):
                    if wide:
                        a, b, c, d = _to_four(strip, lengths, tile, four, four_lengths)
                    else:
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
