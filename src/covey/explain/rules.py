"""Readable rules that reproduce the labels: the leaves of a small classification tree.

The tree is grown best-first on binned features, with the Gini criterion of Breiman, Friedman,
Olshen and Stone, "Classification and Regression Trees" (1984). Each size adds one split to the size
before, so one growth for each fold cross-validates every size.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.explain.clustered_rows import Sample
from covey.explain.measures import Measure
from covey.explain.profiles import MEDIAN, Profile
from covey.table.cycles import Cycle

FOLDS = 5
LEAF_PENALTY = 0.01
"""The gain in cross-validated accuracy that one more leaf must bring."""

MAX_MEASURES = 24
EXTRA_LEAVES = 6
MAX_CLUSTERS = 100
"""With more clusters than this, no rules are fitted."""


class SplitTest(NamedTuple):
    """One test on the path to a leaf: whether a feature is above a threshold."""

    feature: int
    threshold: float
    above: bool


@dataclass(frozen=True)
class Leaf:
    """A leaf of the tree: its path, its rows and their majority cluster."""

    path: tuple[SplitTest, ...]
    rows: Ints
    cluster: int


@dataclass(frozen=True)
class _Split:
    gain: float
    feature: int
    last_bin: int


class TreeGrower:
    """Grows trees that predict `labels` from finite `values` of shape (n_features, n_rows)."""

    def __init__(self, values: Floats, labels: Ints, weights: Floats, k: int) -> None:
        max_thresholds = int(np.clip(1024 // len(values), 32, 200))
        self._thresholds = [round_thresholds(feature, max_thresholds) for feature in values]
        self._bins = np.stack(list(map(np.searchsorted, self._thresholds, values)), axis=1)
        self._width = max(map(len, self._thresholds)) + 1
        self._cells = self._bins + np.arange(len(values)) * self._width
        self._labels, self._weights, self._k = labels, weights / weights.sum(), k

    def fit(self, max_leaves: int, seed: int) -> tuple[list[Leaf], float]:
        """The leaves of the tree whose size cross-validation prefers, and its held-out accuracy."""
        count = len(self._labels)
        shuffled = np.random.default_rng(seed).permutation(count)
        folds = np.empty(count, dtype=int)
        by_cluster = shuffled[np.argsort(self._labels[shuffled], kind="stable")]
        folds[by_cluster] = np.arange(count) % FOLDS
        held_out = (folds == fold for fold in range(min(FOLDS, count)))
        accuracy = np.sum([self._held_out_accuracy(rows, max_leaves) for rows in held_out], axis=0)
        penalty = min(LEAF_PENALTY, 0.1 / self._k) * np.arange(max_leaves)
        fewest = min(self._k, max_leaves) - 1
        size = fewest + int(np.argmax((accuracy - penalty)[fewest:]))
        *_, leaves = islice(self._grow(np.ones(count, dtype=bool)), size + 1)
        return _merge_siblings(leaves), min(float(accuracy[size]), 1.0)

    def _held_out_accuracy(self, held_out: Bools, max_leaves: int) -> Floats:
        """The weight of held-out rows that are predicted correctly, for each tree size."""
        accuracy, predicted = np.zeros(max_leaves), np.zeros(len(held_out), dtype=int)
        test_weights = self._weights * held_out
        for size, leaves in enumerate(islice(self._grow(~held_out), max_leaves)):
            for leaf in leaves[-2:]:
                predicted[leaf.rows] = leaf.cluster
            accuracy[size:] = test_weights[predicted == self._labels].sum()
        return accuracy

    def _grow(self, training: Bools) -> Iterator[list[Leaf]]:
        """Yield the leaves after each split, newest last. Held-out rows are routed, unweighted."""
        weights = self._weights * training

        def leaf(path: tuple[SplitTest, ...], rows: Ints) -> Leaf:
            return Leaf(path, rows, int(np.bincount(self._labels[rows], weights[rows]).argmax()))

        leaves = [leaf((), np.arange(len(training)))]
        splits: list[_Split] = []
        while True:
            yield list(leaves)
            splits += [self._best_split(new.rows, weights) for new in leaves[len(splits) :]]
            best = max(range(len(splits)), key=lambda at: splits[at].gain)
            parent, split = leaves.pop(best), splits.pop(best)
            if split.gain < 1e-12:
                return
            above = self._bins[parent.rows, split.feature] > split.last_bin
            threshold = float(self._thresholds[split.feature][split.last_bin])
            for side in (False, True):
                path = (*parent.path, SplitTest(split.feature, threshold, side))
                leaves.append(leaf(path, parent.rows[above == side]))

    def _best_split(self, rows: Ints, weights: Floats) -> _Split:
        rows = rows[weights[rows] > 0]
        present = np.bincount(self._labels[rows], minlength=self._k) > 0
        if present.sum() < 2:
            return _Split(0.0, 0, 0)
        features = self._bins.shape[1]
        size = features * self._width
        cells = self._cells[rows] + size * (np.cumsum(present) - 1)[self._labels[rows], None]
        counts = np.bincount(cells.ravel(), weights[rows].repeat(features), size * present.sum())
        below = counts.reshape(-1, features, self._width).cumsum(axis=2)
        purity = _purity(below) + _purity(below[:, :, -1:] - below)
        feature = int(purity.max(axis=1).argmax())
        # Thresholds within an empty range tie. The middle one leaves most room on both sides.
        best = np.flatnonzero(purity[feature] == purity[feature].max())
        last_bin = int(best[(len(best) - 1) // 2])
        return _Split(purity[feature, last_bin] - purity[feature, -1], feature, last_bin)


def round_thresholds(values: Floats, limit: int) -> Floats:
    """Up to `limit` candidate thresholds near evenly spaced quantiles, with few digits."""
    marks = np.unique(values)
    if len(marks) > limit:
        marks = np.unique(np.sort(values)[np.linspace(0, len(values) - 1, limit).astype(int)])
    low, high = marks[:-1], marks[1:]
    step = 10.0 ** np.floor(np.log10(high - low) + 1e-9)
    steps = np.maximum(np.ceil(low / step - 1e-9), np.floor((low + high) / 2 / step))
    return np.unique([float(f"{threshold:.14g}") for threshold in (steps * step).tolist()])


def _purity(counts: Floats) -> Floats:
    """The weight times one less the Gini impurity. The first axis of `counts` is the cluster."""
    return np.einsum("gfb,gfb->fb", counts, counts) / np.maximum(counts.sum(axis=0), 1e-300)


def _merge_siblings(leaves: list[Leaf]) -> list[Leaf]:
    """Prune each split whose two leaves predict the same cluster."""
    by_path = {leaf.path: leaf for leaf in leaves}
    for depth in range(max(map(len, by_path)), 0, -1):
        for path in [path for path in by_path if len(path) == depth and path[-1].above]:
            sibling = by_path.get((*path[:-1], path[-1]._replace(above=False)))
            if sibling and sibling.cluster == by_path[path].cluster:
                rows = np.concatenate([by_path.pop(sibling.path).rows, by_path.pop(path).rows])
                by_path[path[:-1]] = Leaf(path[:-1], rows, sibling.cluster)
    return list(by_path.values())


@dataclass(frozen=True)
class Condition:
    """The condition `low < measure <= high`. One of the bounds may be infinite."""

    measure: Measure
    low: float
    high: float

    @property
    def test(self) -> str:
        """The condition in words, without the column: "over 40" or "is not Single"."""
        measure, bounded_below = self.measure, math.isfinite(self.low)
        if measure.kind == "yes/no":
            return "is yes" if bounded_below else "is no"
        if measure.kind == "option":
            return f"{'includes' if bounded_below else 'does not include'} {measure.level}"
        if measure.cycle:
            return _arc(measure.cycle, measure.cut, self.low, self.high)
        if measure.kind == "level":
            return f"is {'' if bounded_below else 'not '}{measure.level}"
        if measure.steps:
            steps = [step for at, step in enumerate(measure.steps) if self.low < at <= self.high]
            return f"is {' or '.join(steps)}"
        words = ("after", "up to") if measure.kind == "date" else ("over", "at most")
        return " and ".join(
            f"{word} {measure.show(bound, 14)}"
            for word, bound in zip(words, (self.low, self.high), strict=True)
            if math.isfinite(bound)
        )


def _arc(cycle: Cycle, cut: float, low: float, high: float) -> str:
    """`low < position <= high` in words, for positions that are counted on from `cut`."""
    start, end = max(low, cut), min(high, cut + cycle.period)
    if step := cycle.step:
        first, last = (step * math.floor(bound / step + 1e-9) for bound in (start, end))
        first_name, last_name = cycle.show(first + step), cycle.show(last)
        return f"is {last_name}" if first + step == last else f"is {first_name} to {last_name}"
    # The cut itself belongs to the start of the turn, and a threshold to the values below it.
    opening, closing = "after" if low > cut else "from", "up to" if high == end else "before"
    return f"{opening} {cycle.show(start, 6)} and {closing} {cycle.show(end, 6)}"


@dataclass(frozen=True)
class Rule:
    """Rows that meet all the conditions go to `cluster`. Every row meets exactly one rule."""

    cluster: int
    conditions: list[Condition]
    coverage: float
    """The recall: the share of the cluster that meets the rule."""
    precision: float
    """The share of the rows that meet the rule which are in the cluster."""

    @property
    def text(self) -> str:
        """The conditions in words."""
        return "; ".join(f"{c.measure.column} {c.test}" for c in self.conditions) or "any row"


@dataclass(frozen=True)
class RuleSet:
    """The rules, sorted by cluster and coverage. Missing values take their column's median."""

    rules: list[Rule]
    accuracy: float
    """The five-fold cross-validated accuracy."""
    baseline: float
    """The accuracy of putting every row in the largest cluster."""
    rows: int
    """The number of rows that the rules were fitted on."""


