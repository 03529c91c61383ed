"""Parse dates in their usual spellings, and infer the order in which a column writes them."""

import re
from dataclasses import replace

import polars as pl

from covey.table.cell_format import (
    ORDERS,
    CellFormat,
    FormatGuess,
    has_value,
    sample_cells,
    trimmed,
    trimmed_if_short,
)
from covey.table.messages import quoted

_MOMENT = pl.Datetime("us")

# English, German, French, Spanish, Italian, Portuguese and Dutch, by how each name starts.
_MONTHS = (
    *("jan|ene|gen|jän", "feb|f[eé]v", "m[aä]r|mrz|maart|mrt", "a[pbv]r", "ma[yi]|mag|mei"),
    *("jun|juin|giu", "jul|juil|lug", "aug|ao[uû]|ago", "se[pt]", "o[ck]t|ott|out", "nov"),
    "d[eé][cz]|dic",
)
_MONTH = rf"(?P<month>(?:{'|'.join(_MONTHS)})[a-zéû]{{0,7}})\.?"
_YEAR = r"(?P<year>\d{4}|\d{2})"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|\.)?"
_THREE = r"(?P<a>\d{1,2})[-/.] ?(?P<b>\d{1,2})[-/.] ?(?P<c>\d{4}|\d{2})"
_SPELLINGS = (
    r"(?P<year>\d{4})[-/.年](?P<month>\d{1,2})[-/.月](?P<day>\d{1,2})日?",
    rf"{_DAY}(?: de |[-/ ])?{_MONTH}(?: de |[-/, ]*){_YEAR}",
    rf"{_MONTH}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    rf"(?P<year>\d{{4}})[-/ ]{_MONTH}(?:[-/ ](?P<day>\d{{1,2}}))?",
    rf"{_MONTH}[-/, ]+(?P<year>\d{{4}})(?P<day>)",
    r"(?P<year>(?:19|20)\d\d)(?:[-/]|-?m)(?P<month>0[1-9]|1[0-2])(?P<day>)",
    r"(?P<month>0?[1-9]|1[0-2])/(?P<year>(?:19|20)\d\d)(?P<day>)",
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_TIME = (
    r"(?:t|,? +(?:at )?)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:[a-z]{1,4})?(?:(?P<zone>[-+]\d\d?):?(?P<zone_minutes>\d\d)?)?$"
)

LOOKS_DATED = (
    r"(?i)^(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?\.?[- ][a-z]{3,9}\.?[- ]"
    r"\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4}"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[- ]\d{4})(?:[t, ].*)?$"
)


def parse_dates(cells: pl.Series, order: str) -> pl.Series:
    """Read text as times, in UTC where it gives an offset.

    `order` applies to the cells that are three short numbers, such as 03/04/2020.
    """
    # Timestamps are all distinct and mostly in ISO form, which Polars reads far faster.
    if iso := re.match(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?(Z?)$", str(cells.first())):
        spelling = f"%Y-%m-%d{iso[1]}%H:%M:%S{'%.f' if iso[2] else ''}"
        plain = cells.str.strip_suffix("Z") if iso[3] else cells
        times = plain.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
        if times.null_count() == cells.null_count():
            return times
    distinct = cells.drop_nulls().unique()
    text = trimmed_if_short(pl.col("cell")).str.normalize("NFKC").str.to_lowercase()
    parts = distinct.to_frame("cell").select(
        date=text.str.replace(_WEEKDAY, "").str.replace(_TIME, ""),
        time=text.str.extract_groups(_TIME),
    )
    days = pl.Series([None] * len(parts), dtype=_MOMENT)
    for spelling in (*_SPELLINGS[:1], _three_numbers(order), *_SPELLINGS[1:]):
        if days.has_nulls():
            days = days.fill_null(_days(parts["date"], spelling))
    times = days + parts["time"].struct.unnest().select(_time_of_day()).to_series()
    return cells.replace_strict(distinct, times, default=None, return_dtype=_MOMENT)


def _three_numbers(order: str) -> str:
    pattern = _THREE
    for group, letter in zip("abc", order, strict=True):
        name = {"d": "day", "m": "month", "y": "year"}[letter]
        pattern = pattern.replace(f"<{group}>", f"<{name}>")
    return pattern


def _days(texts: pl.Series, spelling: str) -> pl.Series:
    """The midnights of the cells that have one spelling."""
    parts = texts.str.extract_groups(f"^{spelling}$").struct.unnest()
    if parts["year"].null_count() == len(parts):
        return pl.Series([None] * len(parts), dtype=_MOMENT)
    names = parts["month"].drop_nulls().unique()
    numbers = names.cast(pl.Int32, strict=False)
    for number, pattern in enumerate(_MONTHS, 1):
        numbers = numbers.scatter(names.str.contains(f"^(?:{pattern})").arg_true(), number)
    year = pl.col("year").cast(pl.Int32, strict=False)
    iso = pl.format(
        "{}-{}-{}",
        pl.when(year >= 100).then(year).when(year > 68).then(year + 1900).otherwise(year + 2000),
        pl.col("month").replace_strict(names, numbers, default=None),
        pl.col("day").fill_null("").replace("", "1"),
    )
    return parts.select(iso.str.to_date("%Y-%m-%d", strict=False).cast(_MOMENT)).to_series()


def _time_of_day() -> pl.Expr:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False).fill_null(0)

    half, zone = pl.col("half"), number("zone")
    hour = (
        pl.when(half.is_null())
        .then(number("hour"))
        .otherwise(number("hour") % 12 + 12 * (half == "pm").cast(pl.Int8))
    )
    west = pl.col("zone").str.starts_with("-").fill_null(False)
    offset = 60 * zone + number("zone_minutes") * pl.when(west).then(-1).otherwise(1)
    minutes = 60 * hour + number("minute") - offset
    is_time = (number("hour") <= 24) & (number("minute") < 60) & (number("second") < 61)
    microseconds = ((60 * minutes + number("second")) * 1e6).round().cast(pl.Int64)
    return pl.when(is_time).then(microseconds).cast(pl.Duration("us"))


