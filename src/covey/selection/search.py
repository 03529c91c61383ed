"""From all the rows to judged groups: sample, search, refine."""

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
    """The problem for a search: all rows with a weight or, of a large table, a sample.

    They are put in an order that looks random but follows from their values, so the order in the
    table cannot sway the answer. `blanks` marks the cells of the given rows that were filled in.
    """
    numbers, weights = covering_sample(rows, SEARCH_ROWS, seed)
    points = rows.take(numbers).astype(np.float64, copy=False)
    keys = (points @ _directions(features) * 1e3) % 1.0
    order = np.lexsort((weights, keys))
    even = weights.min() == weights.max()
    weights = np.round(weights[order] / weights.mean(), 12)  # Rescaling must change nothing.
    data = SearchInput(
        points[order],
        features,
        None if even else weights,
        blanks(numbers[order]),
        seed=seed,
        row_indices=numbers[order],
        **choices,
    )
    _require_enough(data, len(np.unique(keys)))
    return data


def run_search(rows: Rows, data: SearchInput, method: str, **options: Any) -> SearchResult:
    """Run a method's search. Centres that k-means found on a sample then settle on all rows."""
    search_result = METHODS[method].load_search()(data, **options)
    if rows.n_rows > SEARCH_ROWS and search_result.method == "kmeans":
        progress.advance("Refining on all rows")
        predictor = _settled(rows, search_result.predictor)
        labels = predictor.predict(data.points).labels
        if len(np.unique(labels)) == predictor.k:
            return replace(search_result, predictor=predictor, labels=labels)
    return search_result


def _settled(rows: Rows, predictor: Predictor) -> Predictor:
    """Centres moved to the means of all their rows. Any other rule stays as it is."""
    if isinstance(predictor, NearestCentre):
        settled = lloyd(rows, predictor.centres - rows.origin, tolerance=1e-4, scored=False)
        return NearestCentre(settled.centres + rows.origin)
    if not (isinstance(predictor, Projected) and isinstance(predictor.inner, NearestCentre)):
        return predictor
    # Centres that lie in the components' span are as near to a row as to its projection, but for
    # a constant. After a step they have left the span, so one step is all that can be taken.
    projection = predictor.projection
    lifted = projection.mean + predictor.inner.centres @ projection.matrix.T
    moved = lloyd(rows, lifted - rows.origin, max_iterations=1, scored=False).centres + rows.origin
    return Projected(projection, NearestCentre(projection.apply(moved)))


def _directions(features: list[Feature]) -> Floats:
    """An arbitrary number for each feature, which follows it wherever its column stands."""
    seen: dict[str, int] = {}
    directions = []
    for feature in features:
        seen[feature.source] = seen.get(feature.source, 0) + 1
        directions.append(zlib.crc32(f"{feature.source}/{seen[feature.source]}".encode()) / 2**32)
    return np.sqrt(directions)


def _require_enough(data: SearchInput, distinct: int) -> None:
    fewest = data.k[0] if data.k else 2
    if distinct < fewest:
        raise CoveyError(
            f"The table has only {distinct} distinct rows in the columns used, too few for "
            f"{fewest} groups. Give more rows or columns, or a smaller k."
        )
    if (data.min_share or 0.0) * fewest > 1.0:
        raise CoveyError(f"{fewest} groups cannot all be that large. Lower --min-size or k.")
