"""Choose column types for a typed output, such that every value prints back as it was read."""

from collections.abc import Iterable, Mapping
from decimal import Decimal

import polars as pl

from covey.io.sources.database import DOUBLE_DIGITS
from covey.table.cell_format import CellFormat, has_value, trimmed
from covey.table.parse import map_columns

# Ways to print a value. A column must keep to one, or "5" and "5.0" would become the same.
_INTEGER = r"^(?:0|-?[1-9][0-9]*)$"
_WHOLE = r"-?(?:0|[1-9][0-9]*)"
_FRACTION = rf"{_WHOLE}\.[0-9]*[1-9]|-?[1-9](?:\.[0-9]*[1-9])?e[-+][0-9]{{1,3}}"
_FLOATS = (rf"^(?:{_FRACTION}|{_WHOLE}\.0)$", rf"^(?:{_FRACTION}|{_WHOLE})$")
_DATE = r"^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}$"
_DECIMAL_DIGITS = 38

Form = tuple[pl.DataType, str]
"""A type, and the pattern in which its values are printed."""


def lossless_types(
    frames: Iterable[pl.DataFrame], formats: Mapping[str, CellFormat]
) -> dict[str, pl.DataType]:
    """The type of each column of text that was read as numbers or dates, and can be one."""
    forms: dict[str, list[Form]] = {}

    def narrow(cells: pl.Series) -> None:
        format = formats.get(cells.name)
        if format is None or format.type not in ("number", "integer", "date"):
            return
        if cells.dtype == pl.String and len(texts := _texts(cells, format).drop_nulls()):
            left = forms[cells.name] if cells.name in forms else _forms(texts[0])
            forms[cells.name] = [form for form in left if _prints_back(texts, *form)]

    for frame in frames:
        map_columns(narrow, frame)
    return {name: left[0][0] for name, left in forms.items() if left}


def with_types(
    frame: pl.DataFrame, types: Mapping[str, pl.DataType], formats: Mapping[str, CellFormat]
) -> pl.DataFrame:
    """Convert the columns to the types that `lossless_types` chose."""
    return frame.with_columns(
        _parsed(_texts(frame[name], formats[name]), dtype) for name, dtype in types.items()
    )


def database_types(frames: Iterable[pl.DataFrame]) -> dict[str, pl.DataType]:
    """For columns whose type some database lacks, a type that all have, if the values fit it."""
    types: dict[str, pl.DataType] = {}
    unfit = set()
    for cells in (cells for frame in frames for cells in frame):
        dtype = cells.dtype
        if isinstance(dtype, pl.Datetime) and dtype.time_unit == "ns":
            if (cells.dt.nanosecond() % 1000 != 0).any():
                types[cells.name] = pl.String()
        elif narrow := _narrower(dtype):
            types[cells.name] = narrow
            if cells.cast(narrow, strict=False).null_count() > cells.null_count():
                unfit.add(cells.name)
    return {name: dtype for name, dtype in types.items() if name not in unfit}


def _narrower(dtype: pl.DataType) -> pl.DataType | None:
    if isinstance(dtype, pl.Decimal) and dtype.scale <= DOUBLE_DIGITS < dtype.precision:
        return pl.Decimal(DOUBLE_DIGITS, dtype.scale)
    return pl.Int64() if dtype in (pl.UInt64, pl.Int128, pl.UInt128) else None


def _texts(cells: pl.Series, format: CellFormat) -> pl.Series:
    """The cells with a point as their decimal mark, and null for those that mean "no value"."""
    texts = trimmed(cells).set(~has_value(cells), None)
    return texts.str.replace_many([",", "."], [".", ","]) if format.decimal == "," else texts


def _forms(first: str) -> list[Form]:
    """The candidate types for a column that holds this cell, best first."""
    forms: list[Form] = [(pl.Int64(), _INTEGER), (pl.Date(), _DATE)]
    forms += [(pl.Float64(), pattern) for pattern in _FLOATS]
    places = len(first.partition(".")[2])
    fixed = rf"^{_WHOLE}\.[0-9]{{{places}}}$"
    sizes = [digits for digits in (DOUBLE_DIGITS, _DECIMAL_DIGITS) if 0 < places < digits]
    return forms + [(pl.Decimal(digits, places), fixed) for digits in sizes]


def _parsed(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    if dtype == pl.Date:
        return texts.str.to_date("%Y-%m-%d", strict=False)
    return texts.cast(dtype, strict=False)


def _prints_back(texts: pl.Series, dtype: pl.DataType, pattern: str) -> bool:
    """Whether every text survives a round trip through `dtype`."""
    if not texts.str.contains(pattern).all() or (values := _parsed(texts, dtype)).has_nulls():
        return False
    if dtype != pl.Float64:
        return True
    # A float keeps every short number. Of the others, it must print the same digits.
    at_risk = (texts.str.len_bytes() > DOUBLE_DIGITS) | texts.str.contains("e", literal=True)
    if texts.filter(at_risk).str.contains(_INTEGER).any():
        return False
    texts, printed = texts.filter(at_risk), values.filter(at_risk).cast(pl.String)
    differs = texts != printed
    pairs = zip(texts.filter(differs), printed.filter(differs), strict=True)
    return all(Decimal(text) == Decimal(again) for text, again in pairs)
