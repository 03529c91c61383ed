"""What is counted over every placed row, and the few rows that the report needs to see."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.engines.pool import Each, Kept, reported
from covey.explain.explanation import Explanation, explain_with, tally_blocks
from covey.explain.grouped import Grouped, Sample, draw_ranks, split_by_group, weighted_sample
from covey.explain.measures import Measure
from covey.explain.members import find_members, most_names, notable_rows
from covey.explain.tally import Tally, share_of
from covey.jobs.preparation import weights_of
from covey.jobs.streaming.frames import Typed
from covey.jobs.streaming.selection import Selection
from covey.model.model import Assignment
from covey.table.roles import Roles
from covey.table.table import Table

_FIRST_ROWS = 1000  # From these the report tells names from codes.


class Counts(NamedTuple):
    """Sums for each group."""

    rows: Ints
    weights: Floats
    outliers: Ints
    confidence: Floats

    @classmethod
    def of(cls, placed: Assignment, weights: Floats | None, k: int) -> "Counts":
        labels = placed.labels.astype(np.intp)
        rows = np.bincount(labels, minlength=k)
        sure = placed.confidence if weights is None else placed.confidence * weights
        return cls(
            rows,
            (rows if weights is None else np.bincount(labels, weights, k)).astype(float),
            np.bincount(labels[placed.outlier], minlength=k),
            np.bincount(labels, sure, k).astype(float),
        )

    @classmethod
    def summed(cls, parts: list["Counts"]) -> "Counts":
        return cls(*(np.sum(field, axis=0) for field in zip(*parts, strict=True)))


@dataclass(frozen=True)
class Placed:
    """The selected rows in their groups, under the placer's own numbers."""

    selection: Selection
    blocks: Kept[Assignment]
    counts: list[Counts]

    def take(self, numbers: Ints) -> Assignment:
        """Where the rows with these rising numbers fell."""
        parts = self.selection.table.pool.map(_take, self.blocks, self.selection.within(numbers))
        return Assignment.joined(list(parts))


class Excerpt(NamedTuple):
    """The rows that a result holds, as a table of their own."""

    table: Table
    roles: Roles
    numbers: Ints
    """Of its clustered rows, among all clustered rows."""
    census: "Census"


@dataclass(frozen=True)
class Census:
    """Explains the whole table, given an excerpt that `take_excerpt` chose."""

    placed: Placed
    profiled: Kept[Typed]
    weight_column: str | None
    labels: Ints
    """Of the excerpt's clustered rows, under the placer's own numbers."""
    picks: list[Ints]
    """Each group's sample, among those rows."""

    @property
    def rows(self) -> int:
        return self.placed.selection.height

    @property
    def sizes(self) -> Floats:
        return Counts.summed(self.placed.counts).weights

    def explain(self, grouped: Grouped) -> Explanation:
        """Sizes, means, totals and members are those of all rows."""
        numbers = np.empty(len(self.picks), np.intp)
        numbers[self.labels] = grouped.labels
        order, selection = np.argsort(numbers), self.placed.selection
        counts = Counts(*(field[order] for field in Counts.summed(self.placed.counts)))
        sample = weighted_sample(grouped, [self.picks[group] for group in order], counts.rows)

        def summed(measures: dict[str, list[Measure]]) -> Tally:
            if not measures.keys() <= set(selection.table.survey.data.columns):
                return _from_excerpt(grouped, sample, measures, counts)
            blocks = self.profiled, selection.masks, self.placed.blocks
            parts = selection.table.pool.map(_tally, *blocks, numbers, measures, self.weight_column)
            told = reported("Describing the groups", parts, len(self.profiled))
            return reduce(Tally.merge, filter(None, told))

        found = find_members(grouped, split_by_group(grouped.labels, len(order)))
        means = share_of(counts.confidence, counts.weights)
        members = [
            replace(each, outliers=int(outliers), confidence=float(mean))
            for each, outliers, mean in zip(found, counts.outliers, means, strict=True)
        ]
        return explain_with(grouped, sample, summed, members)


