"""Turn any source into a typed table."""

import os
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from covey.errors import CoveyError
from covey.io.sources.connection import is_url
from covey.io.sources.database import read_database
from covey.io.sources.files import read_bytes, read_files
from covey.io.sources.frames import read_object
from covey.io.sources.paths import Partition, find_files
from covey.table.cell_format import CellFormat
from covey.table.column_names import matched_headers
from covey.table.infer_formats import infer_column_formats
from covey.table.messages import all_quoted
from covey.table.parse import apply_formats
from covey.table.parse_failures import report_parse_failures
from covey.table.read_options import ReadOptions
from covey.table.reshape import has_packed_key, lists_as_rows, transposed, with_key_parts
from covey.table.table import Cells, Pivot, Table


def read_table(
    source: Any,
    options: ReadOptions | None = None,
    formats: dict[str, CellFormat] | None = None,
    pivot: Pivot | None = None,
) -> Table:
    """Read a source and type its cells.

    `source` is a path, a glob, a folder, a list of those, "-" for standard input, an open file, a
    database URL, an array or a data frame. Columns named in `formats` are read as they say.
    A model's `pivot` says which columns are keys. A source that has the columns of `formats` as
    its rows is transposed.
    """
    options = options or ReadOptions()
    cells = read_cells(source, options)
    if options.transpose or (formats and pivot is None and lists_as_rows(cells, formats)):
        cells = transposed(cells)
    elif has_packed_key(cells.frame):
        cells = with_key_parts(cells)
    table = type_cells(cells, with_saved_keys(options, pivot, cells.frame.columns), formats or {})
    report_parse_failures(table)
    return table


def with_saved_keys(options: ReadOptions, saved: Pivot | None, headers: list[str]) -> ReadOptions:
    """The read options, with `rows` set to the entity columns of a model's pivot."""
    if saved is None or not saved.applies_to(headers):
        return options
    found = matched_headers(saved.sources, headers)
    return replace(options, rows=[found[name] for name in saved.rows if name in found])


def type_cells(cells: Cells, options: ReadOptions, saved: dict[str, CellFormat]) -> Table:
    """Infer the format of each column that has none `saved`, and parse all columns."""
    if cells.frame.is_empty():
        raise CoveyError(f"There are no rows in {cells.name}. Give a table that has some.")
    guesses = infer_column_formats(cells, options, saved)
    formats = {name: guess.format for name, guess in guesses.items()}
    columns_by_note = defaultdict(list)
    for name, guess in guesses.items():
        cells.caveats += guess.caveats
        for note in guess.notes:
            columns_by_note[note].append(name)
    cells.notes += [f"In {all_quoted(names)}: {note}." for note, names in columns_by_note.items()]
    return Table(
        apply_formats(cells.frame, formats),
        cells.frame,
        cells.name,
        formats,
        cells.notes,
        cells.caveats,
        cells.titles,
        cells.paths,
        cells.declared,
        cells.row_numbers,
        relations=cells.relations,
        decisions=cells.decisions,
    )


def as_written(table: Table, columns: list[str]) -> Table:
    """The table with these columns as the text that the source held."""
    formats = dict.fromkeys(columns, CellFormat("verbatim"))
    data = table.data.with_columns(apply_formats(table.original[columns], formats))
    return replace(table, data=data, formats=table.formats | formats)


def source_files(source: Any) -> list[Path]:
    """The files that a source names; empty if it is of another kind."""
    return list(partitioned_files(source))


def partitioned_files(source: Any) -> dict[Path, Partition]:
    """The files that a source names, each with its Hive partition."""
    given = source if isinstance(source, list | tuple) else [source]
    is_files = all(_is_path(each) and each != "-" and not is_url(each) for each in given)
    return find_files(given) if is_files else {}


def read_cells(source: Any, options: ReadOptions) -> Cells:
    """The cells of a source, not yet typed."""
    if is_url(source):
        if is_download(source):
            raise CoveyError("Covey does not download files. Download it, and give its path.")
        return read_database(source, options)
    if isinstance(source, str) and source == "-":
        return read_bytes(sys.stdin.buffer.read(), "standard input", options)
    if _is_path(source):
        return read_files([Path(source)], options)
    if isinstance(source, list | tuple) and source and all(map(_is_path, source)):
        if len(source) > 1 and any(map(is_url, source)):
            raise CoveyError(
                "A database cannot be read together with other sources. Give it alone."
            )
        return read_cells(source[0], options) if len(source) == 1 else read_files(source, options)
    if hasattr(source, "read") and not hasattr(source, "shape"):
        data, name = source.read(), Path(str(getattr(source, "name", "table"))).name
        return read_bytes(data.encode() if isinstance(data, str) else data, name, options)
    return read_object(source)


def is_download(url: str) -> bool:
    """Whether a URL is that of a file, not of a database."""
    return url.strip().lower().startswith(("http", "ftp", "s3:", "gs:"))


def _is_path(item: object) -> bool:
    return isinstance(item, str | os.PathLike)
