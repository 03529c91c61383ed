"""Sizes far above real use, past which input is refused before it exhausts the machine."""

from covey.errors import CoveyError

MAX_COLUMNS = 50_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_GRID_CELLS = 100_000_000
"""Rows times columns of a sheet, a JSON file or a ragged text file, with the empty cells."""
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
    """Refuse a grid that a few far-flung cells would blow up."""
    check_columns(columns)
    if rows * columns > MAX_GRID_CELLS:
        raise CoveyError(
            f"The cells span {rows:,} rows and {columns:,} columns, and the limit is "
            f"{MAX_GRID_CELLS:,} cells. Delete stray cells, or save the table as Parquet."
        )


def long_cell() -> CoveyError:
    """The fault of a cell that is too long."""
    return CoveyError(
        f"A cell is longer than the limit of {MAX_CELL_CHARACTERS:,} characters. "
        "Shorten it, or check that the file is a table."
    )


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
