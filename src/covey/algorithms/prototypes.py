"""Nearest-prototype prediction, which follows clusters of any shape with many small centres."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.base import Assignment, NearestCentre, Predictor, margin_of
from covey.algorithms.consensus import cluster_means
from covey.algorithms.kmeans import kmeans
from covey.arrays import Floats, Ints

_ROWS_EACH = 5
_MAX_PROTOTYPES = 400


@dataclass(frozen=True)
class NearestPrototype(Predictor):
    """A row joins the cluster of its nearest prototype."""

    prototypes: Floats
    groups: Ints
    """The cluster of each prototype."""

    def __post_init__(self) -> None:
        NearestCentre(self.prototypes)
        if self.groups.shape != self.prototypes.shape[:1] or self.groups.dtype.kind != "i":
            raise ValueError("Each prototype needs a group.")
        named = np.unique(self.groups)
        if (named != np.arange(len(named))).any():
            raise ValueError("Each group needs a prototype.")

    @property
    def k(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def n_features(self) -> int:
        return self.prototypes.shape[1]

    def predict(self, points: Floats) -> Assignment:
        nearest, _, distance = NearestCentre(self.prototypes).predict(points)
        labels, second = self.groups[nearest], np.full(len(points), np.inf)
        for cluster in np.unique(labels) if self.k > 1 else ():
            rows = np.flatnonzero(labels == cluster)
            rival = NearestCentre(self.prototypes[self.groups != cluster]).predict(points[rows])
            second[rows] = rival.distance
        return Assignment(labels, margin_of(distance, second), distance)

    def distances(self, points: Floats) -> Floats:
        each = (NearestCentre(self.prototypes[self.groups == one]) for one in range(self.k))
        return np.column_stack([centres.predict(points).distance for centres in each])


def fit_prototypes(points: Floats, labels: Ints, seed: int) -> NearestPrototype:
    """Cover each cluster with k-means centres, which stand for about five rows or more each."""
    sizes = np.bincount(labels)
    # By the root of its size, so that a small winding cluster is not left with a single centre.
    counts = np.minimum(sizes // _ROWS_EACH, _MAX_PROTOTYPES * sizes**0.5 / (sizes**0.5).sum())
    centres = [
        _cover(points[labels == cluster], max(int(count), 1), seed)
        for cluster, count in enumerate(counts)
    ]
    groups = np.repeat(np.arange(len(sizes)), [len(part) for part in centres])
    return NearestPrototype(np.vstack(centres), groups)


def _cover(points: Floats, count: int, seed: int) -> Floats:
    """Up to `count` k-means centres.

    A centre of one row would put that row into the saved model, so the row joins a neighbour.
    """
    centres, labels, _, _ = kmeans(points, count, seed=seed, effort="quick")
    shared = np.bincount(labels, minlength=count) > 1
    alone = ~shared[labels]
    if alone.all() or not alone.any():
        return centres
    labels = (np.cumsum(shared) - 1)[labels]
    labels[alone] = NearestCentre(centres[shared]).predict(points[alone]).labels
    return cluster_means(points, labels, np.ones(len(points)))
