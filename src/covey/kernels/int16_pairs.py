"""Quantised vectors: two neighbouring columns of a row as a pair of int16 in 32 bits.

An x86 processor multiplies and adds int16 twice as fast as float32, and they take half the memory.
The pairs are kept in float32 arrays, bit for bit, so that one compiled kernel serves both.
"""

from typing import Any

from llvmlite import ir
from numba import types

from covey.kernels.simd import INTEGERS, LANES, Vector, intrinsic, shuffle

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_ROUNDER = 1.5 * 2**23  # Added to a float, it leaves the nearest integer in the lowest bits.


@intrinsic
def as_int16_pairs(_: Any, low: Any, high: Any) -> Any:
    """Round two float32, or two vectors of them, to int16 and join them."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        floats = args[0].type
        integers = INTEGERS if isinstance(low, Vector) else INTEGERS.element
        first, second = (
            builder.bitcast(builder.fadd(each, floats(_ROUNDER)), integers) for each in args
        )
        joined = builder.or_(
            builder.and_(first, integers(0xFFFF)), builder.shl(second, integers(16))
        )
        return builder.bitcast(joined, floats)

    return low(low, low), emit


@intrinsic
def add_products(_: Any, total: Any, a: Any, b: Any) -> Any:
    """The int32 vector `total`, plus the dot product of each lane's pairs in `a` and `b`."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        halves, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
        both = builder.mul(*(builder.sext(builder.bitcast(x, halves), wide) for x in args[1:]))
        even, odd = (
            shuffle(builder, both, both, list(range(start, 2 * LANES, 2))) for start in (0, 1)
        )
        return builder.add(args[0], builder.add(even, odd))

    return total(total, a, a), emit


@intrinsic
def as_floats(_: Any, total: Any) -> Any:
    """Convert an int32 vector to float32."""
    return Vector(types.float32)(total), lambda _, builder, __, args: builder.sitofp(*args, _FLOATS)
