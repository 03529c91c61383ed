"""A few readable rules that reproduce the groups."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.explain.grouped import Sample
from covey.explain.measures import Measure
from covey.explain.profiles import MEDIAN, Profile

FOLDS = 5
WORTH_A_RULE = 0.01
"""The gain in accuracy for which a reader will put up with one more rule."""

MOST_MEASURES = 24
SPARE_RULES = 6
MOST_GROUPS = 100
"""Past this many groups, no rules that reproduce them could be called few."""


# A small classification tree, grown best split first on binned columns.
#
# Splits follow the Gini rule of Breiman, Friedman, Olshen and Stone, "Classification and Regression
# Trees" (1984). Each tree is the one before it with one more split, so one growth scores every size.


class Step(NamedTuple):
    """One test on the way to a leaf."""

    feature: int
    cut: float
    above: bool


@dataclass(frozen=True)
class Leaf:
    """The rows that pass some tests, and the group that most of them are in."""

    path: tuple[Step, ...]
    rows: Ints
    group: int


@dataclass(frozen=True)
class _Split:
    gain: float
    feature: int
    last_bin: int


class TreeGrower:
    """Grows trees that tell `labels` from `values`, which are finite and features by rows."""

    def __init__(self, values: Floats, labels: Ints, weights: Floats, k: int) -> None:
        most_cuts = int(np.clip(1024 // len(values), 32, 200))
        self._cuts = [round_cuts(feature, most_cuts) for feature in values]
        self._bins = np.stack(list(map(np.searchsorted, self._cuts, values)), axis=1)
        self._width = max(map(len, self._cuts)) + 1
        self._cells = self._bins + np.arange(len(values)) * self._width
        self._labels, self._weights, self._k = labels, weights / weights.sum(), k

    def fit(self, most_leaves: int, seed: int) -> tuple[list[Leaf], float]:
        """The leaves of the tree whose size cross-validation prefers, and its held-out accuracy."""
        count = len(self._labels)
        shuffled = np.random.default_rng(seed).permutation(count)
        folds = np.empty(count, dtype=int)
        folds[shuffled[np.argsort(self._labels[shuffled], kind="stable")]] = (
            np.arange(count) % FOLDS
        )
        accuracy = sum(self._hits(folds == fold, most_leaves) for fold in range(min(FOLDS, count)))
        accuracy = np.asarray(accuracy)
        price = min(WORTH_A_RULE, 0.1 / self._k) * np.arange(most_leaves)
        fewest = min(self._k, most_leaves) - 1
        size = fewest + int(np.argmax((accuracy - price)[fewest:]))
        *_, leaves = islice(self._grow(np.ones(count, dtype=bool)), size + 1)
        return _merge_twins(leaves), min(float(accuracy[size]), 1.0)

    def _hits(self, held_out: Bools, most_leaves: int) -> Floats:
        """The weight of held-out rows placed rightly, by number of leaves."""
        hits, guesses = np.zeros(most_leaves), np.zeros(len(held_out), dtype=int)
        worth = self._weights * held_out
        for size, leaves in enumerate(islice(self._grow(~held_out), most_leaves)):
            for leaf in leaves[-2:]:
                guesses[leaf.rows] = leaf.group
            hits[size:] = worth[guesses == self._labels].sum()
        return hits

    def _grow(self, training: Bools) -> Iterator[list[Leaf]]:
        """Ever larger trees, the two newest leaves last. Other rows follow along uncounted."""
        weights = self._weights * training

        def leaf(path: tuple[Step, ...], rows: Ints) -> Leaf:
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
            cut = float(self._cuts[split.feature][split.last_bin])
            for side in (False, True):
                path = (*parent.path, Step(split.feature, cut, side))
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
        # Cuts through an empty stretch tie. The middle one leaves most room on both sides.
        best = np.flatnonzero(purity[feature] == purity[feature].max())
        last_bin = int(best[(len(best) - 1) // 2])
        return _Split(purity[feature, last_bin] - purity[feature, -1], feature, last_bin)


def round_cuts(values: Floats, most: int) -> Floats:
    """Places to cut a column: about evenly spread over its rows, each with few digits."""
    marks = np.unique(values)
    if len(marks) > most:
        marks = np.unique(np.sort(values)[np.linspace(0, len(values) - 1, most).astype(int)])
    low, high = marks[:-1], marks[1:]
    step = 10.0 ** np.floor(np.log10(high - low) + 1e-9)
    steps = np.maximum(np.ceil(low / step - 1e-9), np.floor((low + high) / 2 / step))
    return np.unique([float(f"{cut:.14g}") for cut in (steps * step).tolist()])


def _purity(counts: Floats) -> Floats:
    """Weight less Gini impurity, for counts that have the groups on their first axis."""
    return np.einsum("gfb,gfb->fb", counts, counts) / np.maximum(counts.sum(axis=0), 1e-300)


def _merge_twins(leaves: list[Leaf]) -> list[Leaf]:
    """Undo each split whose two sides give the same group."""
    by_path = {leaf.path: leaf for leaf in leaves}
    for depth in range(max(map(len, by_path)), 0, -1):
        for path in [path for path in by_path if len(path) == depth and path[-1].above]:
            twin = by_path.get((*path[:-1], path[-1]._replace(above=False)))
            if twin and twin.group == by_path[path].group:
                rows = np.concatenate([by_path.pop(twin.path).rows, by_path.pop(path).rows])
                by_path[path[:-1]] = Leaf(path[:-1], rows, twin.group)
    return list(by_path.values())


@dataclass(frozen=True)
class Condition:
    """That a measure is over `low` and at most `high`. One of them may be infinite."""

    measure: Measure
    low: float
    high: float

    @property
    def test(self) -> str:
        """What is asked of the column, such as "over 40" or "is not Single"."""
        measure, bounded_below = self.measure, math.isfinite(self.low)
        if measure.kind == "yes/no":
            return "is yes" if bounded_below else "is no"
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


@dataclass(frozen=True)
class Rule:
    """Rows that meet all the conditions go to `group`. Every row meets exactly one rule."""

    group: int
    conditions: list[Condition]
    coverage: float
    """The share of the group that the rule finds."""
    precision: float
    """The share of the rows it finds that are in the group."""

    @property
    def text(self) -> str:
        """The conditions in words."""
        return "; ".join(f"{c.measure.column} {c.test}" for c in self.conditions) or "any row"


@dataclass(frozen=True)
class RuleSet:
    """The rules, by group and then by coverage. A blank counts as its column's median."""

    rules: list[Rule]
    accuracy: float
    """On rows that the rules were not made from, by five-fold cross-validation."""
    baseline: float
    """The accuracy of putting every row in the largest group."""
    rows: int
    """How many rows they were made from."""


