"""Remove what is common to each period, such as inflation."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.errors import CoveyError
from covey.table.names import matched_headers
from covey.table.table import Table
from covey.table.wording import quoted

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

    def apply(self, table: Table) -> Table:
        """The table in relative terms. A new period takes its level from its own rows."""
        headers = matched_headers([self.time, *self.columns], table.data.columns)
        if self.time not in headers:
            raise CoveyError(
                f"{table.name} lacks {quoted(self.time)}, which the model needs to remove each "
                "period's level. Add or rename the column."
            )
        periods, codes = _numbered(table.data[headers[self.time]])
        saved = {period: at for at, period in enumerate(self.periods)}
        places = [saved.get(period, -1) for period in periods]
        relative = []
        for name, is_amount, levels in zip(self.columns, self.is_amount, self.levels, strict=True):
            if name in headers:
                values = _floats(table.data[headers[name]])
                level = np.append(levels, np.inf)[places]
                own = _means(_additive(values, is_amount), codes, len(periods))
                level = np.nan_to_num(np.where(np.isfinite(level), level, own))[codes]
                values = 100 * values / np.exp(level) if is_amount else values - level
                relative.append(pl.Series(headers[name], values, nan_to_null=True))
        note = (
            f"Figures are relative to each {quoted(self.time)}: amounts as percent of its typical "
            "value, and columns with negative values as differences from it."
        )
        # A typed labels file takes numbers from `data` wherever `original` holds them as text.
        original = table.original.with_columns(table.data[each.name] for each in relative)
        data = table.data.with_columns(relative)
        return replace(table, data=data, original=original, notes=[*table.notes, note])


def fit_levels(
    frame: pl.DataFrame, kept: Bools, entity: str, time: str, columns: list[str]
) -> PeriodLevels:
    """Levels from a fit of entity and period effects, so that who is absent does not move them."""
    frame = frame.filter(kept)
    (periods, when), (entities, who) = _numbered(frame[time]), _numbered(frame[entity])
    is_amount, levels = [], np.empty((len(columns), len(periods)))
    for at, name in enumerate(columns):
        values = _floats(frame[name])
        is_amount.append(not (values < 0).any())
        values = _additive(values, is_amount[-1])
        effects = np.zeros(len(entities))
        for _ in range(_ROUNDS):
            levels[at] = _means(values - effects[who], when, len(periods))
            effects = _means(values - levels[at, when], who, len(entities))
    return PeriodLevels(time, columns, is_amount, periods, np.nan_to_num(levels, nan=np.inf))


def _numbered(column: pl.Series) -> tuple[list[str], Ints]:
    words = column.cast(pl.String).str.strip_suffix(".0").fill_null("")
    return words.unique().sort().to_list(), words.rank("dense").to_numpy().astype(np.intp) - 1


def _floats(column: pl.Series) -> Floats:
    return column.cast(pl.Float64, strict=False).to_numpy()


def _additive(values: Floats, is_amount: bool) -> Floats:
    """A zero says nothing of the level of the amounts beside it."""
    return np.log(np.where(values > 0, values, np.nan)) if is_amount else values


def _means(values: Floats, codes: Ints, count: int) -> Floats:
    known = ~np.isnan(values)
    sizes = np.bincount(codes[known], minlength=count)
    return np.bincount(codes[known], values[known], count) / np.where(sizes, sizes, np.nan)
