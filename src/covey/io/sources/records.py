"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from covey.errors import CoveyError
from covey.io import limits
from covey.table.column_names import unique_names
from covey.table.layout.grid import find_table
from covey.table.messages import first_line, quoted, suggestion
from covey.table.read_options import ReadOptions
from covey.table.table import Cells, series_of, text_of

LOOKS_LIKE_JSON = re.compile(rb'(?:```\w*)?\s*(?:\{\s*["}]|\[\s*[\[{\]])')
_BETWEEN = re.compile(r"(?:[\s,]+|```\w*|//[^\r\n]*)*")


def read_json(data: bytes, options: ReadOptions) -> Cells:
    """Read the records, columns or rows in one JSON value or in a run of them."""
    try:
        values = list(_values(data.decode()))
        cells = _table(values[0] if len(values) == 1 else values, options)
    except json.JSONDecodeError as error:
        raise CoveyError(
            f"It is not valid JSON at line {error.lineno}, column {error.colno} "
            f"({error.msg.removesuffix(' at')}). Look there for a stray comma or a cut-off end."
        ) from None
    except CoveyError:
        raise
    except ValueError as error:  # A number of thousands of digits, or half a character.
        raise CoveyError(f"A value cannot be read ({first_line(error)}). Correct it.") from None
    except RecursionError:
        raise CoveyError("It is nested too deeply to be a table. Give a list of records.") from None
    limits.check_cells(cells.frame)
    return cells


def from_records(records: list[dict[Any, Any]]) -> pl.DataFrame:
    """One row for each record. Nested keys become names such as "address.city"."""
    flat = [dict(_flattened(record, "")) for record in records]
    keys = list(dict.fromkeys(key for record in flat for key in record))
    limits.check_grid(len(flat), len(keys))
    # A null where other records have an object is no column of its own.
    parents = {key.rpartition(".")[0] for key in keys if "." in key}
    keys = [k for k in keys if k not in parents or any(r.get(k) is not None for r in flat)]
    return from_columns({key: [record.get(key) for record in flat] for key in keys})


def from_columns(columns: dict[Any, Any]) -> pl.DataFrame:
    """A frame from lists of Python values."""
    limits.check_columns(len(columns))
    names = unique_names(map(str, columns))
    pairs = zip(names, columns.values(), strict=True)
    return pl.DataFrame([series_of(name, values) for name, values in pairs])


def _values(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(strict=False), 0
    while (gap := _BETWEEN.match(text, position)) and gap.end() < len(text):
        value, position = decoder.raw_decode(text, gap.end())
        yield value


def _flattened(record: dict[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _table(value: Any, options: ReadOptions) -> Cells:
    if not options.table and (frame := _as_frame(value)) is not None:
        return Cells(frame)
    if not options.table and _is_list_of(value, list):
        return _from_rows(value, options)
    lists = dict(_lists(value, ""))
    if options.table and options.table not in lists:
        raise CoveyError(
            f"--table: there are no records at {quoted(options.table)}. "
            + suggestion(options.table, list(lists))
        )
    if not lists:
        raise CoveyError('It holds no rows. Give a list of records: [{"name": "Ada", ...}, ...].')
    path = options.table or max(lists, key=lambda path: len(lists[path]))
    rows = lists[path]
    cells = _from_rows(rows, options) if _is_list_of(rows, list) else Cells(from_records(rows))
    cells.notes.insert(0, f"Read the records at {quoted(path)}. --table chooses others.")
    return cells


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, kind) for v in value)


def _as_frame(value: Any) -> pl.DataFrame | None:
    """The table that a whole value is, in any of the forms that pandas and R write."""
    if _is_list_of(value, dict):
        return from_records(value)
    if not isinstance(value, dict) or not value:
        return None
    parts = list(value.values())
    if _is_list_of(value.get("columns"), str) and _is_list_of(value.get("data"), list):
        names = unique_names(value["columns"])
        if all(len(row) == len(names) for row in value["data"]):
            return from_columns(dict(zip(names, zip(*value["data"], strict=True), strict=True)))
    if any(_lists(value, "")):
        return None
    if _is_list_of(parts, list) and len({len(part) for part in parts}) == 1:
        return from_columns(value)
    if not _is_list_of(parts, dict):
        return None
    keys = list(dict.fromkeys(key for part in parts for key in part))
    limits.check_grid(max(len(keys), len(parts)), min(len(keys), len(parts)))
    # A table has more rows than columns, which tells an object of columns from one of rows.
    if _are_positions(keys) or (len(keys) > len(parts) and not _are_positions(list(value))):
        frame = from_columns(
            {name: [part.get(key) for key in keys] for name, part in value.items()}
        )
    else:
        frame, keys = from_records(parts), list(value)
    if _are_positions(keys):
        return frame
    return frame.insert_column(0, pl.Series(unique_names([*frame.columns, "key"])[-1], keys))


def _are_positions(keys: list[str]) -> bool:
    return keys == [str(number) for number in range(len(keys))]


def _lists(value: Any, path: str) -> Iterator[tuple[str, list[Any]]]:
    """Every list of records or of rows inside a value, with the keys that lead to it."""
    if _is_list_of(value, dict) or _is_list_of(value, list):
        yield path, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(inner, dict | list):
                yield from _lists(inner, f"{path}.{key}" if path else str(key))


def _from_rows(rows: list[list[Any]], options: ReadOptions) -> Cells:
    width = max(map(len, rows))
    limits.check_grid(len(rows), width)
    columns = ([text_of(row[j]) if j < len(row) else None for row in rows] for j in range(width))
    grid = pl.DataFrame([pl.Series(str(j), cells, pl.String) for j, cells in enumerate(columns)])
    return find_table(grid, options).cells
