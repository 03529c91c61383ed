"""A sweep over k: fit each, and keep the one that scores highest."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from covey import progress
from covey.algorithms.base import NearestCentre, Predictor
from covey.algorithms.kmeans import kmeans
from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.errors import CoveyError
from covey.metrics import inertia, sampled_silhouette
from covey.selection.base import (
    Alternative,
    Curve,
    SearchInput,
    SearchResult,
    Solver,
    with_partitions_by_k,
)

_DEFAULT_MAX_K = 10
_MAX_K = 100
_SILHOUETTE_ROWS = 4000


class Trial(NamedTuple):
    """The partition at one value of k."""

    predictor: Predictor
    labels: Ints
    score: float
    inertia: float


def silhouette(points: Floats, labels: Ints, weights: Floats | None) -> float:
    """The mean silhouette: exact up to 4,000 rows, and from that many beyond."""
    if labels.max() + 1 == len(labels):
        return 0.0
    estimate = sampled_silhouette(
        points, labels, sample_weight=weights, sample_size=_SILHOUETTE_ROWS
    )
    return estimate.value


def sweep(
    data: SearchInput,
    method: str,
    fit: Callable[[int], Predictor],
    *,
    score: Callable[[Floats, Ints, Floats | None], float] = silhouette,
    score_name: str = "Silhouette",
    scored_points: Floats | None = None,
    cut: Callable[[int], Ints] | None = None,
) -> SearchResult:
    """The best of `fit(k)`, with its curves. Scores are taken on `scored_points`, if given.

    Unless `data.k` sets the range, it starts as 2 to 10 and grows while its top end is best.
    `cut(k)` gives the labels, if they are not simply the predictor's.
    """
    points = data.points if scored_points is None else scored_points

    def attempt(k: int) -> Trial | None:
        predictor = fit(k)
        labels = cut(k) if cut else predictor.predict(data.points).labels
        sizes = np.bincount(labels, data.weights, k)
        if sizes.min() <= 0.0 or sizes.min() < (data.min_share or 0.0) * sizes.sum():
            return None
        value = score(points, labels, data.weights) if k > 1 else 0.0
        return Trial(predictor, labels, value, inertia(points, labels, sample_weight=data.weights))

    # Past half the rows, clusters of one or two win by default.
    ceiling = min(_MAX_K, max(2, len(points) // 2))
    min_k, max_k = data.k or (2, min(_DEFAULT_MAX_K, ceiling))
    trials: dict[int, Trial] = {}
    while True:
        progress.advance(f"Trying {min_k} to {max_k} groups")
        values = range(min_k, min(max_k, len(points)) + 1)
        attempts = parallel_map(attempt, values)
        trials |= {k: trial for k, trial in zip(values, attempts, strict=True) if trial}
        if not trials:
            raise CoveyError(
                f"No split into {min_k} to {max_k} groups leaves every group large enough. "
                "Ask for fewer groups with -k, or lower --min-size."
            )
        best = max(trials, key=lambda k: trials[k].score)
        if data.k or max_k >= ceiling or best < 0.85 * max_k:
            return _result(method, trials, best, score_name)
        min_k, max_k = max_k + 1, min(ceiling, max_k * 3 // 2)


def search_kmeans(data: SearchInput, **scoring: Any) -> SearchResult:
    """k-means at the best k. `scoring` holds the `score` and `score_name` of `sweep`."""

    def fit(k: int) -> NearestCentre:
        return NearestCentre(kmeans(data.points, k, weights=data.weights, seed=data.seed).centres)

    return sweep(data, "kmeans", fit, **scoring)


def elbow(values: Sequence[int], inertias: Sequence[float]) -> int:
    """The k at which the inertia falls furthest below the straight line between its ends."""
    chord = np.interp(values, (values[0], values[-1]), (inertias[0], inertias[-1]))
    return values[int(np.argmax(chord - inertias))]


def _result(method: str, trials: dict[int, Trial], best: int, score_name: str) -> SearchResult:
    options = [Alternative(method, k, trial.score, trial.labels) for k, trial in trials.items()]
    solvers = {k: Solver.of(method, trial.predictor) for k, trial in trials.items()}
    chosen = SearchResult(method, trials[best].predictor, trials[best].labels, solvers=solvers)
    result = with_partitions_by_k(chosen, options, score_name)
    if len(trials) == 1:
        return result
    values, inertias = list(trials), [trial.inertia for trial in trials.values()]
    marks = {"chosen": best} | ({"elbow": elbow(values, inertias)} if len(values) > 2 else {})
    curve = Curve("Inertia by number of groups", "Groups", "Inertia", values, inertias, marks)
    return replace(result, curves=[*result.curves, curve])
