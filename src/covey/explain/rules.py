"""A few readable rules that reproduce the groups."""

import math
from dataclasses import dataclass

import numpy as np

from covey.arrays import Floats
from covey.explain.grouped import Sample
from covey.explain.measures import Measure
from covey.explain.profiles import MEDIAN, Profile
from covey.explain.tree import Leaf, TreeGrower

MOST_MEASURES = 24
SPARE_RULES = 6
MOST_GROUPS = 100
"""Past this many groups, no rules that reproduce them could be called few."""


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
