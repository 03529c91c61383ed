"""SIMD vectors of 16 numbers for kernels, one lane for each row of a tile.

LLVM's own vectoriser will not keep several running sums in registers across an inner loop, which is
where a distance kernel spends its time. These are LLVM's portable vectors: it splits them into
whatever registers the processor has. Offsets count elements from the start of a C-ordered array.
"""

import operator
import platform
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from llvmlite import binding, ir
from numba import extending, types
from numba.extending import models, overload, register_model

LANES = 16
SQUARE = 8
"""The side of the square that `transpose_8x8` transposes."""
IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
MANY_REGISTERS = IS_X86 and bool(binding.get_host_cpu_features().get("avx512f"))
"""Whether a vector fits in one register. If not, more than four running sums spill to memory."""

_INT = ir.IntType(32)
_POINTER = ir.IntType(8).as_pointer()
INTEGERS = ir.VectorType(_INT, LANES)

# Callers omit the typing context that each of these takes first, which its stubs do not know.
intrinsic: Callable[..., Any] = extending.intrinsic


class Vector(types.Type):
    """The Numba type of 16 floats, which support +, - and *, or of 16 int32, which support +."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")

    if TYPE_CHECKING:  # Kernels get these from the overloads below.

        def __add__(self, other: "Vector") -> "Vector": ...
        def __sub__(self, other: "Vector") -> "Vector": ...
        def __mul__(self, other: "Vector") -> "Vector": ...


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, width: int) -> Any:
    """A pointer to `width` elements of an array, from `offset`."""
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    vector = ir.VectorType(context.get_value_type(kind.dtype), width)
    return builder.bitcast(first, vector.as_pointer())


def shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    """The given lanes of two vectors that are laid end to end."""
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(lanes))(lanes))


def fetch(builder: Any, pointer: Any) -> None:
    """Emit a prefetch."""
    kind = ir.FunctionType(ir.VoidType(), [_POINTER, _INT, _INT, _INT])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(function, [builder.bitcast(pointer, _POINTER), *map(_INT, (0, 3, 1))])


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The 16 elements from `offset`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(address(context, builder, array, args[0], args[1], LANES), align=4)

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write the 16 elements from `offset`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], address(context, builder, array, args[0], args[1], LANES), align=4)

    return types.void(array, types.intp, Vector(array.dtype)), emit


@intrinsic
def splat(_: Any, like: Any, number: Any) -> Any:
    """`number` in every lane, with the dtype of the array or vector `like`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = context.get_value_type(signature.return_type)(ir.Undefined)
        value = context.cast(builder, args[1], number, like.dtype)
        return shuffle(builder, builder.insert_element(empty, value, _INT(0)), empty, [0] * LANES)

    return Vector(like.dtype)(like, number), emit


@intrinsic
def lane_numbers(_: Any) -> Any:
    """The int32 vector 0 to 15."""
    return Vector(types.int32)(), lambda *_: INTEGERS(list(range(LANES)))


@intrinsic
def lane_zero(_: Any, vector: Any) -> Any:
    """The number in the first lane."""
    return vector.dtype(vector), lambda _, builder, __, args: builder.extract_element(
        *args, _INT(0)
    )


@intrinsic
def gather(_: Any, table: Any, offsets: Any) -> Any:
    """In each lane, the element of `table` at its offset."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = context.make_array(table)(context, builder, args[0]).data
        vector = context.get_value_type(signature.return_type)(ir.Undefined)
        for lane in map(_INT, range(LANES)):
            cell = builder.gep(first, [builder.extract_element(args[1], lane)])
            vector = builder.insert_element(vector, builder.load(cell), lane)
        return vector

    return Vector(table.dtype)(table, offsets), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching the cache line that holds `offset`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        fetch(builder, address(context, builder, array, args[0], args[1], 1))

    return types.void(array, types.intp), emit


@intrinsic
def prefetch_address(_: Any, number: Any) -> Any:
    """Start fetching the cache line at an address, which need not be valid."""
    return types.void(types.int64), lambda _, builder, __, args: fetch(
        builder, builder.inttoptr(args[0], _POINTER)
    )


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b) if a.type.element == _INT else builder.fadd(a, b, flags=["contract"])


def _subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b, flags=["contract"])


def _multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b, flags=["contract"])


def _where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    compare = builder.icmp_signed if a.type.element == _INT else builder.fcmp_ordered
    return builder.select(compare("<", a, b), then, otherwise)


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
            low = shuffle(builder, vector, vector, list(range(half)))
            high = shuffle(builder, vector, vector, list(range(half, 2 * half)))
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
smallest = _across_lanes(_minimum)
largest = _across_lanes(_maximum)


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then if a < b else otherwise`."""
    return then(a, a, then, then), lambda _, builder, __, args: _where_less(builder, *args)


