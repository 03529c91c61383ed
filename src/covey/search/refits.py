"""Quick ways to group a resample again, one for each shape that groups can have.

Each tries the present groups and fresh starts, and keeps the best fit. Fresh starts alone would
blame the groups for a method's local optima. The present groups alone would stay put even where
any other cut is as good.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from covey.arrays import Floats, Ints
from covey.methods.centres import NearestCentre
from covey.methods.distances import Distance
from covey.methods.kmeans import kmeans
from covey.methods.medoids import find_medoids
from covey.methods.mixture import MixtureFitter
from covey.methods.neighbours import Neighbours
from covey.methods.pca import principal_components
from covey.methods.spectral import spectral_coordinates

Refit = Callable[[Floats, Floats, Ints, int], Ints]
"""New labels, from a resample's points, weights and present labels (0 to k - 1), and a seed."""

# Groups are those of k-means if this share of the rows lies nearest to its own group's centre.
_CENTRED = 0.98
_MIXTURE_WIDTH = 12
_NEIGHBOURS = 8
_CELLS = 60
_MEDOID_ROWS = 600


def suitable_refits(
    points: Floats, weights: Floats, labels: Ints, distance: Distance | None = None
) -> list[Refit]:
    """The refits that might recover these groups, cheapest first. Medoids give their `distance`."""
    if distance is not None:
        return [partial(_refit_medoids, distance)]
    nearest = NearestCentre(group_means(points, weights, labels)).place(points).labels
    if np.mean(nearest == labels) >= _CENTRED:
        return [_refit_centres]
    return [_refit_centres, _refit_mixture, _refit_graph]


def group_means(points: Floats, weights: Floats, labels: Ints) -> Floats:
    """The weighted mean of each group."""
    members = (labels == np.arange(labels.max() + 1)[:, None]) * weights
    return members @ points / members.sum(axis=1, keepdims=True)


def _refit_centres(points: Floats, weights: Floats, labels: Ints, seed: int) -> Ints:
    fit = partial(kmeans, points, int(labels.max()) + 1, weights=weights, effort="quick")
    fits = fit(start=group_means(points, weights, labels)), fit(seed=seed), fit(seed=seed + 1)
    return min(fits, key=lambda one: one.inertia).labels


def _refit_mixture(points: Floats, weights: Floats, labels: Ints, seed: int) -> Ints:
    projection, variances = principal_components(points, weights, _MIXTURE_WIDTH)
    points = projection.apply(points)
    floor = np.full(points.shape[1], 1e-4 * variances.mean() + 1e-12)
    fitter = MixtureFitter(points, weights, "full", floor)
    fresh = kmeans(points, int(labels.max()) + 1, weights=weights, seed=seed, effort="quick")
    fits = [fitter.fit(start, iterations=20) for start in (labels, fresh.labels)]
    return max(fits, key=lambda one: one.log_likelihood).labels


def _refit_graph(points: Floats, weights: Floats, labels: Ints, seed: int) -> Ints:
    k = int(labels.max()) + 1
    cells = kmeans(points, min(max(_CELLS, 4 * k), len(points)), seed=seed, effort="quick").labels
    cells = np.unique(cells, return_inverse=True)[1]
    coordinates = spectral_coordinates(Neighbours(points, _NEIGHBOURS).index, cells, k)
    return _refit_centres(coordinates, weights, labels, seed)


def _refit_medoids(
    distance: Distance, points: Floats, weights: Floats, labels: Ints, seed: int
) -> Ints:
    """FasterPAM escapes local optima well enough to need no start from the present groups."""
    k = int(labels.max()) + 1
    rows = np.random.default_rng(seed).permutation(len(points))[: max(_MEDOID_ROWS, 10 * k)]
    sample = points[rows]
    medoids = find_medoids(distance.between(sample, sample), weights[rows], k, seed, starts=2)
    return distance.between(points, sample[medoids]).argmin(axis=1)
