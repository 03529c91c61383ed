"""Search in the light of the table's structure, so that a continuum gets a few useful slices.

Where there are no clusters, the best-scoring partition may only trim a tail off the cloud.
"""

from contextlib import suppress
from dataclasses import replace

from covey.errors import CoveyError
from covey.pipeline.options import Options
from covey.pipeline.territories import with_compact_territories
from covey.selection.base import SearchInput, SearchResult
from covey.selection.search import run_search
from covey.validation.structure import Structure

SLICING_METHODS = ("auto", "graph")
"""The methods whose choice is Covey's own. The others keep to their published form."""

_MOST_SLICES = 6
_LEAST_SHARE = 0.1
# Where the user set k, a slice holds this share of an equal part.
_OF_AN_EQUAL_PART = 0.3


def search_structure(
    data: SearchInput, options: Options, structure: Structure | None
) -> SearchResult:
    """Run the method's search, within limits if the table is a continuum."""
    found = _search_within_limits(data, options, structure)
    if structure is None or options.method != "auto":
        return found
    return with_compact_territories(data, found, structure)


def _search_within_limits(
    data: SearchInput, options: Options, structure: Structure | None
) -> SearchResult:
    method, keywords = options.method, options.for_method()
    if structure is None or method not in SLICING_METHODS:
        return run_search(data, method, **keywords)
    data = replace(data, noise_columns=structure.left_out)
    if structure.is_continuum and (share := _least_share(data)):
        limited = replace(data, min_share=share, k=data.k or (2, _MOST_SLICES))
        with suppress(CoveyError):  # Where nearly all rows are equal, there is no even cut.
            found = run_search(limited, method, **keywords)
            note = (
                f"The rows form one cloud, so each slice had to hold {share:.0%} of them. "
                "--min-size sets another limit."
            )
            return replace(found, notes=[*found.notes, note])
    return run_search(data, method, **keywords)


def _least_share(data: SearchInput) -> float | None:
    """The least share of a slice, or None where the user set a size or asked for many."""
    if data.min_share or (data.k and data.k[1] > _MOST_SLICES):
        return None
    return _OF_AN_EQUAL_PART / max(data.k[1], 2) if data.k else _LEAST_SHARE