def find_rules(
    profiles: list[Profile], values: Floats, sample: Sample, seed: int
) -> RuleSet | None:
    """Rules on the profiled measures, whose sampled `values` are measures by rows."""
    if not profiles or not 2 <= sample.k <= MOST_GROUPS:
        return None
    chosen = _promising(profiles)
    medians = np.nan_to_num([profiles[at].quantiles[-1, MEDIAN] for at in chosen])
    filled = np.where(np.isnan(values[chosen]), medians[:, None], values[chosen])
    grower = TreeGrower(filled, sample.labels, sample.weights, sample.k)
    most = sample.k + max(SPARE_RULES, sample.k // 2)
    leaves, accuracy = grower.fit(most, seed)
    totals = np.bincount(sample.labels, sample.weights, sample.k).astype(float)
    measures = [profiles[at].measure for at in chosen]
    rules = [_rule(leaf, measures, sample, totals[leaf.group]) for leaf in leaves]
    rules.sort(key=lambda rule: (rule.group, -rule.coverage))
    return RuleSet(rules, accuracy, float(totals.max() / totals.sum()), len(sample.labels))


def _promising(profiles: list[Profile]) -> list[int]:
    """Of a wide table, the measures that best mark each group, taken in turn."""
    best_first = np.argsort([-abs(profile.separation) for profile in profiles], axis=0, stable=True)
    return list(dict.fromkeys(best_first.ravel().tolist()))[:MOST_MEASURES]


def _rule(leaf: Leaf, measures: list[Measure], sample: Sample, group_weight: float) -> Rule:
    bounds: dict[Measure, tuple[float, float]] = {}
    for feature, cut, above in leaf.path:
        low, high = bounds.get(measures[feature], (-math.inf, math.inf))
        bounds[measures[feature]] = (cut, high) if above else (low, cut)
    # "Is Married" makes "is not Single" needless.
    settled = {m.column for m, (low, _) in bounds.items() if m.level and math.isfinite(low)}
    conditions = [
        Condition(measure, low, high)
        for measure, (low, high) in bounds.items()
        if math.isfinite(low) or measure.column not in settled
    ]
    weights = sample.weights[leaf.rows]
    found = weights[sample.labels[leaf.rows] == leaf.group].sum()
    return Rule(leaf.group, conditions, float(found / group_weight), float(found / weights.sum()))
