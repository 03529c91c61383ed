"""Each group against the whole table, in original units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey.arrays import Floats, Ints
from covey.explain.grouped import Sample
from covey.explain.measures import Measure, Tally, share_of
from covey.explain.wording import clip

QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
MEDIAN = 2


@dataclass(frozen=True)
class Profile:
    """One measure across the groups. Arrays have an entry for each group."""

    measure: Measure
    means: Floats
    """Over all rows. NaN where a group has only blanks."""
    overall: float
    spread: float
    """The standard deviation of the whole table."""
    effects: Floats
    """How far each mean lies from the overall mean, in standard deviations of the whole table."""
    totals: Floats
    blank: Floats
    """The share of each group that has no value."""
    explained: float
    """The share of the measure's variance that lies between the groups."""
    quantiles: Floats
    """`QUANTILES` of each group and, in a last row, of the whole table. From the sample."""
    ranks: Floats
    """The mean position, from 0 to 1, of a group's rows among all rows. From the sample."""
    separation: Floats
    """Cliff's delta against all other rows: 1 if the group's are always higher, -1 if lower.

    A few extreme rows cannot move it, as they can the effect, so names rest on it.
    """

    @property
    def medians(self) -> Floats:
        """Of each group."""
        return self.quantiles[:-1, MEDIAN]

    @cached_property
    def bulk(self) -> float:
        """The range of the whole table without its top and bottom tenths."""
        return float(np.nan_to_num(np.ptp(self.quantiles[-1])))

    @cached_property
    def salience(self) -> Floats:
        """How much this says about each group. To lack a level says less than to have one."""
        salience = abs(self.separation) + 0.12 * np.minimum(abs(self.effects), 2.5)
        lacks_level = (self.measure.kind == "level") & (self.separation < 0)
        return salience * np.where(lacks_level, 0.6, 1.0) * (self.blank < 0.5)

    def show(self, value: float) -> str:
        """A mean, with as many decimals as the column's spread makes worth reading."""
        measure, spread = self.measure, min(self.spread, self.bulk or math.inf)
        if measure.kind not in ("quantity", "ordered") or measure.steps or not spread > 0:
            return clip(measure.show(value), 24)
        decimals = max(1 - math.floor(math.log10(spread)), 0)
        if abs(value) < 1e6 and decimals <= 6:
            return f"{value:z{'' if measure.years else ','}.{decimals}f}"
        offset = min(abs(self.overall) / spread, 1e12)
        return measure.show(value, 2 + math.ceil(math.log10(max(offset, 10))))


def build_profiles(
    measures: list[Measure], sums: Tally, sample: Sample, values: Floats
) -> list[Profile]:
    """A profile for each measure. `values` holds the sample, measures by rows."""
    filled = sums.filled.sum(axis=1)
    overall = share_of(sums.totals.sum(axis=1), filled)
    gaps = np.where(sums.filled > 0, sums.means - overall[:, None], 0.0)
    with np.errstate(over="ignore", invalid="ignore"):
        between = (sums.filled * gaps**2).sum(axis=1)
        squares = between + sums.squares.sum(axis=1)
    spreads = np.sqrt(share_of(squares, filled))
    effects = share_of(gaps, spreads[:, None])
    explained = share_of(between, squares)
    means = np.where(sums.filled > 0, sums.means, np.nan)
    blank = share_of(sums.weights - sums.filled, sums.weights)
    return [
        Profile(
            measure,
            means[at] * measure.unit,
            float(overall[at]) * measure.unit if filled[at] else np.nan,
            float(spreads[at]) * measure.unit,
            effects[at],
            sums.totals[at] * measure.unit,
            blank[at],
            float(explained[at]),
            *_order_statistics(values[at], sample),
        )
        for at, measure in enumerate(measures)
    ]


def column_strengths(profiles: list[Profile]) -> dict[str, float]:
    """The share of each column's variance that lies between the groups, the largest first.

    That is eta squared for a number, and Goodman and Kruskal's tau for a category.
    """
    sums: dict[str, Floats] = {}
    for profile in profiles:
        variance = profile.overall * (1 - profile.overall) if profile.measure.is_share else 1.0
        column = profile.measure.column
        sums[column] = sums.get(column, 0.0) + np.array([variance * profile.explained, variance])
    strengths = {column: float(share_of(*pair)) for column, pair in sums.items()}
    return dict(sorted(strengths.items(), key=lambda item: -item[1]))


def telling_profiles(
    profiles: list[Profile], group: int, count: int, first: Sequence[Profile] = ()
) -> list[Profile]:
    """The measures that most set a group apart, one for each column, after those in `first`."""

    chosen: dict[str, Profile] = {}
    for profile in [*first, *sorted(profiles, key=lambda profile: -profile.salience[group])]:
        if len(chosen) == count:
            break
        chosen.setdefault(profile.measure.column, profile)
    return list(chosen.values())


def _order_statistics(values: Floats, sample: Sample) -> tuple[Floats, Floats, Floats]:
    """Quantiles, mean ranks and separation of one measure."""
    k = sample.k
    rows = np.flatnonzero(~np.isnan(values) & (sample.weights > 0))
    if len(rows) == 0:
        return np.full((k + 1, len(QUANTILES)), np.nan), np.full(k, 0.5), np.zeros(k)
    rows = rows[np.argsort(values[rows])]
    values, labels = values[rows], sample.labels[rows]
    weights = sample.weights[rows] / sample.weights[rows].sum()
    shares = np.bincount(labels, weights, k).astype(float)

    tie = np.cumsum(np.concatenate([[False], values[1:] != values[:-1]]))
    tied_weight = np.bincount(tie, weights)
    midranks = (np.cumsum(tied_weight) - tied_weight / 2)[tie]
    lead = share_of(np.asarray(np.bincount(labels, weights * (midranks - 0.5), k)), shares)
    separation = np.where(shares < 1 - 1e-9, share_of(2 * lead, 1 - shares), 0.0)

    by_group = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")
    quantiles = np.vstack(
        [
            _quantiles(values[by_group], weights[by_group], shares),
            _quantiles(values, weights, np.ones(1)),
        ]
    )
    return quantiles, 0.5 + lead, separation


def _quantiles(values: Floats, weights: Floats, shares: Floats) -> Floats:
    """Weighted quantiles of consecutive sorted runs, each of which weighs its share."""
    targets = (np.cumsum(shares) - shares)[:, None] + shares[:, None] * QUANTILES
    reached = np.cumsum(weights)

    def at(nudge: float) -> Ints:
        return np.minimum(np.searchsorted(reached, targets + nudge), len(values) - 1)

    # A target that falls between two rows takes their midpoint, as a plain median does.
    found = values[at(-1e-12)] / 2 + values[at(1e-12)] / 2
    return np.where(shares[:, None] > 0, found, np.nan)
