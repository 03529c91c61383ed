"""How a long table was pivoted. A model keeps this, and `pivot` replays it."""

from dataclasses import dataclass, field

from covey.table.formats import CellFormat
from covey.table.options import Combine


@dataclass(frozen=True)
class Valued:
    """A column of values, and how its lines become cells."""

    column: str | None
    """None counts the lines."""
    combine: Combine
    absent_is_zero: bool


@dataclass(frozen=True)
class Pivot:
    """It names items, but no entity."""

    rows: list[str]
    items: list[str]
    values: list[Valued]
    formats: dict[str, CellFormat]
    """Of the items and the values."""
    columns: dict[str, int] = field(default_factory=dict)
    """The columns that it made, each with its place in `values`."""
    series: list[list[str]] = field(default_factory=list)
    """Those columns again, in runs that follow one thing through time."""

    def __post_init__(self) -> None:
        if not (self.rows and self.items and self.values):
            raise ValueError("A pivot needs rows, items and values.")
        if not set(self.columns.values()) <= set(range(len(self.values))):
            raise ValueError("A pivoted column has no values.")

    @property
    def sources(self) -> list[str]:
        """The columns of the long table that it reads."""
        return [*self.rows, *self.items, *(each.column for each in self.values if each.column)]
