"""Look for a nearer centre than a row's own, on a projection first.

A projected row holds its leading principal components, and the length of all the others. No two
are farther apart than the rows themselves, so a centre that is too far there is ruled out
(Teflioudi, Gemulla and Mykytiuk, "LEMP", 2015). Those that survive are measured in float32, and
then if need be in float64.
"""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.kmeans_assign import squared_distance
from covey.kernels.kmeans_packing import TINY, pack_centres, pack_tile
from covey.kernels.kmeans_search import FAR, four_from, quantising_margin, score_quantised
from covey.kernels.simd import (
    LANES,
    first_lane,
    gather,
    load,
    not_less,
    splat,
    sqrt,
    store,
    where_less,
)

STRETCH = 1e-4
"""The share by which a projection's squared length is raised, to outweigh float32's rounding."""


@kernel
def quantise_centres(projected: Floats, factors: Floats, terms: Floats) -> None:
    """Pack the projected centres, as `pack_centres` does."""
    pack_centres(projected, factors, terms, True)


@inline
def _rough_distance(points: Floats, i: int, origin: Floats, centres: Floats, c: int) -> np.float32:
    """As `squared_distance`, in float32."""
    squared = np.float32(0.0)
    for j in range(points.shape[1]):
        gap = np.float32(points[np.uintp(i), j] - origin[j]) - centres[np.uintp(c), j]
        squared += gap * gap
    return squared


@kernel
def screen(
    table: tuple[Floats, Floats, Floats],
    rows: Ints,
    count: int,
    centres: tuple[Floats, Floats, Floats, Floats],
    order: Ints,
    found: tuple[Ints, Floats, Floats],
    workspace: tuple[Floats, Floats, Floats, Floats, Ints],
) -> int:
    """Offer the centres in `order` to the first `count` of `rows`. Returns the pairs that survived.

    `table` is the points, their origin and their projections. `rows` goes on for three tiles.
    `centres` is the exact ones, those in float32, and what `quantise_centres` filled. `order` is
    padded to a multiple of 4 with a far centre. `found` holds each row's label and squared
    distance, which are updated, and that distance in float32.
    """
    (points, origin, projected), (exact, rough, factors, terms) = table, centres
    (labels, squared, rounded), (zeros, transposed, tile, limits, masks) = found, workspace
    margin, survivors = splat(order, quantising_margin(projected.shape[1])), 0
    for at in range(0, count, LANES):
        pack_tile(projected, zeros, rows[at:], transposed, tile, limits, True)
        length, own = load(limits, 0), gather(rounded, load(rows, at))
        size = sqrt(length + splat(tile, TINY))
        # A nearer centre's squared length is under 2 (length + own), and it is stretched too.
        limit = own + (length + own) * splat(tile, 6.0 * STRETCH) + splat(tile, 8.0 * TINY)
        limit = where_less(length + own, splat(tile, FAR), limit, splat(tile, np.inf))
        store(limits, 0, limit)
        limit = limit - length
        for group in range(len(order) // 4):
            scores = score_quantised(
                tile, size, margin, factors, terms, four_from(order, 4 * group)
            )
            near = 0
            for step in range(4):
                near |= not_less(limit, scores[step]) << (step * LANES)
            masks[group] = near
        for group in range(len(order) // 4):
            near = masks[group]
            while near:
                bit, near = first_lane(near), near & (near - 1)
                i, c = rows[np.uintp(at + (bit & 15))], order[np.uintp(4 * group + (bit >> 4))]
                if c == len(exact) or c == labels[i]:
                    continue
                survivors += 1
                if not _rough_distance(points, i, origin, rough, c) > limits[bit & 15]:
                    distance = squared_distance(points, i, origin, exact, c)
                    if distance < squared[i] or (distance == squared[i] and c < labels[i]):
                        labels[i], squared[i] = c, distance
    return survivors
