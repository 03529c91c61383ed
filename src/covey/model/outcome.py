"""`Outcome`: all the results of one clustering run, from which every output is made."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from covey.arrays import Bools, Floats, Ints
from covey.explain.explanation import Explanation
from covey.explain.regions import RegionMap
from covey.model.model import Model
from covey.selection.base import SearchResult
from covey.table.roles.uses import Roles
from covey.table.table import Decision, Table
from covey.validation import Validation


@dataclass(frozen=True)
class Evidence:
    """The search sample, and the clusters' internal scores on it."""

    rows: Ints
    """Positions in the table: every clustered row or, of a large table, a sample."""
    points: Floats
    """Those rows, encoded, with only the features that formed the clusters."""
    silhouettes: Floats
    silhouette: float
    calinski_harabasz: float
    davies_bouldin: float


@dataclass(frozen=True)
class ForcedK:
    """The range of k that the user set, and the k that the same search chooses without it."""

    low: int
    high: int
    search: Callable[[], int | None]

    @cached_property
    def own(self) -> int | None:
        """None if the search cannot do without. It runs when a summary or a report needs it."""
        return self.search()


@dataclass(frozen=True)
class Shortening:
    """The columns of a short model, and how well each number of columns places held-out rows."""

    order: list[str]
    """The columns in the order in which they were chosen, with some beyond the `n` kept."""
    n: int
    recall: Floats
    """Numbers of columns, from 1, by clusters: the share that was placed rightly."""
    shares: Floats

    @property
    def columns(self) -> list[str]:
        return self.order[: self.n]

    @property
    def accuracy(self) -> Floats:
        return self.recall @ self.shares


class Solution(NamedTuple):
    """One of the results of a search, for the report that sets them side by side."""

    outcome: "Outcome"
    labels: Ints
    """Those of the searched rows, which all solutions share."""
    colours: list[str]


@dataclass(frozen=True)
class Outcome:
    """The data behind the summary, the labels file and the report.

    Clusters carry their final numbers throughout, except inside `search_result`.
    """

    table: Table
    roles: Roles
    model: Model
    labels: Ints
    """One for each row of the table; -1 for a row set aside."""
    confidence: Floats
    outlier: Bools
    weights: Floats | None
    search_result: SearchResult
    validation: Validation
    evidence: Evidence
    explanation: Explanation
    rows_set_aside: dict[int, str]
    """The reason for each position. Rows that fail --where are only counted, in a note."""
    columns: list[str]
    """The source columns that formed the clusters."""
    columns_set_aside: dict[str, str]
    preparation: dict[str, str]
    """What was done to each column that formed the clusters."""
    decisions: list[Decision]
    caveats: list[str]
    """What could mislead a reader, the most serious first."""
    notes: list[str]
    """How the table was read and searched."""
    method: str
    """The method asked for. `search_result.method` is the one that formed the clusters."""
    engine: str
    seed: int
    command: str
    """The command line that repeats the run."""
    regions: RegionMap | None = None
    shortening: Shortening | None = None
    solutions: list[Solution] = field(default_factory=list)
    forced_k: ForcedK | None = None
    time_column: str | None = None
    """In a panel, the column that holds each row's period."""
