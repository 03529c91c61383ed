"""How well groups agree with known labels."""

from typing import Any, NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.metrics.inputs import as_codes, as_weights


class MatchedScores(NamedTuple):
    """Precision, recall and F1 are plain means over the known classes."""

    accuracy: float
    precision: float
    recall: float
    f1: float


class _Cells(NamedTuple):
    """The cells of the contingency table that are not empty, and its margins."""

    classes: Ints
    groups: Ints
    counts: Floats
    class_sizes: Floats
    group_sizes: Floats


def adjusted_rand_score(truth: Any, labels: Any, *, sample_weight: Any = None) -> float:
    """Agreement on which pairs of rows belong together: 1 for the same partition, 0 by chance.

    Hubert and Arabie, "Comparing partitions" (1985).
    """
    cells = _cells(truth, labels, sample_weight)
    selves = cells.counts.sum() if sample_weight is None else _self_pairs(sample_weight)
    both, classes, groups, everything = (
        float(np.square(sizes).sum() - selves)
        for sizes in (cells.counts, cells.class_sizes, cells.group_sizes, cells.counts.sum())
    )
    if (
        len(cells.counts)
        == np.count_nonzero(cells.class_sizes)
        == np.count_nonzero(cells.group_sizes)
    ):
        return 1.0
    expected = classes * groups / everything
    return (both - expected) / ((classes + groups) / 2.0 - expected)


def normalized_mutual_info_score(truth: Any, labels: Any, *, sample_weight: Any = None) -> float:
    """Mutual information over the mean of the two entropies, from 0 to 1."""
    cells = _cells(truth, labels, sample_weight)
    apart = _entropy(cells.class_sizes) + _entropy(cells.group_sizes)
    if apart == 0.0:
        return 1.0
    return max(0.0, 2.0 * (apart - _entropy(cells.counts)) / apart)


def matched_scores(truth: Any, labels: Any, *, sample_weight: Any = None) -> MatchedScores:
    """Scores after giving each class the group that makes accuracy highest (Hungarian matching).

    The rows of a group left without a class count as wrong.
    """
    from scipy.optimize import linear_sum_assignment

    cells = _cells(truth, labels, sample_weight)
    table = np.zeros((len(cells.class_sizes), len(cells.group_sizes)))
    table[cells.classes, cells.groups] = cells.counts
    table = table[cells.class_sizes > 0.0][:, cells.group_sizes > 0.0]
    classes, groups = linear_sum_assignment(table, maximize=True)
    right = table[classes, groups]
    given, known = table.sum(axis=0)[groups], table.sum(axis=1)[classes]
    return MatchedScores(
        accuracy=float(right.sum() / table.sum()),
        precision=float((right / given).sum() / len(table)),
        recall=float((right / known).sum() / len(table)),
        f1=float((2.0 * right / (given + known)).sum() / len(table)),
    )


def _cells(truth: Any, labels: Any, sample_weight: Any) -> _Cells:
    classes, groups = as_codes(truth), as_codes(labels)
    if len(classes) != len(groups):
        raise ValueError(f"Expected {len(classes)} labels, got {len(groups)}.")
    weights = as_weights(sample_weight, len(classes))
    width = groups.max() + 1
    pairs = classes * width + groups
    cells = as_codes(pairs)
    counts = np.bincount(cells, weights)
    pair_of = np.empty(len(counts), np.int64)
    pair_of[cells] = pairs
    filled = counts > 0.0
    margins = np.bincount(classes, weights), np.bincount(groups, weights)
    return _Cells(*np.divmod(pair_of[filled], width), counts[filled], *margins)


def _self_pairs(sample_weight: Any) -> float:
    """The weight of the pairs of an observation with itself, a weight above 1 being repeats."""
    weights = np.asarray(sample_weight, np.float64)
    return float((weights * np.minimum(weights, 1.0)).sum())


def _entropy(sizes: Floats) -> float:
    shares = sizes[sizes > 0.0] / sizes.sum()
    return float(-(shares * np.log(shares)).sum())
