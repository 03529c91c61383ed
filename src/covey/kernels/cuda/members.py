"""A span of rows listed cluster by cluster, and sums over such a list.

Each cluster's rows keep their order, so its sums never depend on which thread comes first.
"""

from typing import NamedTuple

import numpy as np
from numba import cuda

from covey.arrays import Floats, Ints
from covey.kernels.cuda.compile import SIMULATED, device, inline
from covey.kernels.cuda.tasks import THREADS, Task, weight_of
from covey.kernels.cuda.tiles import LOADS

SPAN = 64 if SIMULATED else 1024
"""The most rows that a team labels before it adds them up."""
CLUSTERS = 8 if SIMULATED else 64
"""The clusters whose rows it lists at a time."""
_WORDS_SHAPE = (SPAN // 32, CLUSTERS)
_BOUNDS = CLUSTERS + 1


class Members(NamedTuple):
    """Shared arrays. Rows count from the start of the span."""

    labels: Ints
    marks: Ints
    """For each 32 rows and each cluster, a bit for every member."""
    before: Ints
    """Likewise, the number of members in earlier rows."""
    sizes: Ints
    bounds: Ints
    """Where in `rows` each cluster starts, and the last ends."""
    rows: Ints


@inline
def new_members() -> Members:
    """Room for a team's list."""
    labels = cuda.shared.array(SPAN, np.int32)
    marks = cuda.shared.array(_WORDS_SHAPE, np.uint32)
    before = cuda.shared.array(_WORDS_SHAPE, np.uint16)
    sizes = cuda.shared.array(CLUSTERS, np.int32)
    bounds = cuda.shared.array(_BOUNDS, np.int32)
    rows = cuda.shared.array(SPAN, np.uint16)
    return Members(labels, marks, before, sizes, bounds, rows)


@device
def list_members(members: Members, count: int, start: int, clusters: int) -> None:
    """List the rows of the `clusters` from `start` on. Every thread of the team must call."""
    labels, marks, before, sizes, bounds, rows = members
    thread, words = cuda.threadIdx.x, (count + 31) >> 5
    if thread < clusters:
        for word in range(words):
            marks[word, thread] = 0
    cuda.syncthreads()
    for row in range(thread, count, THREADS):
        cluster = np.int32(labels[np.uint32(row)] - start)
        if 0 <= cluster < np.int32(clusters):
            cell = np.uint32(row >> 5), np.uint32(cluster)
            cuda.atomic.or_(marks, cell, np.uint32(1 << (row & 31)))
    cuda.syncthreads()
    if thread < clusters:
        size = 0
        for word in range(words):
            before[word, thread] = size
            size += int(cuda.popc(marks[word, thread]))
        sizes[thread] = size
    cuda.syncthreads()
    if thread <= clusters:
        size = 0
        for earlier in range(thread):
            size += sizes[earlier]
        bounds[thread] = size
    cuda.syncthreads()
    for row in range(thread, count, THREADS):
        cluster = np.int32(labels[np.uint32(row)] - start)
        if 0 <= cluster < np.int32(clusters):
            cell = np.uint32(row >> 5), np.uint32(cluster)
            rank = before[cell] + cuda.popc(np.uint32(marks[cell] & ((1 << (row & 31)) - 1)))
            rows[np.uint32(bounds[cell[1]] + np.int32(rank))] = row
    cuda.syncthreads()


@device
def sum_members(
    points: Floats,
    weights: Floats,
    task: Task,
    span: int,
    rows: Ints,
    places: tuple[int, int, int],
    j: int,
    origin: float,
) -> tuple[float, float, float]:
    """Over a (start, stop, step) range of `rows`: column `j`, its squares, and the weights."""
    place, stop, step = places
    loaded = cuda.local.array(LOADS, points.dtype)
    column, width = task.points_at + span * task.width + j, np.int64(np.uint32(task.width))
    total, squares, size = 0.0, 0.0, 0.0
    while np.int32(place) < np.int32(stop):
        for load in range(LOADS):
            if np.int32(place + load * step) < np.int32(stop):
                row = np.int64(rows[np.uint32(place + load * step)])
                loaded[load] = points[np.uintp(column + row * width)]
        for load in range(LOADS):
            if np.int32(place + load * step) < np.int32(stop):
                row = np.int64(rows[np.uint32(place + load * step)])
                weight = weight_of(weights, task, span + row)
                value = np.float64(loaded[load]) - origin
                total += weight * value
                squares += weight * value * value
                size += weight
        place += LOADS * step
    return total, squares, size
