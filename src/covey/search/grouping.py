"""From all the rows to judged groups: sample, search, refine."""

import importlib
import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from covey import progress
from covey.arrays import Bools, Floats, Ints
from covey.engines.rows import Rows
from covey.errors import CoveyError
from covey.methods.centres import NearestCentre
from covey.methods.lloyd import lloyd
from covey.methods.pca import Projected
from covey.methods.placer import Placer
from covey.methods.sampling import covering_sample
from covey.search.finding import Finding
from covey.search.problem import Feature, Problem

SEARCH_ROWS = 20_000


class Searched(NamedTuple):
    """The rows that a search sees, and their numbers among all rows."""

    numbers: Ints
    problem: Problem


def pose(
    rows: Rows,
    features: list[Feature],
    seed: int,
    blanks: Callable[[Ints], Bools | None],
    **wishes: Any,
) -> Searched:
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
    problem = Problem(
        points[order],
        features,
        None if even else weights,
        blanks(numbers[order]),
        seed=seed,
        **wishes,
    )
    _require_enough(problem, len(np.unique(keys)))
    return Searched(numbers[order], problem)


def find_groups(rows: Rows, problem: Problem, method: str, **options: Any) -> Finding:
    """Run a method's search. Centres that k-means found on a sample then settle on all rows."""
    finding = importlib.import_module(f"covey.search.{method}").search(problem, **options)
    if rows.n_rows > SEARCH_ROWS and finding.method == "kmeans":
        progress.advance("Refining on all rows")
        placer = _settled(rows, finding.placer)
        labels = placer.place(problem.points).labels
        if len(np.unique(labels)) == placer.k:
            return replace(finding, placer=placer, labels=labels)
    return finding


def _settled(rows: Rows, placer: Placer) -> Placer:
    """Centres moved to the means of all their rows. Any other rule stays as it is."""
    if isinstance(placer, NearestCentre):
        settled = lloyd(rows, placer.centres - rows.origin, tolerance=1e-4, scored=False)
        return NearestCentre(settled.centres + rows.origin)
    if not (isinstance(placer, Projected) and isinstance(placer.inner, NearestCentre)):
        return placer
    # Centres that lie in the components' span are as near to a row as to its projection, but for
    # a constant. After a step they have left the span, so one step is all that can be taken.
    projection = placer.projection
    lifted = projection.mean + placer.inner.centres @ projection.matrix.T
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


def _require_enough(problem: Problem, distinct: int) -> None:
    fewest = problem.k[0] if problem.k else 2
    if distinct < fewest:
        raise CoveyError(
            f"The table has only {distinct} distinct rows in the columns used, too few for "
            f"{fewest} groups. Give more rows or columns, or a smaller k."
        )
    if (problem.min_share or 0.0) * fewest > 1.0:
        raise CoveyError(f"{fewest} groups cannot all be that large. Lower --min-size or k.")
