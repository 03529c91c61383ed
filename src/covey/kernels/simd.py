"""A vector of 16 numbers for kernels, one lane for each row of a tile.

LLVM's own vectoriser will not keep several running sums in registers across an inner loop, which
is where a distance kernel spends its time. These are LLVM's portable vectors: it splits them into
whatever registers the processor has. Offsets count elements from the start of a C-ordered array.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

LANES = 16
SQUARE = 8
"""The side of the square that `transpose_square` turns."""

_INT = ir.IntType(32)

# Callers omit the typing context that each of these takes first, which its stubs do not know.
intrinsic: Callable[..., Any] = extending.intrinsic


class Vector(types.Type):
    """The Numba type of 16 floats. It supports +, - and *."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, width: int) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    vector = ir.VectorType(context.get_value_type(kind.dtype), width)
    return builder.bitcast(first, vector.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(lanes))


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The 16 elements from `offset`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args[0], args[1], LANES), align=4)

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write the 16 elements from `offset`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], LANES), align=4)

    return types.void(array, types.intp, Vector(array.dtype)), emit


@intrinsic
def splat(_: Any, like: Any, number: Any) -> Any:
    """`number` in every lane, with the dtype of the array or vector `like`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = context.get_value_type(signature.return_type)(ir.Undefined)
        value = context.cast(builder, args[1], number, like.dtype)
        return _shuffle(builder, builder.insert_element(empty, value, _INT(0)), empty, [0] * LANES)

    return Vector(like.dtype)(like, number), emit


@intrinsic
def gather(_: Any, table: Any, start: Any, indices: Any, offset: Any) -> Any:
    """The elements of `table`, counted from `start`, at the 16 `indices` from `offset`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.gep(context.make_array(table)(context, builder, args[0]).data, [args[1]])
        places = builder.gep(context.make_array(indices)(context, builder, args[2]).data, [args[3]])
        vector = context.get_value_type(signature.return_type)(ir.Undefined)
        for lane in map(_INT, range(LANES)):
            place = builder.load(builder.gep(places, [lane]))
            vector = builder.insert_element(
                vector, builder.load(builder.gep(values, [place])), lane
            )
        return vector

    return Vector(table.dtype)(table, types.intp, indices, types.intp), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching the cache line that holds `offset`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = _address(context, builder, array, args[0], args[1], 1)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [builder.bitcast(address, cgutils.voidptr_t), *map(_INT, (0, 3, 1))])

    return types.void(array, types.intp), emit


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=["contract"])


def _subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b, flags=["contract"])


def _multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b, flags=["contract"])


def _where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _minimum(builder: Any, a: Any, b: Any) -> Any:
    return _where_less(builder, a, b, a, b)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return _where_less(builder, b, a, a, b)


def _pairwise(operation: Callable[..., Any]) -> Any:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda _, builder, __, args: operation(builder, *args)

    return apply


def _across_lanes(operation: Callable[..., Any]) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        vector = args[0]
        while (half := vector.type.count // 2) >= 1:
            low = _shuffle(builder, vector, vector, list(range(half)))
            high = _shuffle(builder, vector, vector, list(range(half, 2 * half)))
            vector = operation(builder, low, high)
        return builder.extract_element(vector, _INT(0))

    @intrinsic
    def reduce(_: Any, vector: Any) -> Any:
        return vector.dtype(vector), emit

    return reduce


def _overload(symbol: Callable[..., Any], operation: Callable[..., Any]) -> None:
    apply = _pairwise(operation)

    @overload(symbol, jit_options={"forceinline": True})
    def _(a, b):  # type: ignore[no-untyped-def]  # Numba wants the lambda's exact signature.
        return (lambda a, b: apply(a, b)) if isinstance(a, Vector) else None


_overload(operator.add, _add)
_overload(operator.sub, _subtract)
_overload(operator.mul, _multiply)

# Where either side is NaN, these two give their second argument.
minimum = _pairwise(_minimum)
maximum = _pairwise(_maximum)

total = _across_lanes(_add)
largest = _across_lanes(_maximum)


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then if a < b else otherwise`."""
    return a(a, a, a, a), lambda _, builder, __, args: _where_less(builder, *args)


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    """The square root of each lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        name = f"llvm.sqrt.v{LANES}f{vector.dtype.bitwidth}"
        kind = ir.FunctionType(args[0].type, [args[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return vector(vector), emit


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Three rounds of swaps, each of which is one instruction a row on AVX."""
    for distance, low, high in (
        (1, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
        (2, [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
        (4, [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
    ):
        rows = [
            _shuffle(
                builder, rows[i & ~distance], rows[i | distance], high if i & distance else low
            )
            for i in range(SQUARE)
        ]
    return [rows[i] for i in (0, 2, 1, 3, 4, 6, 5, 7)]


@intrinsic
def transpose_square(
    _: Any, points: Any, origin: Any, rows: Any, lane: Any, column: Any, tile: Any
) -> Any:
    """For 8 lanes and 8 columns, `tile[column, lane] = (points[rows[lane]] - origin)[column]`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        first_lane, first_column = args[3], args[4]
        index = first_lane.type
        width = builder.extract_value(
            context.make_array(points)(context, builder, args[0]).shape, 1
        )
        numbers = context.make_array(rows)(context, builder, args[2]).data
        shift = _address(context, builder, origin, args[1], first_column, SQUARE)
        square = []
        for step in range(SQUARE):
            row = builder.load(builder.gep(numbers, [builder.add(first_lane, index(step))]))
            offset = builder.add(builder.mul(builder.sext(row, index), width), first_column)
            values = builder.load(
                _address(context, builder, points, args[0], offset, SQUARE), align=4
            )
            values = builder.fsub(values, builder.load(shift, align=4))
            square.append(builder.fptrunc(values, ir.VectorType(ir.FloatType(), SQUARE)))
        for step, values in enumerate(_transposed(builder, square)):
            offset = builder.mul(builder.add(first_column, index(step)), index(LANES))
            target = _address(
                context, builder, tile, args[5], builder.add(offset, first_lane), SQUARE
            )
            builder.store(values, target, align=4)

    return types.void(points, origin, rows, types.intp, types.intp, tile), emit
