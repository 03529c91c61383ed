"""Distances between rows, in the dtype of the points."""

import math

import numpy as np
from numba import cuda

from covey.arrays import Floats, Ints
from covey.kernels.cuda.compile import kernel
from covey.kernels.cuda.tasks import THREADS, read_task
from covey.kernels.cuda.tiles import GROUP, Vectors, compare, given_vectors, new_scratch


@kernel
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


@kernel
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
