"""Parse columns according to their formats.

A format is inferred once, in `infer_formats`, and can then be applied to any rows: the next chunk
of a large file, or new rows for a saved model.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl

from covey.table.cell_format import CellFormat, trimmed
from covey.table.infer_categories import ANSWERS, word_keys
from covey.table.infer_dates import parse_dates
from covey.table.infer_numbers import parse_numbers

T = TypeVar("T")


def map_columns(function: Callable[[pl.Series], T], frame: pl.DataFrame) -> list[T]:
    """Call a function on each column; on several at once if they are long."""
    if len(frame) < 50_000:
        return [function(column) for column in frame]
    # Polars works on one column with one core, and releases the interpreter while it does.
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(function, frame))


def apply_formats(frame: pl.DataFrame, formats: dict[str, CellFormat]) -> pl.DataFrame:
    """Type every column of some rows."""
    return pl.DataFrame(map_columns(lambda cells: apply_format(cells, formats[cells.name]), frame))


def apply_format(cells: pl.Series, format: CellFormat) -> pl.Series:
    """Type a column. A cell that does not fit the format becomes null."""
    if format.type in ("number", "integer"):
        values = _numbers(cells, format)
    elif format.type in ("date", "datetime"):
        values = _dates(cells, format)
    elif format.type == "verbatim":
        values = _as_text(cells)
    elif format.type in ("yes/no", "tick") and cells.dtype == pl.Boolean:
        values = cells
    elif format.type == "tick":
        values = _clean(_as_text(cells), format).is_not_null()
    else:
        values = _words(_as_text(cells), format)
    return values.alias(cells.name)


def _numbers(cells: pl.Series, format: CellFormat) -> pl.Series:
    values = cells
    if isinstance(cells.dtype, pl.Duration):
        values = cells.dt.total_microseconds() / 1e6
    elif cells.dtype.is_decimal() or cells.dtype == pl.Boolean:
        values = cells.cast(pl.Float64)
    elif not cells.dtype.is_numeric():
        values = _parse(cells.cast(pl.String), format)
    if values.dtype.is_float():
        # A sum is finite only if every term is, and costs less than testing each.
        if not math.isfinite(values.sum()):
            values = values.set(~values.is_finite().fill_null(True), None)
        values = _whole(values) if format.type == "integer" else values
    if format.missing:
        codes = parse_numbers(pl.Series(format.missing), format.decimal, {}).drop_nulls()
        values = values.set(values.cast(pl.Float64).is_in(codes.to_list()).fill_null(False), None)
    return values


def _parse(cells: pl.Series, format: CellFormat) -> pl.Series:
    if format.zeros:
        cells = cells.set(trimmed(cells).is_in(format.zeros).fill_null(False), "0")
    if format.type != "integer":
        return parse_numbers(cells, format.decimal, format.units)
    # Long integers, such as account numbers, would lose digits on the way through a float.
    exact = cells.cast(pl.Int64, strict=False)
    if exact.null_count() == cells.null_count():
        return exact
    values = _whole(parse_numbers(cells, format.decimal, format.units))
    return exact.fill_null(values) if values.dtype.is_integer() else values


def _whole(values: pl.Series) -> pl.Series:
    """Integers, unless that would change a value."""
    integers = values.cast(pl.Int64, strict=False)
    return integers if integers.cast(values.dtype).equals(values) else values


def _dates(cells: pl.Series, format: CellFormat) -> pl.Series:
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells
    text = cells.cast(pl.String)
    if format.missing:
        text = text.set(trimmed(text).is_in(format.missing).fill_null(False), None)
    times = parse_dates(text, format.date_order)
    return times.dt.date() if format.type == "date" else times


def _as_text(cells: pl.Series) -> pl.Series:
    """Text, in which the code 3 is "3" even if its column holds floats."""
    if cells.dtype == pl.Duration:
        return cells.dt.to_string()
    return (_whole(cells.fill_nan(None)) if cells.dtype.is_float() else cells).cast(pl.String)


def _words(cells: pl.Series, format: CellFormat) -> pl.Series:
    if format.type == "text" and not format.levels:
        return _clean(cells, format)
    written = cells.drop_nulls().unique()
    words = _clean(written, format)
    keys = word_keys(words)
    if format.type == "yes/no":
        meant = keys.replace_strict(ANSWERS, default=None, return_dtype=pl.Boolean)
    else:
        levels = pl.Series(format.levels, dtype=pl.String)
        usual = dict(zip(word_keys(levels), levels, strict=True))
        respelt = keys.replace_strict(usual, default=words, return_dtype=pl.String)
        meant = words.zip_with(words.is_in(format.levels).fill_null(True), respelt)
    values = cells
    if not meant.equals(written, check_dtypes=True):
        values = cells.replace_strict(written, meant, default=None, return_dtype=meant.dtype)
    return values.cast(pl.Enum(format.levels), strict=False) if format.type == "ordered" else values


def _clean(cells: pl.Series, format: CellFormat) -> pl.Series:
    words = trimmed(cells)
    if not words.str.len_bytes().equals(words.str.len_chars()):
        words = words.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)
    return words.set(words.is_in(["", *format.missing]).fill_null(False), None)
