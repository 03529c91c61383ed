"""Find the totals among the rows of a table that is too large to search as it is."""

from dataclasses import replace

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.dataset.base import Dataset, TypedChunk
from covey.table.roles.kinds import Role, as_floats
from covey.table.table import Table
from covey.table.totals import Totals, find_totals, measure_columns

_TOTAL_COLUMNS = 8
_LEAST_SHARE = 1 / 2000  # Of a column's sum, for a row of a large table to be a possible total.
_MOST_GATHERED = 8_000_000  # Cells.
_BINS = 20_000


def find_large_totals(dataset: Dataset, table: Table, kinds: dict[str, Role]) -> Totals:
    """The totals of a dataset, of which `table` is a sample with the whole's extents.

    Nothing is searched unless some rows hold a notable share of a column's sum. A table too large
    to bring together is condensed: those rows stay, and short runs of the others are summed.
    """
    measures = measure_columns(table.data, kinds)
    least = {
        name: _LEAST_SHARE * extent.total
        for name in measures[:_TOTAL_COLUMNS]
        if (extent := table.extents[name]).low >= 0 and extent.high > _LEAST_SHARE * extent.total
    }
    if not least:
        return Totals({}, [], [])
    everything, sizes = dataset.all_rows(), None
    if dataset.height * table.data.width <= _MOST_GATHERED:
        frame, positions = everything.gather(), np.arange(dataset.height)
    else:
        large = everything.filter(_exceeds, least)
        frame, positions, sizes = _condensed(
            dataset, large.positions(np.arange(large.height)), measures
        )
    found = find_totals(replace(table, data=frame, original=frame), kinds, sizes)
    proven = {int(positions[row]): why for row, why in found.proven.items() if positions[row] >= 0}
    return Totals(proven, positions[found.aggregates].tolist(), positions[found.suspected].tolist())


def _condensed(
    dataset: Dataset, kept: Ints, measures: list[str]
) -> tuple[pl.DataFrame, Ints, Ints]:
    """The `kept` rows among sums of the others; their positions, or -1; and the rows in each."""
    grid = np.arange(0, dataset.height, dataset.height // _BINS)
    starts = np.setdiff1d(np.concatenate([grid, kept, kept + 1]), dataset.height)
    sums = np.zeros((len(starts), len(measures)))
    for first, part in dataset.executor.map(
        _sum_runs, dataset.chunks, dataset.starts, starts, measures
    ):
        sums[first : first + len(part)] += part
    is_kept = pl.Series(np.isin(starts, kept))
    labels = dataset.take(kept)[pl.select(pl.when(is_kept).then(is_kept.cum_sum() - 1)).to_series()]
    frame = labels.with_columns(pl.DataFrame(sums, measures, orient="row"))
    return frame, np.where(is_kept, starts, -1), np.diff(starts, append=dataset.height)


def _sum_runs(chunk: TypedChunk, start: int, starts: Ints, names: list[str]) -> tuple[int, Floats]:
    """The number of the run in which the chunk begins, and its sums for each run from there."""
    first, stop = starts.searchsorted([start + 1, start + len(chunk.frame)])
    cuts = np.append(0, starts[first:stop] - start)
    columns = (np.nan_to_num(as_floats(chunk.frame[name])) for name in names)
    return first - 1, np.column_stack([np.add.reduceat(column, cuts) for column in columns])


def _exceeds(frame: pl.DataFrame, least: dict[str, float]) -> Bools:
    return np.any([as_floats(frame[name]) > value for name, value in least.items()], axis=0)
