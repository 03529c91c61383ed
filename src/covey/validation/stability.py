"""Bootstrap stability of each cluster, and the quick refits by which it is measured.

After Hennig, "Cluster-wise assessment of cluster stability" (2007).

Refits with local optima try the present clusters and new starts, and keep the best fit. New starts
alone would blame the clusters for those optima. The present clusters alone would stay put even
where any other cut is as good.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from covey.algorithms.base import NearestCentre
from covey.algorithms.consensus import best_overlaps, cluster_means
from covey.algorithms.constrained import Priced, refit_alike
from covey.algorithms.edited import unedited
from covey.algorithms.kmeans import kmeans
from covey.algorithms.medoids import Distance, NearestMedoid, find_medoids
from covey.algorithms.mixture import Shape
from covey.algorithms.pca import Projected
from covey.algorithms.spectral import spectral_coordinates
from covey.algorithms.ward import WardTree
from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.selection.base import Alternative, SearchInput, SearchResult
from covey.selection.reduction import MAX_K, ReducedSample, reduce_dimensions

Refit = Callable[[Ints, Floats, Ints, int], Ints]
"""New labels, from a resample's rows, weights and present labels (0 to k - 1), and a seed."""

# Clusters are those of k-means if this share of the rows lies nearest to its own cluster's centre.
_CENTRED = 0.98
_ITERATIONS = 12
_NEIGHBOURS = 10
_CELLS = 60
_MEDOID_ROWS = 600

# Beyond `MAX_K` clusters a refit is slow, and there are fewer.
_RESAMPLES, _FEWEST_RESAMPLES = 12, 4
_TRIALS = 2
_ROWS = 1500
_ROWS_PER_CLUSTER = 60
# A method that recovers the clusters this well needs no rival.
_RECOVERED = 0.95


def suitable_refits(data: SearchInput, result: SearchResult, points: Floats) -> list[Refit]:
    """The refits that might recover the clusters, cheapest first. `points` has the columns used."""
    if isinstance(result.predictor, Priced):
        free = replace(result, predictor=result.predictor.inner)
        others = [] if result.method == "kmeans" else suitable_refits(data, free, points)
        return [partial(refit_alike, points), *others]
    if isinstance(original := unedited(result.predictor), NearestMedoid):
        return [partial(_medoids, original.distance, points)]
    if result.method == "ward":
        return [partial(_ward, points)]
    if isinstance(original, Projected) and original.inner.n_features < points.shape[1]:
        points = original.projection.apply(data.points)  # The clusters were formed in these alone.
    means = cluster_means(points, result.labels, np.ones(len(points)))
    by_centres = partial(_centres, points)
    centred = np.mean(NearestCentre(means).predict(points).labels == result.labels)
    if centred >= _CENTRED or len(means) > MAX_K:
        return [by_centres]
    # The coordinates in which the search worked, with the rows back in the input's order.
    reduced = reduce_dimensions(data, result.left_out)
    reduced = replace(reduced, points=reduced.projection.apply(data.points))

    def on_reduced(method: Callable[[ReducedSample, Ints], Ints]) -> Refit:
        return lambda rows, weights, labels, seed: method(
            replace(reduced, points=reduced.points[rows], weights=weights, seed=seed), labels
        )

    if result.method == "graph":
        return [by_centres, on_reduced(_communities)]
    methods: list[Callable[[ReducedSample, Ints], Ints]]
    methods = [partial(_mixture, "tied"), partial(_mixture, "full"), _spectral, _density]
    return [by_centres, *map(on_reduced, methods)]


def _centres(points: Floats, rows: Ints, weights: Floats, labels: Ints, seed: int) -> Ints:
    start = cluster_means(points[rows], labels, weights)
    fit = partial(kmeans, points[rows], len(start), weights=weights, effort="quick")
    fits = fit(start=start), fit(seed=seed), fit(seed=seed + 1)
    return min(fits, key=lambda one: one.inertia).labels


def _ward(points: Floats, rows: Ints, weights: Floats, labels: Ints, _seed: int) -> Ints:
    return WardTree(points[rows], weights).cut(int(labels.max()) + 1)


def _kmeans_labels(reduced: ReducedSample, k: int) -> Ints:
    fit = kmeans(reduced.points, k, weights=reduced.weights, seed=reduced.seed, effort="quick")
    return np.unique(fit.labels, return_inverse=True)[1]


