"""Turn a square of 8 rows by 8 columns, in registers."""

from typing import Any

from llvmlite import ir
from numba import types

from covey.kernels.simd import LANES, address, fetch, intrinsic, shuffle

SQUARE = 8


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
def turn_square(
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
