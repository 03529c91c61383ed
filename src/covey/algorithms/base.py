"""The `Predictor` interface, which assigns rows to clusters, and its simplest form."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.memory import MemoryRows
from covey.engines.rows import choose_origin

_TINY = 1e-300


class Assignment(NamedTuple):
    """Each row's cluster, with its margin over the next and its distance from the cluster."""

    labels: Ints
    margin: Floats
    """One less the ratio of the row's two least `Predictor.distances`: 0 on a border, up to 1."""
    distance: Floats
    """How far the row lies from its cluster, in the predictor's own unit. Never negative."""


class Predictor(ABC):
    """Assigns rows to clusters. Subclasses are frozen dataclasses, saved field by field.

    A field holds a number, a string, an array, another such dataclass, or a list of those. Kernels
    check no bounds, so `__post_init__` raises ValueError where shapes or indices disagree.
    """

    @property
    @abstractmethod
    def k(self) -> int:
        """The number of clusters."""

    @property
    @abstractmethod
    def n_features(self) -> int:
        """The width of the rows that it takes."""

    @abstractmethod
    def predict(self, points: Floats) -> Assignment:
        """Assign finite rows to clusters, each regardless of the others."""

    @abstractmethod
    def distances(self, points: Floats) -> Floats:
        """Rows by clusters: never negative, and least for the cluster that `predict` gives."""


def assign_nearest(distances: Floats) -> Assignment:
    """Assign each row to the cluster with the least of its `distances`, which are overwritten."""
    labels, rows = distances.argmin(axis=1), np.arange(len(distances))
    nearest = distances[rows, labels]
    distances[rows, labels] = np.inf
    return Assignment(labels, margin_of(nearest, distances.min(axis=1)), nearest)


def margin_of(nearest: Floats, second: Floats) -> Floats:
    """The `Assignment.margin` of rows with these two least distances."""
    return 1.0 - (nearest + _TINY) / (np.maximum(second, nearest) + _TINY)


def squared_distances(points: Floats, centres: Floats) -> Floats:
    """Rows by centres."""
    differences = (points - centre for centre in centres)
    return np.column_stack([np.einsum("ij,ij->i", one, one) for one in differences])


@dataclass(frozen=True)
class NearestCentre(Predictor):
    """A row joins its nearest centre."""

    centres: Floats

    def __post_init__(self) -> None:
        if self.centres.ndim != 2 or not self.centres.size or not np.isfinite(self.centres).all():
            raise ValueError("Centres must be a finite matrix.")

    @property
    def k(self) -> int:
        return self.centres.shape[0]

    @property
    def n_features(self) -> int:
        return self.centres.shape[1]

    def predict(self, points: Floats) -> Assignment:
        rows = MemoryRows(points, origin=choose_origin(self.centres))
        offsets = np.subtract(self.centres, rows.origin, dtype=np.float64, order="C")
        labels, squared, second = rows.nearest(offsets)
        distance = np.sqrt(squared)
        return Assignment(labels, margin_of(distance, second), distance)

    def distances(self, points: Floats) -> Floats:
        return np.sqrt(squared_distances(points, self.centres))
