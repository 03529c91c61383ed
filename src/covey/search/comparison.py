"""Compare the rows with single clouds that have the same columns and correlations.

This finds groups that overlap too much, or have too few rows, to show a valley. The clouds are the
comparison data of Ruscio and Kaczetow, "Simulating multivariate nonnormal data using an iterative
algorithm" (2008). Rows and clouds are searched alike, so the search cannot favour the rows.
"""

from typing import NamedTuple

import numpy as np

from covey.arrays import Floats
from covey.methods.kmeans import kmeans
from covey.methods.pca import principal_components

CLOUDS = 12
_SPLITS = (2, 3, 5)
_STARTS = 3
_CORRECTIONS = 4
# No cloud is quite like the rows, so beating them by less than this share proves nothing.
_MARGIN = 0.08
_ROWS_PER_GROUP = 12


class Excess(NamedTuple):
    """The rows fall into `k` parts more tightly than any of the clouds."""

    k: int
    gain: float
    """The share by which the spread within the parts is less than in the tightest cloud."""


def excess_structure(scores: Floats, rng: np.random.Generator) -> Excess | None:
    """The split in which the rows most clearly beat every cloud, if there is one."""
    scores = scores[:, np.ptp(scores, axis=0) > 0]
    splits = [k for k in _SPLITS if k * _ROWS_PER_GROUP <= len(scores)]
    if scores.shape[1] < 2 or not splits:
        return None
    observed = _spreads(scores, splits)
    gains = dict.fromkeys(splits, 1.0)
    for number in range(CLOUDS):
        cloud = comparison_cloud(scores, flat=number % 2 == 0, rng=rng)
        for k, spread in _spreads(cloud, list(gains)).items():
            gains[k] = min(gains[k], 1 - observed[k] / spread)
        gains = {k: gain for k, gain in gains.items() if gain > _MARGIN}
        if not gains:
            return None
    return Excess(*max(gains.items(), key=lambda item: item[1]))


def comparison_cloud(scores: Floats, flat: bool, rng: np.random.Generator) -> Floats:
    """The same values in each column, shuffled into one cloud with the same correlations.

    The cloud behind them is Gaussian or, if `flat`, a box: the single peak that splits best.
    """
    rows, width = scores.shape
    shape = (rows, min(width, rows - 1))
    noise = rng.random(shape) if flat else rng.normal(size=shape)
    # Exactly uncorrelated, or the cloud would add chance correlations to those it copies.
    left, _, right = np.linalg.svd(noise - noise.mean(axis=0), full_matrices=False)
    noise = left @ right
    values, cloud = np.sort(scores.T), np.empty((width, rows))
    target = np.corrcoef(scores.T)
    latent = target.copy()
    for _ in range(1 + _CORRECTIONS):
        variances, axes = np.linalg.eigh(latent)
        loadings = (axes * np.sqrt(np.maximum(variances, 0.0)))[:, -shape[1] :]
        np.put_along_axis(cloud, np.argsort(loadings @ noise.T), values, axis=1)
        # Ties and skew weaken correlations, so the latent ones must be stronger.
        latent += target - np.corrcoef(cloud)
    return cloud.T


def _spreads(scores: Floats, splits: list[int]) -> dict[int, float]:
    """For each k, the share of the spread in k principal components that k-means leaves."""
    components = principal_components(scores, count=max(splits))[0].apply(scores)
    spreads = {}
    for k in splits:
        points = _pull_in(components[:, :k])
        fits = (kmeans(points, k, seed=seed, effort="quick") for seed in range(_STARTS))
        total = ((points - points.mean(axis=0)) ** 2).sum()
        spreads[k] = min(fit.inertia for fit in fits) / total + 1e-9
    return spreads


def _pull_in(points: Floats) -> Floats:
    """Move the farthest tenth of the rows inwards, so that outliers do not count as structure."""
    radii = np.linalg.norm(points, axis=1, keepdims=True)
    limit = np.quantile(radii, 0.9)
    return points * (limit / np.maximum(radii, limit)) if limit > 0 else points