def _mixture(shape: Shape, reduced: ReducedSample, labels: Ints) -> Ints:
    fitter = reduced.leading(reduced.mixture_dimensions).fitter(shape)
    starts = labels, _kmeans_labels(reduced, int(labels.max()) + 1)
    fits = [fitter.fit(start, _ITERATIONS) for start in starts]
    return max(fits, key=lambda one: one.log_likelihood).labels


def _spectral(reduced: ReducedSample, labels: Ints) -> Ints:
    k = int(labels.max()) + 1
    cells = _kmeans_labels(reduced, min(max(_CELLS, 4 * k), len(labels)))
    embedding = spectral_coordinates(reduced.neighbours.index[:, :_NEIGHBOURS], cells, k)
    return _centres(embedding, np.arange(len(labels)), reduced.weights, labels, reduced.seed)


def _communities(reduced: ReducedSample, labels: Ints) -> Ints:
    k = int(labels.max()) + 1
    cells = _kmeans_labels(reduced, min(max(_CELLS, 4 * k), len(labels)))
    return reduced.graph.partitions(reduced.points, cells).get(k, cells)


def _density(reduced: ReducedSample, labels: Ints) -> Ints:
    return reduced.trees[0].cut(int(labels.max()) + 1)


def _medoids(
    distance: Distance, points: Floats, rows: Ints, weights: Floats, labels: Ints, seed: int
) -> Ints:
    """Refit k-medoids. FasterPAM escapes local optima, so it needs no warm start."""
    k = int(labels.max()) + 1
    few = np.random.default_rng(seed).permutation(len(rows))[: max(_MEDOID_ROWS, 10 * k)]
    sample = points[rows[few]]
    medoids = find_medoids(distance.between(sample, sample), weights[few], k, seed, starts=2)
    return distance.between(points[rows], sample[medoids]).argmin(axis=1)


def stability(
    weights: Floats,
    labels: Ints,
    refits: list[Refit],
    seed: int,
    rivals: Sequence[Alternative] = (),
) -> Floats:
    """Each cluster's mean Jaccard overlap with its best match: in refits or, if lower, in rivals.

    Rerunning the whole search would cost too much. The clusters are refitted by whichever of
    `refits` recovers them best in a few resamples that do not count. The `rivals` stand for the
    choice of k and of the algorithm.
    """

    def bootstrap(refit: Refit, numbers: range) -> Floats:
        def resample(number: int) -> Floats:
            return _resample(weights, labels, refit, np.random.default_rng([seed, number]))

        overlaps = np.array(parallel_map(resample, numbers))
        return np.nansum(overlaps, axis=0) / np.maximum(np.isfinite(overlaps).sum(axis=0), 1)

    chosen, best = refits[0], 0.0
    for refit in refits if len(refits) > 1 else []:
        if (recovered := bootstrap(refit, range(_TRIALS)).mean()) > best:
            chosen, best = refit, recovered
        if best >= _RECOVERED:
            break
    count = int(np.clip(_RESAMPLES * MAX_K / (labels.max() + 1), _FEWEST_RESAMPLES, _RESAMPLES))
    refitted = bootstrap(chosen, range(_TRIALS, _TRIALS + count))
    overlaps = [
        one.score * best_overlaps(labels, one.labels, weights, len(refitted)) for one in rivals
    ]
    return np.fmin(refitted, np.sum(overlaps, axis=0)) if rivals else refitted


def _resample(weights: Floats, labels: Ints, refit: Refit, rng: np.random.Generator) -> Floats:
    """One Poisson bootstrap. Rows keep their weights, so uneven ones count as fewer rows."""
    counts = np.bincount(labels)
    # Large clusters are thinned and weighted up, so that small ones keep all their rows.
    rates = np.minimum(1.0, max(_ROWS / len(counts), _ROWS_PER_CLUSTER) / counts[labels])
    draws = rng.poisson(rates) * (weights > 0)
    rows = np.flatnonzero(draws)
    present, clusters = np.unique(labels[rows], return_inverse=True)
    drawn = (draws * weights / rates)[rows]
    if len(present) > 1:
        clusters = refit(rows, drawn, clusters, int(rng.integers(2**31)))
    return best_overlaps(labels[rows], clusters, drawn, len(counts))
