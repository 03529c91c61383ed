"""How one launch carries many tasks.

Every kernel takes `(points, weights, tasks, values, out)`. All are flat, and `tasks` says where
each task's share of the others lies. The grid has a row of teams (CUDA's thread blocks) for each
task. What a task computes never depends on the others in its launch.
"""

from typing import NamedTuple

import numpy as np
from numba import config, cuda

from covey.arrays import Floats, Ints
from covey.kernels.compile import cuda_kernel

SIMULATED = bool(config.ENABLE_CUDASIM)  # type: ignore[attr-defined]

device = cuda.jit(device=True)
inline = cuda.jit(device=True, inline="always")
"""For a function that returns an array it declares, which would not outlive a call."""

# The simulator starts a Python thread for each CUDA thread, so there the teams are small.
THREADS = 16 if SIMULATED else 128
ACROSS = 8
"""The cells that a team of `add_parts` adds up."""


class Task(NamedTuple):
    """A table of `rows` by `width`, and `k` vectors to compare it with."""

    rows: int
    width: int
    k: int
    teams: int
    cells: int
    """The size of its result."""
    points_at: int
    weights_at: int
    """Negative if every row weighs 1."""
    values_at: int
    """Here lies an origin, in `width` values, and then whatever else the kernel reads."""
    out_at: int
    parts_at: int
    """Where a kernel that sums over rows leaves `cells` partial sums from each team."""


_FIELDS = len(Task._fields)


@device
def read_task(tasks: Ints) -> Task:
    """The task of the calling thread."""
    row = tasks[cuda.blockIdx.y * _FIELDS :]
    return Task(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8], row[9])


@device
def weight_of(weights: Floats, task: Task, row: int) -> float:
    """The weight of one of the task's rows."""
    return 1.0 if task.weights_at < 0 else weights[np.uintp(task.weights_at + row)]


@device
def clear_part(task: Task, out: Floats) -> int:
    """Zero this team's partial sums, and return where they start."""
    part = task.parts_at + cuda.blockIdx.x * task.cells
    for cell in range(cuda.threadIdx.x, task.cells, THREADS):
        out[part + cell] = 0.0
    cuda.syncthreads()
    return part


@cuda_kernel
def add_parts(points: Floats, weights: Floats, tasks: Ints, values: Floats, out: Floats) -> None:
    """Add up the teams' partial sums, in a fixed order."""
    task, thread = read_task(tasks), cuda.threadIdx.x
    totals = cuda.shared.array(THREADS, np.float64)
    cell, total = cuda.blockIdx.x * ACROSS + thread % ACROSS, 0.0
    if cell < task.cells:
        for team in range(thread // ACROSS, task.teams, THREADS // ACROSS):
            total += out[task.parts_at + team * task.cells + cell]
    totals[thread] = total
    cuda.syncthreads()
    if thread < ACROSS and cell < task.cells:
        for other in range(thread + ACROSS, THREADS, ACROSS):
            total += totals[other]
        out[task.out_at + cell] = total


@cuda_kernel
def take_rows(points: Floats, weights: Floats, tasks: Ints, values: Floats, out: Floats) -> None:
    """Copy out the `k` rows whose numbers follow the origin."""
    task = read_task(tasks)
    if cuda.blockIdx.x >= task.teams:
        return
    for cell in range(cuda.grid(1), task.cells, task.teams * THREADS):
        row = np.int64(values[task.values_at + task.width + cell // task.width])
        out[task.out_at + cell] = points[task.points_at + row * task.width + cell % task.width]
