"""Starting centres: random rows, or greedy k-means++ (Arthur and Vassilvitskii, 2007)."""

import math
from collections.abc import Callable

import numpy as np

from covey.arrays import Floats
from covey.kernels.seeding import seed_greedily
from covey.kernels.simd import LANES
from covey.kernels.tiles import as_tiles, in_unit_range

Seeder = Callable[[Floats, int, Floats | None, np.random.Generator], Floats]
"""Takes points, k, weights and a source of randomness, and returns k starting centres."""


def random_rows(
    points: Floats, k: int, weights: Floats | None, random: np.random.Generator
) -> Floats:
    """k of `points`, drawn by weight; different ones, if there are enough."""
    chances = None if weights is None else weights / weights.sum()
    usable = len(points) if weights is None else np.count_nonzero(weights)
    return np.asarray(points[random.choice(len(points), k, usable < k, chances)], np.float64)


def kmeans_plusplus(
    points: Floats, k: int, weights: Floats | None, random: np.random.Generator
) -> Floats:
    """Choose k of `points`, which should lie around zero, spread out and in dense places.

    Each is the best of a few trials, drawn by squared distance from those chosen before.
    """
    tiles = as_tiles(in_unit_range(points))
    padded = len(tiles) * LANES
    chances = np.zeros(padded, np.float32)
    chances[: len(points)] = 1.0 if weights is None else weights / weights.max()
    trials = 4 * math.ceil((2 + int(math.log(k))) / 4)
    chosen = np.empty(k, np.int64)
    seed_greedily(
        tiles,
        chances,
        random.random((k, trials)),
        chosen,
        closest=np.ones(padded, np.float32),
        running=np.empty(len(tiles) + 1),
        trials=np.empty((trials, points.shape[1]), np.float32),
        drawn=np.empty(trials, np.int64),
        potentials=np.empty(trials),
        distances=np.empty((trials, padded), np.float32),
    )
    return np.asarray(points[chosen], np.float64)
