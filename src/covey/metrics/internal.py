"""Internal scores, from each cluster's size, mean and scatter."""

from typing import Any

import numpy as np

from covey.arrays import Floats, read_only
from covey.engines.rows import choose_origin, origin_rows
from covey.kernels.kmeans_assign import own_distances
from covey.kernels.kmeans_sums import accumulate
from covey.metrics.inputs import Partition, as_codes, as_partition, as_weights, observations


def inertia(X: Any, labels: Any, *, sample_weight: Any = None) -> float:
    """The weighted sum of squared distances from each row to its cluster's mean.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    labels : array-like of shape (n_samples,)
        The cluster of each row.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative. A whole number counts as repeating the row.

    Returns
    -------
    float
        The objective of k-means. Lower is tighter.

    References
    ----------
    Lloyd, "Least squares quantization in PCM", IEEE Transactions on Information Theory 28 (1982).

    Examples
    --------
    >>> from covey.metrics import inertia
    >>> X = [[0.0], [2.0], [10.0], [12.0]]
    >>> round(inertia(X, [0, 0, 1, 1]), 3)
    4.0
    """
    partition = as_partition(X, labels, sample_weight, fewest=1)
    return float((partition.weights * _scatter(partition)[1]).sum())


def calinski_harabasz_score(X: Any, labels: Any, *, sample_weight: Any = None) -> float:
    """Scatter between clusters over scatter within them, each by its degrees of freedom.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    labels : array-like of shape (n_samples,)
        The cluster of each row.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative. A whole number counts as repeating the row.

    Returns
    -------
    float
        Higher is better. As in scikit-learn, clusters with no scatter at all score 1.

    References
    ----------
    Calinski and Harabasz, "A dendrite method for cluster analysis", Communications in Statistics 3
    (1974).

    Examples
    --------
    >>> from covey.metrics import calinski_harabasz_score
    >>> X = [[0.0], [2.0], [10.0], [12.0]]
    >>> round(calinski_harabasz_score(X, [0, 0, 1, 1]), 3)
    50.0
    """
    partition = as_partition(X, labels, sample_weight)
    means, squared = _scatter(partition)
    sizes, k = partition.sizes, np.count_nonzero(partition.sizes)
    within = (partition.weights * squared).sum()
    between = sizes @ np.square(means - np.average(means, axis=0, weights=sizes)).sum(axis=1)
    if within == 0.0:
        return 1.0
    return float(between * (observations(partition.weights) - k) / (within * (k - 1)))


def davies_bouldin_score(X: Any, labels: Any, *, sample_weight: Any = None) -> float:
    """The mean over clusters of the worst ratio of two clusters' spreads to their distance.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    labels : array-like of shape (n_samples,)
        The cluster of each row.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative. A whole number counts as repeating the row.

    Returns
    -------
    float
        0 or more. Lower is better.

    References
    ----------
    Davies and Bouldin, "A cluster separation measure", IEEE Transactions on Pattern Analysis and
    Machine Intelligence 1 (1979).

    Examples
    --------
    >>> from covey.metrics import davies_bouldin_score
    >>> X = [[0.0], [2.0], [10.0], [12.0]]
    >>> round(davies_bouldin_score(X, [0, 0, 1, 1]), 3)
    0.2
    """
    partition = as_partition(X, labels, sample_weight)
    means, squared = _scatter(partition)
    present = partition.sizes > 0.0
    summed = np.bincount(partition.codes, partition.weights * np.sqrt(squared))
    means, spreads = means[present], summed[present] / partition.sizes[present]
    worst = []
    for mean, spread in zip(means, spreads, strict=True):
        distances = np.linalg.norm(means - mean, axis=1)
        worst.append(((spreads + spread) / np.where(distances > 0.0, distances, np.inf)).max())
    return float(np.mean(worst))


def largest_share(labels: Any, *, sample_weight: Any = None) -> float:
    """The share of the total weight that the largest cluster holds.

    Parameters
    ----------
    labels : array-like of shape (n_samples,)
        The cluster of each row.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative. A whole number counts as repeating the row.

    Returns
    -------
    float
        Above 0, and at most 1.

    Examples
    --------
    >>> from covey.metrics import largest_share
    >>> largest_share([0, 0, 0, 1])
    0.75
    """
    codes = as_codes(labels)
    sizes = np.bincount(codes, as_weights(sample_weight, len(codes)))
    return float(sizes.max() / sizes.sum())


def _scatter(partition: Partition) -> tuple[Floats, Floats]:
    """Each cluster's mean, less a common origin, and each row's squared distance to its own."""
    points, labels = read_only(partition.points), partition.codes.astype(np.int32)
    origin = choose_origin(points[origin_rows(len(points))])
    sums = np.zeros((len(partition.sizes), points.shape[1] + 2))
    weights = np.require(partition.weights, requirements=("C", "W"))
    accumulate(points, origin, weights, labels, sums)
    means = sums[:, :-2] / np.where(partition.sizes > 0.0, partition.sizes, 1.0)[:, None]
    squared = np.empty(len(points))
    own_distances(points, origin, means, labels, squared)
    return means, squared
