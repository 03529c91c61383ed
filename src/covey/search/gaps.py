"""How far each group of a candidate stands apart from all the others.

These measures are quick enough for a hundred candidates. They choose among them, and leave the
question of whether the groups are real to the verdict's held-out test.
"""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.methods.consensus import group_means
from covey.search.stage import Stage

# Rows are counted in bins between two centres, and summed in sliding windows. Beyond the centres
# an arc turns square to the line, and its rows would pile up into a false peak.
_BINS, _WINDOW = 16, 4

# Slices of one cloud narrow towards their borders, so even they show a slight valley.
_VOID, _DEEP, _SHALLOW = 0.13, 0.42, 0.7
_SURE = 2.8
_FAINT = 0.55


@dataclass(frozen=True)
class Gaps:
    """For each group, the least that parts it from another."""

    depth: Floats
    """The lowest density on the way to the other's centre, over the lower of the two peaks."""
    certainty: Floats
    """That shortfall in standard errors."""
    isolation: Floats
    """The width of the empty band around it, of any shape. Chance seldom gives more than 1."""

    @property
    def apart(self) -> Bools:
        return (self.isolation > 1) | ((self.depth < _DEEP) & (self.certainty > _SURE))

    @property
    def banded(self) -> bool:
        """Whether an empty band surrounds every group."""
        return bool(self.isolation.min() > 1)

    @property
    def faintly_banded(self) -> bool:
        """The same, allowing for bands so narrow that chance sometimes leaves one."""
        return bool(self.isolation.min() > _FAINT)

    @property
    def voids(self) -> bool:
        """Whether each group has a band around it, or valleys that are all but empty."""
        return bool(((self.isolation > 1) | (self.depth < _VOID)).all())

    @property
    def dips(self) -> bool:
        """Whether there is a valley around every group, if only a shallow one."""
        return bool(((self.isolation > 1) | (self.depth < _SHALLOW)).all())

    @property
    def sure_dips(self) -> bool:
        """The same, and most of the valleys are beyond chance."""
        sure = self.certainty[self.isolation <= 1] > _SURE
        return self.dips and bool(sure.all() or sure.mean() > 0.5)


def find_gaps(stage: Stage, labels: Ints) -> Gaps:
    """Measure the gaps around the groups."""
    isolation = np.max([tree.isolation(labels) for tree in stage.trees], axis=0)
    return Gaps(*_valleys(stage.blurred, labels), isolation)


def _valleys(points: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Each group's depth and certainty, as in `Gaps`."""
    running = np.cumsum(_profiles(points, labels), axis=2)
    windows = running[:, :, _WINDOW - 1 :].copy()
    windows[:, :, 1:] -= running[:, :, :-_WINDOW]
    rim = lower_rim(windows)
    depth = ((windows + 1) / (rim + 1)).min(axis=2)
    certainty = (steadied(rim) - steadied(windows)).max(axis=2)
    np.fill_diagonal(depth, 0.0)
    np.fill_diagonal(certainty, np.inf)
    return depth.max(axis=1), certainty.min(axis=1)


def lower_rim(heights: Floats) -> Floats:
    """At each place along the last axis, the lower of the highest points on its two sides."""
    rising = np.maximum.accumulate(heights, axis=-1)
    return np.minimum(rising, np.maximum.accumulate(heights[..., ::-1], axis=-1)[..., ::-1])


def steadied(counts: Floats | Ints) -> Floats:
    """Counts on a scale where the difference of two has a standard error of 1 (Anscombe, 1948)."""
    return np.sqrt(2 * counts + 0.75)


def _profiles(points: Floats, labels: Ints) -> Ints:
    """Groups by groups by bins: the rows of both, counted along Fisher's discriminant."""
    (count, width), sizes = points.shape, np.bincount(labels)
    k, span = len(sizes), _BINS + 2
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
    # The first and last bins catch the rows beyond the centres.
    bins = np.clip(along + 1, 0, span - 1).astype(np.intp)
    bins += (labels[:, None] * k + np.arange(k)) * span
    counts = np.bincount(bins.ravel(), minlength=k * k * span).reshape(k, k, span)[:, :, 1:-1]
    return counts + counts.transpose(1, 0, 2)[:, :, ::-1]
