"""Whether a column holds dates, and in which order it writes them."""

from dataclasses import replace

import polars as pl

from covey.table.deciding.reading import Reading, spread
from covey.table.formats import CellFormat
from covey.table.values.dates import ORDERS, parse_dates
from covey.table.values.missing import has_value, trimmed
from covey.table.wording import quoted


def as_dates(column: pl.Series) -> Reading | None:
    """The reading as dates. One cell anywhere in the column can settle the order."""
    sample = spread(column)
    sample = trimmed(sample.filter(has_value(sample)))
    dated = sample.str.contains(r"\d{4}|\d[-/]\d+[-/]\d|\d\d\.\d\d\.\d\d|\d[- ]\p{L}{3}")
    if sample.is_empty() or dated.sum() < len(sample) / 2:
        return None
    written = column.unique()
    short = written.filter(written.str.contains(r"^\s*\d\d?[-/.] ?\d\d?[-/.]"))
    short = trimmed(short).str.extract(r"^(\d+\D+\d+\D+\d+)").drop_nulls().unique().sort()
    reading = _date_order(short)
    times = parse_dates(sample, reading.format.date_order)
    # A fiscal year such as 2010-11 passes for a month, so months must parse without exception.
    allowed = 0 if sample.str.contains(r"^\d{4}[-/]\d\d$").any() else max(1, len(sample) // 10)
    if times.null_count() > min(allowed, (len(sample) - 1) // 2):
        return None
    late = sample.filter((times.dt.year() >= 2040) & ~sample.str.contains(r"\d{4}"))
    if len(late):
        reading.caveats.append(
            f"In {quoted(column.name)}, years of two digits up to 68, as in {quoted(late[0])}, "
            "were taken to follow 2000. If that is wrong, write them with four digits."
        )
    if written.str.contains(r":\d*[1-9]|[ T]0?[1-9]\d?:\d\d").any():
        reading.format = replace(reading.format, type="datetime")
    return reading


def _date_order(short: pl.Series) -> Reading:
    if short.is_empty():
        return Reading(CellFormat("date"))
    days = {order: parse_dates(short, order) for order in ORDERS}
    order = min(ORDERS, key=lambda order: days[order].null_count())
    format = CellFormat("date", date_order=order)
    # Nobody who writes 03.04.2020 puts the month first.
    if days["dmy"].null_count() != days["mdy"].null_count() or order == "ymd" or "." in short[0]:
        return Reading(format, proves=order)
    differing = short.filter(days["dmy"] != days["mdy"])
    return Reading(format, doubt=differing[0] if len(differing) else None, mixed=True)


def guess_order(name: str, reading: Reading, continental: bool) -> str:
    """The likelier order of a column in doubt. The guess is added to its caveats."""
    order, other = ("dmy", "mdy") if continental or "-" in str(reading.doubt) else ("mdy", "dmy")
    first = "day" if order == "dmy" else "month"
    reading.caveats.append(
        f"{quoted(name)} can be read in two ways: {quoted(reading.doubt)} was taken to have the "
        f"{first} first. If that is wrong, pass --date-order {other}."
    )
    return order
