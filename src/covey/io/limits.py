"""Sizes far above real use, past which input is refused before it exhausts the machine."""

import polars as pl

from covey.errors import CoveyError
from covey.table.messages import quoted

MAX_COLUMNS = 50_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_GRID_CELLS = 100_000_000
"""Rows times columns of a sheet, a JSON file or a ragged text file, with the empty cells."""
MAX_EMPTY_XLS_CELLS = 10_000_000
"""Over all sheets of an .xls workbook, which are laid out together."""
MIN_UNPACKED_BYTES = 256 * 2**20
MAX_PACKING_RATIO = 100


def check_columns(count: int) -> None:
    """Refuse a table that is too wide."""
    if count > MAX_COLUMNS:
        raise CoveyError(
            f"The table has at least {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Give one row for each thing to be grouped."
        )


def check_grid(rows: int, columns: int) -> None:
    """Refuse a grid of too many cells, counting the empty ones."""
    check_columns(columns)
    if rows * columns > MAX_GRID_CELLS:
        raise CoveyError(
            f"The cells span {rows:,} rows and {columns:,} columns, and the limit is "
            f"{MAX_GRID_CELLS:,} cells. Delete stray cells, or save the table as Parquet."
        )


def check_empty_xls_cells(count: int, rows: int, columns: int) -> None:
    """Refuse a workbook that has `count` empty cells once a sheet of this size is added."""
    if count > MAX_EMPTY_XLS_CELLS:
        raise CoveyError(
            f"A sheet spans {rows:,} rows and {columns:,} columns, and the limit for an .xls file "
            f"is {MAX_EMPTY_XLS_CELLS:,} empty cells. Delete stray cells, or save the table as CSV."
        )


def long_cell(column: str | None = None) -> CoveyError:
    """The error for a cell that is too long."""
    remedy = f"remove the column {quoted(column)}" if column else "check that the file is a table"
    return CoveyError(
        f"A cell is longer than the limit of {MAX_CELL_CHARACTERS:,} characters. "
        f"Shorten it, or {remedy}."
    )


def check_cells(frame: pl.DataFrame) -> None:
    """Refuse a table with a cell of too many characters, bytes or items."""
    for column in frame:
        if _has_long_cell(column):
            raise long_cell(column.name)


def _has_long_cell(column: pl.Series) -> bool:
    def is_long(sizes: pl.Series) -> bool:
        return (sizes > MAX_CELL_CHARACTERS).any()

    if column.dtype in (pl.Categorical, pl.Enum):
        column = column.unique().cast(pl.String)
    if column.dtype == pl.String:
        return is_long(column.str.len_bytes()) and is_long(column.str.len_chars())
    if column.dtype == pl.Binary:
        return is_long(column.bin.size())
    if column.dtype == pl.Struct:
        return any(map(_has_long_cell, column.struct.unnest()))
    if column.dtype == pl.Array:
        column = column.arr.to_list()
    if column.dtype == pl.List:
        return is_long(column.list.len()) or _has_long_cell(column.explode())
    return False


def unpacked_limit(packed: int) -> int:
    """How many bytes an archive or a workbook of `packed` bytes may unpack to."""
    return max(MIN_UNPACKED_BYTES, MAX_PACKING_RATIO * packed)


def check_unpacked(unpacked: int, packed: int) -> None:
    """Refuse an archive that unpacks to more than any real table would."""
    if unpacked > unpacked_limit(packed):
        raise CoveyError(
            f"The file unpacks to more than the limit of {unpacked_limit(packed) >> 20:,} MB. "
            "If it is a real table, unpack it or save it as CSV first."
        )
