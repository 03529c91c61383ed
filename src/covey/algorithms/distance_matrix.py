"""Clustering from a matrix of distances, where a row's features are its distances to all rows."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.base import Assignment, Predictor, assign_nearest
from covey.algorithms.consensus import indicators
from covey.algorithms.pca import randomised_svd
from covey.arrays import Floats, Ints
from covey.errors import CoveyError

BLANK = -1.0
"""Stands for a distance that a new row does not give."""

_COORDINATES = 50
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class NearestByDistances(Predictor):
    """A row joins the cluster whose centre is nearest, given its distances to the fitted rows.

    Its squared distance from a centre is its mean squared distance from the members, less theirs
    from the centre. A medoid is a centre with one member.
    """

    members: Floats
    """Fitted rows by clusters: each row's share in each centre."""
    spreads: Floats

    def __post_init__(self) -> None:
        if self.members.ndim != 2 or self.spreads.shape != self.members.shape[1:]:
            raise ValueError("Each group needs its members and a spread.")
        if not (self.members.size and np.isfinite(self.members.sum() + self.spreads.sum())):
            raise ValueError("The members and spreads must be finite.")

    @classmethod
    def of_medoids(cls, medoids: Ints, width: int) -> "NearestByDistances":
        """The predictor whose centres are the rows with these features."""
        return cls(np.equal.outer(np.arange(width), medoids) * 1.0, np.zeros(len(medoids)))

    @classmethod
    def of_means(
        cls, points: Floats, own: Ints, labels: Ints, weights: Floats
    ) -> "NearestByDistances":
        """The predictor of these clusters' means. `own` is the feature that stands for each row."""
        shares = indicators(labels).T * weights[:, None]
        members = np.zeros((points.shape[1], shares.shape[1]))
        members[own] = shares = shares / shares.sum(axis=0)
        return cls(members, (shares * (points**2 @ members)).sum(axis=0) / 2)

    @property
    def k(self) -> int:
        return self.members.shape[1]

    @property
    def n_features(self) -> int:
        return self.members.shape[0]

    def predict(self, points: Floats) -> Assignment:
        return assign_nearest(self.distances(points))

    def distances(self, points: Floats) -> Floats:
        if ((points < 0) & self.members.any(axis=1)).any():
            raise CoveyError(
                "A row has a blank or negative distance in a column that the model needs. Give "
                "each new row's distance to the rows that the model was fitted on, in full."
            )
        return np.sqrt((points**2 @ self.members - self.spreads).clip(0.0))


def principal_coordinates(distances: Floats) -> Floats:
    """Points whose Euclidean distances come nearest to these: classical scaling (Gower, 1966).

    Distances that no points have give axes of negative variance. Smaller axes are dropped as noise.
    """
    products = distances**2 / -2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    _, axes = randomised_svd(products, min(_COORDINATES + 10, len(products)))
    variances = np.einsum("ij,ij->j", axes, products @ axes)
    kept = variances > max(-variances.min(), _NEGLIGIBLE * variances.max())
    kept = np.union1d(np.flatnonzero(kept)[:_COORDINATES], [variances.argmax()])
    return np.ascontiguousarray(axes[:, kept] * np.sqrt(variances[kept]))
