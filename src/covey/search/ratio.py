"""The `ratio` method: k by Calinski-Harabasz, then the partition with the least W/D."""

from dataclasses import replace

import numpy as np

from covey import progress
from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.methods.centres import NearestCentre
from covey.methods.kmeans import kmeans
from covey.methods.ratio import RatioFit, lower_ratio
from covey.metrics import calinski_harabasz_score
from covey.search.finding import Curve, Finding
from covey.search.problem import Problem
from covey.search.sweep import sweep

_STARTS = 4


def search(problem: Problem, distance: str = "squared") -> Finding:
    """Sweep over k with k-means, then move rows at the chosen k."""
    finding = choose_k(problem)
    progress.advance("Lowering W/D")
    fit = best_ratio(problem, finding.placer.k, distance)
    first, last = fit.history[0], fit.history[-1]
    relative = [ratio / first if first else 1.0 for ratio in fit.history]
    curve = Curve("W/D by sweep", "Sweep", "W/D, from 1", list(range(len(relative))), relative)
    changed = np.count_nonzero(
        NearestCentre(fit.centres).place(problem.points).labels != fit.labels
    )
    note = (
        f"Rows were moved while that lowered W/D, with {distance} distances in D: from {first:.4g} "
        f"to {last:.4g}. {changed:,} of {len(fit.labels):,} rows are not with their nearest centre."
    )
    curves = [*finding.curves, curve] if len(relative) > 1 else finding.curves
    return replace(finding, placer=fit.placer, labels=fit.labels, curves=curves, notes=[note])


def choose_k(problem: Problem) -> Finding:
    """k-means at the k with the highest Calinski-Harabasz index."""

    def fit(k: int) -> NearestCentre:
        found = kmeans(problem.points, k, weights=problem.weights, seed=problem.seed)
        return NearestCentre(found.centres)

    return sweep(problem, "ratio", fit, score=_index, score_name="Calinski-Harabasz")


def best_ratio(problem: Problem, k: int, distance: str, sweeps: int = 300) -> RatioFit:
    """The lowest W/D from the best k-means partition and, where it is cheap, from a few others."""
    points, weights, least = problem.points, problem.weights, problem.min_share or 0.0

    def run(number: int) -> RatioFit:
        seed = problem.seed + number
        start = kmeans(points, k, weights=weights, seed=seed, effort="quick" if number else "full")
        return lower_ratio(points, start.centres, weights, distance, least, sweeps)

    def rank(fit: RatioFit) -> tuple[bool, float]:
        sizes = np.bincount(fit.labels, weights, k)
        return bool(sizes.min() < least * sizes.sum()), fit.history[-1]

    return min(parallel_map(run, range(_STARTS if distance == "squared" else 1)), key=rank)


def _index(points: Floats, labels: Ints, weights: Floats | None) -> float:
    if labels.max() + 1 == len(labels):
        return 0.0
    return calinski_harabasz_score(points, labels, sample_weight=weights)
