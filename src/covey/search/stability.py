"""How well each group survives resampling.

After Hennig, "Cluster-wise assessment of cluster stability" (2007).
"""

from collections.abc import Callable

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.methods.kmeans import kmeans

Refit = Callable[[Floats, Floats, Ints, int], Ints]
"""Groups a resample afresh, given its points, weights and present labels, and a seed."""

_RESAMPLES = 12
_ROWS = 2000
_ROWS_PER_GROUP = 60
# A family of methods that recovers the groups this well needs no rival.
_RECOVERED = 0.9


def stability(
    points: Floats, weights: Floats, labels: Ints, refits: list[Refit], seed: int
) -> Floats:
    """Each group's mean Jaccard overlap with its best match over bootstrap refits.

    Rerunning the whole search would cost too much, so the groups are refitted by whichever of
    `refits` recovers them best.
    """
    best = np.zeros(labels.max() + 1)
    for refit in refits:
        overlaps = _bootstrap(points, weights, labels, refit, seed)
        best = max(best, overlaps, key=np.mean)
        if best.mean() >= _RECOVERED:
            break
    return best


def best_overlaps(labels: Ints, others: Ints, weights: Floats, k: int) -> Floats:
    """Each group's highest Jaccard index with a group of `others`; NaN for one with no rows."""
    width = int(others.max()) + 1
    shared = np.bincount(labels * width + others, weights, k * width).reshape(k, width)
    sizes = shared.sum(axis=1)
    union = sizes[:, None] + shared.sum(axis=0) - shared
    return np.where(sizes > 0, (shared / np.maximum(union, 1e-300)).max(axis=1), np.nan)


def _bootstrap(points: Floats, weights: Floats, labels: Ints, refit: Refit, seed: int) -> Floats:
    counts = np.bincount(labels)
    # Large groups are thinned and weighted up, so that small ones keep all their rows.
    rates = np.minimum(1.0, max(_ROWS / len(counts), _ROWS_PER_GROUP) / counts[labels])

    def resample(number: int) -> Floats:
        rng = np.random.default_rng([seed, number])
        draws = rng.poisson(rates)
        rows = np.flatnonzero(draws)
        if len(rows) == 0:
            return np.full(len(counts), np.nan)
        drawn = (draws * weights / rates)[rows]
        found = refit(points[rows], drawn, labels[rows], int(rng.integers(2**31)))
        return best_overlaps(labels[rows], found, drawn, len(counts))

    overlaps = np.array(parallel_map(resample, range(_RESAMPLES)))
    return np.nansum(overlaps, axis=0) / np.maximum(np.isfinite(overlaps).sum(axis=0), 1)


def refit_centres(points: Floats, weights: Floats, labels: Ints, seed: int) -> Ints:
    """k-means from the present groups and from two fresh starts, whichever ends tightest.

    Fresh starts alone would blame the groups for k-means' local optima. The present groups alone
    would stay put even where any other cut is as good.
    """
    start = np.array(
        [np.average(points[labels == g], 0, weights[labels == g]) for g in np.unique(labels)]
    )
    fits = [kmeans(points, len(start), weights=weights, start=start)]
    fits += [
        kmeans(points, len(start), weights=weights, seed=seed + n, effort="quick") for n in (0, 1)
    ]
    return min(fits, key=lambda fit: fit.inertia).labels


def refit_graph(points: Floats, weights: Floats, labels: Ints, seed: int) -> Ints:
    """Spectral clustering through landmarks (Chen and Cai 2011), for groups of any shape."""
    k = len(np.unique(labels))
    count = min(max(60, 4 * k), len(points) // 3)
    if count <= k:
        return refit_centres(points, weights, labels, seed)
    landmarks = kmeans(points, count, seed=seed, effort="quick").centres
    squared = (
        (points**2).sum(axis=1)[:, None] - 2 * points @ landmarks.T + (landmarks**2).sum(axis=1)
    )
    nearest = squared.min(axis=1, keepdims=True)
    ties = np.exp(np.maximum((nearest - squared) / max(nearest.mean(), 1e-12), -50.0))
    ties /= ties.sum(axis=1, keepdims=True)
    degrees = weights @ ties
    ties /= np.sqrt(degrees)
    embedded = ties @ np.linalg.eigh((ties.T * weights) @ ties)[1][:, -k:]
    embedded /= np.maximum(np.linalg.norm(embedded, axis=1, keepdims=True), 1e-300)
    return refit_centres(embedded, weights, labels, seed)
