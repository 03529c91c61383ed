"""The placer of groups of any shape: many small centres, each of which belongs to a group."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.base import Assignment, NearestCentre, Predictor
from covey.algorithms.consensus import group_means
from covey.algorithms.kmeans import kmeans
from covey.arrays import Floats, Ints

_ROWS_EACH = 5
_MOST = 400


@dataclass(frozen=True)
class NearestPrototype(Predictor):
    """A row joins the group of its nearest prototype.

    Its confidence is 1 there, and 0 halfway to the nearest prototype of another group.
    """

    prototypes: Floats
    groups: Ints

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
        labels, confidence = self.groups[nearest], np.ones(len(points))
        for group in np.unique(labels) if self.k > 1 else ():
            rows = np.flatnonzero(labels == group)
            rival = NearestCentre(self.prototypes[self.groups != group]).predict(points[rows])
            confidence[rows] -= distance[rows] / np.maximum(rival.distance, 1e-300)
        return Assignment(labels, np.maximum(confidence, 0.0), distance)


def fit_prototypes(points: Floats, labels: Ints, seed: int) -> NearestPrototype:
    """Cover each group with k-means centres, which stand for about five rows or more each."""
    sizes = np.bincount(labels)
    # By the root of its size, so that a small winding group is not left with a single centre.
    counts = np.minimum(sizes // _ROWS_EACH, _MOST * sizes**0.5 / (sizes**0.5).sum())
    centres = [
        _cover(points[labels == group], max(int(count), 1), seed)
        for group, count in enumerate(counts)
    ]
    groups = np.repeat(np.arange(len(sizes)), [len(part) for part in centres])
    return NearestPrototype(np.vstack(centres), groups)


def _cover(points: Floats, count: int, seed: int) -> Floats:
    """A centre of one row would put that row into the saved model, so it joins its neighbour."""
    centres, labels, _, _ = kmeans(points, count, seed=seed, effort="quick")
    shared = np.bincount(labels, minlength=count) > 1
    alone = ~shared[labels]
    if alone.all() or not alone.any():
        return centres
    labels = (np.cumsum(shared) - 1)[labels]
    labels[alone] = NearestCentre(centres[shared]).predict(points[alone]).labels
    return group_means(points, labels, np.ones(len(points)))
