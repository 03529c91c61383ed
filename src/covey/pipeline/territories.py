"""Divide places into compact territories, and customers into segments, where no gaps part them."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from covey.errors import CoveyError
from covey.explain.caveats import MIN_COLUMN_ACCURACY
from covey.explain.rules import MAX_CLUSTERS, TreeGrower
from covey.selection.base import SearchInput, SearchResult
from covey.selection.search import run_search
from covey.table.log_columns import customer_measures
from covey.validation.structure import Structure
from covey.validation.verdict import verdict_on

_FEWEST_SEGMENTS = 3


def with_compact_territories(
    data: SearchInput, found: SearchResult, structure: Structure
) -> SearchResult:
    """The default search's result or, in two cases and unless gaps part its clusters, k-means'.

    One is a fixed k on positions alone. The other is customers who were cut by recency alone: its
    density follows the shop's seasons, and puts one-time buyers beside the best customers.
    """
    k, is_fixed = found.predictor.k, data.k is not None and data.k[0] == data.k[1]
    if is_fixed and all(feature.partner for feature in data.features):
        why = "No gaps part the places into this many groups"
    elif _follows_recency(data, found):
        why = "The densest groups were only ranges of recency, with no gaps between them"
        k = k if data.k else max(k, _FEWEST_SEGMENTS)
    else:
        return found
    if not data.min_share and verdict_on(structure, found.labels)[0] != "distinct":
        with suppress(CoveyError):  # There may be too few different rows.
            compact = run_search(replace(data, k=(k, k)), "kmeans")
            how = "so the borders were drawn to keep each row near its group's centre (k-means)"
            return replace(compact, notes=[*compact.notes, f"{why}, {how}."])
    return found


def _follows_recency(data: SearchInput, found: SearchResult) -> bool:
    sources, k = [feature.source for feature in data.features], found.predictor.k
    if not (measures := customer_measures(sources)) or not 2 <= k <= MAX_CLUSTERS:
        return False
    recency = data.points.T[[sources.index(measures["recency"])]]
    weights = np.ones(len(data.points)) if data.weights is None else data.weights
    return TreeGrower(recency, found.labels, weights, k).fit(k, data.seed)[1] >= MIN_COLUMN_ACCURACY
