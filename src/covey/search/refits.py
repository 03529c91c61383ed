"""Quick ways to group a resample again, one for each shape that groups can have.

Methods with local optima try the present groups and fresh starts, and keep the best fit. Fresh
starts alone would blame the groups for those optima. The present groups alone would stay put even
where any other cut is as good.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from covey.arrays import Floats, Ints
from covey.methods.centres import NearestCentre
from covey.methods.consensus import group_means
from covey.methods.distances import Distance
from covey.methods.kmeans import kmeans
from covey.methods.medoids import NearestMedoid, find_medoids
from covey.methods.mixture import Shape
from covey.methods.spectral import spectral_coordinates
from covey.search.finding import Finding
from covey.search.problem import Problem
from covey.search.stage import Stage, set_stage

Refit = Callable[[Ints, Floats, Ints, int], Ints]
"""New labels, from a resample's rows, weights and present labels (0 to k - 1), and a seed."""

# Groups are those of k-means if this share of the rows lies nearest to its own group's centre.
_CENTRED = 0.98
_ITERATIONS = 12
_NEIGHBOURS = 10
_CELLS = 60
_MEDOID_ROWS = 600


def suitable_refits(problem: Problem, finding: Finding, points: Floats) -> list[Refit]:
    """The refits that might recover the groups, cheapest first. `points` has the columns used."""
    if isinstance(finding.placer, NearestMedoid):
        return [partial(_medoids, finding.placer.distance, points)]
    means = group_means(points, finding.labels, np.ones(len(points)))
    by_centres = partial(_centres, points)
    if np.mean(NearestCentre(means).place(points).labels == finding.labels) >= _CENTRED:
        return [by_centres]
    # The coordinates in which the search worked, with the rows back in the problem's order.
    stage = set_stage(problem, finding.left_out)
    stage = replace(stage, points=stage.projection.apply(problem.points))

    def staged(method: Callable[[Stage, Ints], Ints]) -> Refit:
        return lambda rows, weights, labels, seed: method(
            replace(stage, points=stage.points[rows], weights=weights, seed=seed), labels
        )

    methods: list[Callable[[Stage, Ints], Ints]]
    methods = [partial(_mixture, "tied"), partial(_mixture, "full"), _spectral, _density]
    return [by_centres, *map(staged, methods)]


def _centres(points: Floats, rows: Ints, weights: Floats, labels: Ints, seed: int) -> Ints:
    start = group_means(points[rows], labels, weights)
    fit = partial(kmeans, points[rows], len(start), weights=weights, effort="quick")
    fits = fit(start=start), fit(seed=seed), fit(seed=seed + 1)
    return min(fits, key=lambda one: one.inertia).labels


def _fresh(stage: Stage, k: int) -> Ints:
    labels = kmeans(stage.points, k, weights=stage.weights, seed=stage.seed, effort="quick").labels
    return np.unique(labels, return_inverse=True)[1]


def _mixture(shape: Shape, stage: Stage, labels: Ints) -> Ints:
    fitter = stage.leading(stage.mixed_width).fitter(shape)
    starts = labels, _fresh(stage, int(labels.max()) + 1)
    fits = [fitter.fit(start, _ITERATIONS) for start in starts]
    return max(fits, key=lambda one: one.log_likelihood).labels


def _spectral(stage: Stage, labels: Ints) -> Ints:
    k = int(labels.max()) + 1
    cells = _fresh(stage, min(max(_CELLS, 4 * k), len(labels)))
    modes = spectral_coordinates(stage.neighbours.index[:, :_NEIGHBOURS], cells, k)
    return _centres(modes, np.arange(len(labels)), stage.weights, labels, stage.seed)


def _density(stage: Stage, labels: Ints) -> Ints:
    return stage.trees[0].cut(int(labels.max()) + 1)


def _medoids(
    distance: Distance, points: Floats, rows: Ints, weights: Floats, labels: Ints, seed: int
) -> Ints:
    """FasterPAM escapes local optima well enough to need no start from the present groups."""
    k = int(labels.max()) + 1
    few = np.random.default_rng(seed).permutation(len(rows))[: max(_MEDOID_ROWS, 10 * k)]
    sample = points[rows[few]]
    medoids = find_medoids(distance.between(sample, sample), weights[few], k, seed, starts=2)
    return distance.between(points[rows], sample[medoids]).argmin(axis=1)
