"""The `medoids` method: k-medoids in a chosen distance, with k by the silhouette in it."""

from dataclasses import replace
from typing import Literal

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.memory import MemoryRows
from covey.engines.threads import serial_blas
from covey.errors import CoveyError
from covey.methods.distances import FOR_AMOUNTS, distance_name, fit_distance
from covey.methods.medoids import NearestMedoid, find_medoids, silhouette_from_distances
from covey.methods.sampling import covering_sample
from covey.search.finding import Finding
from covey.search.problem import Problem
from covey.search.scores import feature_blocks
from covey.search.sweep import sweep

# All distances between the rows searched are held at once: 32 MB for this many.
_SAMPLE_ROWS = 2000


def recipe_for(distance: str) -> Literal["robust", "standard", "raw"]:
    """The preparation that a distance needs.

    Sums of differences need columns on one scale. Mahalanobis' distance allows only a linear one.
    The rest compare directions, ratios, shares or ranges, which centring would destroy.
    """
    name = distance_name(distance)
    if name in ("euclidean", "manhattan", "minkowski"):
        return "robust"
    return "standard" if name == "mahalanobis" else "raw"


def search(problem: Problem, distance: str = "euclidean", power: float = 3.0) -> Finding:
    """Medoids for points that were prepared by `recipe_for(distance)`."""
    name = distance_name(distance)
    _check_amounts(problem, name)
    categories = [block for block in feature_blocks(problem.features) if len(block) > 1]
    size = max(_SAMPLE_ROWS, 2 * problem.k[1]) if problem.k else _SAMPLE_ROWS
    rows, weights = covering_sample(MemoryRows(problem.points, problem.weights), size, problem.seed)
    sample = problem.points[rows]

    def fit(k: int) -> NearestMedoid:
        # Where k exceeds the rows, medoids repeat, and the sweep rejects the empty groups.
        medoids = find_medoids(distances, weights, min(k, len(rows)), problem.seed)
        return NearestMedoid(sample[np.resize(medoids, k)], measure)

    def score(_points: Floats, labels: Ints, _weights: Floats | None) -> float:
        return silhouette_from_distances(distances, labels[rows], weights)

    with serial_blas:
        measure = fit_distance(name, problem.points, problem.weights, power, categories)
        distances = measure.between(sample, sample)
        finding = sweep(problem, "medoids", fit, score=score, score_name=f"Silhouette ({name})")
    note = f"Medoids were chosen by the {name} distance"
    if len(rows) < len(problem.points):
        note += f" among a sample of {len(rows):,} rows"
    # The sweep's other curve is k-means' inertia, which this method does not lower.
    return replace(finding, curves=finding.curves[:1], notes=[f"{note}."])


def _check_amounts(problem: Problem, name: str) -> None:
    negative = np.flatnonzero((problem.points < 0).any(axis=0))
    if name in FOR_AMOUNTS and len(negative):
        raise CoveyError(
            f"The {name} distance compares amounts, but {problem.features[negative[0]].source!r} "
            "holds negative numbers. Leave it out with --ignore, or choose another --distance."
        )
