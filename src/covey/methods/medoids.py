"""k-medoids, in which each group's centre is one of its rows.

After Schubert and Rousseeuw, "Fast and eager k-medoids clustering" (2021).
"""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.swap import swap_medoids
from covey.methods.distances import Distance
from covey.methods.placer import Placement, Placer

_ROUNDING = 1e-12


@dataclass(frozen=True)
class NearestMedoid(Placer):
    """A row joins its nearest medoid. Its confidence is 1 there, and 0 halfway to the next."""

    medoids: Floats
    distance: Distance

    def __post_init__(self) -> None:
        if self.medoids.ndim != 2 or not self.medoids.size or not np.isfinite(self.medoids).all():
            raise ValueError("Medoids must be a finite matrix.")
        if not self.distance.fits(self.n_features):
            raise ValueError("The medoids and their distance differ in width.")

    @property
    def k(self) -> int:
        return self.medoids.shape[0]

    @property
    def n_features(self) -> int:
        return self.medoids.shape[1]

    def place(self, points: Floats) -> Placement:
        distances = self.distance.between(points, self.medoids)
        labels, rows = distances.argmin(axis=1), np.arange(len(points))
        nearest = distances[rows, labels]
        distances[rows, labels] = np.inf
        second = distances.min(axis=1)
        ratio = np.divide(nearest, second, out=np.ones_like(nearest), where=second > 0)
        return Placement(labels, 1.0 - ratio, nearest)


def find_medoids(distances: Floats, weights: Floats, k: int, seed: int, starts: int = 3) -> Ints:
    """The rows that are the best medoids over a few starts, given all distances between rows."""
    rows = len(weights)
    if distances.shape != (rows, rows) or not 1 <= k <= rows:
        raise ValueError(f"Expected a square matrix of {rows} rows, and from 1 to as many medoids.")
    distances = np.require(distances, np.float64, ["C", "A", "W"])
    shares = np.asarray(weights / weights.sum(), np.float64)
    rng = np.random.default_rng(seed)

    def cost(medoids: Ints) -> float:
        return float(distances[medoids].min(axis=0) @ shares)

    def descend(medoids: Ints) -> Ints:
        scratch = np.zeros(rows, np.intp), np.empty(rows), np.empty(rows), np.empty(k)
        swap_medoids(distances, shares, medoids, _ROUNDING * cost(medoids[:1]) + 1e-300, *scratch)
        return np.sort(medoids)

    return min((descend(rng.choice(rows, k, replace=False)) for _ in range(starts)), key=cost)


def silhouette_from_distances(distances: Floats, labels: Ints, weights: Floats) -> float:
    """The weighted mean silhouette (Rousseeuw 1987). A row alone in its group scores 0."""
    labels, rows = np.unique(labels, return_inverse=True)[1], np.arange(len(labels))
    if labels.max() == 0:
        return 0.0
    members = np.zeros((len(labels), labels.max() + 1))
    members[rows, labels] = weights
    sums, sizes = distances @ members, members.sum(axis=0)
    alone = np.bincount(labels)[labels] == 1
    own = sums[rows, labels] / np.where(alone, 1.0, np.maximum(sizes[labels] - weights, 1e-300))
    sums[rows, labels] = np.inf
    nearest = (sums / sizes).min(axis=1)
    scores = (nearest - own) / np.maximum(np.maximum(own, nearest), 1e-300)
    return float(np.average(np.where(alone, 0.0, scores), weights=weights))
