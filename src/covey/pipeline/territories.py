"""Divide places into compact territories, where the user's number of them follows no gaps."""

from dataclasses import replace

from covey.selection.base import SearchInput, SearchResult
from covey.selection.search import run_search
from covey.validation.structure import Structure
from covey.validation.verdict import verdict_on

_NOTE = (
    "No gaps part the places into this many groups, so the borders were drawn to keep each row "
    "near its group's centre (k-means)."
)


def with_compact_territories(
    data: SearchInput, found: SearchResult, structure: Structure
) -> SearchResult:
    """The default search's result or, for positions alone at a fixed k without gaps, k-means'."""
    is_fixed = data.k is not None and data.k[0] == data.k[1] and not data.min_share
    if not (is_fixed and all(feature.partner for feature in data.features)):
        return found
    if verdict_on(structure, found.labels)[0] == "distinct":
        return found
    compact = run_search(data, "kmeans")
    return replace(compact, notes=[*compact.notes, _NOTE])
