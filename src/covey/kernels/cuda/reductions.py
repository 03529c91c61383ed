"""Distances between rows, and the sufficient statistics of a mixture, on the device."""

import math

import numpy as np
from numba import cuda

from covey.arrays import Floats, Ints
from covey.kernels.compile import cuda_kernel
from covey.kernels.cuda.shared_tiles import (
    GROUP,
    Scratch,
    Vectors,
    compare,
    given_vectors,
    new_scratch,
)
from covey.kernels.cuda.tasks import THREADS, Task, clear_part, device, read_task, weight_of


@cuda_kernel
def to_trials(points: Floats, weights: Floats, tasks: Ints, values: Floats, out: Floats) -> None:
    """For each of the `k` vectors that follow the origin, its squared distance to every row."""
    task = read_task(tasks)
    if cuda.blockIdx.x >= task.teams:
        return
    scratch = new_scratch(points.dtype)
    found = scratch[2]
    for first in range(cuda.blockIdx.x * THREADS, task.rows, task.teams * THREADS):
        row = first + cuda.threadIdx.x
        for start in range(0, task.k, GROUP):
            trials = given_vectors(task, start)
            compare(points, task, values, first, values, trials, start > 0, False, scratch)
            for c in range(GROUP):
                if c < trials.left and row < task.rows:
                    out[task.out_at + (start + c) * task.rows + row] = found[c]


@cuda_kernel
def to_clusters(points: Floats, weights: Floats, tasks: Ints, values: Floats, out: Floats) -> None:
    """For a run of rows: each one's weighted sum of distances to its own cluster, and its least
    mean distance to another. Each team takes one tile of them.

    The rows are sorted by cluster, each padded to whole groups with rows of no weight. The origin
    is zero. After it come the first row of the run, then each cluster's end and weight in turn.
    """
    task = read_task(tasks)
    if cuda.blockIdx.x >= task.teams:
        return
    scratch = new_scratch(points.dtype)
    found = scratch[2]
    given = task.values_at + task.width
    first = np.int64(values[given]) + cuda.blockIdx.x * THREADS
    own, nearest, start = 0.0, math.inf, np.int64(0)
    for cluster in range(task.k):
        end, size = np.int64(values[given + 1 + 2 * cluster]), values[given + 2 + 2 * cluster]
        total = 0.0
        for other in range(start, end, GROUP):
            others = Vectors(task.points_at + other * task.width, GROUP)
            compare(points, task, values, first, points, others, other > 0, False, scratch)
            recent = found.dtype.type(0.0)
            for c in range(GROUP):
                recent += math.sqrt(found[c]) * weights[np.uintp(task.weights_at + other + c)]
            total += np.float64(recent)
        if start <= first + cuda.threadIdx.x < end:
            own = total
        elif size > 0.0:
            nearest = min(nearest, total / size)
        start = end
    at = 2 * cuda.grid(1)
    if at < task.cells:
        out[task.out_at + at], out[task.out_at + at + 1] = own, nearest


@device
def _normalise(
    points: Floats, task: Task, values: Floats, first: int, scratch: Scratch
) -> tuple[float, float]:
    """The best score of row `first + thread`, and the log of its summed odds against that."""
    found = scratch[2]
    best, odds = -math.inf, 0.0
    for start in range(0, task.k, GROUP):
        components = given_vectors(task, start)
        compare(points, task, values, first, values, components, start > 0, True, scratch)
        before = best
        for c in range(GROUP):
            if c < components.left:
                best = max(best, found[c])
        odds *= math.exp(before - best)
        for c in range(GROUP):
            if c < components.left:
                odds += math.exp(found[c] - best)
    return best, math.log(odds)


@device
def _add_shares(
    points: Floats, task: Task, first: int, left: int, scratch: Scratch, out: Floats, at: int
) -> None:
    """Add each column of a tile's rows, times their shares, to a group of components' sums."""
    shares, _, sums = scratch
    for j in range(cuda.threadIdx.x, task.width, THREADS):
        for c in range(GROUP):
            sums[c] = 0.0
        for row in range(min(THREADS, task.rows - first)):
            value = points[task.points_at + (first + row) * task.width + j]
            for c in range(GROUP):
                sums[c] += shares[row, c] * value
        for c in range(GROUP):
            if c < left:
                out[at + c * task.width + j] += sums[c]


@cuda_kernel
def sum_shares(points: Floats, weights: Floats, tasks: Ints, values: Floats, out: Floats) -> None:
    """Partial sums: for each component, of the rows times its weighted share of them; then of the
    rows' best scores; then of the logs of their summed odds.

    The origin is zero, and each component's coefficients follow it.
    """
    task, thread = read_task(tasks), cuda.threadIdx.x
    if cuda.blockIdx.x >= task.teams:
        return
    scratch = new_scratch(np.float64)
    tile, _, found = scratch
    part, all_best, all_log_odds = clear_part(task, out), 0.0, 0.0
    for first in range(cuda.blockIdx.x * THREADS, task.rows, task.teams * THREADS):
        best, log_odds = _normalise(points, task, values, first, scratch)
        weight = weight_of(weights, task, first + thread) if first + thread < task.rows else 0.0
        all_best, all_log_odds = all_best + weight * best, all_log_odds + weight * log_odds
        for start in range(0, task.k, GROUP):
            components = given_vectors(task, start)
            compare(points, task, values, first, values, components, False, True, scratch)
            for c in range(GROUP):  # No other thread reads this row of the tile until the barrier.
                share = math.exp(found[c] - best - log_odds) if c < components.left else 0.0
                tile[thread, c] = weight * share
            cuda.syncthreads()
            at = part + start * task.width
            _add_shares(points, task, first, components.left, scratch, out, at)
    cuda.syncthreads()
    tile[thread, 0], tile[thread, 1] = all_best, all_log_odds
    cuda.syncthreads()
    if thread < 2:
        for row in range(THREADS):
            out[part + task.k * task.width + thread] += tile[row, thread]
