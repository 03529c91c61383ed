"""Run a method's search: draw a sample, search it, and refine the centres on all rows."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from covey import progress
from covey.algorithms.base import NearestCentre, Predictor
from covey.algorithms.duplicates import Originals, find_originals
from covey.algorithms.lloyd import lloyd, refine
from covey.algorithms.pca import Projected
from covey.algorithms.sampling import covering_sample
from covey.arrays import Bools, Floats, Ints
from covey.engines.memory import MemoryRows
from covey.engines.rows import Rows
from covey.errors import CoveyError
from covey.features import Feature
from covey.selection.base import Alternative, SearchInput, SearchResult
from covey.selection.registry import METHODS

SEARCH_ROWS = 20_000
# A second search is worth its time if, without the copies, no more than this share of rows is left.
_HIDDEN = 0.8


def draw_search_sample(
    rows: Rows,
    features: list[Feature],
    seed: int,
    blanks: Callable[[Ints], Bools | None],
    **choices: Any,
) -> SearchInput:
    """The input of a search: all rows with a weight or, of a large table, a sample.

    They are put in an order that looks random but follows from their values, so the order in the
    table cannot sway the answer. `blanks` marks the cells of the given rows that were filled in.
    """
    indices, weights = covering_sample(rows, SEARCH_ROWS, seed)
    points = rows.take(indices).astype(np.float64, copy=False)
    keys = (points @ _hash_directions(features) * 1e3) % 1.0
    order = np.lexsort((weights, keys))
    even = weights.min() == weights.max()
    weights = np.round(weights[order] / weights.mean(), 12)  # Rescaling must change nothing.
    data = SearchInput(
        points[order],
        features,
        None if even else weights,
        blanks(indices[order]),
        seed=seed,
        row_indices=indices[order],
        **choices,
    )
    _require_enough(data, len(np.unique(keys)))
    return data


def run_search(data: SearchInput, method: str, **options: Any) -> SearchResult:
    """Run a method's search on the sample, without its copies."""
    return _search_originals(partial(METHODS[method].load_search(), **options), data)


def refine_on_all_rows(rows: Rows, data: SearchInput, result: SearchResult) -> SearchResult:
    """The result with any k-means centres that were found on a sample refined on all rows."""
    if rows.n_rows > SEARCH_ROWS and result.method == "kmeans":
        progress.advance("Refining on all rows")
        predictor = _refined(rows, data, result.predictor)
        labels = predictor.predict(data.points).labels
        if len(np.unique(labels)) == predictor.k:
            return replace(result, predictor=predictor, labels=labels)
    return result


def originals_of(data: SearchInput, used: Ints | slice = slice(None)) -> Originals:
    """The rows that are no copies of others in the `used` features."""
    indicators = np.array([feature.kind == "category" for feature in data.features])
    missing = None if data.missing is None else data.missing[:, used]
    return find_originals(data.points[:, used], missing, indicators[used])


def take_rows(data: SearchInput, rows: Ints) -> SearchInput:
    """The input with only these rows."""
    weights, missing = (None if x is None else x[rows] for x in (data.weights, data.missing))
    indices = data.row_indices[rows] if len(data.row_indices) else data.row_indices
    return replace(
        data, points=data.points[rows], weights=weights, missing=missing, row_indices=indices
    )


def _search_originals(
    search: Callable[[SearchInput], SearchResult], data: SearchInput
) -> SearchResult:
    """Search the rows less their copies, and again if the columns left out were hiding more."""
    originals = originals_of(data)
    result = search(_without_copies(data, originals))
    if result.left_out:
        used = result.used_features(data)
        fewer = originals_of(data, np.flatnonzero(used))
        if len(fewer.rows) <= len(originals.rows) * _HIDDEN:
            again = search(_without_copies(replace(data, points=data.points * used), fewer))
            return _with_copies(replace(again, left_out=again.left_out | result.left_out), fewer)
    return _with_copies(result, originals)


def _without_copies(data: SearchInput, originals: Originals) -> SearchInput:
    """Each original once, at the mean weight of its copies, or their sum under a size limit."""
    rows, inverse = originals
    if len(rows) == len(inverse):
        return data
    weights = np.bincount(inverse, data.weights) / (1 if data.min_share else np.bincount(inverse))
    even = weights.min() == weights.max()
    return replace(take_rows(data, rows), weights=None if even else weights / weights.mean())


def _with_copies(result: SearchResult, originals: Originals) -> SearchResult:
    """The result with each copy in its original's cluster."""
    rows, inverse = originals
    if len(rows) == len(inverse):
        return result

    def extended(alternatives: list[Alternative]) -> list[Alternative]:
        return [replace(each, labels=each.labels[inverse]) for each in alternatives]

    note = (
        f"Of the {len(inverse):,} rows searched, {len(inverse) - len(rows):,} are copies of others "
        "in the columns compared. They are in the groups, but are no evidence for them."
    )
    return replace(
        result,
        labels=result.labels[inverse],
        partitions_by_k=extended(result.partitions_by_k),
        runners_up=extended(result.runners_up),
        dendrogram=result.dendrogram and result.dendrogram.of_rows(inverse),
        rivals=extended(result.rivals),
        notes=[note, *result.notes],
    )


def _refined(rows: Rows, data: SearchInput, predictor: Predictor) -> Predictor:
    """The predictor after Lloyd's iterations on all rows. One without centres is unchanged."""
    if isinstance(predictor, NearestCentre):
        sample = MemoryRows(data.points, data.weights, rows.origin)
        centres = refine(rows, sample, predictor.centres - rows.origin, tolerance=1e-4)
        return NearestCentre(centres + rows.origin)
    if not (isinstance(predictor, Projected) and isinstance(predictor.inner, NearestCentre)):
        return predictor
    # Within the components' span, a row and its projection have the same nearest centre. One Lloyd
    # step moves the centres out of the span, so only one can be taken.
    projection = predictor.projection
    lifted = projection.mean + predictor.inner.centres @ projection.matrix.T
    moved = lloyd(rows, lifted - rows.origin, max_iterations=1, scored=False).centres + rows.origin
    return Projected(projection, NearestCentre(projection.apply(moved)))


def _hash_directions(features: list[Feature]) -> Floats:
    """A pseudo-random number for each feature, from its name and not from its position."""
    seen: dict[str, int] = {}
    directions = []
    for feature in features:
        seen[feature.source] = seen.get(feature.source, 0) + 1
        directions.append(zlib.crc32(f"{feature.source}/{seen[feature.source]}".encode()) / 2**32)
    return np.sqrt(directions)


def _require_enough(data: SearchInput, distinct: int) -> None:
    min_k = data.k[0] if data.k else 2
    if distinct < min_k:
        raise CoveyError(
            f"The table has only {distinct} distinct rows in the columns used, too few for "
            f"{min_k} groups. Give more rows or columns, or a smaller k."
        )
    if (data.min_share or 0.0) * min_k > 1.0:
        raise CoveyError(f"{min_k} groups cannot all be that large. Lower --min-size or k.")
