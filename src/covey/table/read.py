"""Turn any source into a typed table."""

import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from covey.errors import CoveyError
from covey.table.cells import Cells
from covey.table.deciding.columns import decide_formats
from covey.table.formats import CellFormat, apply_formats
from covey.table.losses import report_losses
from covey.table.options import ReadOptions
from covey.table.pivot import pivot_table, with_saved_keys
from covey.table.pivoting import Pivot
from covey.table.sources.database import hide_password, is_url, read_database
from covey.table.sources.files import read_bytes, read_files
from covey.table.sources.frames import read_object
from covey.table.sources.paths import Partition, find_files
from covey.table.table import Table
from covey.table.wording import all_quoted

__all__ = ["ReadOptions", "hide_password", "read_table"]


def read_table(
    source: Any,
    options: ReadOptions | None = None,
    formats: dict[str, CellFormat] | None = None,
    pivot: Pivot | None = None,
) -> Table:
    """Read a source and type its cells.

    `source` is a path, a glob, a folder, a list of those, "-" for standard input, an open file, a
    database URL, an array or a data frame. Columns named in `formats` are read as they say.
    A long table is pivoted as `pivot` or the options say.
    """
    options = options or ReadOptions()
    cells = read_cells(source, options)
    table = type_cells(cells, with_saved_keys(options, pivot, cells.frame.columns), formats or {})
    report_losses(table)
    return pivot_table(table, options, pivot)


def type_cells(cells: Cells, options: ReadOptions, saved: dict[str, CellFormat]) -> Table:
    """Decide the format of each column that has none `saved`, and apply them all."""
    if cells.frame.is_empty():
        raise CoveyError(f"There are no rows in {cells.name}. Give a table that has some.")
    readings = decide_formats(cells, options, saved)
    formats = {name: reading.format for name, reading in readings.items()}
    columns_by_note = defaultdict(list)
    for name, reading in readings.items():
        cells.caveats += reading.caveats
        for note in reading.notes:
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
    )


def source_files(source: Any) -> list[Path]:
    """The files that a source names. None, if it is of another kind."""
    return list(partitioned_files(source))


def partitioned_files(source: Any) -> dict[Path, Partition]:
    """The same, with the partition of each."""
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
    if isinstance(source, str | os.PathLike):
        return read_files([Path(source)], options)
    if isinstance(source, list | tuple) and source and all(map(_is_path, source)):
        return read_cells(source[0], options) if len(source) == 1 else _read_paths(source, options)
    if hasattr(source, "read") and not hasattr(source, "shape"):
        data, name = source.read(), Path(str(getattr(source, "name", "table"))).name
        return read_bytes(data.encode() if isinstance(data, str) else data, name, options)
    return read_object(source)


def is_download(url: str) -> bool:
    """Whether a URL is that of a file, not of a database."""
    return url.strip().lower().startswith(("http", "ftp", "s3:", "gs:"))


def _is_path(item: object) -> bool:
    return isinstance(item, str | os.PathLike)


def _read_paths(paths: Any, options: ReadOptions) -> Cells:
    if any(map(is_url, paths)):
        raise CoveyError("A database cannot be read together with other sources. Give it alone.")
    return read_files(paths, options)
