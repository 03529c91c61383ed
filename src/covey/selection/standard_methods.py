"""The searches of the standard methods: k-means, Gaussian mixtures, density and k-medoids."""

from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple, get_args

import numpy as np

from covey import progress
from covey.algorithms.base import NearestCentre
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
from covey.selection.base import Alternative, SearchInput, SearchResult, with_partitions_by_k
from covey.selection.column_scores import feature_blocks
from covey.selection.reduction import Limits, ReducedSample, limits_of, reduce_dimensions
from covey.selection.separation import find_gaps
from covey.selection.sweep import sweep

_MIXTURE_ROWS = 4000
_USUAL_MOST = 10
_ROWS_EACH = 3

Trial = tuple[Shape, MixtureFit]

_DENSITY_ROWS = 5000
# A hierarchy is cut further until this many cuts in a row have brought nothing better.
_PATIENCE = 8
_TIE_BREAKING = 0.04

# All distances between the rows searched are held at once: 32 MB for this many.
_SAMPLE_ROWS = 2000


def search_kmeans(data: SearchInput) -> SearchResult:
    """Sweep over k."""

    def fit(k: int) -> NearestCentre:
        found = kmeans(data.points, k, weights=data.weights, seed=data.seed)
        return NearestCentre(found.centres)

    return sweep(data, "kmeans", fit)


def search_mixture(data: SearchInput) -> SearchResult:
    """Try four shapes of covariance at each k, on every column. The winner settles on all rows."""
    with serial_blas:
        whole = reduce_dimensions(data, {}, rotate=False)
        limits = limits_of(data, whole)
        trials = _sweep(whole.sample(_MIXTURE_ROWS), limits)
        for shape, fit in sorted(trials.values(), key=lambda trial: -trial[1].bic):
            settled = whole.fitter(shape).fit(fit.mixture.predict(whole.points).labels)
            for mixture in (settled.mixture, fit.mixture):
                predictor = Projected(whole.projection, mixture)
                labels = predictor.predict(data.points).labels
                if predictor.k == fit.mixture.k and limits.admit(labels, data.weights, predictor.k):
                    note = f"The mixture's covariances are {shape}."
                    search_result = SearchResult("mixture", predictor, labels, notes=[note])
                    rows = whole.projection.apply(data.points)
                    options = [
                        Alternative("mixture", k, one.bic, one.mixture.predict(rows).labels)
                        for k, (_, one) in trials.items()
                    ]
                    return with_partitions_by_k(search_result, options, "Penalised log-likelihood")
        raise limits.unmet()


def _sweep(reduced: ReducedSample, limits: Limits) -> dict[int, Trial]:
    """The best trial at each k. The range grows for as long as its top end is best."""
    fitters = {shape: reduced.fitter(shape) for shape in get_args(Shape)}
    ceiling = min(limits.most, max(len(reduced.points) // _ROWS_EACH, limits.fewest))
    trials: dict[int, Trial] = {}
    first, last = limits.fewest, max(_USUAL_MOST, limits.fewest + 2)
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
    trials = [(shape, fitter.fit(start)) for shape, fitter in fitters.items()]
    valid = [
        one
        for one in trials
        if one[1].mixture.k == k and limits.admit(one[1].labels, reduced.weights, k)
    ]
    return max(valid, key=lambda trial: trial[1].bic, default=None)


class _Cut(NamedTuple):
    labels: Ints
    score: float
    """The groups that stand apart, less those that do not. Isolation breaks ties."""


def search_density(data: SearchInput) -> SearchResult:
    """Cut the density hierarchy where the most groups stand apart. Every row gets a group."""
    with serial_blas:
        whole = reduce_dimensions(data, {}, rotate=False)
        limits = limits_of(data, whole)
        reduced = whole.sample(_DENSITY_ROWS)
        # Ties are only just broken, because here a pile of equal rows is a dense region.
        reduced = replace(reduced, grain=reduced.grain * _TIE_BREAKING)
        found = parallel_map(lambda tree: _cuts(reduced, tree, limits), reduced.trees)
        ranked = sorted((cut for cuts in found for cut in cuts), key=lambda cut: -cut.score)
        for cut in ranked:
            predictor = Projected(
                reduced.projection, fit_prototypes(reduced.points, cut.labels, reduced.seed)
            )
            labels = predictor.predict(data.points).labels
            if limits.admit(labels, data.weights, predictor.k):
                nearest = reduced.nearest_rows(data.points)
                best = {int(one.labels.max()) + 1: one for one in [*ranked[::-1], cut]}
                options = [
                    Alternative("density", k, best[k].score, best[k].labels[nearest])
                    for k in sorted(best)
                ]
                return with_partitions_by_k(
                    SearchResult("density", predictor, labels), options, "Groups apart, net"
                )
        raise limits.unmet()


def _cuts(reduced: ReducedSample, tree: DensityTree, limits: Limits) -> list[_Cut]:
    cuts: list[_Cut] = []
    best_k = limits.fewest
    for k in range(limits.fewest, min(limits.most, len(reduced.points)) + 1):
        if k > 2 * best_k + _PATIENCE:
            break
        labels = tree.cut(k)
        if limits.admit(labels, reduced.weights, k):
            gaps = find_gaps(reduced, labels)
            tiebreak = min(max(float(gaps.isolation.min()), -4.0), 4.0) / 10
            cuts.append(_Cut(labels, float(2 * gaps.apart.sum() - k) + tiebreak))
            if cuts[-1].score == max(cut.score for cut in cuts):
                best_k = k
    return cuts


def scaling_for(distance: str) -> Literal["robust", "standard", "raw"]:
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
    """Medoids for points that were prepared by `scaling_for(distance)`."""
    name = distance_name(distance)
    _check_amounts(data, name)
    categories = [block for block in feature_blocks(data.features) if len(block) > 1]
    size = max(_SAMPLE_ROWS, 2 * data.k[1]) if data.k else _SAMPLE_ROWS
    rows, weights = covering_sample(MemoryRows(data.points, data.weights), size, data.seed)
    sample = data.points[rows]

    def fit(k: int) -> NearestMedoid:
        # Where k exceeds the rows, medoids repeat, and the sweep rejects the empty groups.
        medoids = find_medoids(distances, weights, min(k, len(rows)), data.seed)
        return NearestMedoid(sample[np.resize(medoids, k)], measure)

    def score(_points: Floats, labels: Ints, _weights: Floats | None) -> float:
        return silhouette_from_distances(distances, labels[rows], weights)

    with serial_blas:
        measure = fit_distance(name, data.points, data.weights, power, categories)
        distances = measure.between(sample, sample)
        search_result = sweep(data, "medoids", fit, score=score, score_name=f"Silhouette ({name})")
    note = f"Medoids were chosen by the {name} distance"
    if len(rows) < len(data.points):
        note += f" among a sample of {len(rows):,} rows"
    # The sweep's other curve is k-means' inertia, which this method does not lower.
    return replace(search_result, curves=search_result.curves[:1], notes=[f"{note}."])


def _check_amounts(data: SearchInput, name: str) -> None:
    negative = np.flatnonzero((data.points < 0).any(axis=0))
    if name in FOR_AMOUNTS and len(negative):
        raise CoveyError(
            f"The {name} distance compares amounts, but {data.features[negative[0]].source!r} "
            "holds negative numbers. Leave it out with --ignore, or choose another --distance."
        )
