"""Write the user's rows with their cluster labels, as CSV, Excel, Parquet or a database table."""

import codecs
import sys
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from covey import progress
from covey.errors import CoveyError
from covey.io.atomic import atomic_path, require_file
from covey.io.lossless import database_types, lossless_types, with_types
from covey.io.sources.connection import is_url
from covey.io.sources.database import write_database
from covey.io.sources.lineage import tables_read
from covey.table.column_names import unique_names
from covey.table.messages import quoted
from covey.table.table import Table

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_TIME_FORMATS: dict[object, str] = {
    pl.Date: "yyyy-mm-dd",
    pl.Datetime: "yyyy-mm-dd hh:mm:ss",
    pl.Duration: "[h]:mm:ss",
}

_FORMULA = r"^[\t\r]|^\s*[=+\-@＝＋－＠]"
_SIGNED_NUMBER = r"^ *[-+][ $€£]*[\d.,'\u00a0\u202f ]*(?:[eE][-+]?\d+)?[ %€]*$"
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", "")


def check_height(target: str | Path, rows: int) -> None:
    """Refuse more rows than the target's format holds."""
    if rows > _EXCEL_ROWS and Path(target).suffix.lower() == ".xlsx":
        raise CoveyError("The table has more rows than Excel holds. Write CSV or Parquet.")


def write_excel(frame: pl.DataFrame, file: IO[bytes]) -> None:
    """Write a workbook of one sheet, in which every text stays text."""
    import xlsxwriter

    texts = (column.str.len_chars() for column in frame if column.dtype == pl.String)
    is_long = any((lengths > _EXCEL_CHARACTERS).any() for lengths in texts)
    if len(frame) > _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS or is_long:
        raise CoveyError(
            "The table or one of its cells is too large for Excel. Write CSV or Parquet."
        )
    frame = pl.DataFrame([for_excel(column) for column in frame])
    settings = {"constant_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}
    try:
        with xlsxwriter.Workbook(file, settings) as book:
            book.set_properties({"author": "Covey"})  # By this a later run may replace it.
            sheet = book.add_worksheet("labels")
            sheet.add_write_handler(str, write_cell_text)
            sheet.add_write_handler(float, _write_float)
            shown = [_number_format(dtype) for dtype in frame.dtypes]
            cell_formats = {text: book.add_format({"num_format": text}) for text in shown if text}
            styles = [cell_formats.get(text) for text in shown]
            sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, frame.width - 1, 18)
            for i, row in enumerate(frame.iter_rows(), 1):
                for j, value in enumerate(row):
                    if value is not None:
                        sheet.write(i, j, value, styles[j])
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from error


def _number_format(dtype: pl.DataType) -> str:
    """The Excel number format for a type.

    Excel's own would drop a decimal's last zeros, and round an integer of 12 digits.
    """
    if isinstance(dtype, pl.Decimal) and dtype.scale:
        return "0." + "0" * dtype.scale
    if dtype.is_integer() or dtype.is_decimal():
        return "0"
    return _TIME_FORMATS.get(dtype.base_type(), "")


