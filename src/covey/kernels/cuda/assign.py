"""Each row's nearest centre, and sums over the rows of each. The centres follow the origin.

As on the CPU, distances are screened in float32, and a row whose two nearest centres lie within
rounding error of each other is settled in float64, ties going to the lower number.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import cuda

from covey.arrays import Floats, Ints
from covey.kernels.compile import cuda_kernel
from covey.kernels.cuda.shared_tiles import (
    GROUP,
    LOADS,
    Scratch,
    compare,
    given_vectors,
    new_scratch,
)
from covey.kernels.cuda.tasks import (
    SIMULATED,
    THREADS,
    Task,
    clear_part,
    device,
    inline,
    read_task,
    weight_of,
)

SPAN = 64 if SIMULATED else 1024
"""The most rows that a team labels before it adds them up."""
CLUSTERS = 8 if SIMULATED else 64
"""The clusters whose rows it lists at a time."""
_MARKS_SHAPE = (SPAN // 32, CLUSTERS)
_BOUNDS = CLUSTERS + 1

_CACHED_CELLS = 64 * THREADS  # Of float32, from all the teams on an H100: half its L2 cache.
_ROWS_A_CLUSTER = 4 if SIMULATED else 16
_ROUNDING = np.float32(6e-8)
_FAR = np.float32(1e30)  # Squared distances past this could overflow.
_TINY = np.float32(1e-15)  # Distances under this could have underflowed when squared.


class Members(NamedTuple):
    """A span of rows listed cluster by cluster, in shared arrays.

    Rows count from the start of the span. Each cluster's rows keep their order, so its sums never
    depend on which thread comes first.
    """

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
    marks = cuda.shared.array(_MARKS_SHAPE, np.uint32)
    before = cuda.shared.array(_MARKS_SHAPE, np.uint16)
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
    positions: tuple[int, int, int],
    j: int,
    origin: float,
) -> tuple[float, float, float]:
    """Over a (start, stop, step) range of `rows`: column `j`, its squares, and the weights."""
    position, stop, step = positions
    loaded = cuda.local.array(LOADS, points.dtype)
    column, width = task.points_at + span * task.width + j, np.int64(np.uint32(task.width))
    total, squares, size = 0.0, 0.0, 0.0
    while np.int32(position) < np.int32(stop):
        for load in range(LOADS):
            if np.int32(position + load * step) < np.int32(stop):
                row = np.int64(rows[np.uint32(position + load * step)])
                loaded[load] = points[np.uintp(column + row * width)]
        for load in range(LOADS):
            if np.int32(position + load * step) < np.int32(stop):
                row = np.int64(rows[np.uint32(position + load * step)])
                weight = weight_of(weights, task, span + row)
                value = np.float64(loaded[load]) - origin
                total += weight * value
                squares += weight * value * value
                size += weight
        position += LOADS * step
    return total, squares, size


@device
def _squared_distance(points: Floats, task: Task, values: Floats, row: int, centre: int) -> float:
    at, squared = given_vectors(task, centre).at, 0.0
    for j in range(task.width):
        gap = np.float64(points[task.points_at + row * task.width + j]) - values[task.values_at + j]
        gap -= values[at + j]
        squared += gap * gap
    return squared


@device
def _bit(centre: int) -> int:
    """Centres that share a bit are measured again together, which costs only time."""
    return 1 << (centre & 31)


@device
def _exact_nearest(
    points: Floats, task: Task, values: Floats, row: int, candidates: int
) -> tuple[int, float]:
    label, best, second = 0, math.inf, math.inf
    for centre in range(task.k):
        if candidates & _bit(centre):
            squared = _squared_distance(points, task, values, row, centre)
            second = min(second, max(best, squared))
            if squared < best:
                label, best = centre, squared
    return label, min(second, np.float64(_FAR))


@device
def _near_tie_limit(best: np.float32, length: float, width: int) -> np.float32:
    """The squared distance beyond which a centre is surely farther than the one at `best`.

    A distance is off by the rounding of the row and the centre, which is at most twice the row's
    length plus the distance, and by the rounding of each term.
    """
    reach = math.sqrt(best) + np.float32(5.0) * _ROUNDING * math.sqrt(length) + _TINY
    reach += reach * np.float32(4 * (width + 8)) * _ROUNDING
    return reach * reach


@device
def _label(
    points: Floats, task: Task, values: Floats, first: int, scratch: Scratch
) -> tuple[int, float]:
    """The nearest centre to row `first + thread`, and the squared distance to the next.

    The team waits for a near tie, so only the tied centres are measured again in float64.
    """
    found = scratch[2]
    label, best, second, candidates, near_tie = 0, _FAR, _FAR, 0, False
    for start in range(0, task.k, GROUP):
        centres, former, position = given_vectors(task, start), label, np.int32(-1)
        length = compare(points, task, values, first, values, centres, start > 0, False, scratch)
        left = np.int32(min(centres.left, GROUP))
        for c in range(GROUP):
            if c == GROUP // 2 and left <= c:
                break
            squared = found[c] if c < left else _FAR
            position = np.int32(c) if squared < best else position
            best, second = min(best, squared), min(second, max(best, squared))
        if position >= 0:
            label = start + int(position)
        limit = _near_tie_limit(best, length, task.width)
        near_tie = not second > limit
        if near_tie:
            candidates |= _bit(former)
            for c in range(GROUP):
                if not min(found[c], _FAR) > limit:
                    candidates |= _bit(start + c)
    row = first + cuda.threadIdx.x
    if near_tie and row < task.rows:
        return _exact_nearest(points, task, values, row, candidates)
    return label, np.float64(second)


@cuda_kernel
def find_nearest(points: Floats, weights: Floats, tasks: Ints, values: Floats, out: Floats) -> None:
    """Every row's label. If there is room, then every squared distance to that centre, and then
    every distance to the next nearest.
    """
    task = read_task(tasks)
    if cuda.blockIdx.x >= task.teams:
        return
    scratch = new_scratch(np.float32)
    for first in range(cuda.blockIdx.x * THREADS, task.rows, task.teams * THREADS):
        label, second = _label(points, task, values, first, scratch)
        row = first + cuda.threadIdx.x
        if row < task.rows:
            at = task.out_at + row
            out[at] = label
            if task.cells > task.rows:
                out[at + task.rows] = _squared_distance(points, task, values, row, label)
                out[at + 2 * task.rows] = math.sqrt(second)


@device
def _divide(number: int, by: int) -> tuple[int, int]:
    """`divmod` in 32 bits, which takes far fewer instructions than in 64."""
    whole = int(np.int32(np.uint32(number) // np.uint32(by)))
    return whole, number - whole * by


@device
def _span_rows(task: Task) -> int:
    """Few enough to stay in the cache, unless they would not repay a visit to every sum."""
    rows = max(_CACHED_CELLS // task.width, _ROWS_A_CLUSTER * task.k)
    return min(max(rows // THREADS, 1) * THREADS, SPAN)


@cuda_kernel
def sum_clusters(points: Floats, weights: Floats, tasks: Ints, values: Floats, out: Floats) -> None:
    """For the rows nearest each centre, partial sums: of each column, of its squares, of weights.

    A team labels a span of rows, and then adds them up. Each sum belongs to one thread. If there
    is room for several sets of sums, a cluster's rows are dealt out among them in turn.
    """
    task, thread = read_task(tasks), cuda.threadIdx.x
    if cuda.blockIdx.x >= task.teams:
        return
    scratch, members = new_scratch(np.float32), new_members()
    part, width, height = clear_part(task, out), task.width, _span_rows(task)
    sets = task.cells // (task.k * (2 * width + 1))
    for span in range(cuda.blockIdx.x * height, task.rows, task.teams * height):
        count = min(height, task.rows - span)
        for first in range(0, count, THREADS):
            members.labels[first + thread] = _label(points, task, values, span + first, scratch)[0]
        for start in range(0, task.k, CLUSTERS):
            clusters = min(CLUSTERS, task.k - start)
            list_members(members, count, start, clusters)
            for cell in range(thread, clusters * sets * width, THREADS):
                line, j = _divide(cell, width)
                cluster, turn = _divide(line, sets)
                positions = members.bounds[cluster] + turn, members.bounds[cluster + 1], sets
                total, squares, size = sum_members(
                    points,
                    weights,
                    task,
                    span,
                    members.rows,
                    positions,
                    j,
                    values[task.values_at + j],
                )
                at = part + (start * sets + line) * (2 * width + 1)
                out[at + j] += total
                out[at + width + j] += squares
                if j == 0:
                    out[at + 2 * width] += size


@cuda_kernel
def sum_listed(points: Floats, weights: Floats, tasks: Ints, values: Floats, out: Floats) -> None:
    """The sums of `sum_clusters`, whole, with a thread for each cluster and column.

    After the origin come k + 1 positions in a list of the rows by cluster, and then that list.
    """
    task = read_task(tasks)
    if cuda.blockIdx.x >= task.teams:
        return
    width, bounds = task.width, task.values_at + task.width
    for cell in range(cuda.grid(1), task.k * width, task.teams * THREADS):
        cluster, j = cell // width, cell % width
        total, squares, size = 0.0, 0.0, 0.0
        for position in range(int(values[bounds + cluster]), int(values[bounds + cluster + 1])):
            row = np.int64(values[bounds + task.k + 1 + position])
            weight = weight_of(weights, task, row)
            value = (
                np.float64(points[task.points_at + row * width + j]) - values[task.values_at + j]
            )
            total += weight * value
            squares += weight * value * value
            size += weight
        at = task.out_at + cluster * (2 * width + 1)
        out[at + j], out[at + width + j] = total, squares
        if j == 0:
            out[at + 2 * width] = size
