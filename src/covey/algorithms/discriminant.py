"""Linear discriminant analysis (Fisher, 1936), with forward selection of its columns."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covey.algorithms.consensus import cluster_means
from covey.algorithms.mixture import Mixture
from covey.arrays import Floats, Ints

# Added to each within-class variance. Features have a variance of about 1, and the indicators of
# one category are collinear.
_RIDGE = 0.01
# At each step, so many of the columns that part the class means most are scored on the rows.
_SHORTLIST = 12
_FOLDS = 5


class Classes(NamedTuple):
    """Rows with a known class. Every class from 0 up has a row."""

    points: Floats
    labels: Ints
    weights: Floats

    @property
    def shares(self) -> Floats:
        return np.bincount(self.labels, self.weights) / self.weights.sum()

    def centred(self) -> tuple[Floats, Floats]:
        """The class means, and residuals whose cross-product is the pooled covariance."""
        means = cluster_means(self.points, self.labels, self.weights)
        scale = np.sqrt(self.weights / self.weights.sum())[:, None]
        return means, (self.points - means[self.labels]) * scale


def fit_discriminant(classes: Classes, priors: Floats | None = None) -> Mixture:
    """Gaussians with one covariance. By default the priors are the classes' shares."""
    means, residuals = classes.centred()
    factor = _whitening(residuals)
    offsets = np.log(classes.shares if priors is None else priors)
    return Mixture(means, np.tile(factor, (len(means), 1, 1)), offsets)


def _whitening(residuals: Floats) -> Floats:
    covariance = residuals.T @ residuals + _RIDGE * np.eye(residuals.shape[1])
    return np.linalg.inv(np.linalg.cholesky(covariance)).T


def forward_selection(classes: Classes, blocks: list[Ints]) -> Iterator[int]:
    """The blocks of features, each the one that then most lowers the discriminant's log loss.

    Every feature is kept as its within-class residual on those chosen so far. A block then only
    adds a term to the rows' scores, and nothing is refitted.
    """
    (means, residuals), shares = classes.centred(), classes.shares
    points, labels = classes.points.copy(), classes.labels
    scores, left = np.tile(np.log(shares), (len(points), 1)), list(range(len(blocks)))

    def extended(block: int) -> Floats:
        own = blocks[block]
        factor = _whitening(residuals[:, own])
        centres = means[:, own] @ factor
        return scores + points[:, own] @ factor @ centres.T - (centres**2).sum(axis=1) / 2

    def loss(block: int) -> float:
        odds = extended(block)
        odds -= odds[np.arange(len(odds)), labels, None]
        return float(classes.weights @ np.log(np.exp(np.minimum(odds, 50.0)).sum(axis=1)))

    while left:
        within = np.einsum("ij,ij->j", residuals, residuals) + _RIDGE
        ratios = shares @ (means - shares @ means) ** 2 / within
        best = min(sorted(left, key=lambda at: -ratios[blocks[at]].sum())[:_SHORTLIST], key=loss)
        yield best
        left.remove(best)
        scores, own = extended(best), blocks[best]
        factor = _whitening(residuals[:, own])
        slopes = factor @ factor.T @ (residuals[:, own].T @ residuals)
        for values in (points, means, residuals):
            values -= values[:, own] @ slopes


def cross_validated_recall(
    classes: Classes, blocks: list[Ints], most: int, even: bool = False
) -> Floats:
    """For 1 to `most` blocks, the share of each class that is placed rightly when held out.

    The blocks are chosen afresh in each fold, or the choice would have seen the rows that test it.
    The rows must be in random order. With `even`, the classes have equal priors.
    """
    points, labels, weights = classes
    folds = np.argsort(np.argsort(labels, kind="stable")) % _FOLDS
    right = np.zeros((most, len(labels)), bool)
    for fold in np.unique(folds):
        held, kept = folds == fold, folds != fold
        seen, numbers = np.unique(labels[kept], return_inverse=True)
        training, features = Classes(points[kept], numbers, weights[kept]), np.empty(0, np.intp)
        for count, block in zip(range(most), forward_selection(training, blocks), strict=False):
            features = np.append(features, blocks[block])
            priors = np.full(len(seen), 1 / len(seen)) if even else None
            fitted = fit_discriminant(
                training._replace(points=training.points[:, features]), priors
            )
            right[count, held] = (
                seen[fitted.predict(points[held][:, features]).labels] == labels[held]
            )
    return np.array([np.bincount(labels, weights * each) for each in right]) / np.bincount(
        labels, weights
    )
