"""Starting centres: random rows, or greedy k-means++ (Arthur and Vassilvitskii, 2007)."""

import math
from collections.abc import Callable

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.dispatch import operations_for
from covey.engines.threads import parallel_map, serial_blas
from covey.kernels.tiles import in_unit_range

Seeder = Callable[[Floats, int, Floats | None, np.random.Generator], Floats]
"""Takes points, k, weights and a source of randomness, and returns k starting centres."""

# From so many columns and centres on, the trials of several steps are measured together.
_FEWEST_COLUMNS, _FEWEST_CENTRES = 32, 128
_LONGEST_ROUND = 64
_FIRST_TRIALS, _LAST_TRIALS = 3, 20
_PRODUCT_ROWS = 2048


def random_rows(
    points: Floats, k: int, weights: Floats | None, random: np.random.Generator
) -> Floats:
    """k of `points`, drawn by weight; different ones, if there are enough."""
    chances = None if weights is None else weights / weights.sum()
    usable = points.shape[0] if weights is None else int(np.count_nonzero(weights))
    chosen = points[random.choice(points.shape[0], k, usable < k, chances)]
    return np.asarray(chosen.toarray() if hasattr(chosen, "toarray") else chosen, np.float64)


def kmeans_plusplus(
    points: Floats, k: int, weights: Floats | None, random: np.random.Generator
) -> Floats:
    """Choose k of `points`, which should lie around zero, by greedy k-means++.

    Each is the best of a few trials, drawn by squared distance from those chosen before.
    """
    chances = np.ones(len(points)) if weights is None else weights / weights.max()
    if points.shape[1] >= _FEWEST_COLUMNS and k >= _FEWEST_CENTRES:
        with serial_blas:
            chosen = _choose_in_rounds(in_unit_range(points), k, chances, random)
    else:
        uniforms = random.random((k, 4 * math.ceil((2 + int(math.log(k))) / 4)))
        chosen = operations_for(points).choose_seeds(in_unit_range(points), chances, uniforms)
    return np.asarray(points[chosen], np.float64)


def _choose_in_rounds(points: Floats, k: int, weights: Floats, random: np.random.Generator) -> Ints:
    """Greedy k-means++ that draws the trials of many steps at once, for one matrix product.

    Rounds are short near the start and the end, where one seed changes the chances most. Trials
    grow towards the end, where the clusters that lack a seed are small and seldom drawn.
    """
    points, weights = points.astype(np.float32), weights.astype(np.float32)
    lengths = np.einsum("ij,ij->i", points, points)
    chosen: list[int] = []
    closest = np.full(len(points), np.inf, np.float32)
    while len(chosen) < k:
        steps = min(len(chosen) // 4 + 1, (k - len(chosen)) // 4 + 1, _LONGEST_ROUND)
        count = _FIRST_TRIALS + round((_LAST_TRIALS - _FIRST_TRIALS) * (len(chosen) / k) ** 4)
        running = np.cumsum(weights * closest if chosen else weights, dtype=np.float64)
        targets = random.random((steps, count)) * running[-1]
        drawn = running.searchsorted(targets, "right") % len(points)  # Row 0 if none has a chance.
        squared = _squared_distances(points, lengths, drawn.ravel()).reshape(*drawn.shape, -1)
        for trials, after in zip(drawn, squared, strict=True):
            best = (np.minimum(after, closest, out=after) @ weights).argmin()
            chosen.append(trials[best])
            closest = after[best]
    return np.array(chosen)


def _squared_distances(points: Floats, lengths: Floats, rows: Ints) -> Floats:
    """From each of `rows` to every point. `lengths` are the points' squared lengths."""
    squared, doubled = np.empty((len(rows), len(points)), np.float32), -2.0 * points[rows]

    def fill(start: int) -> None:
        span = slice(start, start + _PRODUCT_ROWS)
        part = doubled @ points[span].T
        part += lengths[span]
        part += lengths[rows, None]
        np.maximum(part, 0.0, out=squared[:, span])

    parallel_map(fill, range(0, len(points), _PRODUCT_ROWS))
    return squared