def _as_mask(builder: Any, lanes: Any) -> Any:
    return builder.zext(builder.bitcast(lanes, ir.IntType(LANES)), ir.IntType(64))


@intrinsic
def not_less(_: Any, a: Any, b: Any) -> Any:
    """A bit for each lane in which the float `a` is not less than `b`, or either is NaN."""
    return types.int64(a, a), lambda _, builder, __, args: _as_mask(
        builder, builder.fcmp_unordered(">=", *args)
    )


@intrinsic
def unequal(_: Any, a: Any, b: Any) -> Any:
    """A bit for each lane in which the integers differ."""
    return types.int64(a, a), lambda _, builder, __, args: _as_mask(
        builder, builder.icmp_signed("!=", *args)
    )


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """The lowest lane whose bit is set."""
    return bits(bits), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(1))


@intrinsic
def reciprocal(_: Any, vector: Any) -> Any:
    """One over each lane."""
    return vector(vector), lambda _, builder, __, args: builder.fdiv(
        args[0].type([1.0] * LANES), args[0]
    )


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    """The square root of each lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        name = f"llvm.sqrt.v{LANES}f{vector.dtype.bitwidth}"
        kind = ir.FunctionType(args[0].type, [args[0].type])
        return builder.call(builder.module.declare_intrinsic(name, fnty=kind), args)

    return vector(vector), emit


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Three rounds of swaps, each of which is one instruction a row on AVX."""
    for distance, low, high in (
        (1, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
        (2, [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
        (4, [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
    ):
        rows = [
            shuffle(builder, rows[i & ~distance], rows[i | distance], high if i & distance else low)
            for i in range(SQUARE)
        ]
    return [rows[i] for i in (0, 2, 1, 3, 4, 6, 5, 7)]


@intrinsic
def transpose_8x8(
    _: Any, points: Any, origin: Any, rows: Any, ahead: Any, column: Any, tile: Any, lane: Any
) -> Any:
    """Write `points - origin` into `tile`, for the first 8 of `rows` and 8 columns from `column`.

    The same columns of the first 8 rows `ahead` are prefetched.
    """

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        first, index = args[4], args[4].type
        shape = context.make_array(points)(context, builder, args[0]).shape

        def cells(numbers: Any, step: int) -> Any:
            row = builder.sext(builder.extract_element(numbers, index(step)), index)
            offset = builder.add(builder.mul(row, builder.extract_value(shape, 1)), first)
            return address(context, builder, points, args[0], offset, SQUARE)

        shift = builder.load(address(context, builder, origin, args[1], first, SQUARE), align=4)
        square = []
        for step in range(SQUARE):
            values = builder.fsub(builder.load(cells(args[2], step), align=4), shift)
            square.append(builder.fptrunc(values, ir.VectorType(ir.FloatType(), SQUARE)))
            fetch(builder, cells(args[3], step))
        for step, values in enumerate(_transposed(builder, square)):
            offset = builder.mul(builder.add(first, index(step)), index(LANES))
            target = address(context, builder, tile, args[5], builder.add(offset, args[6]), SQUARE)
            builder.store(values, target, align=4)

    return types.void(points, origin, rows, ahead, types.intp, tile, types.intp), emit
