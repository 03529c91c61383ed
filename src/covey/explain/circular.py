"""Circular statistics of clusters: mean directions, and the arcs that name them."""

from collections.abc import Iterator

import numpy as np

from covey.arrays import Bools, Floats
from covey.explain.clustered_rows import Sample
from covey.table.cycles import Cycle

MIN_RESULTANT = 0.35
"""The mean resultant length under which values are too spread to have a typical direction."""
_CUTS = 48
# Shares of a turn: the widest arc that is "around" its middle, and the widest that is named.
_NARROW, _WIDE = 1 / 3, 0.65


def _resultants(positions: Floats, cycle: Cycle, sample: Sample) -> tuple[Floats, Floats]:
    """Each cluster's sum of unit vectors, of shape (2, k), and the weight of its known values."""
    weights = sample.weights * ~np.isnan(positions)
    angles = np.nan_to_num(positions) * 2 * np.pi / cycle.period
    *sums, total = (
        np.bincount(sample.labels, weights * part, sample.k)
        for part in (np.cos(angles), np.sin(angles), 1.0)
    )
    return np.array(sums), total.astype(float)


def circular_means(positions: Floats, cycle: Cycle, sample: Sample) -> tuple[Floats, float]:
    """The mean direction of each cluster and then of the whole table, and eta squared.

    A mean is infinite where the values are spread all round, and NaN where all are missing.
    """
    sums, totals = _resultants(positions, cycle, sample)
    totals = np.append(totals, totals.sum())
    x, y = np.column_stack([sums, sums.sum(axis=1)]) / totals.clip(1e-300)
    squares = x**2 + y**2
    means = cycle.unrolled(np.round(np.arctan2(y, x) * cycle.period / (2 * np.pi), 9), cycle.start)
    means = np.where(squares >= MIN_RESULTANT**2, means, np.where(totals > 0, np.inf, np.nan))
    between = totals[:-1] @ squares[:-1] / max(totals[-1], 1e-300) - squares[-1]
    return means, float(np.clip(between / max(1 - squares[-1], 1e-12), 0, 1))


def cut_between_clusters(positions: Floats, cycle: Cycle, sample: Sample) -> float:
    """A round position from which to count on, so that the clusters stay in one piece."""
    known = ~np.isnan(positions)
    values, labels, weights = positions[known], sample.labels[known], sample.weights[known]
    cuts = cycle.start + np.arange(0, cycle.period, cycle.step or cycle.period / _CUTS)
    cuts, totals = cuts - cycle.step / 2, np.bincount(labels, weights, sample.k).clip(1e-300)

    def cost(cut: float) -> tuple[float, float]:
        unrolled = cycle.unrolled(values, cut)
        means = np.bincount(labels, weights * unrolled, sample.k) / totals
        within = weights @ (unrolled - means[labels]) ** 2 / totals.sum()
        room = np.minimum(unrolled - cut, cut + cycle.period - unrolled).min(initial=cycle.period)
        return round(within, 6), -room

    return float(min(cuts, key=cost))


def cluster_arcs(positions: Floats, cycle: Cycle, sample: Sample) -> Iterator[tuple[str, Bools]]:
    """For each cluster that keeps to an arc: the arc in words, and a mask of all rows on it."""
    x, y = _resultants(positions, cycle, sample)[0]
    for cluster, mean in enumerate(np.arctan2(y, x) * cycle.period / (2 * np.pi)):
        unrolled = cycle.unrolled(positions, mean - cycle.period / 2)
        own = (sample.labels == cluster) & ~np.isnan(positions) & (sample.weights > 0)
        for tail in (0.01, 0.1) if own.any() else ():
            low, high = np.quantile(
                unrolled[own], [tail, 1 - tail], method="inverted_cdf", weights=sample.weights[own]
            )
            if high - low <= _WIDE * cycle.period:
                yield _arc_words(cycle, low, mean, high), (low <= unrolled) & (unrolled <= high)
                break


def _arc_words(cycle: Cycle, low: float, mean: float, high: float) -> str:
    def rounded(position: float) -> str:
        return cycle.show(round(2 * position) / 2 if cycle.kind == "time of day" else position, 0)

    if low == high:
        return cycle.show(low)
    if high - low <= _NARROW * cycle.period and cycle.kind not in ("weekday", "month"):
        return f"around {rounded(mean)}"
    return f"{rounded(low)} to {rounded(high)}"
