"""The `Predictor` interface, which assigns rows to clusters, and its simplest form."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.memory import MemoryRows
from covey.engines.rows import choose_origin


class Assignment(NamedTuple):
    """Each row's cluster, with the confidence of that label and the distance from the cluster."""

    labels: Ints
    confidence: Floats
    """From 0 to 1: how clearly the row belongs to its cluster rather than to another."""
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


@dataclass(frozen=True)
class NearestCentre(Predictor):
    """A row joins its nearest centre. Its confidence is 1 there, and 0 halfway to the next."""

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
        confidence = 1.0 - distance / np.maximum(second, np.maximum(distance, 1e-300))
        return Assignment(labels, confidence, distance)
