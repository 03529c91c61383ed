"""A saved model at work on a streamed table."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from covey.arrays import Bools
from covey.engines.pool import Pool
from covey.jobs.options import NewRowOptions
from covey.jobs.streaming.census import Counts
from covey.jobs.streaming.frames import Typed
from covey.jobs.streaming.labels import Labelled
from covey.jobs.streaming.opening import hold_pieces
from covey.jobs.streaming.reading import read_streamed
from covey.jobs.streaming.selection import Selection, Sieve
from covey.jobs.streaming.totals import grand_totals
from covey.model.model import Assignment, Model
from covey.table.roles.assign import meeting_note


def select_new_rows(pool: Pool, model: Model, source: Any, options: NewRowOptions) -> Selection:
    """Read `source` as the model's own table was read, and choose the rows that it can place."""
    pieces = hold_pieces(pool, source, options, options.memory_bytes())
    table = read_streamed(pool, pieces, options, model.reading_formats)
    model.require_columns(table.survey)
    if table.is_small:
        return Selection.of(table, model.placeable(table.survey, options.where))
    totals = [] if model.keep_totals else list(grand_totals(table))
    selection, parts = Sieve(totals, options.where, None, partial(_has_values, model)).select(table)
    if options.where:
        meeting_note(options.where, sum(part.meeting for part in parts), table.height)
    return selection


def place_new_rows(model: Model, selection: Selection) -> tuple[Labelled, Counts]:
    """Every row in its group, and the sums for each group."""
    table = selection.table
    placed, counts = table.pool.keep(
        "Placing the rows", _place, table.blocks, selection.masks, model
    )
    return Labelled(selection, placed, np.arange(model.k)), Counts.summed(counts)


def _has_values(model: Model, frame: pl.DataFrame, kept: Bools) -> Bools:
    return model.has_values(frame)


def _place(block: Typed, mask: Bools, model: Model) -> tuple[Assignment, Counts]:
    placed = model.assign_rows(block.rows(mask))
    return placed, Counts.of(placed, None, model.k)
