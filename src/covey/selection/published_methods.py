"""The searches of the published methods: mini-batch k-means on components, crow search and W/D."""

import functools
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from covey import progress
from covey.algorithms.base import NearestCentre, Predictor
from covey.algorithms.crow import Encoding, Flight, Search, SubsetScores, crow_search, seeded_fitter
from covey.algorithms.kmeans import KMeansFit, kmeans
from covey.algorithms.minibatch import Schedule, minibatch_kmeans
from covey.algorithms.pca import Projected, Projection, principal_components
from covey.algorithms.ratio import RatioFit, lower_ratio
from covey.arrays import Bools, Floats, Ints
from covey.engines.dispatch import open_rows
from covey.engines.threads import parallel_map
from covey.errors import CoveyError
from covey.metrics import calinski_harabasz_score
from covey.selection.base import Curve, SearchInput, SearchResult, Solver
from covey.selection.sweep import search_kmeans, sweep

_SCHEDULE = Schedule(starts=5)
_DEFAULT_MAX_K = 10
_FITNESS_NAMES = {"calibrated": "Calibrated fitness", "ch": "Calinski-Harabasz"}

_RATIO_STARTS = 4


def search_minibatch(data: SearchInput, components: int = 2) -> SearchResult:
    """Cluster by mini-batch k-means, and choose k, in the first principal `components`.

    Bennett and Dan-Jumbo, "A data mining model for clustering food consumption patterns" (2025).
    """
    projection, variances = principal_components(data.points, data.weights, components)
    projected = projection.apply(data.points)

    def fit(k: int) -> Projected:
        rows = open_rows(projected, data.weights)
        online = minibatch_kmeans(rows, k, np.random.default_rng([data.seed, k]), _SCHEDULE)
        return Projected(projection, NearestCentre(online.centres + rows.origin))

    name = "Silhouette in the components"
    result = sweep(data, "minibatch", fit, score_name=name, scored_points=projected)
    count = projected.shape[1]
    note = (
        f"The groups were formed and counted in {count} of {len(variances)} principal "
        f"components, which hold {variances[:count].sum() / variances.sum():.0%} of the variance. "
        "The scores and the verdict use all columns."
    )
    return replace(result, notes=[note])


class Selection(NamedTuple):
    """The features that the crow search kept, and k-means on them."""

    kept: Bools
    fit: KMeansFit
    fitness: float
    search: Search


def search_crow(
    data: SearchInput, fitness: str = "calibrated", all_columns: bool = False, **flight: Any
) -> SearchResult:
    """Choose k and the columns by crow search (Askarzadeh, 2016).

    `flight` holds the search's parameters, which are the fields of `Flight`.
    """
    sources = list(dict.fromkeys(feature.source for feature in data.features))
    kept, fit, _, found = select(data, fitness, all_columns, Flight(**flight))
    picker = Projection(np.zeros(len(kept)), np.eye(len(kept))[:, kept])
    predictor = Projected(picker, NearestCentre(fit.centres))
    fewest, most = data.k or (2, min(max(_DEFAULT_MAX_K, predictor.k), len(data.points)))
    solve = functools.partial(_in_kept_columns, data, picker)
    solvers = {k: Solver("crow", functools.partial(solve, k)) for k in range(fewest, most + 1)}
    dropped = [one.source for one, keep in zip(data.features, kept, strict=True) if not keep]
    left_out = dict.fromkeys(dropped, "the crow search found a higher fitness without it")
    history, name = found.history, _FITNESS_NAMES[_usable_fitness(fitness, len(sources))]
    steps, marks = list(range(len(history))), {"best": history.index(history[-1])}
    curve = Curve("Best fitness by iteration", "Iteration", name, steps, history, marks)
    note = (
        f"The crow search kept {len(sources) - len(left_out)} of {len(sources)} columns. It scored "
        f"{found.scored:,} solutions in {len(history) - 1} iterations."
    )
    return SearchResult("crow", predictor, fit.labels, left_out, [curve], [], [], [note], solvers)


def _in_kept_columns(data: SearchInput, picker: Projection, k: int) -> list[Projected]:
    points = picker.apply(data.points)
    fit = kmeans(points, min(k, len(points)), weights=data.weights, seed=data.seed)
    return [Projected(picker, NearestCentre(fit.centres))]


