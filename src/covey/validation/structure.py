"""Decide from the table alone whether it holds clusters, or is a continuum.

It holds clusters if held-out rows show valleys in one of a fixed series of partitions, or if the
rows bunch more tightly than unimodal reference samples. Rows and columns are put in an order that
follows from their values, and the draws are fixed, so no seed or order can change the answer.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from covey.algorithms.base import NearestCentre
from covey.algorithms.consensus import cluster_means
from covey.algorithms.density import DensityTree
from covey.algorithms.kmeans import kmeans
from covey.algorithms.neighbours import Neighbours
from covey.algorithms.pca import principal_components
from covey.algorithms.sampling import covering_sample, plain_sample
from covey.algorithms.ward import WardTree
from covey.arrays import Floats, Ints
from covey.engines.memory import MemoryRows
from covey.engines.threads import serial_blas
from covey.selection.base import SearchInput
from covey.selection.column_scores import (
    column_scores,
    feature_blocks,
    sample_missing,
    smooth_scores,
)
from covey.selection.feature_selection import uninformative_columns
from covey.selection.search import originals_of, take_rows
from covey.selection.separation import find_borders, find_valleys
from covey.validation.null_reference import (
    N_REFERENCES,
    communities,
    excess_structure,
    mixture_fitter,
    whitened,
)
from covey.validation.rounding import dequantise
from covey.validation.valleys import total_evidence, valley_sets

MIN_EVIDENCE = 3.0
"""The evidence beyond chance that a partition's valleys must add up to. Set on unimodal data."""

# More clusters have more borders at which chance can show a valley.
_EVIDENCE_PER_CLUSTER = 0.4
# Scattering a column's ties by this many standard deviations leaves chance clumps of its own.
_FAR_SCATTERED, _SCATTER_EVIDENCE = 0.05, 4.0
_SPLITS, _MIXTURE_SPLITS, _CURVED_SPLITS = (2, 4, 3, 6, 10), (2, 3, 4), (2, 3)
_ROWS_PER_CLUSTER = 4
_PARTITIONED_ROWS, _COMPARED_ROWS, _FEW_ROWS = 2000, 1500, 50
_NEIGHBOURS, _CORE_NEIGHBOURS = 15, 5
_MIXTURE_DIMENSIONS, _MIXTURE_STEPS = 6, 25
# A table wider than _WIDEST is tested in its first _COMPONENTS principal components.
_WIDEST, _COMPONENTS = 200, 50

_VALLEYS = (
    "The rows thin out in places, which one cloud would not do, but not clearly where these groups "
    "meet. Another number of groups may suit them better."
)
_EXCESS = (
    "Split in {k}, the rows bunch more tightly than each of {references} single clouds with the "
    "same columns and correlations, but no gaps were found between the groups."
)
_NEITHER = (
    "However the rows are cut, they do not thin out between the parts, and they bunch no more "
    "tightly than a single cloud with the same columns and correlations."
)


class TestedRows(NamedTuple):
    """The input of the tests: rows that are no copies, with one score for each useful column."""

    rows: Ints
    """Positions in the `SearchInput`."""
    scores: Floats
    smooth: Floats
    """The scores with their ties scattered."""
    weights: Floats


@dataclass(frozen=True)
class Structure:
    """Whether a table is a continuum. It holds for every partition of the same `SearchInput`."""

    is_continuum: bool
    reason: str
    """The evidence, in words that suit any partition without valleys of its own."""
    tested: TestedRows
    left_out: dict[str, str]
    """The columns of noise, each with the reason."""


def assess_structure(data: SearchInput, entities: Ints | None = None) -> Structure:
    """Test the table for clusters. `data.k`, `data.min_share` and `data.seed` play no part.

    Columns of noise are left out, unless the user chose them. Copies of a row do not count. Given
    each row's entity, it rests on one row of each.
    """
    rng = np.random.default_rng(0)
    with serial_blas:
        tested, left_out = _tested_rows(data, entities, rng)
        if _has_valleys(tested, _evidence_needed(tested, len(left_out)), rng):
            return Structure(False, _VALLEYS, tested, left_out)
        # The number of equal rows that would carry the same information (Kish, 1965).
        effective = round(tested.weights.sum() ** 2 / (tested.weights @ tested.weights))
        rows = MemoryRows(tested.scores, tested.weights)
        sample = plain_sample(rows, min(_COMPARED_ROWS, effective), 0).numbers
        if excess := excess_structure(tested.scores[sample], rng):
            reason = _EXCESS.format(k=excess.k, references=N_REFERENCES)
            return Structure(False, reason, tested, left_out)
    few = f" With in effect {effective} rows, only wide gaps would show."
    return Structure(True, _NEITHER + few * (effective < _FEW_ROWS), tested, left_out)


