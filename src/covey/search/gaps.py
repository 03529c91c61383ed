"""Whether each group of a candidate stands apart from all the others.

These measures are quick enough for a hundred candidates. They choose among them, and leave the
question of whether the groups are real to the verdict's held-out test.
"""

from typing import NamedTuple

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.methods.consensus import group_means
from covey.search.stage import Stage

# Rows are counted along the line between two centres, in bins of 1/16 of their distance, from half
# that distance before the first to as far past the second, and summed in windows of 4 bins.
_BINS, _WINDOW = 16, 4
_BETWEEN = slice(9, 20)

# Slices of one cloud narrow towards their borders, so they show depths down to about 0.6.
_DEEP, _SHALLOW = 0.4, 0.62
_SURE = 2.8
# The log of how much longer the step out of a group must be than any step needed within it.
_ISOLATED = (0.45, 0.25)


class Gaps(NamedTuple):
    """For each group: whether a clear gap surrounds it, and whether at least a dip does."""

    apart: Bools
    dipped: Bools


def find_gaps(stage: Stage, labels: Ints) -> Gaps:
    """A gap is a valley on the way to each other group, or an empty band of any shape."""
    depth, certainty = valleys(stage.blurred, labels)
    thin = _thin_borders(stage, labels)
    apart = ((depth < _DEEP) & (certainty > _SURE) & thin).all(axis=1)
    for tree, bar in zip(stage.trees, _ISOLATED, strict=True):
        apart |= tree.isolation(labels) > bar
    return Gaps(apart, apart | ((depth < _SHALLOW) & thin).all(axis=1))


def valleys(points: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """For each two groups, the lowest density between them over the lower of the peaks beside it,
    and the same shortfall in standard errors."""
    counts = _profiles(points, labels)
    running = np.cumsum(counts, axis=2)
    windows = running[:, :, _WINDOW - 1 :].copy()
    windows[:, :, 1:] -= running[:, :, :-_WINDOW]
    rising = np.maximum.accumulate(windows, axis=2)
    falling = np.maximum.accumulate(windows[:, :, ::-1], axis=2)[:, :, ::-1]
    rim, floor = np.minimum(rising, falling)[:, :, _BETWEEN], windows[:, :, _BETWEEN]
    depth = ((floor + 1) / (rim + 1)).min(axis=2)
    certainty = (np.sqrt(2 * rim) - np.sqrt(2 * floor)).max(axis=2)
    np.fill_diagonal(depth, 0.0)
    np.fill_diagonal(certainty, np.inf)
    return depth, certainty


def _profiles(points: Floats, labels: Ints) -> Ints:
    """Groups by groups by bins: the rows of both, counted along Fisher's discriminant."""
    (count, width), sizes = points.shape, np.bincount(labels)
    k, span = len(sizes), 2 * _BINS + 2
    centres = group_means(points, labels, np.ones(count))
    residuals = points - centres[labels]
    scatter = residuals.T @ residuals
    precision = np.linalg.inv(scatter + np.eye(width) * (np.trace(scatter) / count + 1e-12))
    products = centres @ precision @ centres.T
    squared = products.diagonal()[:, None] + products.diagonal() - 2 * products
    whitened = residuals @ precision
    along = whitened @ centres.T
    # A row draws its own centre towards itself, which in many dimensions would fake a valley.
    own_pull = np.einsum("ij,ij->i", whitened, residuals) / sizes[labels]
    along -= (along[np.arange(count), labels] - own_pull)[:, None]
    along *= (_BINS / np.maximum(squared, 1e-12))[labels]
    bins = np.clip(along + (_BINS / 2 + 1), 0, span - 1).astype(np.intp)
    bins += (labels[:, None] * k + np.arange(k)) * span
    counts = np.bincount(bins.ravel(), minlength=k * k * span).reshape(k, k, span)[:, :, 1:-1]
    return counts + counts.transpose(1, 0, 2)[:, :, ::-1]


def _thin_borders(stage: Stage, labels: Ints) -> Bools:
    """For each two groups, whether rows are sparser where they touch than within the denser one.

    Two arcs of one ring show a valley along a straight line, but none where they meet.
    """
    k, index = labels.max() + 1, stage.neighbours.index
    radii = np.log(stage.neighbours.distance[:, -1] + 1e-30)
    rows, ranks = np.nonzero(labels[index] != labels[:, None])
    pairs = labels[rows] * k + labels[index[rows, ranks]]
    links, sums = (np.bincount(pairs, x, k * k).reshape(k, k) for x in (None, radii[rows]))
    links, sums = links + links.T, sums + sums.T
    within = np.bincount(labels, radii) / np.bincount(labels)
    excess = sums / np.maximum(links, 1) - np.minimum(within[:, None], within)
    return (links < index.shape[1]) | (excess > THIN) | (stage.points.shape[1] > 3)


THIN = 0.1
