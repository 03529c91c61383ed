"""Tiles: 16 rows stored column by column, so that one vector holds a column of all of them."""

import ctypes
import math
from typing import Any

import numpy as np

from covey.arrays import Floats
from covey.kernels.compile import inline
from covey.kernels.simd import LANES, Vector, load, splat


def aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    room = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(
        shape, dtype, room, -ctypes.addressof(ctypes.c_char.from_buffer(room.data)) % 64
    )


def as_tiles(points: Floats, dtype: type[np.floating] = np.float32) -> Floats:
    """`points` as an array of shape (tiles, columns, 16). The last tile is padded with zeros."""
    full, rest = divmod(len(points), LANES)
    width = points.shape[1]
    tiles: Floats = aligned((full + (rest > 0), width, LANES), dtype)
    tiles[full:] = 0.0
    tiles[:full] = points[: full * LANES].reshape(full, LANES, width).transpose(0, 2, 1)
    tiles[full:, :, :rest] = points[full * LANES :].T
    return tiles


def in_unit_range(points: Floats) -> Floats:
    """`points` scaled by a power of two, which is exact, so that float32 can square them."""
    power = -math.frexp(max(points.max(), -points.min()))[1]
    return points * 2.0**power if abs(power) < 100 else np.ldexp(points, power)  # Much slower.


@inline
def dot_products(tiles: Floats, tile: int, others: Floats) -> tuple[Vector, Vector, Vector, Vector]:
    """The dot products of each row of a tile with the four rows of `others`."""
    width = tiles.shape[1]
    a = b = c = d = splat(tiles, 0.0)
    for j in range(width):
        column = load(tiles, (tile * width + j) * LANES)
        a, b = a + column * splat(tiles, others[0, j]), b + column * splat(tiles, others[1, j])
        c, d = c + column * splat(tiles, others[2, j]), d + column * splat(tiles, others[3, j])
    return a, b, c, d


@inline
def squared_distances(
    tiles: Floats, tile: int, others: Floats, first: int
) -> tuple[Vector, Vector, Vector, Vector]:
    """The squared distances from each row of a tile to the four rows of `others` from `first`."""
    width = tiles.shape[1]
    a = b = c = d = splat(tiles, 0.0)
    for j in range(width):
        column = load(tiles, (tile * width + j) * LANES)
        to_a = column - splat(tiles, others[np.uintp(first), j])
        to_b = column - splat(tiles, others[np.uintp(first + 1), j])
        to_c = column - splat(tiles, others[np.uintp(first + 2), j])
        to_d = column - splat(tiles, others[np.uintp(first + 3), j])
        a, b, c, d = a + to_a * to_a, b + to_b * to_b, c + to_c * to_c, d + to_d * to_d
    return a, b, c, d