def find_rules(
    profiles: list[Profile], values: Floats, sample: Sample, seed: int
) -> RuleSet | None:
    """Fit rules to the sample, whose `values` have shape (n_measures, n_rows).

    Returns None if there is no measure, or one cluster, or too many.
    """
    if not profiles or not 2 <= sample.k <= MAX_CLUSTERS:
        return None
    chosen = _select_measures(profiles)
    medians = np.nan_to_num([profiles[at].quantiles[-1, MEDIAN] for at in chosen])
    filled = np.where(np.isnan(values[chosen]), medians[:, None], values[chosen])
    grower = TreeGrower(filled, sample.labels, sample.weights, sample.k)
    limit = sample.k + max(EXTRA_LEAVES, sample.k // 2)
    leaves, accuracy = grower.fit(limit, seed)
    totals = np.bincount(sample.labels, sample.weights, sample.k).astype(float)
    measures = [profiles[at].measure for at in chosen]
    rules = [_rule(leaf, measures, sample, totals[leaf.cluster]) for leaf in leaves]
    rules.sort(key=lambda rule: (rule.cluster, -rule.coverage))
    return RuleSet(rules, accuracy, float(totals.max() / totals.sum()), len(sample.labels))


def _select_measures(profiles: list[Profile]) -> list[int]:
    """The measures offered to the tree: each cluster's best by Cliff's delta, in turn."""
    best_first = np.argsort([-abs(profile.separation) for profile in profiles], axis=0, stable=True)
    return list(dict.fromkeys(best_first.ravel().tolist()))[:MAX_MEASURES]


def _rule(leaf: Leaf, measures: list[Measure], sample: Sample, cluster_weight: float) -> Rule:
    bounds: dict[Measure, tuple[float, float]] = {}
    for feature, threshold, above in leaf.path:
        low, high = bounds.get(measures[feature], (-math.inf, math.inf))
        bounds[measures[feature]] = (threshold, high) if above else (low, threshold)
    # "Is Married" makes "is not Single" needless.
    settled = {
        m.column for m, (low, _) in bounds.items() if m.kind == "level" and math.isfinite(low)
    }
    conditions = [
        Condition(measure, low, high)
        for measure, (low, high) in bounds.items()
        if math.isfinite(low) or measure.column not in settled
    ]
    weights = sample.weights[leaf.rows]
    hits = weights[sample.labels[leaf.rows] == leaf.cluster].sum()
    return Rule(leaf.cluster, conditions, float(hits / cluster_weight), float(hits / weights.sum()))
