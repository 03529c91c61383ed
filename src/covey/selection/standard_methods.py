"""The searches of the standard methods: Gaussian mixtures, density and k-medoids."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, get_args

import numpy as np

from covey import progress
from covey.algorithms.density import DensityTree
from covey.algorithms.kmeans import kmeans
from covey.algorithms.medoids import (
    FOR_AMOUNTS,
    NearestMedoid,
    distance_name,
    find_medoids,
    fit_distance,
    silhouette_from_distances,
)
from covey.algorithms.mixture import MixtureFit, MixtureFitter, Shape
from covey.algorithms.pca import Projected
from covey.algorithms.prototypes import fit_prototypes
from covey.algorithms.sampling import covering_sample
from covey.arrays import Floats, Ints
from covey.engines.memory import MemoryRows
from covey.engines.threads import parallel_map, serial_blas
from covey.errors import CoveyError
from covey.features import Scaling
from covey.selection.base import (
    Alternative,
    SearchInput,
    SearchResult,
    Solver,
    with_partitions_by_k,
)
from covey.selection.column_scores import feature_blocks
from covey.selection.precomputed import is_precomputed, search_precomputed_medoids
from covey.selection.reduction import Limits, ReducedSample, limits_of, reduce_dimensions
from covey.selection.separation import measure_separation
from covey.selection.sweep import sweep

_MIXTURE_ROWS = 4000
_DEFAULT_MAX_K = 10
_ROWS_EACH = 3

_DENSITY_ROWS = 5000
# A hierarchy is cut further until this many cuts in a row have brought nothing better.
_PATIENCE = 8
_TIE_BREAKING = 0.04

# All distances between the rows searched are held at once: 32 MB for this many.
_MEDOID_ROWS = 2000

Trial = tuple[Shape, MixtureFit]


def search_mixture(data: SearchInput) -> SearchResult:
    """Choose k and the type of covariance by BIC on a sample, then refit on all rows."""
    with serial_blas:
        full_data = reduce_dimensions(data, {}, rotate=False)
        limits = limits_of(data, full_data)
        trials = _sweep_mixtures(full_data.sample(_MIXTURE_ROWS), limits)
        solvers = {
            k: Solver("mixture", partial(_mixtures, full_data, *one)) for k, one in trials.items()
        }
        for shape, fit in sorted(trials.values(), key=lambda trial: -trial[1].bic):
            for predictor in _mixtures(full_data, shape, fit):
                labels, k = predictor.predict(data.points).labels, predictor.k
                if k == fit.mixture.k and limits.allows(labels, data.weights, k):
                    note = f"The mixture's covariances are {shape}."
                    result = SearchResult(
                        "mixture", predictor, labels, notes=[note], solvers=solvers
                    )
                    rows = full_data.projection.apply(data.points)
                    options = [
                        Alternative("mixture", k, one.bic, one.mixture.predict(rows).labels)
                        for k, (_, one) in trials.items()
                    ]
                    return with_partitions_by_k(result, options, "Penalised log-likelihood")
        raise limits.unmet()


def _mixtures(full_data: ReducedSample, shape: Shape, fit: MixtureFit) -> list[Projected]:
    """The mixture refitted on all rows, then as it is."""
    refitted = full_data.fitter(shape).fit(fit.mixture.predict(full_data.points).labels)
    return [Projected(full_data.projection, each.mixture) for each in (refitted, fit)]


def _sweep_mixtures(reduced: ReducedSample, limits: Limits) -> dict[int, Trial]:
    """The best trial at each k. The range grows for as long as its top end is best."""
    fitters = {shape: reduced.fitter(shape) for shape in get_args(Shape)}
    ceiling = min(limits.max_k, max(len(reduced.points) // _ROWS_EACH, limits.min_k))
    trials: dict[int, Trial] = {}
    first, last = limits.min_k, max(_DEFAULT_MAX_K, limits.min_k + 2)
    while first <= ceiling:
        values = range(first, min(last, ceiling) + 1)
        progress.advance(f"Trying {values[0]} to {values[-1]} groups")
        found = parallel_map(partial(_best_shape, reduced, fitters, limits), values)
        trials |= {k: trial for k, trial in zip(values, found, strict=True) if trial}
        if max(trials, key=lambda k: trials[k][1].bic, default=0) < 0.85 * last:
            break
        first, last = last + 1, last * 3 // 2
    return trials


def _best_shape(
    reduced: ReducedSample, fitters: dict[Shape, MixtureFitter], limits: Limits, k: int
) -> Trial | None:
    start = kmeans(reduced.points, k, weights=reduced.weights, seed=reduced.seed).labels
    fits = {shape: fitter.fit(start) for shape, fitter in fitters.items()}
    full = {shape: fit for shape, fit in fits.items() if fit.mixture.k == k}
    valid = [one for one in full.items() if limits.allows(one[1].labels, reduced.weights, k)]
    return max(valid, key=lambda trial: trial[1].bic, default=None)


class _Cut(NamedTuple):
    """A partition from the density hierarchy."""

    labels: Ints
    score: float
    """The clusters that are separated, less those that do not. Isolation breaks ties."""


def search_density(data: SearchInput) -> SearchResult:
    """Cut the density hierarchy where the most clusters are separated. No row is noise."""
    with serial_blas:
        full_data = reduce_dimensions(data, {}, rotate=False)
        limits = limits_of(data, full_data)
        reduced = full_data.sample(_DENSITY_ROWS)
        # Ties are only just broken, because here a pile of equal rows is a dense region.
        reduced = replace(reduced, quantisation_cov=reduced.quantisation_cov * _TIE_BREAKING)
        found = parallel_map(lambda tree: _cuts(reduced, tree, limits), reduced.trees)
        ranked = sorted((cut for cuts in found for cut in cuts), key=lambda cut: -cut.score)
        for cut in ranked:
            (predictor,) = _prototypes(reduced, cut.labels)
            labels = predictor.predict(data.points).labels
            if limits.allows(labels, data.weights, predictor.k):
                nearest = reduced.nearest_rows(data.points)
                best = {int(one.labels.max()) + 1: one for one in [*ranked[::-1], cut]}
                options = [
                    Alternative("density", k, best[k].score, best[k].labels[nearest])
                    for k in sorted(best)
                ]
                solvers = {
                    k: Solver("density", partial(_prototypes, reduced, one.labels))
                    for k, one in best.items()
                }
                result = SearchResult("density", predictor, labels, solvers=solvers)
                return with_partitions_by_k(result, options, "Groups apart, net")
        raise limits.unmet()


def _prototypes(reduced: ReducedSample, labels: Ints) -> list[Projected]:
    return [Projected(reduced.projection, fit_prototypes(reduced.points, labels, reduced.seed))]


def _cuts(reduced: ReducedSample, tree: DensityTree, limits: Limits) -> list[_Cut]:
    cuts: list[_Cut] = []
    best_k = limits.min_k
    for k in range(limits.min_k, min(limits.max_k, len(reduced.points)) + 1):
        if k > 2 * best_k + _PATIENCE:
            break
        labels = tree.cut(k)
        if limits.allows(labels, reduced.weights, k):
            separation = measure_separation(reduced, labels)
            tiebreak = min(max(float(separation.isolation.min()), -4.0), 4.0) / 10
            cuts.append(_Cut(labels, float(2 * separation.separated.sum() - k) + tiebreak))
            if cuts[-1].score == max(cut.score for cut in cuts):
                best_k = k
    return cuts


def scaling_for(distance: str) -> Scaling:
    """The preparation that a distance needs.

    Sums of differences need columns on one scale. Mahalanobis' distance allows only a linear one.
    The rest compare directions, ratios, shares or ranges, which centring would destroy.
    """
    name = distance_name(distance)
    if name in ("euclidean", "manhattan", "minkowski"):
        return "robust"
    return "standard" if name == "mahalanobis" else "raw"


def search_medoids(
    data: SearchInput, distance: str = "euclidean", power: float = 3.0
) -> SearchResult:
    """k-medoids at the k with the best silhouette, on points scaled by `scaling_for(distance)`."""
    if is_precomputed(data):
        return search_precomputed_medoids(data)
    name = distance_name(distance)
    _check_amounts(data, name)
    categories = [block for block in feature_blocks(data.features) if len(block) > 1]
    size = max(_MEDOID_ROWS, 2 * data.k[1]) if data.k else _MEDOID_ROWS
    rows, weights = covering_sample(MemoryRows(data.points, data.weights), size, data.seed)
    sample = data.points[rows]

    def fit(k: int) -> NearestMedoid:
        # Where k exceeds the rows, medoids repeat, and the sweep rejects the empty clusters.
        medoids = find_medoids(distances, weights, min(k, len(rows)), data.seed)
        return NearestMedoid(sample[np.resize(medoids, k)], measure)

    def score(_points: Floats, labels: Ints, _weights: Floats | None) -> float:
        return silhouette_from_distances(distances, labels[rows], weights)

    with serial_blas:
        measure = fit_distance(name, data.points, data.weights, power, categories)
        distances = measure.between(sample, sample)
        result = sweep(data, "medoids", fit, score=score, score_name=f"Silhouette ({name})")
    note = f"Medoids were chosen by the {name} distance"
    if len(rows) < len(data.points):
        note += f" among a sample of {len(rows):,} rows"
    # The sweep's other curve is k-means' inertia, which this method does not lower.
    return replace(result, curves=result.curves[:1], notes=[f"{note}."])


def _check_amounts(data: SearchInput, name: str) -> None:
    negative = np.flatnonzero((data.points < 0).any(axis=0))
    if name in FOR_AMOUNTS and len(negative):
        raise CoveyError(
            f"The {name} distance compares amounts, but {data.features[negative[0]].source!r} "
            "holds negative numbers. Leave it out with --ignore, or choose another --distance."
        )
