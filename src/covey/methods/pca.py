"""Principal components (Hotelling, 1933), and placing rows after a projection."""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Floats
from covey.methods.placer import Placement, Placer


@dataclass(frozen=True)
class Projection:
    """The map `(points - mean) @ matrix`."""

    mean: Floats
    matrix: Floats

    def __post_init__(self) -> None:
        if self.matrix.ndim != 2 or self.mean.shape != self.matrix.shape[:1]:
            raise ValueError("A projection needs a row of its matrix for each mean.")
        if not (np.isfinite(self.mean).all() and np.isfinite(self.matrix).all()):
            raise ValueError("A projection must be finite.")

    def apply(self, points: Floats) -> Floats:
        """The projected rows."""
        return (points - self.mean) @ self.matrix


def principal_components(
    points: Floats, weights: Floats | None = None, count: int | None = None
) -> tuple[Projection, Floats]:
    """The projection on the first `count` components, and the variances of all, largest first.

    Each component's largest loading is positive.
    """
    shares = np.ones(len(points)) if weights is None else weights
    shares = shares / shares.sum()
    mean = shares @ points
    scaled = (points - mean) * np.sqrt(shares)[:, None]
    if len(points) < points.shape[1]:
        _, singular, axes = np.linalg.svd(scaled, full_matrices=False)
        variances, matrix = singular**2, axes.T
    else:
        variances, matrix = np.linalg.eigh(scaled.T @ scaled)
        variances, matrix = np.maximum(variances[::-1], 0.0), matrix[:, ::-1]
    matrix = matrix[:, :count]
    signs = np.sign(matrix[np.abs(matrix).argmax(axis=0), np.arange(matrix.shape[1])])
    return Projection(mean, np.ascontiguousarray(matrix * signs)), variances


@dataclass(frozen=True)
class Projected(Placer):
    """Places rows by their projection."""

    projection: Projection
    inner: Placer

    def __post_init__(self) -> None:
        if self.projection.matrix.shape[1] != self.inner.n_features:
            raise ValueError("The projection and its placer differ in width.")

    @property
    def k(self) -> int:
        return self.inner.k

    @property
    def n_features(self) -> int:
        return len(self.projection.mean)

    def place(self, points: Floats) -> Placement:
        return self.inner.place(self.projection.apply(points))
