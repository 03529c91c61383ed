"""The checks that every score makes of its arguments."""

from typing import Any, NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.memory import as_points


class Partition(NamedTuple):
    """Rows, and clusters numbered from 0 without gaps."""

    points: Floats
    codes: Ints
    weights: Floats
    sizes: Floats
    """Each cluster's weight."""


def as_codes(labels: Any) -> Ints:
    """Labels of any kind as the numbers from 0, in sorted order."""
    labels = np.asarray(labels)
    if labels.ndim != 1 or not len(labels):
        raise ValueError(f"Expected one label for each row, got shape {labels.shape}.")
    if labels.dtype.kind == "i" and labels.min() >= 0 and labels.max() < len(labels):
        return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
    return np.unique(labels, return_inverse=True)[1]


def as_weights(sample_weight: Any, n_rows: int) -> Floats:
    """One float64 weight for each row."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape != (n_rows,):
        raise ValueError(f"Expected {n_rows} weights, got shape {weights.shape}.")
    if not (np.isfinite(weights).all() and weights.min() >= 0.0 and weights.any()):
        raise ValueError("Weights must be finite, not negative and not all zero.")
    return weights


def as_partition(X: Any, labels: Any, sample_weight: Any, fewest: int = 2) -> Partition:
    """Check the arguments of a score that needs `fewest` clusters."""
    points, codes = as_points(X), as_codes(labels)
    if len(codes) != len(points):
        raise ValueError(f"Expected {len(points)} labels, got {len(codes)}.")
    if not np.isfinite(points).all():
        raise ValueError("Input contains NaN or infinity.")
    weights = as_weights(sample_weight, len(points))
    sizes = np.bincount(codes, weights)
    clusters = np.count_nonzero(sizes)
    if fewest > 1 and not fewest <= clusters < observations(weights):
        raise ValueError(
            f"Number of labels is {clusters}. Valid values are 2 to n_samples - 1 (inclusive)"
        )
    return Partition(points, codes, weights, sizes)


def observations(weights: Floats) -> float:
    """How many observations the rows stand for: a weight above 1 counts as repeating its row."""
    return float(np.maximum(weights[weights > 0.0], 1.0).sum())
