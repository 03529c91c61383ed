"""Who is in each group: its members by name, and its typical, borderline and outlying rows."""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.explain.grouped import Grouped

NAMES_IN_ALL = 2000
EXAMPLES = 3
FEW_ROWS = 100


@dataclass(frozen=True)
class Members:
    """Rows are given by their positions in the table."""

    names: list[str]
    """The most typical first. Of a large group only those; none where rows have no names."""
    typical: list[int]
    borderline: list[int]
    """The rows that came nearest to joining another group."""
    outlying: list[int]
    """The farthest of the rows flagged as outliers."""
    outliers: int
    confidence: float
    """The weighted mean over the group."""


def find_members(grouped: Grouped, groups: list[Ints]) -> list[Members]:
    """The members of each group. `groups` holds the positions of each one's rows."""
    names = most_names(len(groups)) if _has_names(grouped) else 0
    return [_members(grouped, rows, names) for rows in groups]


def most_names(k: int) -> int:
    """How many members of each of `k` groups are named."""
    return max(NAMES_IN_ALL // k, 20)


def notable_rows(
    rows: Ints, confidence: Floats, distance: Floats, outlier: Bools, names: int
) -> tuple[Ints, Ints, Ints]:
    """Of one group's rows: the most central, the most doubtful, and the farthest outliers."""
    flagged = outlier[rows]
    outliers, doubts = rows[flagged], confidence[rows]
    doubts[flagged] = np.inf
    return (
        _lowest(rows, distance[rows], max(names, EXAMPLES)),
        _lowest(rows, doubts, EXAMPLES)[: len(rows) - len(outliers)],
        _lowest(outliers, -distance[outliers], EXAMPLES),
    )


def _has_names(grouped: Grouped) -> bool:
    """A long list of codes, unlike one of names, tells a reader nothing."""
    if grouped.name_column is None:
        return False
    if grouped.kinds.get(grouped.name_column) == "name" or len(grouped.labels) <= FEW_ROWS:
        return True
    first = grouped.frame[grouped.name_column].head(1000).cast(str)
    return first.str.contains(r"\d").sum() < len(first) / 2


def _members(grouped: Grouped, rows: Ints, most: int) -> Members:
    central, doubtful, outlying = notable_rows(
        rows, grouped.confidence, grouped.distance, grouped.outlier, most
    )
    typical = central[~grouped.outlier[central]][:EXAMPLES]
    names = []
    if grouped.name_column and most:
        cells = grouped.frame[grouped.name_column].gather(central).drop_nulls()
        names = [str(name) for name in cells]
    weights = None if grouped.weights is None else grouped.weights[rows]
    is_weighed = len(rows) > 0 and (weights is None or weights.any())
    return Members(
        names,
        grouped.rows[typical].tolist(),
        grouped.rows[doubtful[~np.isin(doubtful, typical)]].tolist(),
        grouped.rows[outlying].tolist(),
        int(grouped.outlier[rows].sum()),
        float(np.average(grouped.confidence[rows], weights=weights)) if is_weighed else 0.0,
    )


def _lowest(rows: Ints, scores: Floats, count: int) -> Ints:
    """The rows with the lowest scores, rising; of equals, the earliest."""
    if len(rows) > count:
        near = scores <= np.partition(scores, count - 1)[count - 1]
        rows, scores = rows[near], scores[near]
    return rows[np.argsort(scores, kind="stable")[:count]]
