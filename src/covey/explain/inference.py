"""Intervals and tests for columns that took no part in forming the clusters.

A column that formed them differs between them by construction, so it gets neither. Weights are
taken for sampling weights: uneven ones widen the intervals, and their scale changes nothing.
"""

from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats
from covey.explain.measures import ClusterSums, safe_divide
from covey.explain.profiles import Profile

LEVEL = 0.05
_NORMAL = NormalDist().inv_cdf(1 - LEVEL / 2)
_BORROWED_ROWS = 100
"""How many rows the other clusters' variation counts for, beside a cluster's own."""


class Comparison(NamedTuple):
    """Whether the clusters differ in one measure, and how well each one's mean is known."""

    profile: Profile
    low: Floats
    """With `high`, each cluster's 95% confidence interval. NaN where too few rows have a value."""
    high: Floats
    p_value: float
    adjusted: float
    """The p-value after Holm's (1979) correction for all the measures tested."""


def with_weighted_errors(
    profiles: list[Profile], squared: ClusterSums, scale: float
) -> list[Profile]:
    """The profiles with the effective sizes and the errors of weighted means.

    `squared` has the sums under the weights `(weight / scale) ** 2`. The errors are linearised, as
    is usual for surveys, and the sizes are those of Kish (1965).
    """
    weighted = []
    for at, profile in enumerate(profiles):
        unit, total = profile.measure.unit, profile.effective_rows / scale
        shift = squared.means[at] - np.nan_to_num(profile.means) / unit
        deviations = squared.squares[at] + squared.filled[at] * shift**2
        sizes = safe_divide(total**2, squared.filled[at])
        errors = safe_divide(np.sqrt(deviations * safe_divide(sizes, sizes - 1).clip(0)), total)
        weighted.append(replace(profile, effective_rows=sizes, errors=errors * unit))
    return weighted


def compare_clusters(profiles: list[Profile]) -> list[Comparison]:
    """A comparison for each measure that varies, and has two rows in two clusters or more."""
    profiles = [
        each
        for each in profiles
        if each.measure.cycle is None and each.spread > 0 and _has_rows(each).sum() > 1
    ]
    p_values = np.array([(_g_test if p.measure.is_share else _welch_test)(p) for p in profiles])
    return [
        Comparison(profile, *_interval(profile), float(p_value), float(adjusted))
        for profile, p_value, adjusted in zip(profiles, p_values, holm(p_values), strict=True)
    ]


def holm(p_values: Floats) -> Floats:
    """P-values adjusted so that the chance of any false finding stays within the level."""
    order = np.argsort(p_values)
    scaled = p_values[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1.0)[np.argsort(order)]


def _has_rows(profile: Profile) -> np.ndarray:
    return profile.effective_rows > 1.5


def _interval(profile: Profile) -> tuple[Floats, Floats]:
    """Student's interval for a mean, and Wilson's (1927) for a share."""
    from scipy.special import stdtrit

    sizes, means = np.where(_has_rows(profile), profile.effective_rows, np.nan), profile.means
    if not profile.measure.is_share:
        reach = stdtrit(sizes - 1, 1 - LEVEL / 2) * profile.errors
        is_amount = profile.measure.kind == "quantity" and profile.quantiles[-1, 0] >= 0
        ends = (
            _amount_interval(profile, sizes, reach) if is_amount else (means - reach, means + reach)
        )
        least, most = _limits(profile)
        return ends[0].clip(np.fmin(least, means)), ends[1].clip(None, np.fmax(most, means))
    prior = _NORMAL**2 / _binomial_rows(profile, sizes)
    middle, reach = means + prior / 2, np.sqrt(prior * means * (1 - means) + prior**2 / 4)
    return ((middle - reach) / (1 + prior)).clip(0, 1), ((middle + reach) / (1 + prior)).clip(0, 1)


