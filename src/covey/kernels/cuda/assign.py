"""Each row's nearest centre, and sums over the rows of each. The centres follow the origin.

As on the CPU, distances are screened in float32, and a row whose two nearest centres lie within
rounding error of each other is settled in float64, ties going to the lower number.
"""

import math

import numpy as np
from numba import cuda

from covey.arrays import Floats, Ints
from covey.kernels.cuda.compile import SIMULATED, device, kernel
from covey.kernels.cuda.members import CLUSTERS, SPAN, list_members, new_members, sum_members
from covey.kernels.cuda.tasks import THREADS, Task, clear_part, read_task
from covey.kernels.cuda.tiles import GROUP, Scratch, compare, given_vectors, new_scratch

_CACHED_CELLS = 64 * THREADS  # Of float32, from all the teams on an H100: half its L2 cache.
_ROWS_A_CLUSTER = 4 if SIMULATED else 16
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
def _bit(centre: int) -> int:
    """Centres that share a bit are suspected together, which costs only time."""
    return 1 << (centre & 31)


@device
def _settle(
    points: Floats, task: Task, values: Floats, row: int, suspects: int
) -> tuple[int, float]:
    label, best, second = 0, math.inf, math.inf
    for centre in range(task.k):
        if suspects & _bit(centre):
            squared = _squared_distance(points, task, values, row, centre)
            second = min(second, max(best, squared))
            if squared < best:
                label, best = centre, squared
    return label, min(second, np.float64(_FAR))


@device
def _doubt_limit(best: np.float32, length: float, width: int) -> np.float32:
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

    Its team waits while a row is settled, so only the centres in doubt are measured again.
    """
    found = scratch[2]
    label, best, second, suspects, in_doubt = 0, _FAR, _FAR, 0, False
    for start in range(0, task.k, GROUP):
        centres, former, place = given_vectors(task, start), label, np.int32(-1)
        length = compare(points, task, values, first, values, centres, start > 0, False, scratch)
        left = np.int32(min(centres.left, GROUP))
        for c in range(GROUP):
            if c == GROUP // 2 and left <= c:
                break
            squared = found[c] if c < left else _FAR
            place = np.int32(c) if squared < best else place
            best, second = min(best, squared), min(second, max(best, squared))
        if place >= 0:
            label = start + int(place)
        limit = _doubt_limit(best, length, task.width)
        in_doubt = not second > limit
        if in_doubt:
            suspects |= _bit(former)
            for c in range(GROUP):
                if not min(found[c], _FAR) > limit:
                    suspects |= _bit(start + c)
    row = first + cuda.threadIdx.x
    if in_doubt and row < task.rows:
        return _settle(points, task, values, row, suspects)
    return label, np.float64(second)


@kernel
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


@kernel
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
                places = members.bounds[cluster] + turn, members.bounds[cluster + 1], sets
                total, squares, size = sum_members(
                    points, weights, task, span, members.rows, places, j, values[task.values_at + j]
                )
                at = part + (start * sets + line) * (2 * width + 1)
                out[at + j] += total
                out[at + width + j] += squares
                if j == 0:
                    out[at + 2 * width] += size
