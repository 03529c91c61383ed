"""Vectors of words: two neighbouring columns of a row, as 16-bit integers in one of 32 bits.

An x86 processor multiplies and adds words twice as fast as floats, and they take half the memory.
They are kept in arrays of float32, bit for bit, so that one compiled kernel serves both.
"""

from typing import Any

from llvmlite import ir
from numba import types

from covey.kernels.simd import INTEGERS, LANES, Vector, intrinsic, shuffle

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_ROUNDER = 1.5 * 2**23  # Added to a float, it leaves the nearest integer in the lowest bits.


@intrinsic
def as_words(_: Any, low: Any, high: Any) -> Any:
    """Two float32, or two vectors of them, rounded and joined."""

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
    """The integers `total`, plus the products of the halves of the words `a` and `b`."""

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
    """What `add_products` summed."""
    return Vector(types.float32)(total), lambda _, builder, __, args: builder.sitofp(*args, _FLOATS)
