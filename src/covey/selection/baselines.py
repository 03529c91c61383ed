"""scikit-learn's methods, as `covey compare` runs them. A label of -1 is noise."""

import warnings

import numpy as np
from sklearn.cluster import DBSCAN, MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors

from covey.arrays import Floats, Ints

_SILHOUETTE_ROWS = 4000
_NEIGHBOURS = 5  # scikit-learn's own min_samples.


def minibatch(points: Floats, weights: Floats | None, k: tuple[int, int] | None, seed: int) -> Ints:
    """MiniBatchKMeans, at the k in the range (2 to 10) with the best silhouette."""
    min_k, max_k = k or (2, min(10, max(2, len(points) // 2)))
    some = np.random.default_rng(seed).permutation(len(points))[:_SILHOUETTE_ROWS]

    def silhouette(labels: Ints) -> float:
        scorable = 1 < len(np.unique(labels[some])) < len(some)
        return silhouette_score(points[some], labels[some]) if scorable else -1.0

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        tried = [
            MiniBatchKMeans(count, random_state=seed % 2**32).fit(points, None, weights).labels_
            for count in range(min_k, min(max_k, len(points)) + 1)
        ]
    return max(tried, key=silhouette, default=np.zeros(len(points), int))


def dbscan(points: Floats, weights: Floats | None, *, tuned: bool) -> Ints:
    """DBSCAN with its defaults or, if `tuned`, with `eps` at the knee of the k-distance curve."""
    radius = {"eps": _knee(points)} if tuned else {}
    weights = None if weights is None else weights / weights.mean()
    return DBSCAN(**radius).fit(points, sample_weight=weights).labels_


def _knee(points: Floats) -> float:
    """Where the sorted distances to each row's fourth neighbour bend (Ester and others, 1996)."""
    neighbours = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(points))).fit(points)
    reach = np.sort(neighbours.kneighbors(points)[0][:, -1])
    below = np.linspace(reach[0], reach[-1], len(reach)) - reach
    return max(float(reach[below.argmax()]), 1e-9)
