"""Calibrate confidence, so that it means the same for every method and agrees with the verdict."""

import numpy as np

from covey.algorithms.consensus import cluster_means
from covey.algorithms.membership import DEFAULT_SHARPNESS, confidence_of
from covey.arrays import Floats, Ints
from covey.selection.base import SearchInput, SearchResult
from covey.validation import Verdict

MEAN_CONFIDENCE = {"distinct": (0.96, 0.999), "overlapping": (0.6, 0.94), "continuum": (0.3, 0.75)}
_ROWS = 2000
_SHARPNESS = (0.5, 500.0)
_BISECTIONS = 16


def fit_sharpness(
    data: SearchInput, result: SearchResult, margin: Floats, verdict: Verdict
) -> float:
    """The sharpness at which rows with this `margin` are as sure as the overlap allows."""
    some = slice(None, None, -(-len(margin) // _ROWS))
    labels = np.unique(result.labels[some], return_inverse=True)[1]
    if not labels.any():
        return DEFAULT_SHARPNESS
    weights = np.ones(len(labels)) if data.weights is None else data.weights[some]
    warranted = _linear_confidence(data.points[some][:, result.used_features(data)], labels)
    target = np.clip(np.average(warranted, weights=weights), *MEAN_CONFIDENCE[verdict])
    low, high = _SHARPNESS
    for _ in range(_BISECTIONS):
        middle = (low * high) ** 0.5
        too_sure = np.average(confidence_of(margin[some], middle), weights=weights) > target
        low, high = (low, middle) if too_sure else (middle, high)
    return round(middle, 3)


def _linear_confidence(points: Floats, labels: Ints) -> Floats:
    """Each row's confidence if the clusters were Gaussian along the lines between their centres.

    A row is left out of its own centre, or any split of a few rows in many columns would be sure.
    """
    ones, sizes = np.ones(len(points)), np.bincount(labels)
    own, points = (np.arange(len(points)), labels), points - points.mean(axis=0)
    centres = cluster_means(points, labels, ones)
    squared = (points**2).sum(axis=1)[:, None] - 2 * points @ centres.T + (centres**2).sum(axis=1)
    leads = squared - (squared[own] * (sizes / np.maximum(sizes - 1, 1))[labels] ** 2)[:, None]
    means = cluster_means(leads, labels, ones)[labels]
    variances = cluster_means((leads - means) ** 2, labels, ones)[labels]
    half_log_odds = np.maximum(means, 0.0) * leads / (variances + 1e-12)
    half_log_odds[own] = np.inf
    return np.abs(np.tanh(half_log_odds.min(axis=1)))
