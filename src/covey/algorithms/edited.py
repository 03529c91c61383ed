"""Predictors that merge or split clusters of another, and leave the rest as they are."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.base import Assignment, Predictor, assign_nearest
from covey.arrays import Floats, Ints

_TINY = 1e-150


@dataclass(frozen=True)
class Merged(Predictor):
    """Joins clusters. A row is as far from the union as from its nearest part."""

    inner: Predictor
    groups: Ints
    """The new label of each cluster of `inner`."""
    shares: Floats
    """Each one's part of the weight of its new cluster, by which its centre can be updated."""

    def __post_init__(self) -> None:
        if self.groups.shape != (self.inner.k,) or self.groups.dtype.kind != "i":
            raise ValueError("Each merged group needs a new number.")
        if (
            self.shares.shape != self.groups.shape
            or not ((self.shares >= 0) & (self.shares <= 1)).all()
        ):
            raise ValueError("Each merged group needs a share.")
        named = np.unique(self.groups)
        if (named != np.arange(len(named))).any():
            raise ValueError("The merged groups' numbers have a gap.")

    @classmethod
    def of(cls, inner: Predictor, groups: Ints, weights: Floats) -> "Merged":
        """The merger of clusters that have these weights."""
        return cls(inner, groups, weights / np.bincount(groups, weights)[groups].clip(1e-300))

    @property
    def k(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def n_features(self) -> int:
        return self.inner.n_features

    def relabel(self, points: Floats, labels: Ints) -> Ints:
        """The new labels of rows that had these before the edit."""
        return self.groups[labels]

    def predict(self, points: Floats) -> Assignment:
        labels, _, distance = self.inner.predict(points)
        margin = assign_nearest(self.distances(points)).margin
        return Assignment(self.relabel(points, labels), margin, distance)

    def distances(self, points: Floats) -> Floats:
        parts = self.inner.distances(points)
        return np.column_stack([parts[:, self.groups == at].min(axis=1) for at in range(self.k)])


@dataclass(frozen=True)
class Split(Predictor):
    """Divides one cluster in two. The first half keeps its label, and the second comes last."""

    inner: Predictor
    parent: int
    halves: Predictor
    """Decides only among the rows that `inner` gives to `parent`."""

    def __post_init__(self) -> None:
        if not 0 <= self.parent < self.inner.k:
            raise ValueError("The group that was split does not exist.")
        if (self.halves.k, self.halves.n_features) != (2, self.n_features):
            raise ValueError("A split needs two halves, in the same features.")

    @property
    def k(self) -> int:
        return self.inner.k + 1

    @property
    def n_features(self) -> int:
        return self.inner.n_features

    def relabel(self, points: Floats, labels: Ints) -> Ints:
        """The new labels of rows that had these before the edit."""
        labels, rows = labels.copy(), np.flatnonzero(labels == self.parent)
        if len(rows):
            labels[rows[self.halves.predict(points[rows]).labels == 1]] = self.inner.k
        return labels

    def predict(self, points: Floats) -> Assignment:
        labels, _, distance = self.inner.predict(points)
        distance = np.where(labels == self.parent, self.halves.predict(points).distance, distance)
        margin = assign_nearest(self.distances(points)).margin
        return Assignment(self.relabel(points, labels), margin, distance)

    def distances(self, points: Floats) -> Floats:
        """The nearer half is as far as the parent was, and the other is farther in proportion."""
        before, halves = self.inner.distances(points), self.halves.distances(points) + _TINY
        scaled = (before[:, [self.parent]] + _TINY) * (halves / halves.min(axis=1, keepdims=True))
        whole = np.column_stack([before, scaled[:, 1]])
        whole[:, self.parent] = scaled[:, 0]
        return whole


Edited = Merged | Split
"""Edits nest, the latest outermost."""


def unedited(predictor: Predictor) -> Predictor:
    """The predictor as it was before any edit."""
    while isinstance(predictor, Edited):
        predictor = predictor.inner
    return predictor
