"""The placer of every method whose groups are the rows nearest to a centre."""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Floats
from covey.engines.memory import MemoryRows
from covey.engines.rows import choose_origin
from covey.methods.placer import Placement, Placer


@dataclass(frozen=True)
class NearestCentre(Placer):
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

    def place(self, points: Floats) -> Placement:
        rows = MemoryRows(points, origin=choose_origin(self.centres))
        offsets = np.subtract(self.centres, rows.origin, dtype=np.float64, order="C")
        labels, squared, second = rows.nearest(offsets)
        distance = np.sqrt(squared)
        confidence = 1.0 - distance / np.maximum(second, np.maximum(distance, 1e-300))
        return Placement(labels, confidence, distance)