class _AllDigits(float):
    """A float that formats with all its digits: XlsxWriter prints 16, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def _write_float(sheet: Any, row: int, column: int, value: float, style: Any = None) -> int:
    return sheet.write_number(row, column, _AllDigits(value), style)


def for_excel(column: pl.Series) -> pl.Series:
    """Replace NaN by null, and cast to text what Excel cannot hold exactly.

    Excel keeps 15 digits, has no NaN, and knows no date before 1900.
    """
    if column.dtype.is_float():
        return column.fill_nan(None)
    is_long = (
        column.dtype.is_numeric() and (column.to_physical().cast(pl.Float64).abs() >= 1e15).any()
    )
    is_early = column.dtype in (pl.Date, pl.Datetime) and (column.dt.year() < 1900).any()
    return column.cast(pl.String) if is_long or is_early else column


def write_cell_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> int:
    """Write a cell as literal text.

    Whatever its options, XlsxWriter takes "{=...}" for a formula and "<r>...</r>" for XML.
    """
    text = text[:_EXCEL_CHARACTERS]  # It gives up the rest of a row after a longer one.
    if text.startswith("<r>") and text.endswith("</r>"):
        return sheet.write_rich_string(row, column, "<", "r", text[2:], *([style] if style else []))
    return sheet.write_string(row, column, text, style)


def write_labels(
    table: Table,
    added: pl.DataFrame,
    target: str | Path,
    database_table: str | None = None,
    replace: bool = False,
) -> None:
    """Write every row with the values it came with, followed by the `added` columns.

    `target` is a file, whose suffix gives the format, "-" for CSV on standard output, or a
    database URL. There, an existing `database_table` is kept unless `replace` is true.
    """
    check_target(table, target, database_table)
    if separator := separator_of(target):
        with opened(target) as file:
            write_text(table, added, file, separator)
    else:
        rows = labelled_rows(table, added)
        write_typed(table, lambda: [rows], target, database_table, replace)


def separator_of(target: str | Path) -> str | None:
    """The delimiter of a text target, or None for a target that holds typed values."""
    suffix = Path(target).suffix.lower()
    if is_url(target) or suffix in (".xlsx", ".parquet"):
        return None
    return "\t" if suffix == ".tsv" else ","


@contextmanager
def opened(target: str | Path) -> Iterator[IO[bytes]]:
    """Standard output for "-", or else a file that appears only when it is complete."""
    if target == "-":
        yield sys.stdout.buffer
        return
    with atomic_path(target) as temporary, temporary.open("wb") as file:
        yield file


def write_text(
    table: Table, added: pl.DataFrame, file: IO[bytes], separator: str, header: bool = True
) -> None:
    """Write the cells as they came, followed by the `added` columns."""
    # A signed number is no formula, and most columns that have one hold nothing else.
    harmless = {
        typed.name
        for cells, typed in zip(table.original, table.data, strict=True)
        if table.formats.get(typed.name) and typed.dtype.is_numeric()
        if not table.formats[typed.name].units and typed.null_count() == cells.null_count()
    }
    write_csv(labelled_rows(table, added), file, separator, harmless, header)


def write_typed(
    table: Table,
    parts: Callable[[], Iterable[pl.DataFrame]],
    target: str | Path,
    database_table: str | None,
    replace: bool,
) -> None:
    """Write the table's `labelled_rows` to a database, a workbook or Parquet.

    `parts` gives them anew at each call, because one odd cell keeps its whole column as text.
    """
    # By position, since a column may have been renamed.
    names = zip(next(iter(parts())).columns, table.original.columns, strict=False)
    formats = {name: table.formats[own] for name, own in names if own in table.formats}
    types = lossless_types(parts(), formats)
    frames = (with_types(part, types, formats) for part in parts())
    if is_url(target):
        common, read = database_types(parts()), tables_read(table.relations, table.paths)
        frames = (frame.with_columns(frame[n].cast(common[n]) for n in common) for frame in frames)
        write_database(next(frames), str(target), database_table or "", replace, frames, read)
        return
    with opened(target) as file:
        if Path(target).suffix.lower() == ".xlsx":
            write_excel(pl.concat(frames), file)
        else:
            _write_parquet(next(frames), frames, file)


def _write_parquet(first: pl.DataFrame, rest: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    if (second := next(rest, None)) is None:
        first.write_parquet(file)
        return
    from polars.io.plugins import register_io_source

    frames = chain([first, second], rest)
    register_io_source(lambda *_: frames, schema=first.schema).sink_parquet(file)


def check_name(target: str | Path, database_table: str | None) -> None:
    """Refuse a target that cannot be written, whatever the table."""
    if is_url(target):
        if not database_table:
            raise CoveyError("Name the database table for the labels, with --labels-table.")
        return
    path = Path(target).expanduser()
    if path.suffix.lower() not in _SUFFIXES:
        raise CoveyError(
            f"Cannot write {path.name}. End the name in .csv, .xlsx or .parquet. For a database, "
            "give a URL such as sqlite:///labels.db, with --labels-table."
        )
    if target != "-":
        require_file(target)


def check_target(table: Table, target: str | Path, database_table: str | None = None) -> None:
    """Refuse a target that cannot be written, or a file that is the table's own source."""
    check_name(target, database_table)
    if is_url(target):
        return  # Only the database can say which table a name stands for, so its writer asks.
    path = Path(target).expanduser()
    if path.exists() and any(p.exists() and path.samefile(p) for p in table.paths):
        raise CoveyError(
            f"The labels would replace their source, {table.name}. Choose another name."
        )


def write_csv(
    frame: pl.DataFrame,
    target: Path | IO[bytes],
    separator: str = ",",
    harmless: Set[str] = frozenset(),
    header: bool = True,
) -> None:
    """Write CSV in which no text would run as a formula. `harmless` columns hold none."""
    names = unique_names(_as_text(pl.Series(frame.columns, dtype=pl.String)))
    columns = []
    for column, name in zip(frame, names, strict=True):
        if column.dtype == pl.Duration:
            column = column.dt.to_string()
        elif column.dtype in (pl.String, pl.Enum, pl.Categorical) and column.name not in harmless:
            column = _as_text(column.cast(pl.String))
        columns.append(column.alias(name))
    pl.DataFrame(columns).write_csv(target, separator=separator, include_header=header)


def mark_for_excel(path: Path) -> None:
    """Put a byte-order mark before a CSV file that is not plain ASCII.

    Without one, Excel reads UTF-8 in the system's old code page. Files for programs get none,
    because many readers take it for a part of the first column's name.
    """
    content = path.read_bytes()
    if not content.isascii():
        path.write_bytes(codecs.BOM_UTF8 + content)


def _as_text(cells: pl.Series) -> pl.Series:
    """Put a spreadsheet's apostrophe before each text that it would run."""
    runs = cells.str.contains(_FORMULA)
    if not runs.any():
        return cells
    runs &= ~cells.str.contains(_SIGNED_NUMBER)
    return ("'" + cells).zip_with(runs.fill_null(False), cells)


def labelled_rows(table: Table, added: pl.DataFrame) -> pl.DataFrame:
    """The cells as they came, then `added`. A column that has one of the new names is renamed."""
    own = table.original
    clashing = [name for name in own.columns if name in added.columns]
    taken = [*own.columns, *added.columns]
    fresh = unique_names([*taken, *(f"{name}_original" for name in clashing)])[len(taken) :]
    for old, new in zip(clashing, fresh, strict=True):
        progress.notice(f"The table's own column {quoted(old)} is written as {quoted(new)}.")
    return own.rename(dict(zip(clashing, fresh, strict=True))).hstack(added)
