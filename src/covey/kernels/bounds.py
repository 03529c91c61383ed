"""Decide which rows could have changed cluster since the centres last moved.

After Hamerly, "Making k-means even faster" (2010), with a tighter lower bound: only the centres
near a row's own count against it by their drift, and the rest by their distance.
"""

import math

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.simd import LANES, gather, load, maximum, minimum, splat, store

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


@inline
def _measure_drift(
    centres: Floats, previous: Floats, order: Ints, gaps: Floats, drift: Floats
) -> np.float32:
    """For each centre: its drift, the gap to its nearest, the largest drift among its near ones,
    and the gap to the first of the rest. Returns the largest drift of all.
    """
    k = centres.shape[0]
    fastest = np.float32(0.0)
    for c in range(k):
        drift[0, c] = _distance(centres, c, previous, c) * (1.0 + 1e-6)
        fastest = max(fastest, drift[0, c])
        drift[1, c], drift[2, c], drift[3, c] = 0.0, 0.0, 0.0
    for c in range(k if order.shape[0] > 1 else 0):
        drift[1, c], drift[3, c] = gaps[c, 1], gaps[c, min(k - 1, _NEAR)]
        for position in range(1, min(k, _NEAR)):
            drift[2, c] = max(drift[2, c], drift[0, order[c, position]])
    return fastest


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
    by_home: bool,
) -> None:
    """Loosen `bounds` by how far the centres moved, and queue the rows they no longer settle.

    With `by_home`, which needs a row of `order` for each centre, the queue is sorted by label.
    `unsettled` (one for each row) and `drift` (4 by k) are scratch. `labels` and
    `bounds` are padded to a multiple of 16.
    """
    k = centres.shape[0]
    fastest = _measure_drift(centres, previous, order, gaps, drift)
    up, down, lowers = splat(bounds, _UP), splat(bounds, _DOWN), bounds.shape[1]
    for at in range(0, lowers, LANES):
        upper = (load(bounds, at) + gather(drift, 0, labels, at)) * up
        before = load(bounds, lowers + at)
        lower = maximum(gather(drift, k, labels, at) - upper, before - splat(bounds, fastest))
        if by_home:
            beyond = gather(drift, 3 * k, labels, at) - upper
            lower = maximum(minimum(before - gather(drift, 2 * k, labels, at), beyond), lower)
        store(bounds, at, upper)
        store(bounds, lowers + at, lower * down)

    count = 0
    found = unsettled if by_home else queue
    for i in range(queue.shape[0]):
        found[np.uintp(count)] = i
        count += not bounds[0, i] < bounds[1, i]
    if not by_home:
        starts[0], starts[1] = 0, count
        return
    for c in range(starts.shape[0]):
        starts[c] = 0
    for position in range(count):
        starts[np.uintp(labels[np.uintp(unsettled[position])] + 2)] += 1
    for c in range(2, starts.shape[0]):
        starts[c] += starts[c - 1]
    for position in range(count):  # Leaves starts[c + 1] at the end of c's rows.
        i = unsettled[position]
        slot = np.uintp(labels[np.uintp(i)] + 1)
        queue[np.uintp(starts[slot])] = i
        starts[slot] += 1
