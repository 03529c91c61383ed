"""The files that paths, folders and globs name, and what their folders say about their rows."""

import glob
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from covey.errors import CoveyError
from covey.table.column_names import unique_names
from covey.table.messages import quoted, suggestion
from covey.table.table import Cells

TABLE_FILE = re.compile(
    r"(?i)(?![._~]).*\.(?:csv|tsv|tab|txt|dat|data|json|jsonl|ndjson|parquet|pq|arrow|feather|xlsx"
    r"|xlsm|xlsb|xls|ods|sav|zsav|dta)(?:\.(?:gz|bz2|xz))?"
)
_BOOKKEEPING = re.compile(r"\..*|_temporary|_spark_metadata|__MACOSX")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"

Partition = tuple[str, ...]
"""The folders, such as year=2020, in which Spark and Hive keep what a file's rows share."""


def find_files(patterns: Sequence[str | Path]) -> dict[Path, Partition]:
    """The files that paths, folders and globs name, each once."""
    found: dict[Path, Partition] = {}
    for pattern in patterns:
        path = Path(pattern).expanduser()
        for file in _expand(path):
            unnamed = (folder for folder in file.parent.parts if folder not in path.parts)
            found.setdefault(file, tuple(f for f in unnamed if re.fullmatch("[^=]+=.*", f)))
    return found


def with_partition(cells: Cells, partition: Partition) -> Cells:
    """A file's cells, with a column for each of these folders that it does not have itself."""
    frame = cells.frame
    for key, _, value in (folder.partition("=") for folder in partition):
        if (name := unique_names([unquote(key)])[0]) not in frame.columns:
            cell = None if value == _NO_VALUE else unquote(value)
            frame = frame.with_columns(pl.lit(cell, pl.String).alias(name))
    return replace(cells, frame=frame, name="/".join([*partition, cells.name]))


def _expand(path: Path) -> list[Path]:
    try:
        if path.is_dir():
            return _tables_in(path)
        if path.exists():
            return [path]
        matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207 - may be absolute
        files = sorted(match for match in matches if match.is_file())
        if found := [file for file in files if file.name != "_SUCCESS"]:
            return found
        near = [p.name for p in path.parent.glob("*") if TABLE_FILE.fullmatch(p.name)]
    except OSError as error:
        raise CoveyError(
            f"Cannot open {quoted(path)}: {error.strerror}. Check the path."
        ) from error
    remedy = suggestion(path.name, sorted(near)) if near else "Check the path."
    raise CoveyError(f"There is no file {quoted(path, 300)}. {remedy}")


def _tables_in(folder: Path) -> list[Path]:
    if (folder / "_delta_log").is_dir():
        raise CoveyError(
            f"The folder {folder} is a Delta table, whose files also hold deleted rows. "
            "Export it as Parquet."
        )
    found = [
        path
        for path in folder.rglob("*")
        if TABLE_FILE.fullmatch(path.name)
        and not any(map(_BOOKKEEPING.fullmatch, path.relative_to(folder).parts))
        and path.is_file()
    ]
    if not found:
        raise CoveyError(f"The folder {folder} holds no table. Give the path of a file.")
    return sorted(found)
