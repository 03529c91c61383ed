"""Write the user's rows with their groups, as CSV, Excel, Parquet or a database table."""

import sys
from collections.abc import Iterator, Set
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from covey import progress
from covey.errors import CoveyError
from covey.table.atomic import atomic_path, require_file
from covey.table.losses import stray_cells
from covey.table.names import unique_names
from covey.table.sources.database import is_url, table_name, write_database
from covey.table.table import Table
from covey.table.wording import quoted

_FORMULA = r"^[\t\r]|^\s*[=+\-@＝＋－＠]"
_SIGNED_NUMBER = r"^ *[-+][ $€£]*[\d.,'\u00a0\u202f ]*(?:[eE][-+]?\d+)?[ %€]*$"
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", "")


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
        write_typed(iter([typed_rows(table, added)]), target, database_table, replace)


def separator_of(target: str | Path) -> str | None:
    """What parts the cells of a target that is text. None for one that holds typed values."""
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
    write_csv(_beside(table.original, added), file, separator, harmless, header)


def typed_rows(table: Table, added: pl.DataFrame) -> pl.DataFrame:
    """What `write_typed` takes."""
    return _beside(_typed_original(table), added)


def write_typed(
    frames: Iterator[pl.DataFrame], target: str | Path, database_table: str | None, replace: bool
) -> None:
    """Write frames of one schema to a database, a workbook or Parquet."""
    if is_url(target):
        write_database(next(frames), str(target), database_table or "", replace, frames)
        return
    with opened(target) as file:
        if Path(target).suffix.lower() == ".xlsx":
            _write_excel(pl.concat(frames), file)
        else:
            _write_parquet(next(frames), frames, file)


def _write_parquet(first: pl.DataFrame, rest: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    if (second := next(rest, None)) is None:
        first.write_parquet(file)
        return
    from polars.io.plugins import register_io_source

    frames = chain([first, second], rest)
    register_io_source(lambda *_: frames, schema=first.schema).sink_parquet(file)


def check_height(target: str | Path, rows: int) -> None:
    """Refuse more rows than the target's format holds."""
    if rows > _EXCEL_ROWS and Path(target).suffix.lower() == ".xlsx":
        raise CoveyError("The table has more rows than Excel holds. Write CSV or Parquet.")


def check_name(target: str | Path, database_table: str | None) -> None:
    """Refuse a target that cannot be written, whatever the table."""
    if is_url(target):
        if not database_table:
            raise CoveyError("Name the database table for the labels, with --labels-table.")
        return
    path = Path(target).expanduser()
    if path.suffix.lower() not in _SUFFIXES:
        raise CoveyError(f"Cannot write {path.name}. End the name in .csv, .xlsx or .parquet.")
    if target != "-":
        require_file(target)


def check_target(table: Table, target: str | Path, database_table: str | None = None) -> None:
    """Refuse a target that cannot be written, or that is the table's own source."""
    check_name(target, database_table)
    if is_url(target):
        is_source = table_name(str(target), database_table or "") == table.name
    else:
        path = Path(target).expanduser()
        is_source = path.exists() and any(p.exists() and path.samefile(p) for p in table.paths)
    if is_source:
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


def _as_text(cells: pl.Series) -> pl.Series:
    """Put a spreadsheet's apostrophe before each text that it would run."""
    runs = cells.str.contains(_FORMULA)
    if not runs.any():
        return cells
    runs &= ~cells.str.contains(_SIGNED_NUMBER)
    return ("'" + cells).zip_with(runs.fill_null(False), cells)


def _beside(own: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Join the two. A column of the user's that has one of the new names gives way."""
    clashing = [name for name in own.columns if name in added.columns]
    taken = [*own.columns, *added.columns]
    fresh = unique_names([*taken, *(f"{name}_original" for name in clashing)])[len(taken) :]
    for old, new in zip(clashing, fresh, strict=True):
        progress.notice(f"The table's own column {quoted(old)} is written as {quoted(new)}.")
    return own.rename(dict(zip(clashing, fresh, strict=True))).hstack(added)


def _typed_original(table: Table) -> pl.DataFrame:
    """Numbers and dates as such, in the columns where that loses nothing; the rest as they came."""
    columns = []
    for cells, typed in zip(table.original, table.data, strict=True):
        format = table.formats.get(cells.name)
        is_value = typed.dtype.is_numeric() or typed.dtype == pl.Date
        is_whole = (
            format is not None
            and cells.dtype == pl.String
            and is_value
            and not (format.missing or format.units)
            and stray_cells(cells, typed, format).is_empty()
            and not cells.filter(typed.is_not_null())
            .str.contains(r"^0\d+$|[%*\p{Sc}]|\d [a-z]+$")
            .any()
        )
        columns.append(typed if is_whole else cells)
    return pl.DataFrame(columns)


def _write_excel(frame: pl.DataFrame, file: IO[bytes]) -> None:
    import xlsxwriter

    texts = (column.str.len_chars() for column in frame if column.dtype == pl.String)
    is_long = any((lengths > _EXCEL_CHARACTERS).any() for lengths in texts)
    if len(frame) > _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS or is_long:
        raise CoveyError(
            "The table or one of its cells is too large for Excel. Write CSV or Parquet."
        )
    frame = pl.DataFrame([_for_excel(column) for column in frame])
    settings = {"constant_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}
    try:
        with xlsxwriter.Workbook(file, settings) as book:
            book.set_properties({"author": "Covey"})  # By this a later run may replace it.
            sheet = book.add_worksheet("labels")
            # The plain `write` would turn some texts into formulas and links.
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            shown = {
                pl.Date: "yyyy-mm-dd",
                pl.Datetime: "yyyy-mm-dd hh:mm:ss",
                pl.Duration: "[h]:mm:ss",
            }
            by_type = {
                dtype: book.add_format({"num_format": text}) for dtype, text in shown.items()
            }
            styles = [by_type.get(dtype.base_type()) for dtype in frame.dtypes]
            sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, frame.width - 1, 18)
            for i, row in enumerate(frame.iter_rows(), 1):
                for j, value in enumerate(row):
                    if value is not None:
                        sheet.write(i, j, value, styles[j])
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from error


def _for_excel(column: pl.Series) -> pl.Series:
    """Excel keeps 15 digits, has no NaN, and knows no date before 1900."""
    if column.dtype.is_float():
        return column.fill_nan(None)
    is_long = column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 1e15).any()
    is_early = column.dtype in (pl.Date, pl.Datetime) and (column.dt.year() < 1900).any()
    return column.cast(pl.String) if is_long or is_early else column
