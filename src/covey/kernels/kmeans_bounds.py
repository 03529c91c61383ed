"""Triangle-inequality bounds that let the assignment step skip centres (Elkan, 2003)."""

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


# For each tile and centre, its lead: how much farther that centre is than any row's own.
#
# A centre need not be tried while its lead is positive. After Elkan, "Using the triangle inequality
# to accelerate k-means" (2003), but for 16 rows at once. A lead is kept as the upper half of its
# float32, which only ever rounds it towards zero.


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
def list_rivals(leads: Ints, drifts: Floats, labels: Vector, k: int, listed: Ints) -> int:
    """Shorten a tile's leads by how far the centres moved, and list those that have none left.

    Its rows' own centres are always among them. The list is filled up to a multiple of 4.
    """
    zero, own, count = splat(drifts, 0.0), splat(drifts, largest(gather(drifts, labels))), 0
    for start in range(0, k, 3 * LANES):  # Fewer and longer loops over bits are mispredicted less.
        spent, stop = 0, min(start + 3 * LANES, k)
        for at in range(start, stop, LANES):
            left = _load_halves(leads, at) * splat(drifts, 1.0 - 1e-6) - (load(drifts, at) + own)
            _store_halves(leads, at, maximum(left, zero))
            spent |= not_less(zero, left) << (at - start)
        spent &= (1 << (stop - start)) - 1
        while spent:
            listed[np.uintp(count)] = start + first_lane(spent)
            count, spent = count + 1, spent & (spent - 1)
    for step in range(3):
        listed[np.uintp(count + step)] = 0
    return count


@inline
def renew_leads(
    leads: Ints,
    order: Ints,
    scores: Floats,
    under: Vector,
    shift: Vector,
    upper: Vector,
    room: Floats,
) -> None:
    """Set the leads of the centres in `order`, which were just scored. `room` is scratch.

    `score * under + shift` is the least by which a centre's squared distance exceeds `upper`'s.
    """
    for position in range(len(order)):
        score = minimum(load(scores, position * LANES), splat(scores, FAR))
        room[position] = smallest(score * under + shift)
    # The same difference of squares means least to the row that is farthest from its centre.
    zero, far = splat(scores, 0.0), splat(scores, largest(upper))
    halves = room.view(np.uint32)
    for at in range(0, len(order), LANES):
        excess = maximum(load(room, at), zero)
        lead = excess * reciprocal(sqrt(far * far + excess) + far) * splat(scores, 1.0 - 1e-5)
        store(room, at, maximum(lead, zero))
    for position in range(len(order)):
        leads[np.uintp(order[position])] = halves[position] >> 16
