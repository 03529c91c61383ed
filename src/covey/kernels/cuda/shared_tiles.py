"""A tile of rows against a group of vectors, which is the inner loop of every kernel.

A team copies both into shared memory, neighbouring threads reading neighbouring addresses. Each
thread then takes one row, and keeps its result for each vector in a register. Wide tables go
through a chunk of columns at a time. An unsigned index spares Numba's check for a negative one,
and a cast to 32 bits keeps it from working in 64.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from covey.arrays import Floats
from covey.kernels.cuda.tasks import SIMULATED, THREADS, Task, device, inline

CHUNK, GROUP = (8, 4) if SIMULATED else (32, 16)
LOADS = 2 if SIMULATED else 8
"""The reads that a thread starts before it waits for one. Memory is slow to answer, but wide."""
# The padding spreads the threads of a warp over the banks of shared memory.
_TILE_SHAPE = (THREADS, CHUNK + 1)
_GROUP_SHAPE = (CHUNK, GROUP + 4)
_ALIGNMENT = None if SIMULATED else 16  # So that one read fetches four of a group's numbers.

Scratch = tuple[Floats, Floats, Floats]
"""A shared tile, a shared group, and the thread's own result for each vector of the group."""


class Vectors(NamedTuple):
    """Where in a flat array a group starts, and how many vectors are left from there on."""

    at: int
    left: int


@inline
def new_scratch(dtype: Any) -> Scratch:
    """Room for `compare`."""
    tile = cuda.shared.array(_TILE_SHAPE, dtype)
    group = cuda.shared.array(_GROUP_SHAPE, dtype, _ALIGNMENT)
    return tile, group, cuda.local.array(GROUP, dtype)


@device
def _layout(columns: int) -> tuple[int, int, int]:
    """The column that this thread copies, its first row, and the step to its next."""
    shift = 32 - cuda.clz(np.int32(columns - 1))
    return cuda.threadIdx.x & ((1 << shift) - 1), cuda.threadIdx.x >> shift, THREADS >> shift


@device
def _copy_rows(
    points: Floats, task: Task, values: Floats, first: int, left: int, columns: int, tile: Floats
) -> None:
    j, row, step = _layout(columns)
    if j < columns:
        loaded = cuda.local.array(LOADS, points.dtype)
        origin = points.dtype.type(values[task.values_at + left + j])
        at = task.points_at + (first + row) * task.width + left + j
        rows = np.int32(min(task.rows - first, THREADS))
        while np.int32(row) < THREADS:
            for load in range(LOADS):
                # Past the end of the table come zeros, whose results nobody keeps.
                is_row = np.int32(row + load * step) < rows
                loaded[load] = points[np.uintp(at)] if is_row else origin
                at += step * task.width
            for load in range(LOADS):
                if np.int32(row) < THREADS:
                    tile[np.uint32(row), np.uint32(j)] = loaded[load] - origin
                row += step


@device
def _copy_vectors(
    source: Floats, vectors: Vectors, width: int, left: int, columns: int, group: Floats
) -> None:
    j, c, step = _layout(columns)
    if j < columns:
        while c < GROUP:
            at = vectors.at + min(c, vectors.left - 1) * width
            group[np.uintp(j), np.uintp(c)] = source[np.uintp(at + left + j)]
            c += step


@device
def _add_columns(scratch: Scratch, columns: int, count: int, multiply: bool) -> float:
    """`count` must be a constant, or the results could not stay in registers."""
    tile, group, found = scratch
    length = found.dtype.type(0.0)
    for column in range(np.int32(columns)):
        j = np.uint32(column)
        value = tile[np.uint32(cuda.threadIdx.x), j]
        length += value * value
        for c in range(count):
            gap = value - group[j, c]
            found[c] += value * group[j, c] if multiply else gap * gap
    return length


@device
def compare(
    points: Floats,
    task: Task,
    values: Floats,
    first: int,
    source: Floats,
    vectors: Vectors,
    copied: bool,
    multiply: bool,
    scratch: Scratch,
) -> float:
    """Set row `first + thread`, less the origin, against a group of vectors in `source`.

    The local array receives the squared distances or, if `multiply`, the dot products; past the
    last vector it means nothing. Returns the row's squared length. `copied` says that the last
    call was for the same rows and left them in place. Every thread of the team must make the call.
    """
    tile, group, found = scratch
    length = found.dtype.type(0.0)
    for c in range(GROUP):
        found[c] = 0.0
    for left in range(0, task.width, CHUNK):
        columns = min(CHUNK, task.width - left)
        cuda.syncthreads()
        if not copied or task.width > CHUNK:
            _copy_rows(points, task, values, first, left, columns, tile)
        _copy_vectors(source, vectors, task.width, left, columns, group)
        cuda.syncthreads()
        if vectors.left > GROUP // 2:
            length += _add_columns(scratch, columns, GROUP, multiply)
        else:
            length += _add_columns(scratch, columns, GROUP // 2, multiply)
    return length


@device
def given_vectors(task: Task, first: int) -> Vectors:
    """Of the `k` vectors that follow the origin in `values`, those from `first` on."""
    return Vectors(task.values_at + (1 + first) * task.width, task.k - first)
