"""A tile of rows against a group of vectors, which is the inner loop of every kernel.

A team copies both into shared memory, neighbouring threads reading neighbouring addresses. Each
thread then takes one row, and keeps its result for each vector in a register. Wide tables go
through a chunk of columns at a time. An unsigned index spares Numba's check for a negative one.
"""

from typing import NamedTuple

import numpy as np
from numba import cuda

from covey.arrays import Floats
from covey.kernels.cuda.tasks import SIMULATED, THREADS, Task, device

CHUNK, GROUP = (8, 4) if SIMULATED else (32, 16)
# The padding spreads the threads of a warp over the banks of shared memory.
TILE_SHAPE = (THREADS, CHUNK + 1)
GROUP_SHAPE = (CHUNK, GROUP + 4)

Scratch = tuple[Floats, Floats, Floats]
"""Two shared arrays, of TILE_SHAPE and GROUP_SHAPE, and a local one of GROUP."""


class Vectors(NamedTuple):
    """Where in a flat array a group starts, and how many vectors are left from there on."""

    at: int
    left: int


@device
def _layout(columns: int) -> tuple[int, int, int]:
    """The column that this thread copies, its first row, and the step to its next."""
    shift = 0
    while 1 << shift < columns:
        shift += 1
    return cuda.threadIdx.x & ((1 << shift) - 1), cuda.threadIdx.x >> shift, THREADS >> shift


@device
def _stage_rows(
    points: Floats, task: Task, values: Floats, first: int, left: int, columns: int, tile: Floats
) -> None:
    j, row, step = _layout(columns)
    if j < columns:
        origin = points.dtype.type(values[task.values_at + left + j])
        while row < THREADS:
            # The last row stands in for those past the end, whose results nobody keeps.
            at = task.points_at + min(first + row, task.rows - 1) * task.width
            tile[np.uintp(row), np.uintp(j)] = points[np.uintp(at + left + j)] - origin
            row += step


@device
def _stage_vectors(
    source: Floats, vectors: Vectors, width: int, left: int, columns: int, group: Floats
) -> None:
    j, c, step = _layout(columns)
    if j < columns:
        while c < GROUP:
            at = vectors.at + min(c, vectors.left - 1) * width
            group[np.uintp(j), np.uintp(c)] = source[np.uintp(at + left + j)]
            c += step


@device
def compare(
    points: Floats,
    task: Task,
    values: Floats,
    first: int,
    source: Floats,
    vectors: Vectors,
    staged: bool,
    multiply: bool,
    scratch: Scratch,
) -> float:
    """Set row `first + thread`, less the origin, against a group of vectors in `source`.

    The local array receives the squared distances or, if `multiply`, the dot products. Returns the
    row's squared length. `staged` says that the last call was for the same rows and left them in
    place. Every thread of the team must make the call.
    """
    tile, group, found = scratch
    length = found.dtype.type(0.0)
    for c in range(GROUP):
        found[c] = 0.0
    for left in range(0, task.width, CHUNK):
        columns = min(CHUNK, task.width - left)
        cuda.syncthreads()
        if not staged or task.width > CHUNK:
            _stage_rows(points, task, values, first, left, columns, tile)
        _stage_vectors(source, vectors, task.width, left, columns, group)
        cuda.syncthreads()
        for column in range(np.int32(columns)):
            j = np.uint32(column)
            value = tile[np.uint32(cuda.threadIdx.x), j]
            length += value * value
            for c in range(GROUP):
                gap = value - group[j, c]
                found[c] += value * group[j, c] if multiply else gap * gap
    return length


@device
def given_vectors(task: Task, first: int) -> Vectors:
    """Of the `k` vectors that follow the origin in `values`, those from `first` on."""
    return Vectors(task.values_at + (1 + first) * task.width, task.k - first)
