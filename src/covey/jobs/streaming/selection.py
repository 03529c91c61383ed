"""Which rows of a streamed table take part, and what each of its columns is for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Bools, Ints
from covey.engines.pool import Each, Kept
from covey.jobs.likeness import with_a_shape
from covey.jobs.options import Options
from covey.jobs.preparation import require_rows
from covey.jobs.streaming.frames import Typed
from covey.jobs.streaming.reading import Counted, StreamedTable, by_block, survey_size
from covey.jobs.streaming.totals import grand_totals
from covey.model.model import has_values
from covey.space.likeness import Likeness
from covey.table.roles import Roles
from covey.table.roles.assign import meeting_note, no_weight, weighted_rows
from covey.table.roles.columns import Wishes
from covey.table.roles.where import Found, found_values, matching_rows
from covey.table.table import Extent, Table
from covey.table.wording import counted

_MOST_LISTED = 1000
NO_WEIGHT, NO_VALUE = "has no weight", "has no value to go by"

Usable = Callable[[pl.DataFrame, Bools], Bools]
"""Which of some typed rows can be placed. Only those that the mask marks matter."""


@dataclass(frozen=True)
class Selection(Counted):
    """Some rows of a table. Their numbers count only them; their positions count all rows."""

    table: StreamedTable
    masks: Kept[Bools] | Each[Bools]
    counts: Ints

    def within(self, numbers: Ints) -> Each[Ints]:
        """Rising numbers, as numbers among each block's selected rows."""
        return by_block(numbers, self.counts)

    def positions(self, numbers: Ints) -> Ints:
        """Where in the table the rows with these rising numbers are."""
        if self.height == self.table.height:
            return numbers
        parts = self.table.pool.map(_positions, self.masks, self.within(numbers), self.table.starts)
        return np.concatenate(list(parts))

    def take(self, numbers: Ints) -> pl.DataFrame:
        """The typed rows with these numbers, in the order given."""
        order = np.argsort(numbers)
        return self.table.take(self.positions(numbers[order]))[np.argsort(order)]

    @classmethod
    def of(cls, table: StreamedTable, kept: Bools) -> "Selection":
        """The rows that a mask over a small table marks."""
        masks = np.split(kept, np.cumsum(table.counts)[:-1])
        return cls(table, Each(masks), np.array([mask.sum() for mask in masks]))


class _Sieved(NamedTuple):
    kept: int
    meeting: int
    set_aside: dict[str, Ints]
    """The first positions for each reason."""
    extents: dict[str, Extent]


class Sieve(NamedTuple):
    """What a row must have to take part. Nothing in it looks at another row."""

    totals: Sequence[int] = ()
    """Positions to leave out."""
    where: str | None = None
    weight: str | None = None
    usable: Usable | None = None

    def select(self, table: StreamedTable) -> tuple[Selection, list[_Sieved]]:
        """The rows that pass, and what each block saw."""
        pool, blocks = table.pool, table.blocks
        found = frozenset().union(*pool.map(_found, blocks, self.where) if self.where else ())
        masks, parts = pool.keep("Choosing rows", self._sieve, blocks, table.starts, found)
        return Selection(table, masks, np.array([part.kept for part in parts])), parts

    def _sieve(self, block: Typed, start: int, found: Found) -> tuple[Bools, _Sieved]:
        frame, set_aside = block.frame, {}
        kept = np.ones(len(frame), bool)
        if self.where:
            kept &= matching_rows(frame, self.where, found).to_numpy()
        meeting, tests = int(kept.sum()), {}
        kept[[row - start for row in self.totals if 0 <= row - start < len(kept)]] = False
        if self.weight:
            tests[NO_WEIGHT] = weighted_rows(frame[self.weight], kept, lambda row: start + row + 1)
        if self.usable:
            tests[NO_VALUE] = self.usable(frame, kept)
        for reason, passes in tests.items():
            set_aside[reason] = np.flatnonzero(kept & ~passes)[:_MOST_LISTED] + start
            kept &= passes
        numbers = () if self.usable else (c for c in block.rows(kept) if c.dtype.is_numeric())
        extents = {column.name: Extent.of(column) for column in numbers if column.count()}
        return kept, _Sieved(int(kept.sum()), meeting, set_aside, extents)


def _found(block: Typed, where: str) -> Found:
    return found_values(block.frame, where)


def sample_options(options: Options) -> Options:
    """The options for a sample, whose rows are chosen already and are no totals of each other."""
    return replace(options, where=None, keep_totals=True, skip_aggregates=False)


class Decided(NamedTuple):
    """What a job makes of a table, or of a sample of it."""

    survey: Table
    roles: Roles
    likeness: Likeness


def select_rows(
    table: StreamedTable, options: Options, decide: Callable[[Table, bool], Decided]
) -> tuple[Decided, Selection]:
    """What `decide` makes of the table, and the rows to cluster.

    `decide` is told whether it sees a sample. Of a large table it does, and the rows are then
    sieved here. The roles that come back say nothing of which rows are kept.
    """
    if table.is_small:
        decided = decide(table.survey, False)
        return decided, Selection.of(table, decided.roles.kept)
    where = options.where
    weight = (
        None if options.method == "buddy" else Wishes.of(options, table.survey).single("weight")
    )
    totals = {} if options.keep_totals else grand_totals(table)
    eligible, parts = Sieve(list(totals), where, weight).select(table)
    meeting = sum(part.meeting for part in parts)
    notes = [meeting_note(where, meeting, table.height)] if where else []
    if weight and not eligible.height:
        raise no_weight(weight)
    size = min(survey_size(table.survey.data.width), eligible.height)
    rows = eligible.take(np.sort(np.random.default_rng(0).choice(eligible.height, size, False)))
    extents = Extent.merged(part.extents for part in parts)
    sample = replace(table.survey, data=rows, original=rows, row_numbers=None, extents=extents)
    survey, roles, likeness = decide(sample, True)

    usable = partial(_usable, roles, likeness)
    selection, parts = Sieve(list(totals), where, weight, usable).select(table)
    listed = (
        (int(row), why) for part in parts for why, rows in part.set_aside.items() for row in rows
    )
    notes += [
        f"The columns were given their roles from a sample of {size:,} rows. Subtotals and "
        "duplicates among the rows were not looked for."
    ]
    if lost := meeting - selection.height:
        notes.append(f"Set aside, as a total or with no weight or value: {counted(lost, 'row')}.")
    set_aside = dict(sorted(listed)[:_MOST_LISTED]) | totals
    roles = replace(roles, rows_set_aside=set_aside, notes=notes, caveats=[])
    require_rows(survey, selection.height)
    return Decided(survey, roles, likeness), selection


def _usable(roles: Roles, likeness: Likeness, frame: pl.DataFrame, kept: Bools) -> Bools:
    if shapes := [(by, names) for by, names in likeness.shapes if by != "embedding"]:
        block, parts = Table(frame, frame, ""), [name for _, names in shapes for name in names]
        kept = with_a_shape(block, replace(roles, kept=kept), shapes[0][0], parts).kept
    used = [name for name, role in roles.columns.items() if role.use == "cluster"]
    return kept & has_values(frame, used)


def _positions(mask: Bools, numbers: Ints, start: int) -> Ints:
    return np.flatnonzero(mask)[numbers] + start
