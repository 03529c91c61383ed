"""Mixture models, fitted by EM (Dempster, Laird and Rubin, 1977): Gaussian and latent class.

A Gaussian's log-density is linear in the products of a row's features, here called its terms. With
those formed once, each half of an iteration is one matrix product for all components. Covariances
are shrunk towards their mean, after Fraley and Raftery, "Bayesian regularization for normal mixture
estimation and model-based clustering" (2007).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from covey.algorithms.base import Assignment, Predictor, assign_nearest
from covey.arrays import Floats, Ints, join_fields
from covey.engines.dispatch import operations_for
from covey.engines.operations import MIXTURE_ROWS
from covey.engines.threads import parallel_map

Shape = Literal["spherical", "diagonal", "tied", "full"]

_PRIOR_ROWS = 0.1  # Keeps an answer that no member gave from being impossible.


@dataclass(frozen=True)
class Mixture(Predictor):
    """A Gaussian mixture.

    A row joins the component with the highest `offset - |(row - mean) @ factor|^2 / 2`. Its
    distance from that component is Mahalanobis's.
    """

    means: Floats
    factors: Floats
    offsets: Floats

    def __post_init__(self) -> None:
        if self.means.ndim != 2 or not self.means.size:
            raise ValueError("A mixture needs a matrix of means.")
        k, width = self.means.shape
        if self.factors.shape != (k, width, width) or self.offsets.shape != (k,):
            raise ValueError("A mixture needs a square factor and an offset for each mean.")
        if not all(np.isfinite(part).all() for part in (self.means, self.factors, self.offsets)):
            raise ValueError("A mixture must be finite.")

    @property
    def k(self) -> int:
        return self.means.shape[0]

    @property
    def n_features(self) -> int:
        return self.means.shape[1]

    def predict(self, points: Floats) -> Assignment:
        starts = range(0, max(len(points), 1), MIXTURE_ROWS)
        parts = parallel_map(lambda at: self._predict_block(points[at : at + MIXTURE_ROWS]), starts)
        return Assignment(*join_fields(parts))

    def distances(self, points: Floats) -> Floats:
        return self._penalised(self._mahalanobis(points))

    def _predict_block(self, points: Floats) -> Assignment:
        squared = self._mahalanobis(points)
        labels, margin, _ = assign_nearest(self._penalised(squared))
        return Assignment(labels, margin, np.sqrt(squared[np.arange(len(points)), labels]))

    def _mahalanobis(self, points: Floats) -> Floats:
        """Rows by components: squared distances."""
        columns = np.ascontiguousarray(points.T)
        squared = np.empty((self.k, len(points)))
        for mean, factor, out in zip(self.means, self.factors, squared, strict=True):
            whitened = factor.T @ (columns - mean[:, None])
            np.einsum("ij,ij->j", whitened, whitened, out=out)
        return squared.T

    def _penalised(self, squared: Floats) -> Floats:
        """The distances, lengthened for components whose peak is lower than the highest."""
        return np.sqrt(squared + 2 * (self.offsets.max() - self.offsets))


@dataclass(frozen=True)
class MixtureFit:
    """A mixture, and its scores on the rows it was fitted to. Higher is better."""

    mixture: Mixture
    log_densities: Callable[[], Floats]
    """Gives them as components by rows, less any term that all components share."""
    log_likelihood: float
    bic: float
    """The log-likelihood less Schwarz's (1978) penalty for the parameters."""
    icl: float
    """The same, less the uncertainty of the labels (Biernacki, Celeux and Govaert, 2000)."""

    @property
    def labels(self) -> Ints:
        """Each row's likeliest component. Most fits are wanted only for their scores."""
        return self.log_densities().argmax(axis=0)


