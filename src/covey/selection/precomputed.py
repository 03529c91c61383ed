"""A `SearchInput` whose features are each row's distances to all rows, in the rows' order."""

from dataclasses import replace

import numpy as np

from covey.algorithms.distance_matrix import NearestByDistances, principal_coordinates
from covey.algorithms.medoids import find_medoids, silhouette_from_distances
from covey.arrays import Floats, Ints
from covey.features import Feature
from covey.selection.base import SearchInput, SearchResult
from covey.selection.sweep import sweep


def is_precomputed(data: SearchInput) -> bool:
    """Whether the features are distances."""
    return data.features[0].kind == "distance"


def distances_of(data: SearchInput) -> Floats:
    """The square matrix of the rows searched."""
    return np.take(data.points, data.row_indices, axis=1)


def as_coordinates(data: SearchInput) -> SearchInput:
    """The input as points, for the tests, scores and map. Distances give principal coordinates."""
    if not is_precomputed(data):
        return data
    points = principal_coordinates(distances_of(data))
    points /= np.sqrt(points.var(axis=0).mean())
    features = [Feature(f"coordinate {at}", "quantity") for at in range(points.shape[1])]
    return replace(data, points=points, features=features, missing=None)


def search_precomputed_medoids(data: SearchInput) -> SearchResult:
    """k-medoids on all rows, at the k with the best silhouette."""
    distances = distances_of(data)
    weights = np.ones(len(distances)) if data.weights is None else data.weights

    def fit(k: int) -> NearestByDistances:
        medoids = find_medoids(distances, weights, k, data.seed)
        return NearestByDistances.of_medoids(data.row_indices[medoids], len(data.features))

    def score(_points: Floats, labels: Ints, _weights: Floats | None) -> float:
        return silhouette_from_distances(distances, labels, weights)

    result = sweep(data, "medoids", fit, score=score)
    return replace(result, curves=result.curves[:1])  # Inertia in these features means nothing.
