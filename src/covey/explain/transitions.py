"""Follow entities from group to group through time."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints

_REASONS = 2
# A second column is a reason only if it did this part of what the first did.
_WORTH_NAMING = 0.25


@dataclass(frozen=True)
class Paths:
    """Placed rows, by entity and then by period. Each array has an entry for each."""

    entities: pl.Series
    periods: pl.Series
    """In order of time."""
    rows: Ints
    """Positions in the table."""
    who: Ints
    when: Ints
    labels: Ints
    weights: Floats
    k: int

    @cached_property
    def steps(self) -> Ints:
        """The entries that are followed by another of the same entity, after any gap."""
        return np.flatnonzero(self.who[1:] == self.who[:-1])

    @cached_property
    def moves(self) -> Ints:
        """The steps that end in another group."""
        return self.steps[self.labels[self.steps] != self.labels[self.steps + 1]]

    def transitions(self) -> Ints:
        """How many steps lead from each group to each group."""
        cells = self.labels[self.steps] * self.k + self.labels[self.steps + 1]
        return np.bincount(cells, minlength=self.k**2).reshape(self.k, self.k)

    def sizes(self) -> Ints:
        """Periods by groups."""
        return self._by_period(None).astype(np.int64)

    def shares(self) -> Floats:
        """Periods by groups, of the weight observed in each period."""
        weights = self._by_period(self.weights)
        return weights / weights.sum(axis=1, keepdims=True)

    def at(self, period: int) -> Ints:
        """Each entity's group in one period; -1 where it was not observed."""
        labels, now = np.full(len(self.entities), -1), self.when == period
        labels[self.who[now]] = self.labels[now]
        return labels

    def _by_period(self, weights: Floats | None) -> Floats:
        cells, count = self.when * self.k + self.labels, len(self.periods)
        return np.bincount(cells, weights, count * self.k).reshape(count, self.k).astype(float)


def find_paths(
    entity: pl.Series, time: pl.Series, labels: Ints, weights: Floats | None, k: int
) -> Paths:
    """The arguments have an entry for each row of the table."""
    rows = np.flatnonzero(labels >= 0)
    entity, time = entity.gather(rows), time.gather(rows)
    entities, periods = entity.unique(maintain_order=True), _in_order(time)
    who, when = _places(entity, entities), _places(time, periods)
    order = np.lexsort((when, who))
    rows = rows[order]
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    own = labels[rows].astype(np.intp)
    return Paths(entities, periods, rows, who[order], when[order], own, weights, k)


def find_reasons(pulls: Floats, sources: list[str]) -> list[list[str]]:
    """For each move, the columns whose change carried it farthest towards its new cluster.

    `pulls` is moves by features: each change, times the step from the old centre to the new one.
    `sources` names the column of each feature.
    """
    columns, places = np.unique(sources, return_inverse=True)
    pulls = pulls @ np.eye(len(columns))[places]
    best = np.argsort(-pulls, axis=1, kind="stable")[:, :_REASONS]
    pulls = np.take_along_axis(pulls, best, axis=1)
    told = pulls > _WORTH_NAMING * pulls[:, :1].clip(0)
    return [columns[own[keep]].tolist() for own, keep in zip(best, told, strict=True)]


def _in_order(time: pl.Series) -> pl.Series:
    """Words go by their numbers, years first ("Q4 2020", "wave 10"), or else as they come."""
    periods = time.unique(maintain_order=True)
    if periods.dtype != pl.String:
        return periods.sort()
    numbers = {period: list(map(int, re.findall(r"\d{1,18}", period))) for period in periods}
    if not all(numbers.values()):
        return periods
    keys = {period: sorted(own, key=lambda n: n < 1000) for period, own in numbers.items()}
    return pl.Series(time.name, sorted(keys, key=keys.__getitem__))


def _places(cells: pl.Series, distinct: pl.Series) -> Ints:
    numbered = distinct.alias("key").to_frame().with_row_index("place")
    found = cells.alias("key").to_frame().join(numbered, "key", "left", maintain_order="left")
    return found["place"].to_numpy().astype(np.intp)
