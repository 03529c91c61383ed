"""Decide which rows could have changed cluster since the centres last moved.

After Hamerly, "Making k-means even faster" (2010), with a tighter lower bound: only the centres
near a row's own count against it by their drift, and the rest by their distance.
"""

import math

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel

_NEAR = 8
_UP, _DOWN = np.float32(1.0 + 3e-7), np.float32(1.0 - 3e-7)  # Rounding only ever loosens a bound.


@inline
def _distance(first: Floats, a: int, second: Floats, b: int) -> float:
    squared = 0.0
    for j in range(first.shape[1]):
        gap = first[np.uintp(a), j] - second[np.uintp(b), j]
        squared += gap * gap
    return math.sqrt(squared)


@kernel
def survey_centres(centres: Floats, scaled: Floats, gaps: Floats) -> None:
    """Fill `scaled` with -2 c and then |c|^2 for each centre c, and `gaps`, unless it has a single
    row, with lower bounds on the distances between centres.

    The rows of `scaled` past the last centre are padding, which no row is near.
    """
    k, width = centres.shape
    for c in range(scaled.shape[0]):
        squared = 0.0
        for j in range(width):
            value = centres[c, j] if c < k else 0.0
            scaled[c, j] = -2.0 * value
            squared += value * value
        scaled[c, width] = squared if c < k else np.inf
    for a in range(gaps.shape[0]):
        for b in range(a):
            gap = min(_distance(centres, a, centres, b), 1e15) * (1.0 - 1e-6)
            gaps[a, b] = gaps[b, a] = max(gap, 1e-30)
        gaps[a, a] = 0.0
        for b in range(k, gaps.shape[1]):
            gaps[a, b] = 1e16 if gaps.shape[0] > 1 else 0.0


@kernel
def queue_unsettled(
    centres: Floats,
    previous: Floats,
    order: Ints,
    gaps: Floats,
    labels: Ints,
    bounds: Floats,
    queue: Ints,
    starts: Ints,
    unsettled: Ints,
    drift: Floats,
) -> None:
    """Loosen `bounds` by how far the centres moved, and queue the rows they no longer settle.

    The queue is sorted by label where `order` has a row for each centre. `unsettled` (one for each
    row) and `drift` (k by 4) are scratch.
    """
    k = centres.shape[0]
    by_home = order.shape[0] > 1
    fastest = np.float32(0.0)
    for c in range(k):
        drift[c, 0] = _distance(centres, c, previous, c) * (1.0 + 1e-6)
        fastest = max(fastest, drift[c, 0])
    for c in range(k):
        drift[c, 1], drift[c, 2], drift[c, 3] = fastest, np.inf, 0.0
        if by_home:
            drift[c, 1], drift[c, 3] = 0.0, gaps[c, 1]
            for position in range(1, min(k, _NEAR)):
                drift[c, 1] = max(drift[c, 1], drift[order[c, position], 0])
            if k > _NEAR:
                drift[c, 2] = gaps[c, _NEAR]

    count = 0
    for i in range(labels.shape[0]):
        own = np.uintp(labels[i])
        upper, lower = (bounds[i, 0] + drift[own, 0]) * _UP, bounds[i, 1]
        near = min(lower - drift[own, 1], drift[own, 2] - upper)
        lower = max(max(lower - fastest, near), drift[own, 3] - upper) * _DOWN
        bounds[i, 0], bounds[i, 1] = upper, lower
        unsettled[np.uintp(count)] = i
        count += not upper < lower

    for c in range(starts.shape[0]):
        starts[c] = 0
    for position in range(count):
        starts[np.uintp(labels[np.uintp(unsettled[position])] * by_home + 2)] += 1
    for c in range(2, starts.shape[0]):
        starts[c] += starts[c - 1]
    for position in range(count):  # Leaves starts[c + 1] at the end of c's rows.
        i = unsettled[position]
        slot = np.uintp(labels[np.uintp(i)] * by_home + 1)
        queue[np.uintp(starts[slot])] = i
        starts[slot] += 1
