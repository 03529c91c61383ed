"""Triangle-inequality bounds that let the assignment step skip centres.

An Elkan bound is a lower bound on how much farther a centre is than the own centre of any row in a
tile. The centre is skipped while it is positive (Elkan, "Using the triangle inequality to
accelerate k-means", 2003). It is stored as the upper half of its float32, which rounds it towards
zero.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline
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
    shuffle,
    splat,
    sqrt,
    store,
)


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


@intrinsic
def _store_smallest(_: Any, array: Any, offset: Any, vectors: Any) -> Any:
    """Write the smallest lane of each of four vectors. They share most of the shuffles."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        def halved(a: Any, b: Any, count: int, run: int) -> Any:
            """Of the first `count` lanes of a and b, the lesser of the halves of each run."""
            lanes = [lane for lane in range(count) if lane % run < run // 2]
            low = shuffle(builder, a, b, lanes)
            high = shuffle(builder, a, b, [lane + run // 2 for lane in lanes])
            return builder.select(builder.fcmp_ordered("<", low, high), low, high)

        a, b, c, d = (builder.extract_value(args[2], at) for at in range(4))
        least = halved(halved(a, b, 32, 16), halved(c, d, 32, 16), 32, 8)
        least = halved(least, least, 16, 4)
        target = address(context, builder, array, args[0], args[1], 4)
        builder.store(halved(least, least, 8, 2), target, align=4)

    return types.void(array, types.intp, vectors), emit


@inline
def _excess(scores: Floats, position: int, under: Vector, shift: Vector) -> Vector:
    return minimum(load(scores, position * LANES), splat(scores, FAR)) * under + shift


@inline
def list_candidates(
    elkan_bounds: Ints, drifts: Floats, labels: Vector, k: int, listed: Ints
) -> int:
    """Lower a tile's Elkan bounds by the centres' drifts, and list the centres that reach zero.

    Its rows' own centres are always listed. Returns the count. The list is padded to a multiple of
    4 with the far centre `k`.
    """
    zero, own, count = splat(drifts, 0.0), splat(drifts, largest(gather(drifts, labels))), 0
    for start in range(0, k, 4 * LANES):  # Fewer and longer loops over bits are mispredicted less.
        spent, stop = 0, min(start + 4 * LANES, k)
        for at in range(start, stop, LANES):
            left = _load_halves(elkan_bounds, at) * splat(drifts, 1.0 - 1e-6) - (
                load(drifts, at) + own
            )
            _store_halves(elkan_bounds, at, maximum(left, zero))
            spent |= not_less(zero, left) << (at - start)
        spent &= (2 << (stop - start - 1)) - 1
        while spent:
            listed[np.uintp(count)] = start + first_lane(spent)
            count, spent = count + 1, spent & (spent - 1)
    for step in range(3):
        listed[np.uintp(count + step)] = k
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
    for at in range(0, len(order), 4):
        a, b = _excess(scores, at, under, shift), _excess(scores, at + 1, under, shift)
        c, d = _excess(scores, at + 2, under, shift), _excess(scores, at + 3, under, shift)
        _store_smallest(scratch, at, (a, b, c, d))
    # The same difference of squares means least to the row that is farthest from its centre.
    zero, far = splat(scores, 0.0), splat(scores, largest(upper))
    halves = scratch.view(np.uint32)
    for at in range(0, len(order), LANES):
        excess = maximum(load(scratch, at), zero)
        bound = excess * reciprocal(sqrt(far * far + excess) + far) * splat(scores, 1.0 - 1e-5)
        store(scratch, at, maximum(bound, zero))
    for position in range(len(order)):
        elkan_bounds[np.uintp(order[position])] = halves[position] >> 16
