"""Transitions of entities between clusters over time, and the columns behind each move."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints
from covey.explain.wording import listing
from covey.table.row_names import as_names

_REASONS = 2
# A second column is a reason only if it contributes this share of what the first does.
_MIN_CONTRIBUTION = 0.25
_STAYS_LISTED = 3


@dataclass(frozen=True)
class Paths:
    """A labelled panel. Its arrays have one entry for each observation, by entity, then period."""

    entities: pl.Series
    periods: pl.Series
    """The distinct periods, in order of time."""
    rows: Ints
    """Positions in the table."""
    who: Ints
    """Indices into `entities`."""
    when: Ints
    """Indices into `periods`."""
    labels: Ints
    weights: Floats
    k: int

    @cached_property
    def period_names(self) -> list[str]:
        """Each period as text."""
        return as_names(self.periods).to_list()

    @cached_property
    def steps(self) -> Ints:
        """The observations that are followed by another of the same entity, after any gap."""
        return np.flatnonzero(self.who[1:] == self.who[:-1])

    @cached_property
    def moves(self) -> Ints:
        """The steps that end in another cluster."""
        return self.steps[self.labels[self.steps] != self.labels[self.steps + 1]]

    def transitions(self) -> Ints:
        """The transition counts, of shape (k, k), from the row's cluster to the column's."""
        cells = self.labels[self.steps] * self.k + self.labels[self.steps + 1]
        return np.bincount(cells, minlength=self.k**2).reshape(self.k, self.k)

    def sizes(self) -> Ints:
        """The number of entities, of shape (n_periods, k)."""
        return self._by_period(None).astype(np.int64)

    def shares(self) -> Floats:
        """Each cluster's share of the weight observed in each period, of shape (n_periods, k)."""
        weights = self._by_period(self.weights)
        return weights / weights.sum(axis=1, keepdims=True)

    def at(self, period: int) -> Ints:
        """Each entity's cluster in one period; -1 where it was not observed."""
        labels, now = np.full(len(self.entities), -1), self.when == period
        labels[self.who[now]] = self.labels[now]
        return labels

    def members(self, cluster: int, distance: Floats) -> Ints:
        """The entities that were ever in a cluster: the longest stays first, like ones together.

        Among those, the most central come first: `distance` is that of
        each row of the table from the centre of its cluster.
        """
        own = self.labels == cluster
        who = self.who[own]
        counts = np.bincount(who)
        far, late = np.bincount(who, distance[self.rows[own]]), np.bincount(who, self.when[own])
        order = np.lexsort((far, -late, -counts))
        return order[: np.count_nonzero(counts)]

    def stays(self, entity: int, cluster: int) -> str:
        """When an entity was in a cluster: "1952 to 1982 and 2007"."""
        own = slice(*self.who.searchsorted([entity, entity + 1]))
        edges = np.flatnonzero(np.diff(self.labels[own] == cluster, prepend=False, append=False))
        spans = zip(self.when[own][edges[::2]], self.when[own][edges[1::2] - 1], strict=True)
        ends = (dict.fromkeys(self.period_names[at] for at in span) for span in spans)
        return listing([" to ".join(each) for each in ends], _STAYS_LISTED)

    def _by_period(self, weights: Floats | None) -> Floats:
        cells, count = self.when * self.k + self.labels, len(self.periods)
        return np.bincount(cells, weights, count * self.k).reshape(count, self.k).astype(float)


def find_paths(
    entity: pl.Series, time: pl.Series, labels: Ints, weights: Floats | None, k: int
) -> Paths:
    """Build the panel from each row's entity, time and label. Rows labelled -1 are left out."""
    rows = np.flatnonzero(labels >= 0)
    entity, time = entity.gather(rows), time.gather(rows)
    entities, periods = entity.unique(maintain_order=True), _in_order(time)
    who, when = _codes(entity, entities), _codes(time, periods)
    order = np.lexsort((when, who))
    rows = rows[order]
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    own = labels[rows].astype(np.intp)
    return Paths(entities, periods, rows, who[order], when[order], own, weights, k)


def find_reasons(contributions: Floats, sources: list[str]) -> list[list[str]]:
    """For each move, the columns whose change moved it farthest towards its new cluster.

    `contributions` has shape (n_moves, n_features): each feature's change, times the step from the
    old centre to the new one. `sources` names the column of each feature.
    """
    columns, codes = np.unique(sources, return_inverse=True)
    contributions = contributions @ np.eye(len(columns))[codes]
    best = np.argsort(-contributions, axis=1, kind="stable")[:, :_REASONS]
    contributions = np.take_along_axis(contributions, best, axis=1)
    kept = contributions > _MIN_CONTRIBUTION * contributions[:, :1].clip(0)
    return [columns[own[keep]].tolist() for own, keep in zip(best, kept, strict=True)]


def _in_order(time: pl.Series) -> pl.Series:
    """The distinct periods in order.

    Text such as "Q4 2020" or "wave 10" sorts by its numbers, years first. Text without numbers
    keeps its order of appearance.
    """
    periods = time.unique(maintain_order=True)
    if periods.dtype != pl.String:
        return periods.sort()
    numbers = {period: list(map(int, re.findall(r"\d{1,18}", period))) for period in periods}
    if not all(numbers.values()):
        return periods
    keys = {period: sorted(own, key=lambda n: n < 1000) for period, own in numbers.items()}
    return pl.Series(time.name, sorted(keys, key=keys.__getitem__))


def _codes(cells: pl.Series, distinct: pl.Series) -> Ints:
    numbered = distinct.alias("key").to_frame().with_row_index("place")
    joined = cells.alias("key").to_frame().join(numbered, "key", "left", maintain_order="left")
    return joined["place"].to_numpy().astype(np.intp)
