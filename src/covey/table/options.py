"""What a user can say about how to read a table and what its columns are for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from covey.errors import CoveyError

Columns = str | Sequence[str] | None
"""Names or globs: a list of them, or one comma-separated string."""

Combine = Literal["sum", "mean", "median", "min", "max", "last"]
COMBINE = get_args(Combine)


def _option(help: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what Covey otherwise works out from the source."""

    sheet: str | None = _option("Workbook sheet, by name or by number from 1.")
    table: str | None = _option("Database table to read, or the key of the records in a JSON file.")
    query: str | None = _option("SQL query to read from a database.")
    encoding: str | None = _option("Encoding of a text file, such as utf-8 or cp1251.")
    delimiter: str | None = _option('Character between the cells of a text file, or "tab".')
    header: str | None = _option('Row of the column names: 5, a range such as 5-7, or "none".')
    keep_rows: bool = _option("Keep headings, notes and footers below the header as rows.", False)
    decimal: str | None = _option('Decimal mark: "." or ",".')
    date_order: str | None = _option('Order in dates such as 03/04/2020: "dmy", "mdy" or "ymd".')
    missing: Columns = _option("Further spellings of a missing value, such as -999,refused.")
    as_text: Columns = _option("Columns to keep exactly as written.")
    as_number: Columns = _option("Columns to read as numbers; other cells become missing.")
    rows: Columns = _option("Long table: the columns that name each entity, such as country.")
    items: Columns = _option("Long table: the columns that say what a line is about, such as food.")
    values: Columns = _option("Long table: the columns of numbers. Without it, lines are counted.")
    combine: str | None = _option(f"Long table: how repeats combine: {', '.join(COMBINE)}.")
    absent: str | None = _option("Long table: whether a pair without a line is zero or unknown.")
    lines: str | None = _option("Long table: pivot only the lines that meet a condition.")

    def __post_init__(self) -> None:
        if self.combine not in (None, *COMBINE):
            raise CoveyError(f"--combine must be one of {', '.join(COMBINE)}.")
        if self.absent not in (None, "zero", "unknown"):
            raise CoveyError('--absent must be "zero" or "unknown".')
        if self.decimal not in (None, ".", ","):
            raise CoveyError('--decimal must be "." or ",".')
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise CoveyError('--date-order must be "dmy", "mdy" or "ymd".')

    @property
    def pivots(self) -> bool:
        """Whether any option for a long table was given."""
        return any((self.rows, self.items, self.values, self.combine, self.absent, self.lines))


@dataclass(frozen=True)
class RoleOptions:
    """Overrides for what Covey otherwise works out about columns and rows."""

    use: Columns = _option("Form the groups from these columns only.")
    ignore: Columns = _option("Leave these columns out.")
    describe: Columns = _option("Profile the groups by these columns, but never cluster on them.")
    id: str | None = _option('Column that names each row, or "none".')
    weight: str | None = _option("Column that says how much each row counts.")
    where: str | None = _option("Cluster only the rows that meet a condition, such as year = 2007.")
    quantity: Columns = _option("Treat these columns as quantities.")
    ordered: Columns = _option("Treat these columns as ordered scales.")
    category: Columns = _option("Treat these columns as unordered categories.")
    keep_totals: bool = _option("Cluster rows that are totals of other rows too.", False)
    skip_aggregates: bool = _option("Set aside the rows that only look like totals too.", False)