class MixtureFitter:
    """Fits mixtures of one shape to one set of rows. `reg_covar` is added to each covariance."""

    def __init__(self, points: Floats, weights: Floats, shape: Shape, reg_covar: Floats) -> None:
        self._shape, self._reg_covar = shape, reg_covar
        # Weights count for as many rows as would carry the same information (Kish, 1965).
        weights = weights / weights.max()
        self._weights = weights * weights.sum() / (weights @ weights)
        self.count = float(self._weights.sum())
        self._origin = self._weights @ points / self.count
        columns = (points - self._origin).T
        width = len(columns)
        self._scatter = (columns * self._weights) @ columns.T
        diagonal = np.arange(0 if shape == "tied" else width)
        self._pairs = np.triu_indices(width) if shape == "full" else (diagonal, diagonal)
        self._terms = np.empty((1 + width + len(self._pairs[0]), len(points)))
        self._terms[0], self._terms[1 : width + 1] = 1.0, columns
        for term, a, b in zip(self._terms[width + 1 :], *self._pairs, strict=True):
            np.multiply(self._terms[a + 1], self._terms[b + 1], out=term)
        self._e_step = operations_for(self._terms).e_step(self._terms, self._weights)

    def fit(self, labels: Ints, iterations: int = 100, tolerance: float = 1e-3) -> MixtureFit:
        """Start from a partition, and stop once the log-likelihood per row has settled."""
        responsibilities = (labels == np.arange(labels.max() + 1)[:, None]) * self._weights
        sums, likelihood = responsibilities @ self._terms.T, -np.inf
        for _ in range(iterations):
            means, factors, offsets = self._m_step(sums)
            precisions = factors @ factors.transpose(0, 2, 1)
            coefficients = self._coefficients(means, precisions, offsets)
            sums, best, log_odds = self._e_step(coefficients)
            previous, likelihood = likelihood, best + log_odds
            if self._shape == "tied":  # The quadratic term is the same for every component.
                likelihood -= float(np.vdot(precisions[0], self._scatter)) / 2
            if abs(likelihood - previous) < tolerance * self.count:
                break
        bic = likelihood - self._parameters(*means.shape) * np.log(self.count) / 2
        mixture = Mixture(means + self._origin, factors, offsets)
        densities = partial(np.matmul, coefficients, self._terms)
        return MixtureFit(mixture, densities, likelihood, bic, bic - log_odds)

    def _m_step(self, sums: Floats) -> tuple[Floats, Floats, Floats]:
        """Means, factors and offsets from each component's weighted sums of the terms."""
        width = len(self._origin)
        sizes = sums[:, 0] + 1e-10
        means = sums[:, 1 : width + 1] / sizes[:, None]
        lower = np.linalg.cholesky(
            self._covariances(sizes, means, sums[:, width + 1 :]) + self._reg_covar
        )
        offsets = np.log(sizes / self.count) - np.log(lower.diagonal(0, 1, 2)).sum(axis=1)
        factors = np.empty((len(means), width, width))
        factors[:] = np.linalg.inv(lower).transpose(0, 2, 1)
        return means, factors, offsets - width * np.log(2 * np.pi) / 2

    def _covariances(self, sizes: Floats, means: Floats, products: Floats) -> Floats:
        width = means.shape[1]
        if self._shape == "tied":
            return (self._scatter - (means.T * sizes) @ means)[None] / self.count
        a, b = self._pairs
        scatters = products - sizes[:, None] * means[:, a] * means[:, b]
        if self._shape == "spherical":
            scatters[:] = scatters.mean(axis=1, keepdims=True)
        prior = width + 2 if self._shape == "full" else 2
        scatters += scatters.sum(axis=0) * (prior / self.count)
        covariances = np.zeros((len(sizes), width, width))
        covariances[:, a, b] = covariances[:, b, a] = scatters / (sizes[:, None] + prior)
        return covariances

    def _coefficients(self, means: Floats, precisions: Floats, offsets: Floats) -> Floats:
        """Each component's log-density, as multiples of the terms."""
        a, b = self._pairs
        linear = (precisions @ means[:, :, None])[:, :, 0]
        constant = offsets - (linear * means).sum(axis=1) / 2
        return np.hstack(
            [constant[:, None], linear, precisions[:, a, b] * np.where(a == b, -0.5, -1)]
        )

    def _parameters(self, k: int, width: int) -> float:
        square = width * (width + 1) / 2
        spread = {"spherical": k, "diagonal": k * width, "tied": square, "full": k * square}
        return k - 1 + k * width + spread[self._shape]


class ClassFit(NamedTuple):
    """The log-likelihood, parameter count and BIC of a latent class model. Higher BIC is better."""

    likelihood: float
    parameters: float
    bic: float


def fit_classes(answers: Floats, weights: Floats, labels: Ints, iterations: int = 8) -> ClassFit:
    """Fit a latent class model (Lazarsfeld, 1950) by a few steps of EM, from a partition.

    `answers` has an indicator for every level of every question, so that each row sums to the
    number of questions.
    """
    weights = weights * weights.sum() / (weights @ weights)
    k, questions = labels.max() + 1, answers.sum(axis=1).mean().round()
    responsibilities = np.eye(k)[labels] * weights[:, None]
    for _ in range(iterations):
        sizes = responsibilities.sum(axis=0) + 2 * _PRIOR_ROWS
        probabilities = (answers.T @ responsibilities + _PRIOR_ROWS) / sizes
        scores = answers @ np.log(probabilities) + np.log(sizes / sizes.sum())
        best = scores.max(axis=1, keepdims=True)
        odds = np.exp(scores - best)
        total = odds.sum(axis=1, keepdims=True)
        responsibilities = odds / total * weights[:, None]
    likelihood = float(weights @ (best + np.log(total))[:, 0])
    parameters = float(k * (answers.shape[1] - questions + 1) - 1)
    return ClassFit(likelihood, parameters, likelihood - parameters * np.log(weights.sum()) / 2)
