"""Remove what is common to each period, such as inflation."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints
from covey.dataset.base import Dataset, RowSubset
from covey.errors import CoveyError
from covey.table.column_names import matched_headers
from covey.table.messages import quoted
from covey.table.roles.kinds import as_floats

_ROUNDS = 20


@dataclass(frozen=True)
class PeriodLevels:
    """Amounts become percent of their period's level; signed values, differences from it."""

    time: str
    columns: list[str]
    is_amount: list[bool]
    periods: list[str]
    levels: Floats
    """Columns by periods; of amounts, the logarithm. Infinite where no value was seen."""

    def __post_init__(self) -> None:
        shape = len(self.columns), len(self.periods)
        if self.levels.shape != shape or len(self.is_amount) != shape[0]:
            raise ValueError("The periods' levels differ in shape.")

    def apply(self, dataset: Dataset) -> Dataset:
        """The dataset in relative terms. A new period takes its level from its own rows."""
        table, rows = dataset.schema_sample, dataset.all_rows()
        headers = matched_headers([self.time, *self.columns], table.data.columns)
        if self.time not in headers:
            raise CoveyError(
                f"{table.name} lacks {quoted(self.time)}, which the model needs to remove each "
                "period's level. Add or rename the column."
            )
        time = headers[self.time]
        periods, codes = _numbered(rows.gather([time]).to_series())
        saved = {period: at for at, period in enumerate(self.periods)}
        places, known = [saved.get(period, -1) for period in periods], {}
        for name, is_amount, levels in zip(self.columns, self.is_amount, self.levels, strict=True):
            if name in headers:
                level = np.append(levels, np.inf)[places]
                if np.isinf(level).any():
                    values = as_floats(rows.gather([headers[name]]).to_series())
                    values = _additive(values, is_amount)
                    level = np.where(np.isinf(level), _means(values, codes, len(periods)), level)
                known[headers[name]] = is_amount, np.nan_to_num(level)
        note = (
            f"Figures are relative to each {quoted(self.time)}: amounts as percent of its typical "
            "value, and columns with negative values as differences from it."
        )
        dataset = replace(dataset, schema_sample=replace(table, notes=[*table.notes, note]))
        return dataset.transformed(
            "Removing each period's level", partial(_relative, time, periods, known)
        )


def _relative(
    time: str, periods: list[str], known: dict[str, tuple[bool, Floats]], frame: pl.DataFrame
) -> pl.DataFrame:
    codes = _period_names(frame[time]).cast(pl.Enum(periods)).to_physical().to_numpy()
    relative = []
    for name, (is_amount, levels) in known.items():
        values, level = as_floats(frame[name]), levels[codes]
        values = 100 * values / np.exp(level) if is_amount else values - level
        relative.append(pl.Series(name, values, nan_to_null=True))
    return frame.with_columns(relative)


def fit_levels(rows: RowSubset, entity: str, time: str, columns: list[str]) -> PeriodLevels:
    """Levels from a fit of entity and period effects, so that who is absent does not move them.

    One column of values is in memory at a time.
    """
    frame = rows.gather([entity, time])
    (periods, when), (entities, who) = _numbered(frame[time]), _numbered(frame[entity])
    is_amount, levels = [], np.empty((len(columns), len(periods)))
    for at, name in enumerate(columns):
        values = as_floats(rows.gather([name]).to_series())
        is_amount.append(not (values < 0).any())
        values = _additive(values, is_amount[-1])
        effects = np.zeros(len(entities))
        for _ in range(_ROUNDS):
            levels[at] = _means(values - effects[who], when, len(periods))
            effects = _means(values - levels[at, when], who, len(entities))
    return PeriodLevels(time, columns, is_amount, periods, np.nan_to_num(levels, nan=np.inf))


def _period_names(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.strip_suffix(".0").fill_null("")


def _numbered(column: pl.Series) -> tuple[list[str], Ints]:
    words = _period_names(column)
    return words.unique().sort().to_list(), words.rank("dense").to_numpy().astype(np.intp) - 1


def _additive(values: Floats, is_amount: bool) -> Floats:
    """Values on an additive scale: for amounts the logarithm, in which a zero is missing."""
    return np.log(np.where(values > 0, values, np.nan)) if is_amount else values


def _means(values: Floats, codes: Ints, count: int) -> Floats:
    known = ~np.isnan(values)
    sizes = np.bincount(codes[known], minlength=count)
    return np.bincount(codes[known], values[known], count) / np.where(sizes, sizes, np.nan)
