"""Cluster profiles: means, effect sizes and order statistics against the whole table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from covey.arrays import Floats
from covey.explain.circular import circular_means
from covey.explain.clustered_rows import Sample
from covey.explain.measures import ClusterSums, Measure, order_statistics, safe_divide
from covey.explain.wording import clip

QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
MEDIAN = 2


@dataclass(frozen=True)
class Profile:
    """The statistics of one measure, in original units. Arrays have an entry for each cluster."""

    measure: Measure
    means: Floats
    """The weighted means over all rows. NaN where all of a cluster's values are missing.

    Those of a circular measure are mean directions in the sample, and infinite if there is none.
    """
    overall: float
    spread: float
    """The standard deviation of the whole table."""
    effects: Floats
    """How far each mean lies from the overall mean, in standard deviations of the whole table."""
    totals: Floats
    blank: Floats
    """The missing rate of each cluster."""
    explained: float
    """Eta squared: the share of the measure's variance that lies between the clusters."""
    quantiles: Floats
    """`QUANTILES` of each cluster and, in a last row, of the whole table. From the sample."""
    ranks: Floats
    """The mean midrank, from 0 to 1, of a cluster's rows among all rows. From the sample."""
    separation: Floats
    """Cliff's delta (1993) against all other rows: 1 if always higher, -1 if always lower.

    Names use it because, unlike the effect size, it is robust to outliers.
    """
    effective_rows: Floats
    """With `errors`, the standard errors of the means, as if each weight were a count of rows.

    `inference.with_weighted_errors` corrects both, for the columns that only describe.
    """
    errors: Floats
    extremes: tuple[float, float]
    """The least and the greatest value. From the sample."""

    @property
    def medians(self) -> Floats:
        """The median of each cluster."""
        return self.quantiles[:-1, MEDIAN]

    @cached_property
    def interdecile_range(self) -> float:
        """The whole table's 90th percentile less its 10th."""
        return float(np.nan_to_num(np.ptp(self.quantiles[-1])))

    @cached_property
    def salience(self) -> Floats:
        """How distinctive the measure is of each cluster. Lacking a level counts for less."""
        salience = abs(self.separation) + 0.12 * np.minimum(abs(self.effects), 2.5)
        lacks_level = (self.measure.kind == "level") & (self.separation < 0)
        return salience * np.where(lacks_level, 0.6, 1.0) * (self.blank < 0.5)

    def show(self, value: float) -> str:
        """A mean, with as many decimals as the column's spread makes worth reading."""
        measure, spread = self.measure, min(self.spread, self.interdecile_range or math.inf)
        if measure.kind not in ("quantity", "ordered") or measure.steps or not spread > 0:
            return clip(measure.show(value), 24)
        decimals = max(1 - math.floor(math.log10(spread)), 0)
        if abs(value) < 1e6 and decimals <= 6:
            return f"{value:z{'' if measure.years else ','}.{decimals}f}"
        offset = min(abs(self.overall) / spread, 1e12)
        return measure.show(value, 2 + math.ceil(math.log10(max(offset, 10))))


def build_profiles(
    measures: list[Measure], sums: ClusterSums, sample: Sample, values: Floats
) -> list[Profile]:
    """A profile for each measure. `values` is the sample, of shape (n_measures, n_rows)."""
    filled = sums.filled.sum(axis=1)
    overall = safe_divide(sums.totals.sum(axis=1), filled)
    gaps = np.where(sums.filled > 0, sums.means - overall[:, None], 0.0)
    with np.errstate(over="ignore", invalid="ignore"):
        between = (sums.filled * gaps**2).sum(axis=1)
        squares = between + sums.squares.sum(axis=1)
    spreads = np.sqrt(safe_divide(squares, filled))
    effects = safe_divide(gaps, spreads[:, None])
    explained = safe_divide(between, squares)
    quantiles, ranks, separation = order_statistics(values, sample, QUANTILES)
    means = np.where(sums.filled > 0, sums.means, np.nan)
    blank = safe_divide(sums.weights - sums.filled, sums.weights)
    with np.errstate(over="ignore"):
        errors = np.sqrt(safe_divide(sums.squares, sums.filled * (sums.filled - 1)).clip(0))
    profiles = [
        Profile(
            measure,
            means[at] * measure.unit,
            float(overall[at]) * measure.unit if filled[at] else np.nan,
            float(spreads[at]) * measure.unit,
            effects[at],
            sums.totals[at] * measure.unit,
            blank[at],
            float(explained[at]),
            quantiles[at],
            ranks[at],
            separation[at],
            sums.filled[at],
            errors[at] * measure.unit,
            (np.fmin.reduce(values[at]), np.fmax.reduce(values[at])),
        )
        for at, measure in enumerate(measures)
    ]
    return [_with_directions(p, own, sample) for p, own in zip(profiles, values, strict=True)]


def _with_directions(profile: Profile, positions: Floats, sample: Sample) -> Profile:
    """A circular measure's profile with mean directions. None lies above or below another."""
    if (cycle := profile.measure.cycle) is None:
        return profile
    means, explained = circular_means(positions, cycle, sample)
    return replace(
        profile,
        means=means[:-1],
        overall=float(means[-1]),
        effects=np.zeros(sample.k),
        explained=explained,
        separation=profile.separation * np.isfinite(means[:-1]),
    )


def column_strengths(profiles: list[Profile]) -> dict[str, float]:
    """The share of each column's variance that lies between the clusters, the largest first.

    That is eta squared for a number, and Goodman and Kruskal's tau for a category.
    """
    sums: dict[str, tuple[float, float]] = {}
    for profile in profiles:
        variance = profile.overall * (1 - profile.overall) if profile.measure.is_share else 1.0
        between, whole = sums.get(profile.measure.column, (0.0, 0.0))
        sums[profile.measure.column] = between + variance * profile.explained, whole + variance
    strengths = {name: part / whole if whole > 0 else 0.0 for name, (part, whole) in sums.items()}
    return dict(sorted(strengths.items(), key=lambda item: -item[1]))


def distinctive_profiles(
    profiles: list[Profile], cluster: int, count: int, first: Sequence[Profile] = ()
) -> list[Profile]:
    """The measures that most set a cluster apart, after those in `first`.

    A column gives one at most, but each option of a multi-select column counts as a column.
    """
    chosen: dict[str, Profile] = {}
    for profile in [*first, *sorted(profiles, key=lambda profile: -profile.salience[cluster])]:
        if len(chosen) == count:
            break
        measure = profile.measure
        chosen.setdefault(measure.label if measure.separator else measure.column, profile)
    return list(chosen.values())
