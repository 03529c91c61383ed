"""Roll a purchase log up to each customer's recency, frequency, value and tenure."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import polars as pl

from covey.dataset.base import Dataset, RowSubset
from covey.dataset.customer_totals import NEVER, LogColumns, customer_totals, day_numbers
from covey.dataset.in_memory import InMemoryDataset, for_caller
from covey.dataset.meaning import with_formats
from covey.dataset.row_filter import filter_where
from covey.errors import CoveyError
from covey.io.read import type_cells
from covey.table.arithmetic import parse_arithmetic
from covey.table.cell_format import CellFormat
from covey.table.column_names import (
    find_column,
    matched_headers,
    present_columns,
    select_columns,
    unique_names,
)
from covey.table.infer_dates import parse_dates
from covey.table.log_columns import PROBE_LINES, STEADY
from covey.table.messages import all_quoted, counted, quoted
from covey.table.parse_failures import report_parse_failures
from covey.table.read_options import ReadOptions
from covey.table.table import Cells, Decision, Pivot, RollUp, Table, Valued

_SHORT_SPAN = 0.75
"""The length of a new log, over that of the model's, under which their sums do not compare."""
_COHORT = 0.25


def with_saved_log(options: ReadOptions, saved: Pivot | None) -> ReadOptions:
    """The options under which a model's log was read."""
    if saved is None or saved.rollup is None:
        return options
    time, event, *_ = *saved.items, None
    own = {"rows": saved.rows, "time": time, "event": event, "values": saved.rollup.expression}
    return replace(options, items=None, combine=None, absent=None, **own)  # type: ignore[arg-type]


def rolled_up(
    dataset: Dataset, options: ReadOptions, formats: dict[str, CellFormat], saved: Pivot | None
) -> Dataset:
    """The log rolled up as a model's was, or as the options ask.

    The lines are read chunk by chunk. The result, with a row for each customer, is held in memory.
    """
    table = dataset.schema_sample
    saved = saved if saved and saved.rollup else None
    if saved is not None and not saved.applies_to(table.data.columns):
        return dataset  # It may have been rolled up already.
    pivot = saved or _plan(table, options)
    log = _log_columns(table, pivot, options)
    lines, notes = filter_where(dataset.all_rows(), options.lines, "--lines", "line")
    totals, tally, key_formats = _totals(lines, log, options)
    buyers = totals.filter(pl.col("first") < NEVER)
    if buyers.is_empty():
        raise CoveyError(
            f"No line of {table.name} is a purchase with a customer and a time"
            + (f" up to {options.as_of}. Give a later --as-of." if tally["later"] else "")
            + ("" if tally["later"] else ". Check --rows, --time and the sign of --values.")
        )
    fitted = saved.rollup if saved else None
    rollup, why = _period(buyers, log, pivot, fitted)
    dated = f"Recency and tenure are days before {_date(rollup.as_of)}, {why}."
    caveats = [*_line_caveats(tally, log, len(totals) - len(buyers)), *_stray_dates(buyers, log)]
    if fitted:
        caveats += [dated] * (log.last_day is None) + list(_other_span(rollup, fitted))
    chosen = [Decision(dated, "--as-of DATE")] * (log.last_day is None)
    table = replace(
        table,
        notes=[*table.notes, *notes, _definitions(tally, log, rollup, len(totals))],
        caveats=[*table.caveats, *caveats],
        decisions=[*table.decisions, *chosen],
        pivot=replace(pivot, rows=log.keys, rollup=rollup),
    )
    table = _customers(lines, table, totals, options, formats | key_formats)
    dataset.executor.close()
    if (index := dataset.pandas_index) is not None:
        index = for_caller(table.data[log.keys], dataset).set_index(log.keys).index
    return InMemoryDataset.of(table, dataset.engine, index)


def _plan(table: Table, options: ReadOptions) -> Pivot:
    names, given = table.data.columns, options.values
    rows = select_columns(options.rows, names, "--rows")
    items = [find_column(str(options.time), names, "--time")]
    items += [find_column(options.event, names, "--event")] if options.event else []
    if twice := [name for name in items if name in rows]:
        raise CoveyError(
            f"--rows names {quoted(twice[0])}, and so does --time or --event. Take it out of one."
        )
    expression = ",".join(given) if isinstance(given, list | tuple) else str(given or "")
    operands = parse_arithmetic(expression, names).meta.root_names() if expression else []
    values = [Valued(name, "sum", True) for name in dict.fromkeys(operands)]
    formats = {name: table.formats[name] for name in [items[0], *operands]}
    rollup = RollUp(expression or None)
    return Pivot(rows, items, values or [Valued(None, "sum", True)], formats, rollup=rollup)


