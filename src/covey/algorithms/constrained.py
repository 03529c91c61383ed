"""k-means under bounds on the clusters' sizes, and the predictor that remembers those bounds.

After Bradley, Bennett and Demiriz, "Constrained k-means clustering" (2000): Lloyd's loop, with a
transportation problem for its assignment step.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from covey.algorithms.base import Assignment, Predictor, assign_nearest
from covey.algorithms.consensus import cluster_means, cluster_sums
from covey.algorithms.kmeans import Effort, kmeans
from covey.algorithms.medoids import NearestMedoid
from covey.algorithms.online_update import has_centres, update_centres
from covey.algorithms.seeding import kmeans_plusplus
from covey.algorithms.transport import Bounds, assign_within
from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map

_SEARCH_ROWS = 4000
_ROWS_EACH = 50
_STARTS = 6
_ROUNDS = 8
_MOVES = 4  # In each round.
_SEARCH_CELLS = 200_000  # With more rows times clusters than this, there are fewer rounds.
_ROUGH, _FINE = 5e-4, 2e-5
_MAX_ITERATIONS = 200
_REFITS = 15
_MEDOID_ROWS = 500


@dataclass(frozen=True)
class Priced(Predictor):
    """A row joins the cluster with the least `distance ** power + price`, by `inner`'s distances.

    The prices are those that kept the fitted rows within the size bounds.
    """

    inner: Predictor
    prices: Floats
    power: int = 2

    def __post_init__(self) -> None:
        if self.prices.shape != (self.inner.k,) or not np.isfinite(self.prices).all():
            raise ValueError("Each group needs a finite price.")
        if self.power not in (1, 2):
            raise ValueError("Prices are added to distances or to their squares.")

    @property
    def k(self) -> int:
        return self.inner.k

    @property
    def n_features(self) -> int:
        return self.inner.n_features

    def costs(self, points: Floats) -> Floats:
        """Rows by clusters, without the prices."""
        return self.inner.distances(points) ** self.power

    def distances(self, points: Floats) -> Floats:
        return self._with_prices(self.costs(points))

    def predict(self, points: Floats) -> Assignment:
        plain = self.inner.distances(points)
        labels, margin, _ = assign_nearest(self._with_prices(plain**self.power))
        return Assignment(labels, margin, plain[np.arange(len(points)), labels])

    def _with_prices(self, costs: Floats) -> Floats:
        return (costs + (self.prices - self.prices.min())) ** (1 / self.power)


class ConstrainedFit(NamedTuple):
    """Centres, their prices, and the labels that keep the bounds."""

    centres: Floats
    prices: Floats
    labels: Ints
    errors: Floats
    """Each row's size times its squared distance from its centre."""

    @property
    def inertia(self) -> float:
        return float(self.errors.sum())


def constrained_kmeans(
    points: Floats,
    k: int,
    bounds: Bounds,
    *,
    sizes: Floats | None = None,
    seed: int = 0,
    effort: Effort = "full",
    start: Floats | None = None,
) -> ConstrainedFit:
    """k-means in which each cluster's sum of `sizes`, which also weight the rows, is bounded.

    Several starts are tried on a sample, `start` among them. At full effort the best is improved by
    moving single centres elsewhere, and then refined on all rows.
    """
    sizes = np.ones(len(points)) if sizes is None else sizes
    random, origin = np.random.default_rng(seed), points.mean(axis=0)
    points = points - origin
    rows, shares = _sample(sizes, max(_SEARCH_ROWS, _ROWS_EACH * k), random)
    sample = points[rows]

    def descend(centres: Floats) -> ConstrainedFit:
        return _lloyd(sample, shares, bounds, centres, np.zeros(k), _ROUGH)

    def best_of(fits: list[ConstrainedFit]) -> ConstrainedFit:
        return min(fits, key=lambda fit: fit.inertia)

    work = min(1.0, _SEARCH_CELLS / (len(rows) * k)) if effort == "full" else 0.0
    starts = [] if start is None else [start - origin]
    starts.append(kmeans(sample, k, weights=shares, seed=seed, effort="quick").centres)
    starts += [kmeans_plusplus(sample, k, shares, random) for _ in range(int(_STARTS * work))]
    best = best_of(parallel_map(descend, starts))
    for _ in range(int(_ROUNDS * work) if best.inertia else 0):
        moved = [_relocated(best, sample, random) for _ in range(_MOVES)]
        best = best_of([best, *parallel_map(descend, moved)])
    tolerance = _FINE if effort == "full" else 1.0
    best = _lloyd(points, sizes, bounds, best.centres, best.prices, tolerance)
    return best._replace(centres=best.centres + origin)


