"""Score the chosen clusters in all the features that formed them."""

from dataclasses import replace

import numpy as np

from covey.arrays import Floats, Ints
from covey.metrics import calinski_harabasz_score, davies_bouldin_score, silhouette_samples
from covey.model.outcome import Evidence
from covey.selection.base import Alternative, SearchInput, SearchResult
from covey.selection.precomputed import as_coordinates

_EVIDENCE_ROWS = 5_000
_FEWEST_OF_A_GROUP = 30


def gather_evidence(
    data: SearchInput, search_result: SearchResult, positions: Ints, labels: Ints
) -> tuple[Evidence, SearchResult]:
    """The evidence, and the search result with its labels cut down to the same rows.

    `positions` are those of the searched rows in the table, and `labels` those of the whole table.
    """
    data = as_coordinates(data)
    labels, formed = labels[positions], search_result.used_features(data)
    counts = np.bincount(labels)
    taken = np.minimum(
        counts, np.maximum(counts * _EVIDENCE_ROWS // len(labels), _FEWEST_OF_A_GROUP)
    )
    # The searched rows are shuffled, so the first of each cluster are a fair sample of it.
    some = np.concatenate([np.flatnonzero(labels == g)[:count] for g, count in enumerate(taken)])
    some = some[np.argsort(positions[some])]
    points, labels = np.ascontiguousarray(data.points[some][:, formed]), labels[some]
    weights = (counts / np.maximum(taken, 1))[labels]
    weights *= 1.0 if data.weights is None else data.weights[some]
    weights /= weights.max()  # A weight above 1 would count as repeating its row.

    def cut(alternatives: list[Alternative]) -> list[Alternative]:
        return [replace(each, labels=each.labels[some]) for each in alternatives]

    search_result = replace(
        search_result,
        labels=search_result.labels[some],
        partitions_by_k=cut(search_result.partitions_by_k),
        runners_up=cut(search_result.runners_up),
        dendrogram=search_result.dendrogram and search_result.dendrogram.of_rows(some),
        solvers={},
        rivals=[],
    )
    return _score_rows(positions[some], points, labels, weights), search_result


def _score_rows(rows: Ints, points: Floats, labels: Ints, weights: Floats) -> Evidence:
    """The scores of these rows' clusters."""
    if not 1 < len(np.unique(labels)) < len(labels):  # There is nothing to compare a row with.
        return Evidence(rows, points, np.zeros(len(labels)), 0.0, 0.0, 0.0)
    silhouettes = silhouette_samples(points, labels, sample_weight=weights)
    return Evidence(
        rows,
        points,
        silhouettes,
        silhouette=float(np.average(silhouettes, weights=weights)),
        calinski_harabasz=calinski_harabasz_score(points, labels, sample_weight=weights),
        davies_bouldin=davies_bouldin_score(points, labels, sample_weight=weights),
    )
