"""The fitted labels that a predictor does not give, and how the fitted table is recognised."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.sampling import row_uniforms
from covey.arrays import Floats, Ints

_SUMS = 3
_ROUNDING = 1e-9


def checksum(distances: Floats, start: int = 0) -> Floats:
    """Randomly weighted sums of rows' distances from their clusters, from row number `start`.

    Those of a table's chunks add up. They tell tables apart, and reveal no row.
    """
    finite = np.nan_to_num(distances, posinf=0.0)
    return np.array([row_uniforms(seed, start, len(finite)) @ finite for seed in range(_SUMS)])


@dataclass(frozen=True)
class Overrides:
    """Where a fit departs from its predictor, as a tree's cut or a size limit can make it.

    They hold only for the very table of the fit, since they know its rows by index alone.
    """

    checksum: Floats
    indices: Ints
    """In rising order, of the rows or, under --together, of the units."""
    labels: Ints
    """Under the predictor's numbering."""

    def __post_init__(self) -> None:
        if self.checksum.shape != (_SUMS,) or not self.indices.shape == (self.labels.size,):
            raise ValueError("Overrides need a checksum, and a label for each index.")
        if self.labels.ndim != 1 or (self.labels < 0).any() or (np.diff(self.indices) <= 0).any():
            raise ValueError("Overrides need rising indices, and labels from 0.")

    def are_for(self, sums: Floats) -> bool:
        """Whether the table with this `checksum` is the fitted one."""
        return bool(np.allclose(sums, self.checksum, _ROUNDING, 0.0))

    def applied(self, labels: Ints, start: int = 0) -> Ints:
        """The fitted labels of consecutive rows, given the predictor's."""
        own, labels = slice(*self.indices.searchsorted((start, start + len(labels)))), labels.copy()
        labels[self.indices[own] - start] = self.labels[own]
        return labels