def refit_alike(points: Floats, rows: Ints, weights: Floats, labels: Ints, seed: int) -> Ints:
    """Labels for a resample's `rows`, from clusters no more uneven than those of `labels`."""
    totals, start = np.bincount(labels, weights), cluster_means(points[rows], labels, weights)
    bounds = Bounds(totals.min(), totals.max())
    return constrained_kmeans(
        points[rows], len(start), bounds, sizes=weights, seed=seed, effort="quick", start=start
    ).labels


def _sample(sizes: Floats, count: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """About `count` rows drawn by size, and sizes for them that add up to the whole."""
    chances = np.minimum(sizes * count / sizes.sum(), 1.0) if count < len(sizes) else sizes > 0
    rows = np.flatnonzero(random.random(len(sizes)) < chances)
    shares = sizes[rows] / chances[rows]
    return rows, shares * (sizes.sum() / shares.sum())


def _relocated(fit: ConstrainedFit, points: Floats, random: np.random.Generator) -> Floats:
    """The centres, with one moved to a row that is badly served. Cheap ones move most often."""
    centres, by_price = fit.centres.copy(), np.argsort(fit.prices, kind="stable")
    moved = by_price[int(len(centres) * random.random() ** 2)]
    centres[moved] = points[random.choice(len(points), p=fit.errors / fit.errors.sum())]
    return centres


def _lloyd(
    points: Floats, sizes: Floats, bounds: Bounds, centres: Floats, prices: Floats, tolerance: float
) -> ConstrainedFit:
    """Assign and recentre until a step lowers the inertia by less than the share `tolerance`."""
    squares, rows, inertia = np.einsum("ij,ij->i", points, points), np.arange(len(points)), np.inf
    for _ in range(_MAX_ITERATIONS):
        costs = points @ (-2 * centres.T)
        costs += np.einsum("ij,ij->i", centres, centres)
        plan = assign_within(costs, sizes, bounds, prices)
        prices, labels = plan.prices, plan.labels(costs)
        errors = sizes * (costs[rows, labels] + squares).clip(0.0)
        fit = ConstrainedFit(centres, prices, labels, errors)
        if inertia - fit.inertia <= tolerance * fit.inertia:
            break
        sums, inertia = cluster_sums(points, labels, sizes, len(centres)), fit.inertia
        centres = np.divide(sums[:, :-1], sums[:, -1:], centres.copy(), where=sums[:, -1:] > 0)
    return fit


def fit_prices(
    predictor: Priced, points: Floats, sizes: Floats, bounds: Bounds, refits: int = _REFITS
) -> tuple[Priced, Ints]:
    """Prices for any predictor, and the labels. Its centres or medoids follow their new rows."""
    best, least = (predictor, np.empty(0, np.intp)), np.inf
    for _ in range(refits + 1):
        costs = predictor.costs(points)
        plan = assign_within(costs, sizes, bounds, predictor.prices)
        labels = plan.labels(costs)
        if (cost := float(sizes @ costs[np.arange(len(points)), labels])) >= least * (1 - _FINE):
            break
        best, least = (replace(predictor, prices=plan.prices), labels), cost
        predictor = replace(best[0], inner=_recentred(predictor.inner, points, labels, sizes))
    return best


def _recentred(predictor: Predictor, points: Floats, labels: Ints, sizes: Floats) -> Predictor:
    if has_centres(predictor):
        sums = cluster_sums(points, labels, sizes, predictor.k)
        return update_centres(predictor, np.zeros(predictor.k), sums)
    if not isinstance(predictor, NearestMedoid):
        return predictor
    medoids = predictor.medoids.copy()
    for cluster in np.unique(labels):
        rows = np.flatnonzero(labels == cluster)[:_MEDOID_ROWS]
        choices = np.vstack([medoids[cluster], points[rows]])
        sums = predictor.distance.between(choices, points[rows]) @ sizes[rows]
        medoids[cluster] = choices[sums.argmin()]
    return replace(predictor, medoids=medoids)
