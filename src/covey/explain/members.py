"""Each cluster's members by name, and its typical, borderline and outlying rows."""

from dataclasses import dataclass, field

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.explain.clustered_rows import ClusteredRows
from covey.explain.measures import read_column
from covey.explain.profiles import Profile
from covey.table.row_names import as_names

MAX_NAMES = 2000
EXAMPLES = 3
FEW_ROWS = 100
CANDIDATES = 60
"""Among how many of the rows nearest a cluster's centre its typical ones are sought."""
CHECKED_TRAITS = 3


@dataclass(frozen=True)
class Members:
    """The notable members of one cluster. Rows are given by their positions in the table."""

    names: list[str]
    """Row names, the most typical first, up to a limit. Empty if rows have no names."""
    typical: list[int]
    borderline: list[int]
    """The rows with the lowest confidence."""
    outlying: list[int]
    """The farthest of the rows flagged as outliers."""
    outliers: int
    confidence: float
    """The weighted mean confidence of the cluster's rows."""
    periods: list[str] = field(default_factory=list)
    """In a panel, where `names` are entities: when each was in the cluster."""
    entities: int | None = None
    """In a panel, how many entities were ever in the cluster."""


def find_members(
    data: ClusteredRows, clusters: list[Ints], sizes: Ints, traits: list[list[Profile]]
) -> list[Members]:
    """The members of each cluster. `clusters` holds the positions of each one's rows in `data`."""
    names = names_per_cluster(len(clusters)) if _has_names(data) else 0
    found = []
    for cluster, rows in enumerate(clusters):
        central, *others = notable_rows(rows, data.confidence, data.distance, data.outlier, names)
        near = central[: np.clip(sizes[cluster] // 2, EXAMPLES, CANDIDATES)]
        near[:] = _most_typical_first(data, near, cluster, traits[cluster][:CHECKED_TRAITS])
        found.append(_members(data, rows, (central, *others), names))
    return found


def names_per_cluster(k: int) -> int:
    """How many members of each of `k` clusters are named."""
    return max(MAX_NAMES // k, 20)


def notable_rows(
    rows: Ints, confidence: Floats, distance: Floats, outlier: Bools, names: int
) -> tuple[Ints, Ints, Ints]:
    """One cluster's most central rows, least confident rows and farthest outliers."""
    flagged = outlier[rows]
    outliers, scores = rows[flagged], confidence[rows]
    scores[flagged] = np.inf
    # A row that the fit kept from its nearest cluster has no confidence, and is typical of neither.
    remoteness = distance[rows] + (confidence[rows] == 0) * distance[rows].max(initial=0.0)
    return (
        _lowest(rows, remoteness, max(names, CANDIDATES)),
        _lowest(rows, scores, EXAMPLES)[: len(rows) - len(outliers)],
        _lowest(outliers, -distance[outliers], EXAMPLES),
    )


def _has_names(data: ClusteredRows) -> bool:
    """Whether the rows' names are worth listing, which a long list of codes is not."""
    if data.name_column is None:
        return False
    if data.kinds.get(data.name_column) == "name" or len(data.labels) <= FEW_ROWS:
        return True
    first = data.frame[data.name_column].head(1000).cast(str)
    return first.str.contains(r"\d").sum() < len(first) / 2


def _most_typical_first(
    data: ClusteredRows, rows: Ints, cluster: int, traits: list[Profile]
) -> Ints:
    """Rows within the cluster's deciles on its traits come first, then those within its quartiles.

    A row can be near the centre of many columns, and yet extreme in the one that names the cluster.
    """
    outside = np.zeros((2, len(rows)))
    for weight, profile in enumerate(reversed(traits), 1):
        measure, (lowest, lower, _, upper, highest) = profile.measure, profile.quantiles[cluster]
        values = read_column(data.frame[measure.column].gather(rows), [measure])[0]
        inside = (lower <= values) & (values <= upper), (lowest <= values) & (values <= highest)
        outside += 2**weight * ~np.array(inside)
    return rows[np.lexsort(outside)]


def _members(data: ClusteredRows, rows: Ints, notable: tuple[Ints, ...], max_names: int) -> Members:
    central, borderline, outlying = notable
    typical = central[~data.outlier[central]][:EXAMPLES]
    names = []
    if data.name_column and max_names:
        cells = data.frame[data.name_column].gather(central[:max_names])
        names = as_names(cells.drop_nulls()).to_list()
    weights = None if data.weights is None else data.weights[rows]
    has_weight = len(rows) > 0 and (weights is None or weights.any())
    return Members(
        names,
        data.rows[typical].tolist(),
        data.rows[borderline[~np.isin(borderline, typical)]].tolist(),
        data.rows[outlying].tolist(),
        int(data.outlier[rows].sum()),
        float(np.average(data.confidence[rows], weights=weights)) if has_weight else 0.0,
    )


def _lowest(rows: Ints, scores: Floats, count: int) -> Ints:
    """The `count` rows with the lowest scores, in ascending order. Ties go to the earliest."""
    if len(rows) > count:
        near = scores <= np.partition(scores, count - 1)[count - 1]
        rows, scores = rows[near], scores[near]
    return rows[np.argsort(scores, kind="stable")[:count]]
