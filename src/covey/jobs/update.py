"""Fold new rows into a saved model. Its preparation, numbers and names stay as they are."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from covey import progress
from covey.arrays import Bools, Floats
from covey.engines.threads import serial_blas, thread_limit
from covey.errors import CoveyError
from covey.jobs.engine import STREAMING, choose_engine, in_memory
from covey.jobs.options import UpdateOptions
from covey.jobs.outputs import require_replaceable
from covey.methods.folding import folded, group_sums, has_centres
from covey.model.model import Model, place
from covey.table.roles.assign import weighted_rows
from covey.table.table import Table
from covey.table.wording import counted

if TYPE_CHECKING:
    from covey.jobs.streaming.frames import Typed


class _Tally(NamedTuple):
    sums: Floats
    """By the placer's own numbers."""
    rows: int
    outliers: int


def update(model: str | Path | Model, source: Any, options: UpdateOptions) -> Model:
    """The model with each centre moved to the mean of its old rows and its new ones."""
    targets = [] if options.out is None else [Path(options.out).expanduser()]
    if not isinstance(model, Model):
        require_replaceable(targets, [Path(model).expanduser()], options.overwrite)
        model = Model.load(model)
    if not has_centres(model.placer) or model.weights is None:
        raise CoveyError(
            "This model's groups have no centres to move. Fit one with --method kmeans, or run "
            "`covey cluster` on all rows with --align, which keeps the numbers and names."
        )
    with thread_limit(options.threads), serial_blas:
        table, (sums, rows, outliers) = _sum_source(model, source, options)
    if not sums[:, -1].any():
        raise CoveyError(f"No row of {table.name} has a value to go by. Give other rows.")
    for caveat in table.caveats:
        progress.notice(caveat)
    if outliers > rows / 2:
        raise CoveyError(
            f"The model was not updated: {outliers:,} of the {counted(rows, 'row')} of "
            f"{table.name} are outliers to it. Check their units, categories and decimal mark "
            "(--decimal). If the data have really changed, run `covey cluster` with --align."
        )
    placer = folded(model.placer, model.weights[model.numbers], sums)
    weights = model.weights + sums[np.argsort(model.numbers), -1]
    # Shares count rows. Of a weighted model, the rows behind each weight are not known.
    shares = weights / weights.sum() if model.weight_column is None else model.shares
    updated = replace(model, placer=placer, shares=shares, weights=weights)
    require_replaceable(targets, table.paths, options.overwrite)
    for target in targets:
        updated.save(target)
    return updated


def _sum_source(model: Model, source: Any, options: UpdateOptions) -> tuple[Table, _Tally]:
    engine = choose_engine(source, options, options.pivots or model.reshapes)
    if engine not in STREAMING:
        table = model.read(in_memory(source), options)
        return table, _sum_rows(table.data, model.placeable(table, options.where), 0, model)

    from covey.jobs.streaming.new_rows import select_new_rows
    from covey.jobs.streaming.opening import opened

    with opened(engine, options) as pool:
        selection = select_new_rows(pool, model, source, options)
        rows = selection.table
        parts = list(pool.map(_sum_block, rows.blocks, selection.masks, rows.starts, model))
    pool.close()
    sums, counts, outliers = zip(*parts, strict=True)
    return rows.survey, _Tally(np.sum(sums, 0), sum(counts), sum(outliers))


def _sum_block(block: "Typed", kept: Bools, start: int, model: Model) -> _Tally:
    return _sum_rows(block.frame, kept, start, model)


def _sum_rows(frame: pl.DataFrame, kept: Bools, start: int, model: Model) -> _Tally:
    weights = None
    if (column := model.row_weights(frame)) is not None:
        kept = kept & weighted_rows(column, kept, lambda row: start + row + 1)
        weights = column.filter(kept).cast(pl.Float64).to_numpy()
    frame = frame.filter(kept)
    points = model.encode(frame)
    placed = place(points, model.placer, model.fences)
    outliers = int((placed.outlier | model.has_unseen_value(frame)).sum())
    return _Tally(group_sums(points, placed.labels, weights, model.k), len(frame), outliers)
