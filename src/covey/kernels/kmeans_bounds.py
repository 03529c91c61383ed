"""Triangle-inequality bounds that let the assignment step skip centres.

Sort-means tries centres in order of their distance from a tile's own, and stops at twice the rows'
distance to that (Phillips, "Acceleration of k-means and related clustering algorithms", 2002).

An Elkan bound is a lower bound on how much farther a centre is than the own centre of any row in a
tile. The centre is skipped while it is positive (Elkan, "Using the triangle inequality to
accelerate k-means", 2003). It is stored as the upper half of its float32, which rounds it towards
zero.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.kmeans_search import FAR
from covey.kernels.simd import (
    INTEGERS,
    LANES,
    Vector,
    address,
    first_lane,
    gather,
    intrinsic,
    largest,
    load,
    maximum,
    minimum,
    not_less,
    reciprocal,
    smallest,
    splat,
    sqrt,
    store,
)


@kernel
def measure_centre_distances(centres: Floats, distances: Floats) -> None:
    """Lower bounds on the distances between centres. Padding comes last, as if very far."""
    k, width = centres.shape
    for a in range(k):
        for b in range(a):
            squared = 0.0
            for j in range(width):
                squared += (centres[a, j] - centres[b, j]) * (centres[a, j] - centres[b, j])
            distances[a, b] = distances[b, a] = max(
                min(math.sqrt(squared), 1e15) * (1.0 - 1e-6), 1e-30
            )
        distances[a, a] = 0.0
        for b in range(k, distances.shape[1]):
            distances[a, b] = 1e16


@inline
def count_within_reach(
    tile: Floats, length: Vector, own: Floats, distances: Floats
) -> tuple[int, Vector]:
    """How many centres sort-means must try, and each row's least distance to the rest.

    `own` holds the factors of the tile's centre, and `distances` the rising distances from it.
    """
    squared = splat(tile, 0.0)
    for j in range(tile.shape[0]):
        step = load(tile, j * LANES) + splat(tile, 0.5 * own[j])
        squared = squared + step * step
    rounding = sqrt(length) * splat(tile, 3e-7) + splat(tile, 1e-15)
    to_own = sqrt(squared) * splat(tile, 1.0 + 1e-5) + rounding
    reach, count = np.float32(2.0) * largest(to_own), 4
    while count < len(distances) and not distances[np.uintp(count)] > reach:
        count += 4
    if count == len(distances):
        return count, splat(tile, np.inf)
    return count, splat(tile, distances[np.uintp(count)]) - to_own


@intrinsic
def _load_halves(_: Any, halves: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = builder.load(address(context, builder, halves, args[0], args[1], LANES), align=2)
        bits = builder.shl(builder.zext(given, INTEGERS), INTEGERS(16))
        return builder.bitcast(bits, context.get_value_type(signature.return_type))

    return Vector(types.float32)(halves, types.intp), emit


@intrinsic
def _store_halves(_: Any, halves: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        target = address(context, builder, halves, args[0], args[1], LANES)
        bits = builder.lshr(builder.bitcast(args[2], INTEGERS), INTEGERS(16))
        builder.store(builder.trunc(bits, ir.VectorType(ir.IntType(16), LANES)), target, align=2)

    return types.void(halves, types.intp, vector), emit


@inline
def list_candidates(
    elkan_bounds: Ints, drifts: Floats, labels: Vector, k: int, listed: Ints
) -> int:
    """Lower a tile's Elkan bounds by the centres' drifts, and list the centres that reach zero.

    Its rows' own centres are always listed. Returns the count. The list is padded to a multiple of
    4.
    """
    zero, own, count = splat(drifts, 0.0), splat(drifts, largest(gather(drifts, labels))), 0
    for start in range(0, k, 3 * LANES):  # Fewer and longer loops over bits are mispredicted less.
        spent, stop = 0, min(start + 3 * LANES, k)
        for at in range(start, stop, LANES):
            left = _load_halves(elkan_bounds, at) * splat(drifts, 1.0 - 1e-6) - (
                load(drifts, at) + own
            )
            _store_halves(elkan_bounds, at, maximum(left, zero))
            spent |= not_less(zero, left) << (at - start)
        spent &= (1 << (stop - start)) - 1
        while spent:
            listed[np.uintp(count)] = start + first_lane(spent)
            count, spent = count + 1, spent & (spent - 1)
    for step in range(3):
        listed[np.uintp(count + step)] = 0
    return count


@inline
def update_elkan_bounds(
    elkan_bounds: Ints,
    order: Ints,
    scores: Floats,
    under: Vector,
    shift: Vector,
    upper: Vector,
    scratch: Floats,
) -> None:
    """Set the Elkan bounds of the centres in `order`, which were just scored.

    `score * under + shift` is the least by which a centre's squared distance exceeds `upper`'s.
    """
    for position in range(len(order)):
        score = minimum(load(scores, position * LANES), splat(scores, FAR))
        scratch[position] = smallest(score * under + shift)
    # The same difference of squares means least to the row that is farthest from its centre.
    zero, far = splat(scores, 0.0), splat(scores, largest(upper))
    halves = scratch.view(np.uint32)
    for at in range(0, len(order), LANES):
        excess = maximum(load(scratch, at), zero)
        bound = excess * reciprocal(sqrt(far * far + excess) + far) * splat(scores, 1.0 - 1e-5)
        store(scratch, at, maximum(bound, zero))
    for position in range(len(order)):
        elkan_bounds[np.uintp(order[position])] = halves[position] >> 16
