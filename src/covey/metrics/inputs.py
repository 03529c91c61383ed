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


def is_sparse(X: Any) -> bool:
    """Whether `X` is one of SciPy's sparse matrices, which are slow to import."""
    return hasattr(X, "tocsr")


def as_codes(labels: Any, name: str = "labels") -> Ints:
    """Labels of any kind as the numbers from 0, in sorted order."""
    labels = np.asarray(labels)
    if labels.ndim != 1:
        raise ValueError(
            f"{name} must be 1D: shape is {labels.shape}. Give one label for each row."
        )
    if not len(labels):
        raise ValueError("Expected one label for each row, got none.")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError(f"{name} contains NaN or infinity. Leave out the rows without a label.")
    if labels.dtype.kind == "i" and labels.min() >= 0 and labels.max() < len(labels):
        return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
    try:
        return np.unique(labels, return_inverse=True)[1]
    except TypeError:
        raise ValueError(
            f"{name} has missing values, or mixes text with numbers. "
            "Leave out the rows without a label, or give them one."
        ) from None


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
    if is_sparse(X):
        raise TypeError("This score needs a dense array. Pass X.toarray().")
    points = np.asarray(X)
    if points.dtype.kind in "cO":  # NumPy would drop imaginary parts, and fail on pandas' NA.
        from sklearn.utils import check_array

        points = check_array(X, dtype=np.float64)
    points = as_points(points)
    if not np.isfinite(points).all():
        raise ValueError("Input contains NaN or infinity.")
    return partition_of(points, labels, sample_weight, fewest)


def partition_of(points: Any, labels: Any, sample_weight: Any, fewest: int = 2) -> Partition:
    """As `as_partition`, for rows of any form that have been checked."""
    labels = np.asarray(labels)
    codes = as_codes(labels[:, 0] if labels.shape[1:] == (1,) else labels)
    if len(codes) != points.shape[0]:
        raise ValueError(f"Expected {points.shape[0]} labels, got {len(codes)}.")
    weights = as_weights(sample_weight, len(codes))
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
