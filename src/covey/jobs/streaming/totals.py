"""Find a grand total at either end of a large streamed table."""

from dataclasses import replace

import numpy as np
import polars as pl

from covey.jobs.streaming.frames import Typed
from covey.jobs.streaming.reading import StreamedTable
from covey.table.roles.kinds import find_kinds
from covey.table.roles.totals import find_totals

_ROWS_AT_EACH_END = 500
_LEAST_SHARE = 0.2  # A total holds half of its column's sum.


def grand_totals(table: StreamedTable) -> dict[int, str]:
    """The reason for each such position. One row of sums stands for all between the ends."""
    survey, height, count = table.survey, table.height, _ROWS_AT_EACH_END
    names = [column.name for column in survey.data if column.dtype.is_numeric()]
    sums = np.sum(list(table.pool.map(_sums, table.blocks, names)), axis=0)
    positions = np.r_[:count, height - count : height]
    ends = table.take(positions).cast(dict.fromkeys(names, pl.Float64))
    values = np.array([ends[name].fill_null(0.0) for name in names]).reshape(-1, len(ends))
    if not ((values.max(axis=1) >= _LEAST_SHARE * sums) & (values.min(axis=1) >= 0)).any():
        return {}
    between = pl.DataFrame([sums - values.sum(axis=1)], names, orient="row")
    rows = pl.concat([ends[:count], between, ends[count:]], how="diagonal")
    outline = replace(survey, data=rows, original=rows, row_numbers=None)
    proven = find_totals(outline, find_kinds(survey.data, survey.declared)).proven
    largest = np.unique(values.argmax(axis=1))
    return {
        int(positions[at]): "is the total of all other rows"
        for at in largest
        if at + (at >= count) in proven
    }


def _sums(block: Typed, names: list[str]) -> list[float]:
    return [float(block.frame[name].cast(pl.Float64).sum()) for name in names]
