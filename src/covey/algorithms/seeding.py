"""Starting centres: random rows, or greedy k-means++ (Arthur and Vassilvitskii, 2007)."""

import math
from collections.abc import Callable

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.dispatch import on_gpu
from covey.kernels.kmeans_init import seed_greedily
from covey.kernels.simd import LANES
from covey.kernels.tiles import as_tiles, in_unit_range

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
    """Choose k of `points`, which should lie around zero, spread out and in dense places.

    Each is the best of a few trials, drawn by squared distance from those chosen before.
    """
    chances = np.ones(len(points)) if weights is None else weights / weights.max()
    uniforms = random.random((k, 4 * math.ceil((2 + int(math.log(k))) / 4)))
    choose = _choose_on_gpu if on_gpu(points) else _choose
    return np.asarray(points[choose(in_unit_range(points), chances, uniforms)], np.float64)


def _choose(points: Floats, weights: Floats, uniforms: Floats) -> Ints:
    tiles = as_tiles(points)
    padded = len(tiles) * LANES
    chances = np.zeros(padded, np.float32)
    chances[: len(points)] = weights
    k, trials = uniforms.shape
    chosen = np.empty(k, np.int64)
    seed_greedily(
        tiles,
        chances,
        uniforms,
        chosen,
        closest=np.ones(padded, np.float32),
        running=np.empty(len(tiles) + 1),
        trials=np.empty((trials, points.shape[1]), np.float32),
        drawn=np.empty(trials, np.int64),
        potentials=np.empty(trials),
        distances=np.empty((trials, padded), np.float32),
    )
    return chosen


def _choose_on_gpu(points: Floats, weights: Floats, uniforms: Floats) -> Ints:
    """The same draws as `seed_greedily`, which fuses them with the distances."""
    from covey.engines.gpu.operations import hold, squared_distances

    table = hold(points.astype(np.float32))
    chosen: list[int] = []
    closest = np.full(len(points), np.inf)
    for trials in uniforms:
        running = np.cumsum(weights * closest if chosen else weights)
        targets = (trials if chosen else trials[:1]) * running[-1]
        drawn = running.searchsorted(targets, "right") % len(points)  # Row 0 if none has a chance.
        after = np.minimum(squared_distances(table, points[drawn]), closest)
        best = (after * weights).sum(axis=1).argmin()
        chosen.append(drawn[best])
        closest = after[best]
    return np.array(chosen)
