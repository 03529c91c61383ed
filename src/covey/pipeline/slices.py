"""Keep the slices of a continuum few and of useful size.

Where there are no clusters, the best-scoring partition may only trim a tail off the cloud.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from covey.engines.rows import Rows
from covey.errors import CoveyError
from covey.selection.base import SearchInput, SearchResult
from covey.selection.search import run_search
from covey.validation.verdict import validate_clusters

# If all slices but the largest hold less than this share together, each must hold as much.
_LOPSIDED = 0.15
# Otherwise, if one holds less than the first share, each must hold the second.
_TINY, _USEFUL = 0.05, 0.1


def with_useful_slices(rows: Rows, data: SearchInput, found: SearchResult) -> SearchResult:
    """The default search's result or, if it is a lopsided cut of a continuum, a more even one.

    Limits that the user set on the number or the size of the clusters come first.
    """
    if data.k or data.min_share or not (share := _share_to_ask(data, found)):
        return found
    if validate_clusters(data, found).verdict != "continuum":
        return found
    with suppress(CoveyError):  # Where nearly all rows are equal, there is no even cut.
        even = run_search(rows, replace(data, min_share=share), "auto")
        note = (
            "The best-scoring slices were very uneven, so the search was repeated with at least "
            f"{share:.0%} of the rows in each. --min-size sets another limit."
        )
        return replace(even, notes=[*even.notes, note])
    return found


def _share_to_ask(data: SearchInput, found: SearchResult) -> float | None:
    """The least share of each slice in a second search, or None if these are even enough."""
    sizes = np.bincount(found.labels, data.weights)
    shares = sizes / sizes.sum()
    if 1 - shares.max() < _LOPSIDED:
        return _LOPSIDED
    return _USEFUL if shares.min() < _TINY else None
