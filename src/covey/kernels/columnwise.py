"""Loops over a table's columns: standardising, outlier bounds, statistics by cluster, and so on."""

import math

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.kernels.compile import kernel

_LARGEST = 1e100  # Squares of features, summed over any table, must stay finite.
_RUN = 128


@kernel
def standardise(
    values: Floats, bend: float, centre: float, scale: float, reach: float, out: Floats
) -> None:
    """Write `(asinh(values / bend) - centre) / scale` to `out`, growing as a log beyond `reach`.

    A `bend` of 0 skips the asinh. Values that are not finite become NaN.
    """
    for start in range(0, len(values), _RUN):
        given, made = values[start : start + _RUN], out[start : start + _RUN]
        for i in range(len(given)):
            made[i] = given[i] if abs(given[i]) < np.inf else np.nan
        for i in range(len(given) if bend else 0):
            size = abs(made[i] / bend)  # This is asinh, several times as fast as the library's.
            size = size + math.sqrt(size * size + 1.0) if size < 1e150 else 2.0 * size
            made[i] = math.copysign(math.log(size), made[i])
        far = 0
        for i in range(len(given)):
            made[i] = (made[i] - centre) / scale
            far += abs(made[i]) > min(reach, _LARGEST)
        for i in range(len(given) if far else 0):
            if abs(made[i]) > min(reach, _LARGEST):
                size = min(abs(made[i]), _LARGEST)
                size = reach + math.log1p(size - reach) if size > reach else size
                made[i] = math.copysign(size, made[i])


@kernel
def transpose(features: Floats, points: Floats) -> bool:
    """Fill `points` with the transpose of `features`, and say whether any of them is NaN."""
    width, blanks = len(features), 0
    for start in range(0, len(points), _RUN):
        stop = min(start + _RUN, len(points))
        for j in range(width):
            run = features[j, start:stop]
            for i in range(len(run)):
                blanks += run[i] != run[i]
        for first in range(0, width if width >= 4 else 0, 4):
            at = np.uintp(min(first, width - 4))  # The last four may overlap those before.
            for row in range(np.uintp(start), np.uintp(stop)):
                four = (
                    features[at, row],
                    features[at + np.uintp(1), row],
                    features[at + np.uintp(2), row],
                    features[at + np.uintp(3), row],
                )
                for step in range(4):
                    points[row, at + np.uintp(step)] = four[step]
        for j in range(width if width < 4 else 0):
            for i in range(start, stop):
                points[i, j] = features[j, i]
    return blanks > 0


@kernel
def flag_outliers(
    points: Floats, labels: Ints, low: Floats, high: Floats, is_outlier: Bools
) -> None:
    """Mark each row in which some feature is outside its range for the row's cluster."""
    for i in range(len(points)):
        own, outside = np.uintp(labels[i]), 0
        for j in range(points.shape[1]):
            outside += (points[i, j] < low[own, j]) | (points[i, j] > high[own, j])
        is_outlier[i] |= outside > 0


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
    for position in range(len(order)):
        taken[position] = values[np.uintp(order[position])]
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


@kernel
def rank_clusters(
    values: Floats,
    order: Ints,
    labels: Ints,
    weights: Floats,
    levels: Floats,
    sums: Floats,
    passed: Ints,
    quantiles: Floats,
) -> None:
    """Weighted order statistics of each cluster and, in a last row, of all clusters together.

    `order` sorts `values`, NaN last. A row of `sums`, given as zeros, receives the weight of the
    known values and their weighted sum of midranks; its third cell is scratch, as are the zeros
    of `passed`. A quantile that falls between two rows is their midpoint.
    """
    whole, known = len(sums) - 1, 0
    while known < len(order) and not np.isnan(values[order[known]]):
        sums[labels[order[known]], 0] += weights[order[known]]
        sums[whole, 0] += weights[order[known]]
        known += 1
    nudge, start = 1e-12 * sums[whole, 0], 0
    while start < known:
        value, stop, tied = values[order[start]], start + 1, weights[order[start]]
        while stop < known and values[order[stop]] == value:
            tied += weights[order[stop]]
            stop += 1
        midrank = (sums[whole, 2] + tied / 2) / sums[whole, 0]
        for position in range(start, stop):
            row = order[position]
            for at in (np.intp(labels[row]), whole):
                sums[at, 1] += weights[row] * midrank
                sums[at, 2] += weights[row]
                # Each level is passed twice: just below it, and just above.
                while weights[row] > 0.0 and passed[at] < 2 * len(levels):
                    level, above = passed[at] // 2, passed[at] % 2
                    target = sums[at, 0] * levels[level] + (nudge if above else -nudge)
                    if sums[at, 2] < min(target, sums[at, 0]):
                        break
                    quantiles[at, level] = (quantiles[at, level] if above else 0.0) + value / 2
                    passed[at] += 1
        start = stop


@kernel
def weigh_texts(codes: Ints, lengths: Ints, weights: Ints) -> None:
    """For each text, the sum of each code times its position from the end, which counts from 1."""
    start = 0
    for text in range(lengths.shape[0]):
        length, weight = lengths[text], np.int64(0)
        for i in range(length):
            weight += np.int64(codes[np.uintp(start + i)]) * np.int64(np.uint32(length - i))
        weights[text] = weight
        start += length
