"""What is measured of each row, or each group, once the rows have their labels."""

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.kernels.compile import kernel


@kernel
def mark_wild(points: Floats, labels: Ints, low: Floats, high: Floats, wild: Bools) -> None:
    """Mark each row in which some feature is outside its range for the row's group."""
    for i in range(len(points)):
        own, outside = np.uintp(labels[i]), 0
        for j in range(points.shape[1]):
            outside += (points[i, j] < low[own, j]) | (points[i, j] > high[own, j])
        wild[i] |= outside > 0


@kernel
def sum_runs(
    values: Floats,
    unit: float,
    order: Ints,
    ends: Ints,
    weights: Floats,
    taken: Floats,
    sums: Floats,
) -> None:
    """For each run of `order`: the weight of its finite `values`, their weighted sum, and their
    weighted squared deviations from their mean, in `unit`, which is a power of two.

    `weights` are in the same order as the runs. `taken` is scratch.
    """
    for place in range(len(order)):
        taken[place] = values[np.uintp(order[place])]
    for run in range(len(ends)):
        start = ends[run - 1] if run else 0
        own, weighs = taken[start : ends[run]], weights[start : ends[run]]
        filled = total = squares = 0.0
        for i in range(len(own)):
            own[i] /= unit
            is_known = abs(own[i]) < np.inf
            filled += weighs[i] if is_known else 0.0
            total += weighs[i] * own[i] if is_known else 0.0
        mean = total / filled if filled > 0.0 else 0.0
        for i in range(len(own)):
            squares += (
                weighs[i] * (own[i] - mean) * (own[i] - mean) if abs(own[i]) < np.inf else 0.0
            )
        sums[0, run], sums[1, run], sums[2, run] = filled, total, squares
