"""Each row's nearest centre, and sums over the rows of each. The centres follow the origin.

As on the CPU, distances are screened in float32, and a row whose two nearest centres lie within
rounding error of each other is settled in float64, ties going to the lower number.
"""

import math

import numpy as np
from numba import cuda

from covey.arrays import Floats, Ints
from covey.kernels.cuda.tasks import (
    SIMULATED,
    THREADS,
    Task,
    clear_part,
    device,
    read_task,
    weight_of,
)
from covey.kernels.cuda.tiles import GROUP, GROUP_SHAPE, TILE_SHAPE, Scratch, compare, given_vectors

SPAN = 64 if SIMULATED else 1024
"""The rows that a team labels before it adds them up."""
CLUSTERS = 8 if SIMULATED else 64
"""The clusters whose rows it marks at a time."""
_WORDS = SPAN // 32
_MEMBERS_SHAPE = (_WORDS, CLUSTERS)
_ROUNDING = np.float32(6e-8)
_FAR = np.float32(1e30)  # Squared distances past this could overflow.
_TINY = np.float32(1e-15)  # Distances under this could have underflowed when squared.


@device
def _squared_distance(points: Floats, task: Task, values: Floats, row: int, centre: int) -> float:
    at, squared = given_vectors(task, centre).at, 0.0
    for j in range(task.width):
        gap = np.float64(points[task.points_at + row * task.width + j]) - values[task.values_at + j]
        gap -= values[at + j]
        squared += gap * gap
    return squared


@device
def _settle(points: Floats, task: Task, values: Floats, row: int) -> tuple[int, float]:
    label, best, second = 0, math.inf, math.inf
    for centre in range(task.k):
        squared = _squared_distance(points, task, values, row, centre)
        second = min(second, max(best, squared))
        if squared < best:
            label, best = centre, squared
    return label, math.sqrt(min(second, np.float64(_FAR)))


@device
def _label(
    points: Floats, task: Task, values: Floats, first: int, scratch: Scratch
) -> tuple[int, float]:
    """The nearest centre to row `first + thread`, and the distance to the next."""
    found = scratch[2]
    label, best, second, length = 0, _FAR, _FAR, _FAR
    for start in range(0, task.k, GROUP):
        centres = given_vectors(task, start)
        length = compare(points, task, values, first, values, centres, start > 0, False, scratch)
        for c in range(GROUP):
            if c < centres.left:
                second = min(second, max(best, found[c]))
                if found[c] < best:
                    label, best = start + c, found[c]
    # A distance is off by the rounding of the row and the centre, which is at most twice the
    # row's length plus the distance, and by the rounding of each term.
    near, far = math.sqrt(best), math.sqrt(second)
    error = np.float32(5.0) * math.sqrt(length) + np.float32(task.width + 8) * (near + far)
    row = first + cuda.threadIdx.x
    if far - near > _ROUNDING * error + _TINY or row >= task.rows:
        return label, float(far)
    return _settle(points, task, values, row)


@cuda.jit
def find_nearest(points: Floats, weights: Floats, tasks: Ints, values: Floats, out: Floats) -> None:
    """Every row's label. If there is room, then every squared distance to that centre, and then
    every distance to the next nearest.
    """
    task = read_task(tasks)
    if cuda.blockIdx.x >= task.teams:
        return
    tile = cuda.shared.array(TILE_SHAPE, np.float32)
    group = cuda.shared.array(GROUP_SHAPE, np.float32)
    scratch = tile, group, cuda.local.array(GROUP, np.float32)
    for first in range(cuda.blockIdx.x * THREADS, task.rows, task.teams * THREADS):
        label, second = _label(points, task, values, first, scratch)
        row = first + cuda.threadIdx.x
        if row < task.rows:
            at = task.out_at + row
            out[at] = label
            if task.cells > task.rows:
                out[at + task.rows] = _squared_distance(points, task, values, row, label)
                out[at + 2 * task.rows] = second


@device
def _mark_members(labels: Ints, count: int, start: int, members: Ints) -> None:
    """Set a bit for each row in the column of its cluster, counted from `start`."""
    cuda.syncthreads()
    for cell in range(cuda.threadIdx.x, _WORDS * CLUSTERS, THREADS):
        members[cell // CLUSTERS, cell % CLUSTERS] = 0
    cuda.syncthreads()
    for row in range(cuda.threadIdx.x, count, THREADS):
        cluster = labels[row] - start
        if 0 <= cluster < CLUSTERS:
            cuda.atomic.or_(members, (row >> 5, cluster), np.uint32(1 << (row & 31)))
    cuda.syncthreads()


@device
def _sum_members(
    points: Floats, weights: Floats, task: Task, origin: float, span: int, marks: Ints, j: int
) -> tuple[float, float, float]:
    """Over the marked rows of a span, in order: column `j`, its squares, and the weights."""
    total, squares, size = 0.0, 0.0, 0.0
    for word in range(_WORDS):
        bits = np.int64(marks[word])
        while bits:
            row = span + 32 * word + np.int64(cuda.ffs(bits)) - 1
            bits &= bits - 1
            weight = weight_of(weights, task, row)
            value = np.float64(points[np.uintp(task.points_at + row * task.width + j)]) - origin
            total += weight * value
            squares += weight * value * value
            size += weight
    return total, squares, size


@cuda.jit
def sum_clusters(points: Floats, weights: Floats, tasks: Ints, values: Floats, out: Floats) -> None:
    """For the rows nearest each centre, partial sums: of each column, of its squares, of weights.

    A team labels a span of rows, and adds them up while they are still in the cache. Each sum
    belongs to one thread.
    """
    task, thread = read_task(tasks), cuda.threadIdx.x
    if cuda.blockIdx.x >= task.teams:
        return
    tile = cuda.shared.array(TILE_SHAPE, np.float32)
    group = cuda.shared.array(GROUP_SHAPE, np.float32)
    labels = cuda.shared.array(SPAN, np.int32)
    members = cuda.shared.array(_MEMBERS_SHAPE, np.uint32)
    scratch = tile, group, cuda.local.array(GROUP, np.float32)
    part, width = clear_part(task, out), task.width
    for span in range(cuda.blockIdx.x * SPAN, task.rows, task.teams * SPAN):
        count = min(SPAN, task.rows - span)
        for first in range(0, count, THREADS):
            labels[first + thread] = _label(points, task, values, span + first, scratch)[0]
        for start in range(0, task.k, CLUSTERS):
            _mark_members(labels, count, start, members)
            for cell in range(thread, min(CLUSTERS, task.k - start) * width, THREADS):
                cluster, j = cell // width, cell % width
                origin, marks = values[task.values_at + j], members[:, cluster]
                total, squares, size = _sum_members(points, weights, task, origin, span, marks, j)
                at = part + (start + cluster) * (2 * width + 1)
                out[at + j] += total
                out[at + width + j] += squares
                if j == 0:
                    out[at + 2 * width] += size
