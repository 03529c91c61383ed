"""Run a method's search: draw a sample, search it, and refine the centres on all rows."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from covey import progress
from covey.algorithms.base import NearestCentre, Predictor
from covey.algorithms.lloyd import lloyd
from covey.algorithms.pca import Projected
from covey.algorithms.sampling import covering_sample
from covey.arrays import Bools, Floats, Ints
from covey.engines.rows import Rows
from covey.errors import CoveyError
from covey.features import Feature
from covey.selection.base import SearchInput, SearchResult
from covey.selection.registry import METHODS

SEARCH_ROWS = 20_000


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


def run_search(rows: Rows, data: SearchInput, method: str, **options: Any) -> SearchResult:
    """Run a method's search. Centres that k-means found on a sample are refined on all rows."""
    result = METHODS[method].load_search()(data, **options)
    if rows.n_rows > SEARCH_ROWS and result.method == "kmeans":
        progress.advance("Refining on all rows")
        predictor = _refined(rows, result.predictor)
        labels = predictor.predict(data.points).labels
        if len(np.unique(labels)) == predictor.k:
            return replace(result, predictor=predictor, labels=labels)
    return result


def _refined(rows: Rows, predictor: Predictor) -> Predictor:
    """The predictor after Lloyd's iterations on all rows. One without centres is unchanged."""
    if isinstance(predictor, NearestCentre):
        refined = lloyd(rows, predictor.centres - rows.origin, tolerance=1e-4, scored=False)
        return NearestCentre(refined.centres + rows.origin)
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
