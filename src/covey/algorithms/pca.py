"""Principal components (Hotelling, 1933), randomised SVD, and prediction after a projection."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from covey.algorithms.base import Assignment, Predictor
from covey.arrays import Floats
from covey.engines.threads import parallel_product

_MAX_EXACT = 500
_ITERATIONS = 5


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
        return parallel_product(points - self.mean, self.matrix)


def principal_components(
    points: Floats, weights: Floats | None = None, count: int | None = None
) -> tuple[Projection, Floats]:
    """The projection on the first `count` components, and the variances of all, largest first.

    Each component's largest loading is positive. Where rows and columns both number over 500, only
    the leading components are sought, and the others share what variance is left evenly.
    """
    shares = np.ones(len(points)) if weights is None else weights
    shares = shares / shares.sum()
    mean = shares @ points
    scaled = points - mean
    scaled *= np.sqrt(shares)[:, None]
    if count is not None and min(points.shape) > max(_MAX_EXACT, 4 * count):
        variances, matrix = randomised_svd(scaled, count + 10)
        found, others = variances[:count], min(scaled.shape) - count
        left = max(np.vdot(scaled, scaled) - found.sum(), 0.0)
        variances = np.r_[found, np.full(others, left / others)]
    elif len(points) < points.shape[1]:
        variances, scores = _eigen(scaled @ scaled.T)
        # Unlike a division by their lengths, this also gives axes to components of no variance.
        matrix = np.linalg.qr(scaled.T @ scores[:, :count])[0]
    else:
        variances, matrix = _eigen(scaled.T @ scaled)
    matrix = matrix[:, :count]
    signs = np.sign(matrix[np.abs(matrix).argmax(axis=0), np.arange(matrix.shape[1])])
    return Projection(mean, np.ascontiguousarray(matrix * signs)), variances


def randomised_svd(matrix: Any, count: int) -> tuple[Floats, Floats]:
    """The `count` largest squared singular values, and their right singular vectors as columns.

    `matrix` is dense or sparse. The last few are rough, so ask for more than are needed. By the
    subspace iteration of Halko, Martinsson and Tropp, "Finding structure with randomness" (2011).
    """
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], count))
    for _ in range(_ITERATIONS):
        basis = np.linalg.qr(parallel_product(matrix.T, parallel_product(matrix, basis)))[0]
    reduced = parallel_product(matrix, basis)
    squares, rotation = _eigen(reduced.T @ reduced)
    return squares, basis @ rotation


def _eigen(gram: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of a Gram matrix, largest first, and its eigenvectors as columns."""
    values, vectors = np.linalg.eigh(gram)
    return np.maximum(values[::-1], 0.0), vectors[:, ::-1]


@dataclass(frozen=True)
class Projected(Predictor):
    """A predictor that projects the rows, then applies `inner`."""

    projection: Projection
    inner: Predictor

    def __post_init__(self) -> None:
        if self.projection.matrix.shape[1] != self.inner.n_features:
            raise ValueError("The projection and its predictor differ in width.")

    @property
    def k(self) -> int:
        return self.inner.k

    @property
    def n_features(self) -> int:
        return len(self.projection.mean)

    def predict(self, points: Floats) -> Assignment:
        return self.inner.predict(self.projection.apply(points))

    def distances(self, points: Floats) -> Floats:
        return self.inner.distances(self.projection.apply(points))
