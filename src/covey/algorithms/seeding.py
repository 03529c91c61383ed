"""Starting centres: random rows, or greedy k-means++ (Arthur and Vassilvitskii, 2007)."""

import math
from collections.abc import Callable

import numpy as np

from covey.arrays import Floats
from covey.engines.dispatch import operations_for
from covey.kernels.tiles import in_unit_range

Seeder = Callable[[Floats, int, Floats | None, np.random.Generator], Floats]
"""Takes points, k, weights and a source of randomness, and returns k starting centres."""


def random_rows(
    points: Floats, k: int, weights: Floats | None, random: np.random.Generator
) -> Floats:
    """k of `points`, drawn by weight; different ones, if there are enough."""
    chances = None if weights is None else weights / weights.sum()
    usable = len(points) if weights is None else int(np.count_nonzero(weights))
    return np.asarray(points[random.choice(len(points), k, usable < k, chances)], np.float64)


def kmeans_plusplus(
    points: Floats, k: int, weights: Floats | None, random: np.random.Generator
) -> Floats:
    """Choose k of `points`, which should lie around zero, by greedy k-means++.

    Each is the best of a few trials, drawn by squared distance from those chosen before.
    """
    chances = np.ones(len(points)) if weights is None else weights / weights.max()
    uniforms = random.random((k, 4 * math.ceil((2 + int(math.log(k))) / 4)))
    chosen = operations_for(points).choose_seeds(in_unit_range(points), chances, uniforms)
    return np.asarray(points[chosen], np.float64)
