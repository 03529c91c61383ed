"""The CUDA form of `kmeans_subsets`: a team for each of many small k-means fits.

The points lie column by column, and there are at most `MOST_ROWS`. After the origin, which is
zero, each team has its k, a mask of the columns, and `TRIALS` uniform numbers for each of the
task's `k` steps. It keeps its centres where other kernels keep partial sums.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import cuda

from covey.arrays import Floats, Ints
from covey.kernels.compile import cuda_kernel
from covey.kernels.cuda.tasks import THREADS, Task, device, read_task
from covey.kernels.kmeans_subsets import MOST_ITERATIONS, TOLERANCE, TRIALS

MOST_ROWS = 2048


class _Fit(NamedTuple):
    points: Floats
    rows: int
    width: int
    k: int
    mask: Floats
    centres: Floats
    partials: Floats
    """Shared, with a cell for each thread."""


@device
def _combine(fit: _Fit, value: float) -> tuple[float, float]:
    """The sum and the least of the team's values. Every thread gets the same."""
    fit.partials[cuda.threadIdx.x] = value
    cuda.syncthreads()
    total, least = 0.0, math.inf
    for thread in range(THREADS):
        total, least = total + fit.partials[thread], min(least, fit.partials[thread])
    cuda.syncthreads()
    return total, least


@device
def _squared_distance(fit: _Fit, row: int, centre: int) -> float:
    squared = 0.0
    for j in range(fit.width):
        if fit.mask[j]:
            gap = np.float64(fit.points[j * fit.rows + row]) - fit.centres[centre * fit.width + j]
            squared += gap * gap
    return squared


@device
def _draw(closest: Floats, rows: int, uniform: float) -> int:
    """A row, with a chance in proportion to `closest`."""
    target, drawn = 0.0, 0
    for row in range(rows):
        target += closest[row]
    target *= uniform
    for row in range(rows):
        if closest[row] > 0.0 and target >= 0.0:
            drawn = row
        target -= closest[row]
    return drawn


@device
def _try(fit: _Fit, centre: int, chosen: int, closest: Floats, keep: bool) -> float:
    """Put a centre on a row. Returns the summed squared distance to the centres so far."""
    for j in range(cuda.threadIdx.x, fit.width, THREADS):
        fit.centres[centre * fit.width + j] = fit.points[j * fit.rows + chosen]
    cuda.syncthreads()
    potential = 0.0
    for row in range(cuda.threadIdx.x, fit.rows, THREADS):
        nearest = min(_squared_distance(fit, row, centre), closest[row] if centre else math.inf)
        potential += nearest
        if keep:
            closest[row] = nearest
    return _combine(fit, potential)[0]


@device
def _seed(fit: _Fit, uniforms: Floats, closest: Floats, drawn: Ints) -> None:
    thread = cuda.threadIdx.x
    for row in range(thread, fit.rows, THREADS):
        closest[row] = 1.0
    cuda.syncthreads()
    for centre in range(fit.k):
        if thread < TRIALS:
            drawn[thread] = _draw(closest, fit.rows, uniforms[centre * TRIALS + thread])
        cuda.syncthreads()
        best, lowest = drawn[0], math.inf
        for trial in range(TRIALS if centre else 0):
            potential = _try(fit, centre, drawn[trial], closest, False)
            if potential < lowest:
                best, lowest = drawn[trial], potential
        _try(fit, centre, best, closest, True)


@device
def _assign(fit: _Fit, labels: Ints) -> float:
    inertia = 0.0
    for row in range(cuda.threadIdx.x, fit.rows, THREADS):
        lowest, labels[row] = math.inf, 0
        for centre in range(fit.k):
            squared = _squared_distance(fit, row, centre)
            if squared < lowest:
                lowest, labels[row] = squared, centre
        inertia += lowest
    return _combine(fit, inertia)[0]


@device
def _move(fit: _Fit, labels: Ints) -> tuple[float, float]:
    """Move the centres to their means. Returns the fall in inertia, and the smallest size."""
    fall, smallest = 0.0, math.inf
    for cell in range(cuda.threadIdx.x, fit.k * fit.width, THREADS):
        centre, j = cell // fit.width, cell % fit.width
        if fit.mask[j]:
            total, size = 0.0, 0.0
            for row in range(fit.rows):
                if labels[row] == centre:
                    total, size = total + np.float64(fit.points[j * fit.rows + row]), size + 1.0
            smallest = min(smallest, size)
            if size > 0.0:
                shift = total / size - fit.centres[cell]
                fall += size * shift * shift
                fit.centres[cell] = total / size
    return _combine(fit, fall)[0], _combine(fit, smallest)[1]


@device
def _read_fit(
    points: Floats, task: Task, values: Floats, out: Floats, partials: Floats
) -> tuple[_Fit, Floats]:
    given = task.values_at + task.width + cuda.blockIdx.x * (1 + task.width + task.k * TRIALS)
    centres = out[task.parts_at + cuda.blockIdx.x * task.k * task.width :]
    k, mask = int(values[given]), values[given + 1 :]
    fit = _Fit(points[task.points_at :], task.rows, task.width, k, mask, centres, partials)
    return fit, mask[task.width :]


@cuda_kernel
def fit_subsets(points: Floats, weights: Floats, tasks: Ints, values: Floats, out: Floats) -> None:
    """For each team, the inertia of its converged fit, and the size of its smallest cluster."""
    task = read_task(tasks)
    if cuda.blockIdx.x >= task.teams:
        return
    closest = cuda.shared.array(MOST_ROWS, np.float64)
    labels = cuda.shared.array(MOST_ROWS, np.int32)
    drawn = cuda.shared.array(TRIALS, np.int64)
    partials = cuda.shared.array(THREADS, np.float64)
    fit, uniforms = _read_fit(points, task, values, out, partials)
    _seed(fit, uniforms, closest, drawn)
    before = inertia = smallest = math.inf
    for _ in range(MOST_ITERATIONS):
        inertia = _assign(fit, labels)
        fall, smallest = _move(fit, labels)
        inertia -= fall
        if inertia >= before * (1.0 - TOLERANCE):
            break
        before = inertia
    if cuda.threadIdx.x == 0:
        at = task.out_at + 2 * cuda.blockIdx.x
        out[at], out[at + 1] = max(inertia, 0.0), smallest
