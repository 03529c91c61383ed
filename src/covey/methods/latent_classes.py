"""Latent classes (Lazarsfeld, 1950): within a group, the answers are unrelated."""

from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints

_PRIOR_ROWS = 0.1  # Keeps an answer that no member gave from being impossible.


class ClassFit(NamedTuple):
    """How well the classes explain the rows, and at what price."""

    likelihood: float
    parameters: float
    bic: float


def fit_classes(answers: Floats, weights: Floats, labels: Ints, iterations: int = 8) -> ClassFit:
    """A few steps of expectation and maximisation, from a partition.

    `answers` has an indicator for every level of every question, so that each row sums to the
    number of questions.
    """
    weights = weights * weights.sum() / (weights @ weights)
    k, questions = labels.max() + 1, answers.sum(axis=1).mean().round()
    shares = np.eye(k)[labels] * weights[:, None]
    for _ in range(iterations):
        sizes = shares.sum(axis=0) + 2 * _PRIOR_ROWS
        chances = (answers.T @ shares + _PRIOR_ROWS) / sizes
        scores = answers @ np.log(chances) + np.log(sizes / sizes.sum())
        best = scores.max(axis=1, keepdims=True)
        odds = np.exp(scores - best)
        total = odds.sum(axis=1, keepdims=True)
        shares = odds / total * weights[:, None]
    likelihood = float(weights @ (best + np.log(total))[:, 0])
    parameters = float(k * (answers.shape[1] - questions + 1) - 1)
    return ClassFit(likelihood, parameters, likelihood - parameters * np.log(weights.sum()) / 2)
