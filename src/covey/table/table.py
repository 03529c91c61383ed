"""A table that has been read and typed."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from covey.arrays import Ints
from covey.table.formats import CellFormat
from covey.table.pivoting import Pivot


@dataclass(frozen=True)
class Table:
    """Every data row and column of a source, typed and as it came."""

    data: pl.DataFrame
    """Typed cells. Blanks, NaN and infinities are null."""
    original: pl.DataFrame
    """The same rows and columns, with the values that the source held."""
    name: str
    """What to call the source. It holds no password."""
    formats: dict[str, CellFormat] = field(default_factory=dict)
    """How each column was parsed, so that new rows can be read the same way."""
    notes: list[str] = field(default_factory=list)
    """How the source was read."""
    caveats: list[str] = field(default_factory=list)
    """Cells that were not understood, and readings that could be wrong."""
    titles: dict[str, str] = field(default_factory=dict)
    """Longer names or units that the source gives to some columns."""
    paths: tuple[Path, ...] = ()
    """The files that were read, which no output may replace."""
    declared: dict[str, str] = field(default_factory=dict)
    """Kinds of column that the source itself states, as a pandas index or category does."""
    row_numbers: Ints | None = None
    """Where a spreadsheet shows each row, if the source has such rows."""
    pivot: Pivot | None = None
    """How its rows were made, if the source was a long table."""

    def row_number(self, position: int) -> int:
        """The number by which the user can find a row in the source."""
        return position + 1 if self.row_numbers is None else int(self.row_numbers[position])
