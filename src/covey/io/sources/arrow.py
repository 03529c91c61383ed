"""Arrow types that Polars lacks or leaves uninterpreted, turned into plain ones."""

import json
from typing import Any

import numpy as np
import polars as pl

from covey.table.column_names import unique_names
from covey.table.table import text_of

_DECIMAL_DIGITS = 38
_WEEK_ENDS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_TIME_UNITS = {"A": "Y", "H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}
"""NumPy's units for pandas' frequencies, where the two differ."""


def from_pyarrow(table: Any) -> pl.DataFrame:
    """Convert a PyArrow table or record batch, whatever the types of its columns."""
    named = zip(unique_names(table.schema.names), table.schema, table.columns, strict=True)
    return pl.DataFrame([_series(field.with_name(name), column) for name, field, column in named])


def without_extensions(column: pl.Series) -> pl.Series:
    """A column's values in place of an extension type. Periods and intervals become text."""
    if column.dtype == pl.Struct and (fields := column.struct.unnest()).width:
        return pl.DataFrame(list(map(without_extensions, fields))).to_struct(column.name)
    if not isinstance(column.dtype, pl.BaseExtension):
        return column
    kind, stored = column.dtype.ext_name(), column.ext.storage()
    if kind == "arrow.bool8":
        return stored != 0
    if kind == "pandas.period":
        return _periods(stored, json.loads(column.dtype.ext_metadata() or "")["freq"])
    if kind == "pandas.interval":
        return _intervals(stored, json.loads(column.dtype.ext_metadata() or "")["closed"])
    return without_extensions(stored)


def _series(field: Any, column: Any) -> pl.Series:
    """Convert one PyArrow column, casting the types that Polars cannot import.

    PyArrow leaves an extension type that it does not know in the field's metadata.
    """
    import pyarrow as pa

    name, own, types = field.name, column.type, pa.types
    if types.is_dictionary(own) and own.value_type not in (pa.string(), pa.large_string()):
        return _series(field, pa.chunked_array(column).combine_chunks().dictionary_decode())
    if types.is_run_end_encoded(own):
        return _series(field, pa.array(column.to_pylist(), own.value_type))
    if types.is_timestamp(own) and own.tz and own.tz.startswith(("+", "-")):
        column = column.cast(pa.timestamp(own.unit, "UTC"))
    elif types.is_decimal(own):
        if not 0 <= own.scale <= own.precision <= _DECIMAL_DIGITS:
            digits = [None if value is None else f"{value:f}" for value in column.to_pylist()]
            return pl.Series(name, digits, pl.String)
        column = column.cast(pa.decimal128(own.precision, own.scale))
    elif types.is_struct(own) and own.num_fields:
        parts = pa.table(column.flatten(), schema=pa.schema(own))
        stored = from_pyarrow(parts).to_struct(name)
        if kind := (metadata := field.metadata or {}).get(b"ARROW:extension:name"):
            details = metadata.get(b"ARROW:extension:metadata", b"").decode()
            return stored.ext.to(pl.Extension(kind.decode(), stored.dtype, details))
        return stored
    elif types.is_nested(own) or types.is_interval(own):
        return pl.Series(name, map(text_of, column.to_pylist()), pl.String)
    schema = pa.schema([field.with_type(column.type)])
    return pl.DataFrame(pa.table([column], schema=schema)).to_series()


def _periods(ordinals: pl.Series, frequency: str) -> pl.Series:
    """Format period ordinals as pandas prints them.

    pandas counts periods from 1970. A frequency is a multiple, a unit and an anchor: 2W-SUN.
    """
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    distinct = ordinals.drop_nulls().unique()
    counts = distinct.to_numpy()
    if unit == "Q":
        texts = [f"{1970 + count // 4}Q{count % 4 + 1}" for count in counts]
    elif unit == "W":
        starts = (7 * counts - 10 + _WEEK_ENDS.index(anchor)).astype("M8[D]")
        texts = [f"{start}/{start + np.timedelta64(6, 'D')}" for start in starts]
    elif unit == "B":
        texts = list(map(str, np.busday_offset(np.datetime64("1970-01-01"), counts)))
    else:
        moments = counts.astype(f"M8[{_TIME_UNITS.get(unit, unit)}]")
        moments = moments.astype("M8[m]") if moments.dtype == "M8[h]" else moments
        texts = [str(moment).replace("T", " ") for moment in moments]
    by_ordinal = dict(zip(distinct, texts, strict=True))
    return pl.Series(ordinals.name, map(by_ordinal.get, ordinals), pl.String)


def _intervals(ends: pl.Series, closed: str) -> pl.Series:
    opening = "[" if closed in ("left", "both") else "("
    closing = "]" if closed in ("right", "both") else ")"
    texts = [
        None if left is None else f"{opening}{left}, {right}{closing}"
        for left, right in ends.struct.unnest().iter_rows()
    ]
    return pl.Series(ends.name, texts, pl.String)
