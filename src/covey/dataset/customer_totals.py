"""Sum a purchase log's lines by customer, in bounded memory.

Customers and events are known by 64-bit hashes, so that every column is a plain number.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.dataset.base import RowSubset, TypedChunk
from covey.engines.executor import Distributed
from covey.table.cell_format import MISSING_TEXT

NEVER = 2**31 - 1
"""The first day of a customer who only returned goods. Its negative is their last."""
_RETURN = 0  # In place of an event's hash.
_EVENTS_PER_PASS = 1_000_000
_TOTALS = (
    pl.col("first").min(),
    pl.col("last").max(),
    pl.col("value").sum(),
    pl.col("start").min(),
    pl.col("end").max(),
)


class LogColumns(NamedTuple):
    """Where a log has what is summed."""

    keys: list[str]
    time: str
    event: str | None
    value: pl.Expr
    last_day: int | None
    """Later lines are left out. Days count from 1970."""


def day_numbers(times: pl.Series) -> pl.Series:
    """Days from 1970, of dates, of digits such as 20240131, or of Unix seconds or milliseconds."""
    if times.dtype.is_numeric():
        whole = pl.first().cast(pl.Int64, strict=False)
        digits = pl.when(whole.is_between(10**7, 10**8)).then(whole).cast(pl.String)
        return (
            times.to_frame()
            .select(
                pl.when(whole.is_between(10**11, 10**13))
                .then(whole // 86_400_000)
                .when(whole.is_between(10**8, 10**10))
                .then(whole // 86_400)
                .otherwise(digits.str.to_date("%Y%m%d", strict=False).to_physical())
                .cast(pl.Int32)
            )
            .to_series()
        )
    return times.dt.date().to_physical()


def customer_totals(lines: RowSubset, log: LogColumns) -> tuple[pl.DataFrame, Counter[str]]:
    """A row for each customer, in order of appearance, and counts of the unusual lines.

    The columns are the `first` and `last` day of a purchase, the number of `events`, the net
    `value`, and the indices of the lines at the `start` and the `end`.
    """
    columns = [*log.keys, log.time, *filter(None, [log.event]), *log.value.meta.root_names()]
    if len(lines.counts) == 1:
        ((events, tally),) = lines.map(_plain_lines, 0, log, columns=columns)
        return _by_customer(events).sort("start"), tally
    kept, tallies = lines.keep("Rolling up the lines", _events, lines.starts, log, columns=columns)
    tally = sum(tallies, Counter[str]())
    return pl.concat(map(_by_customer, _passes(lines, kept, tally["events"]))).sort("start"), tally


def _plain_lines(
    frame: pl.DataFrame, start: int, log: LogColumns
) -> tuple[pl.LazyFrame, Counter[str]]:
    """The lines that count, in the columns of `_TOTALS`, and how many were unusual in each way."""
    day, value = day_numbers(frame[log.time]), frame.with_columns(v=log.value)["v"]
    known = frame[log.keys].select(pl.all_horizontal(pl.all().is_not_null())).to_series()
    dated = known & day.is_not_null()
    counts = dated if log.last_day is None else dated & (day <= log.last_day).fill_null(False)
    has_value = value.is_finite().fill_null(False)
    is_return = has_value & (value < 0)
    tally = Counter(
        anonymous=len(frame) - int(known.sum()),
        undated=int((known & ~dated).sum()),
        later=int((dated & ~counts).sum()),
        lines=int(counts.sum()),
        valueless=int((counts & ~has_value).sum()),
        returns=int((counts & is_return).sum()),
    )
    keys = frame[log.keys]
    plain = pl.LazyFrame(
        {
            "customer": keys.hash_rows() if keys.width > 1 else keys.to_series().hash(),
            "event": _event_hashes(frame, log),
            "day": day,
            "value": value,
        }
    ).with_row_index("line")
    bought, line = pl.when(~pl.lit(is_return)), pl.col("line").cast(pl.Int64) + start
    return plain.select(
        pl.col("customer").reinterpret(signed=True),
        event=bought.then(pl.col("event").reinterpret(signed=True)).otherwise(_RETURN),
        first=bought.then("day").otherwise(NEVER),
        last=bought.then("day").otherwise(-NEVER),
        value=pl.when(has_value).then("value").otherwise(0.0),
        start=line,
        end=line,
    ).filter(counts), tally


def _event_hashes(frame: pl.DataFrame, log: LogColumns) -> pl.Series:
    """Lines that name no event are told apart by their time."""
    if log.event is None:
        return frame[log.time].hash(1)
    events = frame[log.event]
    hashes, is_blank = events.hash(1), events.is_null()
    if events.dtype == pl.String:
        is_blank |= hashes.is_in(pl.Series(MISSING_TEXT).hash(1).implode())
    return frame[log.time].hash(1).zip_with(is_blank, hashes) if is_blank.any() else hashes


def _by_customer(events: pl.LazyFrame) -> pl.DataFrame:
    distinct = pl.col("event").n_unique().cast(pl.Int64) - (pl.col("event") == _RETURN).any()
    return events.group_by("customer").agg(*_TOTALS, events=distinct).collect()


def _events(frame: pl.DataFrame, start: int, log: LogColumns) -> tuple[TypedChunk, Counter[str]]:
    """A chunk's lines summed by event, and sorted so that a pass reads one slice of them."""
    plain, tally = _plain_lines(frame, start, log)
    events = plain.group_by("customer", "event").agg(_TOTALS).sort("customer", "start").collect()
    return TypedChunk(events), tally + Counter(events=len(events))


def _passes(lines: RowSubset, kept: Distributed[TypedChunk], count: int) -> Iterator[pl.LazyFrame]:
    """All events of some customers at a time, since one event may span several chunks."""
    passes = count // _EVENTS_PER_PASS + 1
    bounds = np.array([2**64 * at // passes - 2**63 for at in range(1, passes)], np.int64)
    for at in range(passes):
        yield pl.concat(lines.executor.map(_slice, kept, bounds, at)).lazy()


def _slice(events: TypedChunk, bounds: np.ndarray, at: int) -> pl.DataFrame:
    ends = [0, *events.frame["customer"].to_numpy().searchsorted(bounds), len(events.frame)]
    return events.frame[ends[at] : ends[at + 1]]
