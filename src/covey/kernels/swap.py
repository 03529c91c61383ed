"""The swaps of FasterPAM, over a symmetric matrix of distances."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel


@inline
def _assign(distances: Floats, medoids: Ints, nearest: Ints, first: Floats, second: Floats) -> None:
    """Find each row's nearest medoid, and its distances to the nearest two."""
    for row in range(len(first)):
        first[row] = second[row] = np.inf
    for slot in range(len(medoids)):
        for row in range(len(first)):
            distance = distances[medoids[slot], row]
            if distance < first[row]:
                nearest[row], first[row], second[row] = slot, distance, first[row]
            elif distance < second[row]:
                second[row] = distance


@kernel
def swap_medoids(
    distances: Floats,
    weights: Floats,
    medoids: Ints,
    least_gain: float,
    nearest: Ints,
    first: Floats,
    second: Floats,
    losses: Floats,
) -> None:
    """Swap rows into `medoids` until no swap lowers the weighted distance by over `least_gain`.

    One pass over the rows prices a candidate against every medoid. `nearest`, `first` and `second`
    (one for each row) and `losses` (one for each medoid) are scratch.
    """
    rows = len(weights)
    _assign(distances, medoids, nearest, first, second)
    candidate = untried = rows
    while untried > 0:
        candidate, untried = (candidate + 1) % rows, untried - 1
        gain = 0.0
        for slot in range(len(medoids)):
            losses[slot] = 0.0
        for row in range(rows):
            distance = distances[candidate, row]
            if distance < first[row]:
                gain += weights[row] * (first[row] - distance)
            else:
                fallback = distance if distance < second[row] else second[row]
                losses[nearest[row]] += weights[row] * (fallback - first[row])
        cheapest = 0
        for slot in range(len(medoids)):
            if losses[slot] < losses[cheapest]:
                cheapest = slot
        if gain - losses[cheapest] > least_gain:
            medoids[cheapest] = candidate
            _assign(distances, medoids, nearest, first, second)
            untried = rows - 1
