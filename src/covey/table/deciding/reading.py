"""What is known about one column while its format is being decided."""

from dataclasses import dataclass, field

import polars as pl

from covey.table.formats import CellFormat

SAMPLE = 2_000
"""Cells that are taken apart to learn a long column's habits. All are read and checked later."""


@dataclass
class Reading:
    """A column's format, with what its own cells do and do not settle."""

    format: CellFormat
    proves: str | None = None
    """The decimal mark or date order that some cell leaves no doubt about."""
    doubt: str | None = None
    """A cell that can be read in two ways, if no other cell settles which."""
    mixed: bool = False
    """Only some cells are in doubt, so the reading changes more than the column's scale."""
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)


def spread(column: pl.Series) -> pl.Series:
    """Filled cells from all through a column."""
    filled = column.drop_nulls() if column.has_nulls() else column
    return filled if len(filled) <= SAMPLE else filled.sample(SAMPLE, seed=0)
