"""`Fit`, what a result keeps of its run so that further results need no second search."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from covey.dataset.base import Dataset
from covey.engines.dispatch import using
from covey.engines.threads import serial_blas, thread_limit
from covey.errors import CoveyError
from covey.model.outcome import ForcedK, Shortening
from covey.model.provenance import Provenance
from covey.pipeline.clustering import Clustering, EncodedRows, encode_rows
from covey.pipeline.options import Options
from covey.pipeline.regions import JoinedOutlines
from covey.pipeline.slices import search_structure
from covey.selection.base import SearchInput
from covey.table.roles.uses import Roles
from covey.table.table import Decision
from covey.validation.structure import Structure

if TYPE_CHECKING:
    from covey.pipeline.fit import Pipeline
    from covey.pipeline.solutions import SolutionSet

_COLLECTION_THRESHOLD = 20_000


@dataclass(frozen=True)
class Fit:
    """Clusters that `Pipeline.conclude` can turn into a result."""

    pipeline: "Pipeline"
    dataset: Dataset
    roles: Roles
    clustering: Clustering
    sources: list[str]
    """The source, as a command names it."""
    command: str
    provenance: Provenance
    outlines: JoinedOutlines | None = None
    shortening: Shortening | None = None
    decisions: list[Decision] | None = None
    """Those to report, where the roles no longer follow from Covey's own decisions."""
    forced_k: ForcedK | None = None
    siblings: "SolutionSet | None" = field(default=None, repr=False)
    """The solutions among which this is one, unless it is the one that the search chose."""

    @property
    def options(self) -> Options:
        return self.pipeline.options

    @property
    def encoded(self) -> EncodedRows:
        """The clustered rows as points."""
        own, weight = self.clustering, self.roles.weight_column
        return own.encoded or encode_rows(own.labelled.rows, own.preprocessor, weight)

    def with_colours(self, colours: list[str]) -> "Fit":
        return replace(self, provenance=replace(self.provenance, colours=colours))


@contextmanager
def running(options: Options) -> Iterator[None]:
    """Use the threads and the device that the options ask for."""
    device = using("gpu" if options.engine == "gpu" else "memory")
    with thread_limit(options.threads), serial_blas, device, _few_collections():
        yield


@contextmanager
def _few_collections() -> Iterator[None]:
    """Search for reference cycles less often in the block.

    Each column makes objects that last, and each search also visits those of every library.
    """
    usual, *others = gc.get_threshold()
    if not 0 < usual < _COLLECTION_THRESHOLD:
        yield
        return
    gc.set_threshold(_COLLECTION_THRESHOLD, *others)
    try:
        yield
    finally:
        gc.set_threshold(usual, *others)


def forced_k(clustering: Clustering, options: Options, entity: str | None) -> ForcedK | None:
    """The user's range of k, if any, with the way to the method's own choice on the sample."""
    ends, encoded = options.k_range(), clustering.encoded
    if ends is None or encoded is None:
        return None
    data, structure = clustering.data, encoded.structure(clustering.data, entity)
    return ForcedK(*ends, partial(_own_k, replace(data, k=None), options, structure))


def _own_k(data: SearchInput, options: Options, structure: Structure) -> int | None:
    with running(options), suppress(CoveyError):
        return search_structure(data, options, structure).predictor.k
    return None
