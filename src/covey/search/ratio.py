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
from covey.search.finding import Finding
from covey.search.problem import Problem
from covey.search.sweep import sweep

_STARTS = 4


def search(problem: Problem, distance: str = "squared") -> Finding:
    """Sweep over k with k-means, then move rows at the chosen k."""
    finding = choose_k(problem)
    progress.advance("Lowering W/D")
    fit = best_ratio(problem, finding.placer.k, distance)
    nearest = NearestCentre(fit.centres).place(problem.points).labels
    note = (
        f"Rows were moved while that lowered W/D, with {distance} distances in D: from "
        f"{fit.history[0]:.6g} to {fit.history[-1]:.6g}. Rows that are not with their nearest "
        f"centre as a result: {np.count_nonzero(nearest != fit.labels):,} of {len(nearest):,}."
    )
    return replace(finding, method="ratio", placer=fit.placer, labels=fit.labels, notes=[note])


def choose_k(problem: Problem) -> Finding:
    """k-means at the k with the highest Calinski-Harabasz index."""

    def fit(k: int) -> NearestCentre:
        found = kmeans(problem.points, k, weights=problem.weights, seed=problem.seed)
        return NearestCentre(found.centres)

    return sweep(problem, "kmeans", fit, score=_index, score_name="Calinski-Harabasz")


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