def select(data: SearchInput, fitness: str, all_columns: bool, flight: Flight) -> Selection:
    """Search on up to 2,000 rows, and fit the best solution that suits all of them."""
    points, weights = data.points, data.weights
    owners = _source_numbers(data)
    columns, random = int(owners.max()) + 1, np.random.default_rng(data.seed)
    fewest, most = data.k or (2, min(_DEFAULT_MAX_K, max(2, len(points) // 2)))
    most, least = min(most, len(points)), data.min_share or 0.0
    fitter = functools.partial(seeded_fitter, most=most, seed=data.seed)
    scores = SubsetScores(points, weights, owners, fitter, random, least)
    is_raw = _usable_fitness(fitness, columns) == "ch"
    score = scores.calinski_harabasz if is_raw else scores.calibrated
    found = crow_search(Encoding(fewest, most, columns, not all_columns), score, flight, random)
    for k, mask, value in found.solutions:
        fit = kmeans(points[:, mask[owners]], k, weights=weights, seed=data.seed)
        sizes = np.bincount(fit.labels, weights, k)
        if sizes.min() > 0.0 and sizes.min() >= least * sizes.sum():
            return Selection(mask[owners], fit, value, found)
    raise CoveyError(
        f"The crow search met no columns in which {fewest} or more groups are all large enough. "
        "Lower -k or --min-size."
    )


def _usable_fitness(fitness: str, columns: int) -> str:
    """The fitness to use. A single column equals its own shuffle, so it cannot be calibrated."""
    return "ch" if columns == 1 else fitness


def _source_numbers(data: SearchInput) -> Ints:
    """The number of each feature's source column."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(one.source, len(numbers)) for one in data.features])


def search_ratio(data: SearchInput, distance: str = "squared") -> SearchResult:
    """Choose k with k-means, then move rows to lower W/D (Gada, arXiv 2511.17823)."""
    result = choose_k(data)
    progress.advance("Lowering W/D")
    fit = best_ratio(data, result.predictor.k, distance)
    nearest = NearestCentre(fit.centres).predict(data.points).labels
    note = (
        f"Rows were moved while that lowered W/D, with {distance} distances in D: from "
        f"{fit.history[0]:.6g} to {fit.history[-1]:.6g}. Rows that are not with their nearest "
        f"centre as a result: {np.count_nonzero(nearest != fit.labels):,} of {len(nearest):,}."
    )
    solve = functools.partial(_lowest_ratio, data, distance)
    solvers = {k: Solver("ratio", functools.partial(solve, k)) for k in result.solvers}
    result = replace(result, solvers=solvers)
    return replace(result, method="ratio", predictor=fit.predictor, labels=fit.labels, notes=[note])


def _lowest_ratio(data: SearchInput, distance: str, k: int) -> list[Predictor]:
    return [best_ratio(data, k, distance).predictor]


def choose_k(data: SearchInput) -> SearchResult:
    """k-means at the k with the highest Calinski-Harabasz index."""
    return search_kmeans(data, score=_calinski_harabasz, score_name="Calinski-Harabasz")


def best_ratio(data: SearchInput, k: int, distance: str, sweeps: int = 300) -> RatioFit:
    """The lowest W/D from the best k-means partition and, where it is cheap, from a few others."""
    points, weights, least = data.points, data.weights, data.min_share or 0.0

    def run(number: int) -> RatioFit:
        seed = data.seed + number
        start = kmeans(points, k, weights=weights, seed=seed, effort="quick" if number else "full")
        return lower_ratio(points, start.centres, weights, distance, least, sweeps)

    def rank(fit: RatioFit) -> tuple[bool, float]:
        sizes = np.bincount(fit.labels, weights, k)
        return bool(sizes.min() < least * sizes.sum()), fit.history[-1]

    return min(parallel_map(run, range(_RATIO_STARTS if distance == "squared" else 1)), key=rank)


def _calinski_harabasz(points: Floats, labels: Ints, weights: Floats | None) -> float:
    if labels.max() + 1 == len(labels):
        return 0.0
    return calinski_harabasz_score(points, labels, sample_weight=weights)