def _log_columns(table: Table, pivot: Pivot, options: ReadOptions) -> LogColumns:
    """What the pivot reads, under this table's own headers."""
    assert pivot.rollup is not None
    headers = matched_headers(pivot.sources, table.data.columns)
    if absent := [name for name in pivot.sources if name not in headers]:
        raise CoveyError(
            f"{table.name} lacks {all_quoted(absent)}, which the model needs to roll it up. "
            "Add or rename the column."
        )
    time, event, *_ = *(headers[name] for name in pivot.items), None
    _require_dates(table.data[time])
    operands, value = [headers[each.column] for each in pivot.values if each.column], pl.lit(0.0)
    for column in map(table.data.get_column, operands):
        if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
            raise CoveyError(
                f"--values: {quoted(column.name)} holds no numbers. Read it with --as-number, or "
                "choose another column."
            )
    if pivot.rollup.expression:
        value = parse_arithmetic(pivot.rollup.expression, operands)
    last_day = _given_day(options, table.formats[str(time)])
    return LogColumns([headers[name] for name in pivot.rows], str(time), event, value, last_day)


def _require_dates(times: pl.Series) -> None:
    times = times.drop_nulls().head(PROBE_LINES)
    could = times.dtype.is_numeric() or times.dtype in (pl.Date, pl.Datetime)
    if not could or day_numbers(times).count() <= len(times) / 2:
        raise CoveyError(
            f"--time: {quoted(times.name)} holds no dates. Choose a column of dates, of digits "
            "such as 20240131, or of Unix times."
        )


def _given_day(options: ReadOptions, format: CellFormat) -> int | None:
    if options.as_of is None:
        return None
    given = options.as_of
    text = given.isoformat()[:10] if isinstance(given, date) else str(given).strip()
    times = parse_dates(pl.Series([text]), options.date_order or format.date_order)
    day = day_numbers(pl.Series([int(text[:14])]) if text.isdecimal() else times).item()
    if day is None:
        raise CoveyError(f"--as-of cannot be {quoted(text)}. Give a date, such as 2024-12-31.")
    return int(day)


def _totals(
    lines: RowSubset, log: LogColumns, options: ReadOptions
) -> tuple[pl.DataFrame, Counter[str], dict[str, CellFormat]]:
    """As `customer_totals`, with the formats of the keys.

    Keys of text are first compared as they stand, which is quicker. If some prove to be padded
    copies of others, or to spell "no value", all are typed and the lines are summed again.
    """
    totals, tally = customer_totals(lines, log)
    if totals.is_empty():
        return totals, tally, {}
    keys = _typed(Cells(lines.take(totals["start"].to_numpy())[log.keys]), options, {})
    if keys.data.drop_nulls().n_unique() < len(totals):
        tidy = lines.dataset.transformed("Typing the keys", partial(with_formats, keys.formats))
        totals, tally = customer_totals(replace(lines, dataset=tidy), log)
    return totals, tally, keys.formats


def _period(
    buyers: pl.DataFrame, log: LogColumns, pivot: Pivot, fitted: RollUp | None
) -> tuple[RollUp, str]:
    """The roll-up with its dates, and where the as-of date comes from.

    A model's date only moves forward: a few lapsed customers, given alone, must not look recent.
    """
    assert pivot.rollup is not None
    first, last = buyers.select(pl.col("first").min(), pl.col("last").max()).row(0)
    day, why = last, "the last purchase in the log"
    if log.last_day is not None:
        day, why = log.last_day, "as asked"
    elif fitted and fitted.as_of > last:
        day, why = fitted.as_of, "the model's own date, since the log ends earlier. See --as-of"
    return replace(pivot.rollup, as_of=day, days=day - first + 1), why


def _measures(totals: pl.DataFrame, rollup: RollUp) -> pl.DataFrame:
    """The four measures. They are blank for a customer who never bought."""
    measures = {
        "recency": rollup.as_of - pl.col("last").cast(pl.Int64),
        "frequency": pl.col("events"),
        # Sums differ in their last digits with the order of the terms, and so with the engine.
        "value": pl.col("value").round(8).round_sig_figs(12) + 0.0,
        "tenure": rollup.as_of - pl.col("first").cast(pl.Int64),
    }
    bought = pl.when(pl.col("first") < NEVER)
    frame = totals.select(bought.then(each).alias(name) for name, each in measures.items())
    return frame if rollup.expression else frame.drop("value")


