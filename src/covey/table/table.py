"""A table that has been read and typed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from covey.arrays import Ints
from covey.table.formats import CellFormat
from covey.table.pivoting import Pivot
from covey.table.relation import Relation


class Extent(NamedTuple):
    """How many numbers a column holds, and their range."""

    filled: int
    low: float
    high: float

    @classmethod
    def of(cls, column: pl.Series) -> "Extent":
        return cls(column.count(), float(column.min()), float(column.max()))  # type: ignore[arg-type]

    @classmethod
    def merged(cls, blocks: Iterable[dict[str, "Extent"]]) -> dict[str, "Extent"]:
        """Each column's extent over all blocks."""
        whole: dict[str, Extent] = {}
        for name, own in (pair for block in blocks for pair in block.items()):
            filled, low, high = whole.get(name, own._replace(filled=0))
            whole[name] = cls(filled + own.filled, min(low, own.low), max(high, own.high))
        return whole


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
    extents: dict[str, Extent] = field(default_factory=dict)
    """Where these rows are a sample, what is known of the numeric columns of the whole."""
    excerpt: tuple[Ints, int] | None = None
    """Where these are only some rows of a streamed table: their positions in it, and its height."""
    relations: frozenset[Relation] = frozenset()
    """The database tables that were read, which no output may replace."""

    @property
    def height(self) -> int:
        """The number of data rows in the source."""
        return len(self.data) if self.excerpt is None else self.excerpt[1]

    def ordinal(self, position: int) -> int:
        """A row's number among the source's data rows, from 1."""
        return 1 + (position if self.excerpt is None else int(self.excerpt[0][position]))

    def row_number(self, position: int) -> int:
        """The number by which the user can find a row in the source."""
        return position + 1 if self.row_numbers is None else int(self.row_numbers[position])
