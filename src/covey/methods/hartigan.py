"""Hartigan's single-row moves (Hartigan, "Clustering Algorithms", 1975), after Lloyd's loop."""

import numpy as np

from covey.arrays import Floats, Ints, join_fields, read_only
from covey.engines.block import Block
from covey.engines.centres import Centres
from covey.engines.rows import Rows
from covey.kernels.hartigan import move_single_rows
from covey.methods.lloyd import Solution, lloyd

_ROUNDS = 8
_SWEEPS = 10
_SLACK = (
    4.0  # Moves bring other rows within reach, so rows this many times further are offered too.
)


def polish(rows: Rows, solution: Solution) -> Solution:
    """Move the rows near a border one at a time, wherever that lowers the inertia."""
    at_zero = np.zeros(len(rows.origin))
    for _ in range(_ROUNDS):
        if solution.sizes.min() <= 0.0:
            break
        parts = rows.map(_borderline, Centres(solution.centres), solution.sizes)
        numbers, labels, weights = join_fields(parts)
        points = read_only(rows.offsets(numbers))
        centres, sizes = solution.centres.copy(), solution.sizes.copy()
        sweeps = 0
        while sweeps < _SWEEPS and move_single_rows(
            points, at_zero, weights, labels, centres, sizes
        ):
            sweeps += 1
        if not sweeps:
            break
        polished = lloyd(rows, centres)
        if polished.inertia >= solution.inertia:
            break
        solution = polished._replace(iterations=solution.iterations)
    return solution


def _borderline(block: Block, centres: Centres, sizes: Floats) -> tuple[Ints, Ints, Floats]:
    labels, squared, second = block.nearest(centres)
    weights = np.ones(len(block)) if block.weights is None else block.weights
    pull = 1.0 + _SLACK * weights * (1.0 / sizes[labels] + 1.0 / sizes.min())
    rows = np.flatnonzero(np.square(second, dtype=np.float64) < squared * pull)
    return rows + block.start, labels[rows], weights[rows]