def infer_date_format(column: pl.Series) -> FormatGuess | None:
    """Infer a date format, or None if the column holds no dates. Any cell can settle the order."""
    sample = sample_cells(column)
    sample = trimmed(sample.filter(has_value(sample)))
    dated = sample.str.contains(r"\d{4}|\d[-/]\d+[-/]\d|\d\d\.\d\d\.\d\d|\d[- ]\p{L}{3}")
    if sample.is_empty() or dated.sum() < len(sample) / 2:
        return None
    written = column.unique()
    short = written.filter(written.str.contains(r"^\s*\d\d?[-/.] ?\d\d?[-/.]"))
    short = trimmed(short).str.extract(r"^(\d+\D+\d+\D+\d+)").drop_nulls().unique().sort()
    guess = _date_order(short)
    times = parse_dates(sample, guess.format.date_order)
    # A fiscal year such as 2010-11 passes for a month, so months must parse without exception.
    allowed = 0 if sample.str.contains(r"^\d{4}[-/]\d\d$").any() else max(1, len(sample) // 10)
    if times.null_count() > min(allowed, (len(sample) - 1) // 2):
        return None
    late = sample.filter((times.dt.year() >= 2040) & ~sample.str.contains(r"\d{4}"))
    if len(late):
        guess.caveats.append(
            f"In {quoted(column.name)}, years of two digits up to 68, as in {quoted(late[0])}, "
            "were taken to follow 2000. If that is wrong, write them with four digits."
        )
    if written.str.contains(r":\d*[1-9]|[ T]0?[1-9]\d?:\d\d").any():
        guess.format = replace(guess.format, type="datetime")
    return guess


def _date_order(short: pl.Series) -> FormatGuess:
    """Infer the order of day, month and year from dates of three short numbers."""
    if short.is_empty():
        return FormatGuess(CellFormat("date"))
    days = {order: parse_dates(short, order) for order in ORDERS}
    order = min(ORDERS, key=lambda order: days[order].null_count())
    format = CellFormat("date", date_order=order)
    # Nobody who writes 03.04.2020 puts the month first.
    if days["dmy"].null_count() != days["mdy"].null_count() or order == "ymd" or "." in short[0]:
        return FormatGuess(format, proves=order)
    differing = short.filter(days["dmy"] != days["mdy"])
    return FormatGuess(format, ambiguous=differing[0] if len(differing) else None, mixed=True)


def guess_order(name: str, guess: FormatGuess, continental: bool) -> str:
    """The likelier date order of an ambiguous column. The guess is added to its caveats."""
    order, other = ("dmy", "mdy") if continental or "-" in str(guess.ambiguous) else ("mdy", "dmy")
    first = "day" if order == "dmy" else "month"
    guess.caveats.append(
        f"{quoted(name)} can be read in two ways: {quoted(guess.ambiguous)} was taken to have the "
        f"{first} first. If that is wrong, pass --date-order {other}."
    )
    return order
