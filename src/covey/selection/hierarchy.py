"""The search of `--method ward`: one hierarchy, cut at the k with the best silhouette."""

from dataclasses import replace

import numpy as np

from covey import progress
from covey.algorithms.base import NearestCentre, Predictor
from covey.algorithms.consensus import cluster_means
from covey.algorithms.distance_matrix import NearestByDistances
from covey.algorithms.medoids import silhouette_from_distances
from covey.algorithms.prototypes import fit_prototypes
from covey.algorithms.sampling import covering_sample
from covey.algorithms.ward import Hierarchy, WardTree, ward_from_distances
from covey.arrays import Floats, Ints
from covey.engines.memory import MemoryRows
from covey.engines.threads import serial_blas
from covey.selection.base import SearchInput, SearchResult
from covey.selection.precomputed import distances_of, is_precomputed
from covey.selection.sweep import sweep

_WORK = 1e10  # The most rows squared times features.
_ALL_LEAVES, _SOME_LEAVES = 80, 40


def search_ward(data: SearchInput, distance: str = "euclidean") -> SearchResult:
    """Ward's method. `distance` says nothing that `data` does not."""
    progress.advance("Building the tree")
    with serial_blas:
        return _from_distances(data) if is_precomputed(data) else _from_points(data)


def _from_points(data: SearchInput) -> SearchResult:
    size = int((_WORK / data.points.shape[1]) ** 0.5)
    rows, weights = covering_sample(MemoryRows(data.points, data.weights), size, data.seed)
    points, notes = data.points[rows], []
    tree, stand_ins = WardTree(points, weights), np.arange(len(rows))
    if len(rows) < len(data.points):
        stand_ins = NearestCentre(points).predict(data.points).labels
        stand_ins[rows] = np.arange(len(rows))
        notes = [f"The tree was built on a sample of {len(rows):,} rows."]

    def fit(k: int) -> Predictor:
        return _predictor(points, tree.cut(k), weights, data.seed)

    result = sweep(data, "ward", fit, cut=lambda k: tree.cut(k)[stand_ins])
    return _with_dendrogram(replace(result, notes=notes), tree, weights, stand_ins)


def _from_distances(data: SearchInput) -> SearchResult:
    weights = np.ones(len(data.points)) if data.weights is None else data.weights
    distances = distances_of(data)
    tree = ward_from_distances(distances, weights)

    def fit(k: int) -> Predictor:
        return NearestByDistances.of_means(data.points, data.row_indices, tree.cut(k), weights)

    def score(_points: Floats, labels: Ints, _weights: Floats | None) -> float:
        return silhouette_from_distances(distances, labels, weights)

    result = sweep(data, "ward", fit, cut=tree.cut, score=score)
    result = replace(result, curves=result.curves[:1])  # Inertia in these features means nothing.
    return _with_dendrogram(result, tree, weights, np.arange(len(weights)))


def _predictor(points: Floats, labels: Ints, weights: Floats, seed: int) -> Predictor:
    """The clusters' centres or, if they give more of the labels, prototypes."""
    centres = NearestCentre(cluster_means(points, labels, weights))
    if (agreed := np.mean(centres.predict(points).labels == labels)) == 1:
        return centres
    prototypes = fit_prototypes(points, labels, seed)
    return prototypes if np.mean(prototypes.predict(points).labels == labels) > agreed else centres


def _with_dendrogram(
    result: SearchResult, tree: Hierarchy, weights: Floats, stand_ins: Ints
) -> SearchResult:
    leaves = _ALL_LEAVES if len(weights) <= _ALL_LEAVES else _SOME_LEAVES
    top = tree.top(max(leaves, min(2 * result.predictor.k, _ALL_LEAVES)), weights)
    return replace(result, dendrogram=top.of_rows(stand_ins))
