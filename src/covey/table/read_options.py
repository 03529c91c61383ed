"""The options for reading a table, and for the roles of its columns and rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import ClassVar, Literal, get_args

from covey.errors import CoveyError
from covey.option_fields import option

Columns = str | Sequence[str] | None
"""Names or globs: a list of them, or one comma-separated string."""

Combine = Literal["sum", "mean", "median", "min", "max", "last"]
COMBINE = get_args(Combine)
LOG_NEEDS = (
    "To roll a purchase log up, give `covey cluster` both --rows and --time, without --items."
)


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what Covey otherwise works out from the source."""

    heading: ClassVar[str] = "Reading the table"

    sheet: str | None = option("Workbook sheet, by name or by number from 1.")
    table: str | None = option("Database table to read, or the key of the records in a JSON file.")
    query: str | None = option("SQL query to read from a database.")
    encoding: str | None = option("Encoding of a text file, such as utf-8 or cp1251.")
    delimiter: str | None = option('Character between the cells of a text file, or "tab".')
    header: str | None = option('Row of the column names: 5, a range such as 5-7, or "none".')
    transpose: bool = option(
        "Swap rows and columns, for a table with a sample in each column.", False
    )
    keep_rows: bool = option("Keep headings, notes and footers below the header as rows.", False)
    decimal: str | None = option('Decimal mark: "." or ",".')
    date_order: str | None = option('Order in dates such as 03/04/2020: "dmy", "mdy" or "ymd".')
    missing: Columns = option("Further spellings of a missing value, such as -999,refused.")
    as_text: Columns = option("Columns to keep exactly as written.")
    as_number: Columns = option("Columns to read as numbers; other cells become missing.")
    rows: Columns = option("Long table: the columns that name each entity, such as country.")
    items: Columns = option("Long table: the columns that say what a line is about, such as food.")
    values: Columns = option(
        "Long table: the columns of numbers. Without it, lines are counted. Purchase log: a line's "
        "value, such as Quantity*Price."
    )
    combine: str | None = option(f"Long table: how repeats combine: {', '.join(COMBINE)}.")
    absent: str | None = option("Long table: whether a pair without a line is zero or unknown.")
    lines: str | None = option("Long table: pivot only the lines that meet a condition.")
    time: str | None = option("Purchase log: the column of dates. --rows names the customer.")
    event: str | None = option("Purchase log: the column that names each order or visit.")
    as_of: str | date | None = option("Purchase log: count up to this day. By default, its last.")

    def __post_init__(self) -> None:
        if self.combine not in (None, *COMBINE):
            raise CoveyError(f"--combine must be one of {', '.join(COMBINE)}.")
        if self.absent not in (None, "zero", "unknown"):
            raise CoveyError('--absent must be "zero" or "unknown".')
        if self.decimal not in (None, ".", ","):
            raise CoveyError('--decimal must be "." or ",".')
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise CoveyError('--date-order must be "dmy", "mdy" or "ymd".')
        if self.event and not self.rolls_up:
            raise CoveyError(f"--event has no effect here. {LOG_NEEDS}")
        if self.rolls_up and (self.combine or self.absent):
            raise CoveyError("--combine and --absent need --items. Leave them out, or add it.")

    @property
    def rolls_up(self) -> bool:
        """Whether the source is a purchase log, to be rolled up to a row for each customer."""
        return bool(self.rows and self.time and not self.items)

    @property
    def pivots(self) -> bool:
        """Whether any option for a long table was given."""
        return any((self.rows, self.items, self.values, self.combine, self.absent, self.lines))


@dataclass(frozen=True)
class RoleOptions:
    """Overrides for what Covey otherwise works out about columns and rows."""

    heading: ClassVar[str] = "Columns and rows"

    use: Columns = option("Form the groups from these columns only.")
    ignore: Columns = option("Leave these columns out.")
    describe: Columns = option("Profile the groups by these columns, but never cluster on them.")
    id: str | None = option('Column that names each row, or "none".')
    weight: str | None = option("Column that says how much each row counts.")
    where: str | None = option("Cluster only the rows that meet a condition, such as year = 2007.")
    quantity: Columns = option("Treat these columns as quantities.")
    ordered: Columns = option("Treat these columns as ordered scales.")
    category: Columns = option("Treat these columns as unordered categories.")
    keep_codes: bool = option(
        "Take values such as 99 or -999 as they are, never as no answer.", False
    )
    keep_totals: bool = option("Cluster totals and aggregates of other rows too.", False)
    skip_aggregates: bool = option("Set aside the rows that only look like totals too.", False)