def _amount_interval(profile: Profile, sizes: Floats, reach: Floats) -> tuple[Floats, Floats]:
    """Student's interval, which has this `reach`, on the scale of the mean's logarithm.

    A sample of a skewed amount often lacks its tail. So the upper end allows for the other
    clusters' coefficient of variation, the more so the more the cluster's own rows vary.
    """
    means, (least, most) = profile.means, profile.extremes
    own = safe_divide(profile.errors * np.sqrt(sizes), means)
    fits = (means > 0) & ((least >= 0) | (reach <= means))
    rows = np.nan_to_num(sizes - 1) * fits
    borrowed = np.minimum(safe_divide(rows @ own**2, rows.sum()), (own * (1 + own)) ** 2)
    blended = (rows * own**2 + _BORROWED_ROWS * borrowed) / (rows + _BORROWED_ROWS)
    relative = safe_divide(reach, means) * fits
    upward = np.maximum(relative, _NORMAL * np.sqrt(blended / sizes))
    # A low mean comes with a low error, so the upper end gets a term of second order.
    high = means * np.exp((upward * (1 + upward / 4)).clip(0, 50))
    high = np.maximum(np.where(fits, np.minimum(high, most), means), means + reach)
    # Of a cluster of zeros, Wilson's share may yet have the size that a unit of the total has.
    size = profile.overall + profile.spread * safe_divide(np.array(profile.spread), profile.overall)
    high = np.where((means == 0) & (reach == 0), abs(size) / (1 + sizes / _NORMAL**2), high)
    return np.where(fits, means * np.exp(-relative), means - reach), high


def _limits(profile: Profile) -> tuple[float, float]:
    """What no mean can pass: the ends of a rating scale, or of a proportion or a percentage."""
    least, most = profile.extremes
    if profile.measure.kind == "ordered":
        return least, most
    tops = (top for top in (1.0, 100.0) if least >= 0 and 0.8 * top <= most <= top)
    return -np.inf, next(tops, np.inf)


def _binomial_rows(profile: Profile, sizes: Floats) -> Floats:
    """The unweighted rows that would give a share the same error, and at most `sizes`."""
    matching = safe_divide(profile.means * (1 - profile.means), profile.errors**2) + 1
    return np.where(profile.errors > 0, np.minimum(matching, sizes), sizes)


def _welch_test(profile: Profile) -> float:
    """Welch's (1951) analysis of variance.

    No cluster's variance counts as less than the pooled one. A few rows of a skewed column often
    lack its tail, and would otherwise pass for a precise difference.
    """
    from scipy.special import fdtrc

    some = _has_rows(profile)
    sizes, effects = profile.effective_rows[some], profile.effects[some]
    variances = (profile.errors[some] / profile.spread) ** 2 * sizes
    pooled = max(np.average(variances, weights=sizes - 1), 1e-30)
    precisions, k = sizes / np.maximum(variances, pooled), len(sizes)
    between = precisions @ (effects - np.average(effects, weights=precisions)) ** 2 / (k - 1)
    unevenness = ((1 - precisions / precisions.sum()) ** 2 / (sizes - 1)).sum() / (k**2 - 1)
    return float(fdtrc(k - 1, 1 / (3 * unevenness), between / (1 + 2 * (k - 2) * unevenness)))


def _g_test(profile: Profile) -> float:
    """The likelihood-ratio test on the effective counts, with Williams' (1976) correction."""
    from scipy.special import chdtrc, rel_entr

    some = _has_rows(profile)
    sizes, shares = _binomial_rows(profile, profile.effective_rows)[some], profile.means[some]
    counts, total = (
        np.outer(sizes, [1, 1]) * np.column_stack([shares, 1 - shares]).clip(0),
        sizes.sum(),
    )
    margins, freedom = counts.sum(axis=0), len(sizes) - 1
    if margins.min() <= 0:
        return 1.0
    statistic = 2 * rel_entr(counts, np.outer(sizes, margins) / total).sum()
    excess = ((total / sizes).sum() - 1) * ((total / margins).sum() - 1) / (6 * total * freedom)
    return float(chdtrc(freedom, max(statistic, 0.0) / (1 + excess)))
