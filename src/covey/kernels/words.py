"""Vectors of words: two neighbouring columns of a row, as 16-bit integers in one of 32 bits.

An x86 processor multiplies and adds words twice as fast as floats, and they take half the memory.
Each operation here also takes floats, so that one kernel compiles for both.
"""

from typing import Any

from llvmlite import ir
from numba import types

from covey.kernels.simd import LANES, Vector, intrinsic

_WORDS = ir.VectorType(ir.IntType(32), LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_ROUNDER = 1.5 * 2**23  # Added to a float, it leaves the nearest integer in the lowest bits.


@intrinsic
def holds_words(_: Any, array: Any) -> Any:
    """Whether `array` holds words. It is a constant, so the other branch costs nothing."""
    return types.boolean(array), lambda *_: ir.IntType(1)(array.dtype == types.int32)


@intrinsic
def as_words(_: Any, like: Any, low: Any, high: Any) -> Any:
    """Two vectors of floats, rounded and joined. For an array `like` of floats, only `low`."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        if like.dtype != types.int32:
            return args[1]
        first, second = (
            builder.bitcast(builder.fadd(each, _FLOATS([_ROUNDER] * LANES)), _WORDS)
            for each in args[1:]
        )
        first = builder.and_(first, _WORDS([0xFFFF] * LANES))
        return builder.or_(first, builder.shl(second, _WORDS([16] * LANES)))

    return Vector(like.dtype)(like, low, high), emit


@intrinsic
def add_products(_: Any, total: Any, a: Any, b: Any) -> Any:
    """`total + a * b`. Two words give the sum of the products of their halves."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        if total.dtype != types.int32:
            product = builder.fmul(*args[1:], flags=["contract"])
            return builder.fadd(args[0], product, flags=["contract"])
        halves, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
        both = builder.mul(*(builder.sext(builder.bitcast(x, halves), wide) for x in args[1:]))
        even, odd = (
            builder.shuffle_vector(both, both, _WORDS(list(range(start, 2 * LANES, 2))))
            for start in (0, 1)
        )
        return builder.add(args[0], builder.add(even, odd))

    return total(total, total, total), emit


@intrinsic
def as_floats(_: Any, total: Any) -> Any:
    """What `add_products` summed."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.sitofp(args[0], _FLOATS) if total.dtype == types.int32 else args[0]

    return Vector(types.float32)(total), emit
