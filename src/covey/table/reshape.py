"""Rearrange a source's cells before they are typed: transpose them, or split a packed key."""

import re
from collections.abc import Collection
from dataclasses import replace

import polars as pl

from covey.errors import CoveyError
from covey.table.cell_format import has_value, trimmed
from covey.table.column_names import matched_headers, unique_names
from covey.table.messages import all_quoted, counted, option_text
from covey.table.table import Cells, Decision, Table, text_of

SAMPLE_COLUMN = "sample_id"
"""The first column of a transposed table, which holds the former headers."""

_MOST_COLUMNS = 100_000
_PROBE = 200
_NUMBER = r"^\W{0,2}\d[\d.,' ]*(?:[eE][-+]?\d+)?\W?$"


def transposed(cells: Cells) -> Cells:
    """The cells with a row for each column. The column that labels the rows gives the headers."""
    frame = cells.frame
    if len(frame) > _MOST_COLUMNS:
        raise CoveyError(
            f"--transpose would give {cells.name} {len(frame):,} columns, and the limit is "
            f"{_MOST_COLUMNS:,}. Keep fewer rows, or leave the option out."
        )
    if frame.is_empty():
        return cells
    label = _label_column(cells)
    body = frame.drop(label or [])
    words = [column.name for column in body if not _holds_numbers(column)]
    words = words if len(words) < body.width / 2 else []
    if (body := body.drop(words)).width == 0:
        raise CoveyError(f"{cells.name} has only labels to transpose. Leave --transpose out.")
    if not all(dtype.is_numeric() for dtype in body.dtypes):
        body = body.select(_as_text(column) for column in body)
    labels = trimmed(_as_text(frame[label])).fill_null("") if label else [""] * len(frame)
    first, *names = unique_names([SAMPLE_COLUMN, *labels])
    notes = [f"Transposed: {counted(body.width, 'column')} became the rows."]
    if words:
        notes.append(f"Left out in transposing, because they hold words: {all_quoted(words)}.")
    turned = body.transpose()
    turned.columns = names
    return replace(
        cells,
        frame=turned.insert_column(0, pl.Series(first, body.columns)),
        notes=[*cells.notes, *notes],
        titles={},
        declared={first: "header"},
        row_numbers=None,
        missing={},
    )


def is_transposed(table: Table) -> bool:
    """Whether the table's rows were the source's columns."""
    return table.declared.get(SAMPLE_COLUMN) == "header"


def lists_as_rows(cells: Cells, columns: Collection[str]) -> bool:
    """Whether these columns, which a model needs, are the rows of the source."""
    frame, half = cells.frame, len(columns) / 2
    if not half < len(frame) <= _MOST_COLUMNS:
        return False
    if len(matched_headers(columns, frame.columns)) > half or not (label := _label_column(cells)):
        return False
    labels = trimmed(_as_text(frame[label])).drop_nulls()
    return labels.n_unique() > len(labels) / 2 and len(matched_headers(columns, labels)) > half


def _label_column(cells: Cells) -> str | None:
    """The index of a data frame, or else a first column of words or of distinct whole numbers."""
    if index := [name for name, kind in cells.declared.items() if kind == "identifier"]:
        return index[0]
    first = cells.frame.to_series()
    if not _holds_numbers(first):
        return first.name
    is_whole = _as_text(first).str.contains(r"^\s*\d+\s*$").all()
    stems = {re.sub(r"\d+$", "", name) for name in cells.frame.columns[:2]}
    is_numbering = is_whole and first.n_unique() == len(first) and len(stems) > 1
    return first.name if is_numbering else None


def _holds_numbers(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    cells = column.drop_nulls().head(_PROBE)
    cells = trimmed(cells.filter(has_value(cells)))
    return cells.str.contains(_NUMBER).sum() >= len(cells) / 2


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Duration, pl.Binary, pl.Object):
        return pl.Series(column.name, map(text_of, column.to_list()), pl.String)
    return column.cast(pl.String)


def has_packed_key(frame: pl.DataFrame) -> bool:
    """Whether the first column joins several codes with commas, as its header does their names."""
    if frame.width < 2 or (key := frame.to_series()).dtype != pl.String:
        return False
    if not re.fullmatch(r"\w+(?:,\w+)+(?:\\\w+)?", key.name):
        return False
    cells = trimmed(key.drop_nulls())
    pattern = rf"^[^,\s]+(?:,[^,\s]+){{{key.name.count(',')}}}$"
    return cells.str.contains(pattern).all() and cells.str.contains(r"\p{L}").any()


def with_key_parts(cells: Cells) -> Cells:
    """The cells with a column for each part of the packed key, after the key itself."""
    frame = cells.frame
    key, wanted = frame.to_series(), frame.columns[0].split("\\")[0].split(",")
    names = unique_names([*frame.columns, *wanted])[frame.width :]
    parts = key.cast(pl.String).str.splitn(",", len(names)).struct.rename_fields(names)
    split = Decision(
        f"The key in the first column was split into {all_quoted(names)}, which form no groups.",
        option_text("--category", names),
        tuple(names),
    )
    return replace(
        cells,
        frame=pl.DataFrame([key, *parts.struct.unnest(), *frame.get_columns()[1:]]),
        declared=cells.declared | dict.fromkeys(names, "carried"),
        decisions=[*cells.decisions, split],
    )