def _tested_rows(
    data: SearchInput, entities: Ints | None, rng: np.random.Generator
) -> tuple[TestedRows, dict[str, str]]:
    """The input of the tests, and the columns that were left out of it."""
    data = _originals(_in_canonical_order(data), slice(None))
    left_out = uninformative_columns(data)
    if entities is not None:
        data = take_rows(data, np.sort(np.unique(entities[data.row_indices], return_index=True)[1]))
    used = np.flatnonzero([feature.source not in left_out for feature in data.features])
    data = _originals(data, used) if left_out else data
    weights = np.ones(len(data.points)) if data.weights is None else data.weights
    weights = np.round(weights / weights.max(), 12) + 1e-15
    blocks = feature_blocks([data.features[j] for j in used])
    firsts, ordered = used[[block[0] for block in blocks]], np.array([len(b) == 1 for b in blocks])
    scores = column_scores(np.take(data.points, used, axis=1), blocks)
    scores = sample_missing(scores, None if data.missing is None else data.missing[:, firsts], rng)
    smooth = smooth_scores(dequantise(scores, weights, ordered, rng), None, weights, rng, ordered)
    if scores.shape[1] > _WIDEST:
        scores = smooth = principal_components(smooth, weights, _COMPONENTS)[0].apply(smooth)
    return TestedRows(data.row_indices, scores, smooth, weights), left_out


def _originals(data: SearchInput, used: Ints | slice) -> SearchInput:
    rows = originals_of(data, used).rows
    return take_rows(data, rows) if len(rows) < len(data.points) else data


def _in_canonical_order(data: SearchInput) -> SearchInput:
    """The rows that have a weight, and the columns, in an order that their values alone decide.

    `row_indices` become positions in `data`.
    """
    points = data.points
    weights = np.ones(len(points)) if data.weights is None else data.weights
    sizes = np.einsum("ij,ij->i", points, points) + points.sum(axis=1)
    keys = np.round(sizes @ points + np.pi * np.einsum("ij,ij,ij->j", points, points, points), 5)
    columns = np.concatenate(sorted(feature_blocks(data.features), key=lambda b: keys[b[0]]))
    directions = np.random.default_rng(0).random(len(columns))[np.argsort(columns)]
    rows = np.lexsort((weights, np.round(points @ directions * 1e3 % 1.0, 6)))
    rows = rows[weights[rows] > 0]
    return replace(
        data,
        points=points[rows].take(columns, axis=1),
        features=[data.features[j] for j in columns],
        weights=None if data.weights is None else weights[rows],
        missing=None if data.missing is None else data.missing[rows].take(columns, axis=1),
        seed=0,
        row_indices=rows,
    )


def _evidence_needed(tested: TestedRows, n_left_out: int) -> float:
    """More where the columns were picked from many, or a few coarse ones were scattered."""
    scattered = np.mean((tested.smooth - tested.scores).std(axis=0) > _FAR_SCATTERED)
    penalty = _SCATTER_EVIDENCE * scattered / tested.scores.shape[1]
    return float(MIN_EVIDENCE + np.log1p(n_left_out) / 2 + penalty)


def _has_valleys(tested: TestedRows, needed: float, rng: np.random.Generator) -> bool:
    """Whether the valleys of some partition give the evidence `needed`, and more for a fine one."""
    points, weights = tested.smooth, tested.weights
    if len(points) < 2 * _ROWS_PER_CLUSTER or not np.ptp(points, axis=0).any():
        return False
    if points.shape[1] > _COMPONENTS:
        points = principal_components(points, weights, _COMPONENTS)[0].apply(points)
    for labels, may_curve in _partitions(points, weights):
        labels = np.unique(labels, return_inverse=True)[1]
        if not labels.any():
            continue
        if may_curve:
            sets = valley_sets(points, weights, labels, rng)
        else:
            borders = find_borders(points, weights, labels)
            sets = [find_valleys(points, weights, labels, labels, borders, rng)]
        evidence = max(total_evidence(one_set, labels) for one_set in sets)
        if evidence >= needed + _EVIDENCE_PER_CLUSTER * (labels.max() - 1):
            return True
    return False


def _partitions(points: Floats, weights: Floats) -> Iterator[tuple[Ints, bool]]:
    """Labels to test, the cheapest first, and whether their clusters may curve.

    They are formed on a sample, by k-means, mixtures, the density tree and the neighbour graph.
    """
    rows, shares = covering_sample(MemoryRows(points, weights), _PARTITIONED_ROWS, 0)
    sample, most = points[rows], len(rows) // _ROWS_PER_CLUSTER
    tree, starts = WardTree(sample, shares), {}
    for k in (k for k in _SPLITS if k <= most):
        fit = kmeans(sample, k, weights=shares, start=cluster_means(sample, tree.cut(k), shares))
        starts[k] = np.unique(fit.labels, return_inverse=True)[1]
        yield NearestCentre(fit.centres).predict(points).labels, False
    leading = whitened(points, _MIXTURE_DIMENSIONS)
    fitter = mixture_fitter(leading[rows], shares, "full")
    for k in (k for k in _MIXTURE_SPLITS if k in starts):
        yield fitter.fit(starts[k], _MIXTURE_STEPS).mixture.predict(leading).labels, False
    neighbours = Neighbours(sample, min(_NEIGHBOURS, most))
    nearest = NearestCentre(sample).predict(points).labels
    density = DensityTree(neighbours, _CORE_NEIGHBOURS)
    for k in _CURVED_SPLITS:
        yield density.cut(k)[nearest], True
    found = communities(sample, shares, neighbours, tree)
    finest = max(found, key=lambda k: found[k][1])
    for k in sorted({*_CURVED_SPLITS, (finest + 1) // 2, finest} & found.keys()):
        yield found[k][0][nearest], k == _CURVED_SPLITS[0]