def take_excerpt(
    placed: Placed,
    survey: Table,
    roles: Roles,
    wanted: Ints,
    order: Ints,
    seed: int,
    profiled: Kept[Typed] | None = None,
) -> Excerpt:
    """The `wanted` rows, a sample of each group, its notable members, and some rows set aside.

    `order` lists the groups by their final numbers, on which the sample depends. `profiled` holds
    the blocks to describe, if they are not the table's own.
    """
    selection, table = placed.selection, placed.selection.table
    picks = _group_samples(placed, order, seed)
    if table.is_small:
        numbers = np.arange(selection.height)
    else:
        first = np.arange(min(_FIRST_ROWS, selection.height))
        numbers = np.unique(np.concatenate([wanted, first, _notable(placed, roles), *picks]))
        clustered = selection.positions(numbers)
        positions = np.union1d(clustered, np.array(list(roles.rows_set_aside), np.intp))
        rows = table.take(positions)
        survey = replace(survey, data=rows, original=rows, excerpt=(positions, table.height))
        at = positions.searchsorted(list(roles.rows_set_aside)).tolist()
        set_aside = dict(zip(at, roles.rows_set_aside.values(), strict=True))
        roles = replace(roles, kept=np.isin(positions, clustered), rows_set_aside=set_aside)
    labels, picks = placed.take(numbers).labels, [numbers.searchsorted(each) for each in picks]
    census = Census(placed, profiled or table.blocks, roles.weight_column, labels, picks)
    return Excerpt(survey, roles, numbers, census)


def _from_excerpt(
    grouped: Grouped, sample: Sample, measures: dict[str, list[Measure]], counts: Counts
) -> Tally:
    """Shares, shapes and words exist only in the excerpt. Of a large table, its sample counts."""
    if len(grouped.labels) == counts.rows.sum():
        return tally_blocks(grouped.frame, grouped.labels, grouped.weights, sample.k, measures)
    scale = share_of(
        counts.weights, np.bincount(sample.labels, sample.weights, sample.k).astype(float)
    )
    weights = sample.weights * scale[sample.labels]
    sums = tally_blocks(sample.frame, sample.labels, weights, sample.k, measures)
    return replace(sums, sizes=counts.rows)


def _group_samples(placed: Placed, order: Ints, seed: int) -> list[Ints]:
    """The same rows that `explain` would draw from a table in memory."""
    sizes = np.array([counts.rows for counts in placed.counts])
    drawn = draw_ranks(sizes.sum(axis=0)[order], seed)
    ranks = [drawn[at] for at in np.argsort(order)]
    selection, before = placed.selection, Each(list(np.cumsum(sizes, axis=0) - sizes))
    rising = [np.sort(each) for each in ranks]
    parts = selection.table.pool.map(_ranked, placed.blocks, selection.starts, before, rising)
    found = (np.concatenate(group) for group in zip(*parts, strict=True))
    return [rows[np.argsort(np.argsort(each))] for rows, each in zip(found, ranks, strict=True)]


def _ranked(placed: Assignment, start: int, before: Ints, ranks: list[Ints]) -> list[Ints]:
    groups = zip(split_by_group(placed.labels, len(ranks)), ranks, before, strict=True)
    return [
        rows[own[slice(*own.searchsorted((first, first + len(rows))))] - first] + start
        for rows, own, first in groups
    ]


def _notable(placed: Placed, roles: Roles) -> Ints:
    """The notable rows of the whole are the notable ones among those of its blocks."""
    selection, k = placed.selection, len(placed.counts[0].rows)
    names = most_names(k) if roles.name_column else 0
    numbers, best = np.empty(0, np.intp), list[Assignment]()
    for rows, part in selection.table.pool.map(
        _candidates, placed.blocks, selection.starts, k, names
    ):
        at, kept = _candidates(Assignment.joined([*best, part]), 0, k, names)
        numbers, best = np.concatenate([numbers, rows])[at], [kept]
    return numbers


def _candidates(placed: Assignment, start: int, k: int, names: int) -> tuple[Ints, Assignment]:
    groups = split_by_group(placed.labels, k)
    found = (
        notable_rows(rows, placed.confidence, placed.distance, placed.outlier, names)
        for rows in groups
    )
    rows = np.unique(np.concatenate([each for kinds in found for each in kinds]))
    return rows + start, _take(placed, rows)


def _take(placed: Assignment, rows: Ints) -> Assignment:
    return Assignment(*(field[rows] for field in placed))


def _tally(
    block: Typed,
    mask: Bools,
    placed: Assignment,
    numbers: Ints,
    measures: dict[str, list[Measure]],
    weight_column: str | None,
) -> Tally | None:
    if not mask.any():
        return None
    frame, labels = block.rows(mask), numbers[placed.labels]
    return tally_blocks(frame, labels, weights_of(frame, weight_column), len(numbers), measures)
