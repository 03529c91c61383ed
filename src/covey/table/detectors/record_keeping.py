"""Find numbers that file a row and measure nothing: dates, periods, serial numbers and codes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints, all_whole
from covey.table import hints
from covey.table.detectors.base import Columns, Detection
from covey.table.messages import quoted
from covey.table.roles.kinds import MAX_DESCRIBED_LEVELS, Role, as_floats, sample_rows

_DATE = Role("date", "describe", "holds dates written as numbers")
_PERIOD = Role("date", "describe", "says in which period a row was recorded")
_SERIAL = Role("identifier", "ignore", "is a serial number")
_CODE = Role("category", "describe", "is a code, not an amount")

# The digits of a date, and the fewest distinct values that would not all fit them by chance.
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_COMPACT_DATES = {
    rf"{_YEAR}{_MONTH}{_DAY}(?:[0-2]\d(?:[0-5]\d){{0,2}})?": 2,
    rf"{_YEAR}{_MONTH}": 3,
    rf"{_YEAR}[1-4]": 5,
    rf"{_YEAR}(?:0[1-9]|[1-4]\d|5[0-3])": 20,
    rf"(?:[1-9]|[12]\d|3[01]){_MONTH}{_YEAR}|(?:[1-9]|1[0-2]){_DAY}{_YEAR}": 6,
}
_FEWEST_SERIALS = 40
_MOST_LABELS = 30
"""How many columns of dates or of text a column of numbers is compared with."""


def find_record_keeping(columns: Columns) -> Iterator[Detection]:
    """The numbers and codes that say when, where or under which number a row was filed."""
    frame = columns.table.data
    sample = sample_rows(frame)
    items = {name for name, kind in columns.table.declared.items() if kind == "item"}
    texts = [column for column in sample if column.dtype == pl.String][:_MOST_LABELS]
    dates = [sample[n] for n, role in columns.roles.items() if role.kind == "date"][:_MOST_LABELS]
    parts = _date_parts(dates)
    found: dict[Role, list[str]] = defaultdict(list)
    for name in columns.clustered("quantity", "ordered", "category"):
        if name in items:
            continue
        column = sample.get_column(name)
        if _is_written_code(column):
            found[_CODE].append(name)
        elif dates and _is_decimal_year(column, dates):
            found[_DATE].append(name)
        elif _is_whole(column) and (
            role := _time_role(column, parts) or _number_role(frame[name], texts, columns)
        ):
            found[role].append(name)
    if sum(map(len, found.values())) == sum(r.use == "cluster" for r in columns.roles.values()):
        return
    for role, names in found.items():
        detection = columns.demoted(names, role)
        yield replace(detection, roles=detection.roles | _labels_of(names, role, columns))


def _is_whole(column: pl.Series) -> bool:
    """Whether the column holds whole numbers, none of them negative."""
    if not (column.dtype.is_numeric() and column.count()):
        return False
    if not 0 <= column.min() <= column.max() < 2**53:  # type: ignore[operator]
        return False
    return column.dtype.is_integer() or all_whole(as_floats(column.drop_nulls()))


def _is_written_code(column: pl.Series) -> bool:
    """Whether text holds the numbered codes of places, such as "01" and "2A"."""
    if column.dtype != pl.String:
        return False
    is_named = hints.mentions_code(column.name) and hints.suggests_place(column.name)
    return is_named and column.str.contains(r"^\S*\d\S*$").sum() >= 0.9 * column.count()


def _is_decimal_year(column: pl.Series, dates: list[pl.Series]) -> bool:
    """Whether the numbers repeat one of the dates in years, as 2016.5 does."""
    if not column.dtype.is_float() or hints.suggests_origin(column.name):
        return False
    days = (each.dt.epoch("d") for each in dates if each.dtype in (pl.Date, pl.Datetime))
    errors = ((1970 + each / 365.2425 - column).abs() for each in days)
    return any((error < 0.1).sum() >= 0.98 * max(column.count(), 1) for error in errors)


def _date_parts(dates: list[pl.Series]) -> list[pl.Series]:
    """The year, quarter, month, week and day of the columns of dates."""
    parts = []
    for column in dates:
        if column.dtype in (pl.Date, pl.Datetime):
            when = column.dt
            parts += [when.year(), when.quarter(), when.month(), when.week(), when.day()]
        else:
            parts.append(column)
    return [part for part in parts if part.dtype.is_numeric()]


def _time_role(column: pl.Series, parts: list[pl.Series]) -> Role | None:
    if hints.suggests_origin(column.name):
        return _DATE if _is_compact_date(column) else None
    # A local day differs from that of a timestamp in UTC for up to half of the hours.
    share = 0.5 if parts and hints.tells_time(column) and column.n_unique() >= 28 else 0.98
    if any((column == part).sum() >= share * column.count() for part in parts):
        return _PERIOD
    if _is_compact_date(column):
        return _DATE
    return _PERIOD if _is_year(column) or hints.suggests_period_code(column.name) else None


def _is_compact_date(column: pl.Series) -> bool:
    """Whether the numbers spell dates, as 20210314 and 202103 do. A 0 may stand for none."""
    if column.max() < 19001:  # type: ignore[operator]
        return False
    distinct = column.filter(column > 0).unique().cast(pl.Int64)
    # Amounts in a narrow range can fit too, but they would not skip from one year to the next.
    is_dense = distinct.max() - distinct.min() < 2 * len(distinct)  # type: ignore[operator]
    if is_dense and hints.suggests_measure(column.name):
        return False
    digits = distinct.cast(pl.String)
    return any(
        len(digits) >= fewest and digits.str.contains(f"^(?:{pattern})$").all()
        for pattern, fewest in _COMPACT_DATES.items()
    )


def _is_year(column: pl.Series) -> bool:
    """Whether the numbers are a short run of recent years, or a longer one that a panel repeats."""
    if not 1900 <= column.min() <= column.max() <= 2050:  # type: ignore[operator]
        return False
    years, rows = np.unique(as_floats(column.drop_nulls()), return_counts=True)
    steps = np.diff(years)
    if len(years) < 2 or hints.suggests_measure(column.name) or np.ptp(steps) or rows.mean() < 2:
        return False
    is_recent = len(years) <= 12 and steps[0] == 1 and years[-1] >= 2000
    return bool(is_recent or (len(years) > 3 and not np.ptp(rows)))


def _number_role(column: pl.Series, texts: list[pl.Series], columns: Columns) -> Role | None:
    name = column.name
    is_marked = hints.mentions_code(name)
    if hints.suggests_measure(name) and not (is_marked or hints.mentions_number(name)):
        return None
    is_place = hints.suggests_place(name)
    if column.max() < _FEWEST_SERIALS and not (is_marked and is_place):  # type: ignore[operator]
        return None
    values = as_floats(column.drop_nulls())
    distinct, rows = np.unique(values, return_counts=True)
    if _is_serial(values, distinct, rows, is_marked or hints.mentions_number(name)):
        return _SERIAL
    if len(distinct) < 3:
        return None
    is_even_width = distinct[0] >= 100 and len(f"{distinct[0]:.0f}") == len(f"{distinct[-1]:.0f}")
    is_named = is_marked or (is_even_width and (is_place or hints.mentions_number(name)))
    is_repeated = len(distinct) <= min(len(values) / 2, MAX_DESCRIBED_LEVELS)
    if is_named and (is_marked or is_repeated):
        return _CODE if is_repeated else _SERIAL
    if is_repeated and texts and columns.roles[name].kind == "quantity":
        sample = sample_rows(column.to_frame()).to_series()
        return _CODE if any(_numbers_labels(sample, text) for text in texts) else None
    return None


def _is_serial(values: Floats, distinct: Floats, rows: Ints, is_named: bool) -> bool:
    """Whether numbers were handed out one after another.

    They then fill their range evenly, where measurements thin out towards its ends. They also
    run in the order of the rows, or start far above their span. An extract from a register has
    gaps, between which it counts up by one.
    """
    low, span = distinct[0], distinct[-1] - distinct[0] + 1
    if len(distinct) < _FEWEST_SERIALS or 1800 <= low <= distinct[-1] <= 2100:
        return False
    steps, is_dense = np.diff(values), len(distinct) >= 0.9 * span
    if not is_dense and len(distinct) == len(values) and (steps == 1).mean() >= 0.9:
        return True
    fifths = np.histogram(distinct, 5, weights=rows)[0] / len(values)
    if fifths.min() < 0.1:
        return False
    is_sorted = max((steps >= 0).mean(), (steps <= 0).mean()) >= 0.99
    is_offset = low >= max(1000, 5 * span)
    if is_named:
        return bool(is_sorted or is_dense or is_offset)
    is_counter = is_dense and (low <= 1 or low >= 1000) and len(values) <= 10 * span
    return bool((is_sorted and (is_counter or is_offset)) or (is_dense and is_offset))


def _numbers_labels(column: pl.Series, text: pl.Series) -> bool:
    """Whether each label has its own number, given in the labels' order or one after another."""
    levels = column.n_unique()
    if levels < 8 or text.n_unique() != levels or text.str.contains(r"\d").any():
        return False
    pairs = pl.DataFrame({"code": column, "label": text}).unique()
    if len(pairs) != levels:
        return False
    codes = as_floats(pairs.drop_nulls().sort("label")["code"])
    return len(codes) >= 8 and bool((np.diff(codes) > 0).mean() >= 0.9 or np.ptp(codes) < levels)


def _labels_of(names: list[str], role: Role, columns: Columns) -> dict[str, Role]:
    """The columns of text that were left out as copies of these codes. They describe as well."""
    reasons = {f"repeats {quoted(name)} with other labels" for name in names}
    return {
        name: Role("category", "describe", own.reason)
        for name, own in columns.roles.items()
        if role == _CODE and own.kind == "copy" and own.reason in reasons
    }
