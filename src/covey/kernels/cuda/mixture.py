"""Sums for an iteration of a mixture whose log-densities are linear in the rows, in float64."""

import math

import numpy as np
from numba import cuda

from covey.arrays import Floats, Ints
from covey.kernels.cuda.compile import device, kernel
from covey.kernels.cuda.tasks import THREADS, Task, clear_part, read_task, weight_of
from covey.kernels.cuda.tiles import GROUP, Scratch, compare, given_vectors, new_scratch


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


@kernel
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
    part, bests, doubts = clear_part(task, out), 0.0, 0.0
    for first in range(cuda.blockIdx.x * THREADS, task.rows, task.teams * THREADS):
        best, doubt = _normalise(points, task, values, first, scratch)
        weight = weight_of(weights, task, first + thread) if first + thread < task.rows else 0.0
        bests, doubts = bests + weight * best, doubts + weight * doubt
        for start in range(0, task.k, GROUP):
            components = given_vectors(task, start)
            compare(points, task, values, first, values, components, False, True, scratch)
            for c in range(GROUP):  # No other thread reads this row of the tile until the barrier.
                share = math.exp(found[c] - best - doubt) if c < components.left else 0.0
                tile[thread, c] = weight * share
            cuda.syncthreads()
            at = part + start * task.width
            _add_shares(points, task, first, components.left, scratch, out, at)
    cuda.syncthreads()
    tile[thread, 0], tile[thread, 1] = bests, doubts
    cuda.syncthreads()
    if thread < 2:
        for row in range(THREADS):
            out[part + task.k * task.width + thread] += tile[row, thread]
