"""Tables that are already in memory: arrays, data frames, lists and dictionaries."""

import re
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.io import limits
from covey.io.sources.arrow import from_pyarrow, without_extensions
from covey.io.sources.records import from_records
from covey.table.column_names import unique_names
from covey.table.table import Cells, series_of


def read_object(source: Any) -> Cells:
    """Take the columns of a Python object. Numbers are not copied where that can be avoided."""
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame | pl.Series):
        return from_polars(pl.DataFrame(source))
    if hasattr(source, "iloc"):
        return _from_pandas(source.to_frame() if source.ndim == 1 else source)
    if hasattr(source, "column_names") and hasattr(source, "schema"):
        return from_polars(from_pyarrow(source))
    if hasattr(source, "__arrow_c_stream__"):
        return from_polars(pl.DataFrame(source))
    if hasattr(source, "toarray"):
        limits.check_grid(*source.shape)
        source = source.toarray()
    if isinstance(source, Mapping):
        return _from_mapping(source)
    if isinstance(source, list | tuple) and source and all(isinstance(r, dict) for r in source):
        return Cells(from_records(list(source)))
    if isinstance(source, list | tuple):
        return _from_array(np.array(source, dtype=object))
    if hasattr(source, "__array__"):
        return _from_array(np.asanyarray(source))
    raise CoveyError(
        f"A {type(source).__name__} is not a table. Give a path, a database URL, a NumPy array, "
        "or a pandas, Polars or Arrow table."
    )


def from_polars(frame: pl.DataFrame) -> Cells:
    """Bring a frame's columns to the few types that the rest of Covey knows."""
    flat = [leaf for column in frame for leaf in _leaves(without_extensions(column))]
    limits.check_columns(len(flat))
    named = dict(zip(unique_names(column.name for column in flat), flat, strict=True))
    declared = {name: "category" for name, own in named.items() if own.dtype == pl.Categorical}
    # pandas saves each unnamed level of an index under such a name.
    declared |= {name: "identifier" for name in named if re.fullmatch(r"__index_level_\d+__", name)}
    columns = [_plain(column).alias(name) for name, column in named.items()]
    return Cells(pl.DataFrame(columns), declared=declared)


def _leaves(column: pl.Series) -> list[pl.Series]:
    if column.dtype != pl.Struct:
        return [column]
    fields = (field.alias(f"{column.name}.{field.name}") for field in column.struct.unnest())
    return [leaf for field in fields for leaf in _leaves(field)]


def _plain(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Time:
        return column.dt.to_string()
    if column.dtype in (pl.Categorical, pl.Null):
        return column.cast(pl.String)
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        return series_of(column.name, column.to_list())
    return column.cast(pl.Float32) if column.dtype == pl.Float16 else column


def _from_array(array: np.ndarray) -> Cells:
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim == 1 and not (len(array) and np.ndim(array[0])):
        array = array.reshape(-1, 1)
    if array.ndim != 2:
        raise CoveyError(
            f"An array of shape {array.shape} is not a table. Give rows of equal length."
        )
    limits.check_columns(array.shape[1])
    names = [f"x{j}" for j in range(array.shape[1])]
    if type(array) is np.ndarray and array.size and array.dtype in (np.float64, np.float32):
        return Cells(pl.from_numpy(array, names, orient="row"))
    columns = np.ma.asarray(np.ma.getdata(array, subok=False)).T
    columns.mask = np.ma.getmaskarray(array).T
    return _from_mapping(dict(zip(names, columns, strict=True)))


def _from_mapping(columns: Mapping[Any, Any]) -> Cells:
    limits.check_columns(len(columns))
    lengths = {len(v) if isinstance(v, Sized) else None for v in columns.values()}
    if len(lengths) != 1 or None in lengths:
        raise CoveyError("The columns are not lists of one length. Give one value for each row.")
    pairs = zip(unique_names(map(str, columns)), columns.values(), strict=True)
    return from_polars(pl.DataFrame([_column(name, values) for name, values in pairs]))


def _column(name: str, values: Any) -> pl.Series:
    kind = values.dtype.kind if isinstance(values, np.ndarray) else "O"
    if kind == "c":
        raise CoveyError("Complex numbers have no order. Give their real and imaginary parts.")
    if kind in "biufMm" and not np.ma.is_masked(values):
        array = np.asarray(values)
        if kind in "Mm":
            return pl.Series(name, array.astype(f"{kind}8[us]"))
        wide = kind == "f" and array.dtype != np.float32
        return pl.Series(name, array.astype(float if wide else array.dtype.newbyteorder("=")))
    items = values.astype(str) if kind == "S" else values
    items = items.tolist() if isinstance(items, np.ndarray) else items
    return series_of(name, [v.item() if isinstance(v, np.generic) else v for v in items])


def _from_pandas(frame: Any) -> Cells:
    """Convert column by column, which needs no PyArrow and copes with mixed objects."""
    index = frame.index
    is_numbering = index.names == [None] and index.dtype.kind in "iu"
    levels = [] if is_numbering else [index.get_level_values(i) for i in range(index.nlevels)]
    limits.check_columns(frame.shape[1])
    labels = [" ".join(map(str, c)).strip() if isinstance(c, tuple) else str(c) for c in frame]
    # The index gives way, so that every column keeps its own name.
    names = unique_names([*labels, *(str(level.name or "index") for level in levels)])
    sources = [*(column for _, column in frame.items()), *(level.to_series() for level in levels)]
    pairs = list(zip(names, sources, strict=True))
    pairs = pairs[len(labels) :] + pairs[: len(labels)]
    cells = from_polars(pl.DataFrame([_from_pandas_column(name, column) for name, column in pairs]))
    cells.declared |= dict.fromkeys(names[len(labels) :], "identifier")
    return cells


def _from_pandas_column(name: str, column: Any) -> pl.Series:
    if column.dtype == "category":
        levels = unique_names(map(str, column.cat.categories))
        codes = pl.Series(name, column.cat.codes.to_numpy()).replace(-1, None)
        dtype = pl.Enum(levels) if column.cat.ordered else pl.Categorical
        return pl.Series(name, levels, pl.String).gather(codes).cast(dtype)
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return _column(name, column.to_numpy())
    if getattr(column.dtype, "storage", None) == "pyarrow":
        import pyarrow as pa

        return from_pyarrow(pa.table({name: column})).to_series()
    return _column(name, column.astype(object).where(column.notna(), None).tolist())
