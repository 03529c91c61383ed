"""External scores: how well clusters agree with known classes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.metrics.inputs import as_codes, as_weights

_MEANS: dict[str, Callable[[float, float], float]] = {
    "min": min,
    "geometric": lambda a, b: math.sqrt(a * b),
    "arithmetic": lambda a, b: (a + b) / 2,
    "max": max,
}


class MatchedScores(NamedTuple):
    """Precision, recall and F1 are plain means over the known classes."""

    accuracy: float
    precision: float
    recall: float
    f1: float


class _Contingency(NamedTuple):
    """The cells of the contingency table that are not empty, and its margins."""

    classes: Ints
    clusters: Ints
    counts: Floats
    class_sizes: Floats
    cluster_sizes: Floats


def adjusted_rand_score(labels_true: Any, labels_pred: Any, *, sample_weight: Any = None) -> float:
    """The adjusted Rand index: agreement on which pairs of rows belong together.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The known class of each row.
    labels_pred : array-like of shape (n_samples,)
        The cluster of each row.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative. A whole number counts as repeating the row.

    Returns
    -------
    float
        1 for the same partition, and near 0 for unrelated ones. It can be negative.

    References
    ----------
    Hubert and Arabie, "Comparing partitions", Journal of Classification 2 (1985).

    Examples
    --------
    >>> from covey.metrics import adjusted_rand_score
    >>> round(adjusted_rand_score(["a", "a", "b", "b"], [0, 0, 1, 2]), 3)
    0.571
    """
    if _are_empty(labels_true, labels_pred):
        return 1.0
    cells = _contingency(labels_true, labels_pred, sample_weight)
    selves = cells.counts.sum() if sample_weight is None else _self_pairs(sample_weight)
    both, classes, clusters, everything = (
        float(np.square(sizes).sum() - selves)
        for sizes in (cells.counts, cells.class_sizes, cells.cluster_sizes, cells.counts.sum())
    )
    used = np.count_nonzero(cells.class_sizes), np.count_nonzero(cells.cluster_sizes)
    if len(cells.counts) == used[0] == used[1]:
        return 1.0
    expected = classes * clusters / everything
    return (both - expected) / ((classes + clusters) / 2.0 - expected)


def normalized_mutual_info_score(
    labels_true: Any,
    labels_pred: Any,
    *,
    average_method: str = "arithmetic",
    sample_weight: Any = None,
) -> float:
    """Mutual information, divided by a mean of the two entropies.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The known class of each row.
    labels_pred : array-like of shape (n_samples,)
        The cluster of each row.
    average_method : {"min", "geometric", "arithmetic", "max"}, default="arithmetic"
        Which mean.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative. A whole number counts as repeating the row.

    Returns
    -------
    float
        From 0 for independent partitions to 1 for the same one.

    References
    ----------
    Vinh, Epps and Bailey, "Information theoretic measures for clusterings comparison", Journal of
    Machine Learning Research 11 (2010).

    Examples
    --------
    >>> from covey.metrics import normalized_mutual_info_score
    >>> round(normalized_mutual_info_score(["a", "a", "b", "b"], [0, 0, 1, 2]), 3)
    0.8
    """
    if average_method not in _MEANS:
        raise ValueError(f"average_method must be one of {list(_MEANS)}, got {average_method!r}.")
    if _are_empty(labels_true, labels_pred):
        return 1.0
    cells = _contingency(labels_true, labels_pred, sample_weight)
    entropies = _entropy(cells.class_sizes), _entropy(cells.cluster_sizes)
    if not all(entropies):
        return float(not any(entropies))
    shared = sum(entropies) - _entropy(cells.counts)
    return min(max(shared / _MEANS[average_method](*entropies), 0.0), 1.0)


def matched_scores(truth: Any, labels: Any, *, sample_weight: Any = None) -> MatchedScores:
    """Classification scores, after the matching of clusters to classes that maximises accuracy.

    The rows of a cluster that is left without a class count as wrong.

    Parameters
    ----------
    truth : array-like of shape (n_samples,)
        The known class of each row.
    labels : array-like of shape (n_samples,)
        The cluster of each row.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative. A whole number counts as repeating the row.

    Returns
    -------
    MatchedScores
        `accuracy`, and the unweighted means over the classes of `precision`, `recall` and `f1`.

    References
    ----------
    Kuhn, "The Hungarian method for the assignment problem", Naval Research Logistics Quarterly 2
    (1955).

    Examples
    --------
    >>> from covey.metrics import matched_scores
    >>> scores = matched_scores(["a", "a", "b", "b"], [0, 0, 1, 2])
    >>> round(scores.accuracy, 3), round(scores.f1, 3)
    (0.75, 0.833)
    """
    from scipy.optimize import linear_sum_assignment

    cells = _contingency(truth, labels, sample_weight)
    table = np.zeros((len(cells.class_sizes), len(cells.cluster_sizes)))
    table[cells.classes, cells.clusters] = cells.counts
    table = table[cells.class_sizes > 0.0][:, cells.cluster_sizes > 0.0]
    classes, clusters = linear_sum_assignment(table, maximize=True)
    right = table[classes, clusters]
    given, known = table.sum(axis=0)[clusters], table.sum(axis=1)[classes]
    return MatchedScores(
        accuracy=float(right.sum() / table.sum()),
        precision=float((right / given).sum() / len(table)),
        recall=float((right / known).sum() / len(table)),
        f1=float((2.0 * right / (given + known)).sum() / len(table)),
    )


def _are_empty(truth: Any, labels: Any) -> bool:
    """Two partitions of no rows, which agree fully, as in scikit-learn."""
    return len(truth) == len(labels) == 0


def _contingency(truth: Any, labels: Any, sample_weight: Any) -> _Contingency:
    classes, clusters = as_codes(truth, "labels_true"), as_codes(labels, "labels_pred")
    if len(classes) != len(clusters):
        lengths = [len(classes), len(clusters)]
        raise ValueError(f"Found input variables with inconsistent numbers of samples: {lengths}")
    weights = as_weights(sample_weight, len(classes))
    width = clusters.max() + 1
    pairs = classes * width + clusters
    cells = as_codes(pairs)
    counts = np.bincount(cells, weights)
    pair_of = np.empty(len(counts), np.int64)
    pair_of[cells] = pairs
    filled = counts > 0.0
    margins = np.bincount(classes, weights), np.bincount(clusters, weights)
    return _Contingency(*np.divmod(pair_of[filled], width), counts[filled], *margins)


def _self_pairs(sample_weight: Any) -> float:
    """The weight of the pairs of an observation with itself, a weight above 1 being repeats."""
    weights = np.asarray(sample_weight, np.float64)
    return float((weights * np.minimum(weights, 1.0)).sum())


def _entropy(sizes: Floats) -> float:
    sizes = sizes[sizes > 0.0]
    shares = sizes / sizes.sum()
    return float(-(shares * np.log(shares)).sum())