def _customers(
    lines: RowSubset,
    table: Table,
    totals: pl.DataFrame,
    options: ReadOptions,
    formats: dict[str, CellFormat],
) -> Table:
    """The table of the keys, the columns that describe a customer, and the measures."""
    assert table.pivot is not None and table.pivot.rollup is not None
    dataset, keys, measures = lines.dataset, table.pivot.rows, _measures(totals, table.pivot.rollup)
    measures.columns = unique_names([*keys, *measures.columns])[len(keys) :]
    read = {*matched_headers(table.pivot.sources, table.data.columns).values(), *measures.columns}
    others = [name for name in table.data.columns if name not in read]
    wanted = {*_steady_columns(lines, totals, others), *matched_headers(formats, others).values()}
    steady = [name for name in others if name in wanted]
    first = lines.positions(totals["start"].to_numpy())
    original, numbers = dataset.take_original(first), np.array(dataset.row_numbers(first))
    own = _typed(Cells(original[keys + steady], table.name, row_numbers=numbers), options, formats)
    report_parse_failures(own)
    kinds = {n: "weight" if table.declared.get(n) == "weight" else "carried" for n in steady}
    kinds |= dict.fromkeys(measures.columns, "item")
    if _is_cohort(tenure := measures[:, -1], table.pivot.rollup):
        kinds[tenure.name] = "cohort tenure"
    return replace(
        table,
        data=own.data.hstack(measures),
        original=own.original.hstack(measures),
        formats=own.formats | dict.fromkeys(measures.columns, CellFormat("number")),
        caveats=[*table.caveats, *own.caveats],
        declared=dict.fromkeys(keys, "row") | kinds,
        row_numbers=numbers,
    )


def _is_cohort(tenure: pl.Series, rollup: RollUp) -> bool:
    """Whether all began at much the same time. Scaled up, those few days would form the groups."""
    return bool(np.ptp(np.quantile(tenure.drop_nulls(), [0.01, 0.99])) < _COHORT * rollup.days)


def _typed(cells: Cells, options: ReadOptions, formats: dict[str, CellFormat]) -> Table:
    """Type some cells of each customer, under the options that still have columns to name."""
    as_text, as_number = (
        present_columns(given, cells.frame.columns)
        for given in (options.as_text, options.as_number)
    )
    return type_cells(cells, replace(options, as_text=as_text, as_number=as_number), formats)


def _steady_columns(lines: RowSubset, totals: pl.DataFrame, names: list[str]) -> list[str]:
    """The columns that nearly always agree on a repeat customer's first and last line."""
    repeat = totals.filter(pl.col("events") > 1)
    repeat = repeat if len(repeat) else totals.filter(pl.col("end") > pl.col("start"))
    if not names or repeat.is_empty():
        return names
    ends = repeat.gather_every(len(repeat) // 2_000 + 1)["start", "end"].to_numpy().ravel()
    pairs = lines.take(ends)
    return [c.name for c in pairs[names] if c[::2].eq_missing(c[1::2]).to_numpy().mean() >= STEADY]


def _date(day: int) -> str:
    return str(np.datetime64(day, "D"))


def _definitions(tally: Counter[str], log: LogColumns, rollup: RollUp, customers: int) -> str:
    value = f" Value is the sum of {quoted(rollup.expression)}." if rollup.expression else ""
    later = f" Left out, being later: {counted(tally['later'], 'line')}." if tally["later"] else ""
    return (
        f"{counted(tally['lines'], 'line')} became {counted(customers, 'row')}, one for each "
        f"{all_quoted(log.keys)}. Recency is the days from the last purchase to "
        f"{_date(rollup.as_of)}, and tenure those from the first.{later} Frequency counts the "
        f"distinct {quoted(log.event or log.time)}.{value}"
    )


def _line_caveats(tally: Counter[str], log: LogColumns, only_returned: int) -> Iterator[str]:
    for kind, lack in (("anonymous", all_quoted(log.keys)), ("undated", quoted(log.time))):
        if tally[kind]:
            yield f"Left out for lack of {lack}: {counted(tally[kind], 'line')}."
    if tally["returns"]:
        alone = f" No group for {counted(only_returned, 'customer')} with returns alone."
        yield (
            f"Taken for returns, being negative: {counted(tally['returns'], 'line')}. A return "
            "lowers the value, and is no purchase." + (alone if only_returned else "")
        )
    if tally["valueless"]:
        yield f"Taken for purchases worth 0, being blank: {counted(tally['valueless'], 'line')}."


def _stray_dates(buyers: pl.DataFrame, log: LogColumns) -> Iterator[str]:
    """A caveat if a date such as 2099-01-01 makes nearly every customer look long gone."""
    first, usual, last = buyers.select(
        pl.col("first").quantile(0.01), usual=pl.col("last").quantile(0.98), last=pl.max("last")
    ).row(0)
    if log.last_day is None and last - usual > max(usual - first, 30):
        yield (
            f"The log ends on {_date(last)}, but nearly every customer's purchases end by "
            f"{_date(int(usual))}. If the later dates are mistakes, give --as-of."
        )


def _other_span(rollup: RollUp, fitted: RollUp) -> Iterator[str]:
    spans = f"This log covers {counted(rollup.days, 'day')} and the model's covered {fitted.days:,}"
    if rollup.days > fitted.days:
        yield (
            f"{spans}. A customer with a longer history is placed by their rate of buying, as if "
            "it were that long."
        )
    elif rollup.days < _SHORT_SPAN * fitted.days:
        yield (
            f"{spans}, so customers seem newer and smaller than they would have in it. Give the "
            "earlier lines too."
        )
