"""The data types of a table: `Cells` as read, `Table` once typed, and their metadata."""

import datetime as dt
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from covey.arrays import Ints
from covey.table.cell_format import CellFormat
from covey.table.column_names import matched_headers
from covey.table.read_options import Combine


class Relation(NamedTuple):
    """A table or a view. Without a name, it stands for any table of the database."""

    database: Path | str
    """A SQLite file, the name of a PostgreSQL database, or else the kind of server."""
    schema: str = ""
    name: str | None = None

    def covers(self, other: "Relation") -> bool:
        """Whether `other` is this table, or one of those that this stands for."""
        ours, theirs = self.database, other.database
        if isinstance(ours, Path) and isinstance(theirs, Path):
            is_shared = ours.is_file() and theirs.is_file() and ours.samefile(theirs)
        else:
            is_shared = ours == theirs
        return is_shared and (self.name is None or self[1:] == other[1:])


@dataclass(frozen=True)
class Valued:
    """A pivot's column of values, and how it is aggregated."""

    column: str | None
    """None counts the lines."""
    combine: Combine
    absent_is_zero: bool


@dataclass(frozen=True)
class RollUp:
    """How a purchase log becomes recency, frequency, value and tenure."""

    expression: str | None
    """A line's value, as arithmetic on columns."""
    as_of: int = 0
    """The day, counted from 1970, up to which recency and tenure ran."""
    days: int = 0
    """How long a time the log covered."""


@dataclass(frozen=True)
class Pivot:
    """How a long table is reshaped to a wide one. It stores item names, but no entity names."""

    rows: list[str]
    items: list[str]
    values: list[Valued]
    formats: dict[str, CellFormat]
    """Of the items and the values."""
    columns: dict[str, int] = field(default_factory=dict)
    """The columns that it made, each with its place in `values`."""
    series: list[list[str]] = field(default_factory=list)
    """Those columns again, in runs that follow one thing through time."""
    rollup: RollUp | None = None
    """For a purchase log. `items` then has its time and any event, and `values` the operands."""
    weight: str | None = None
    """The column that weighs the lines, if it varied within an entity."""

    def __post_init__(self) -> None:
        if not (self.rows and self.items and self.values):
            raise ValueError("A pivot needs rows, items and values.")
        if not set(self.columns.values()) <= set(range(len(self.values))):
            raise ValueError("A pivoted column has no values.")

    def applies_to(self, headers: list[str]) -> bool:
        """Whether a table with these headers is long, and not pivoted already."""
        return set(self.items) <= matched_headers(self.sources, headers).keys()

    @property
    def sources(self) -> list[str]:
        """The columns of the long table that it reads."""
        numbers = [*(each.column for each in self.values), self.weight]
        return [*self.rows, *self.items, *filter(None, numbers)]


class Decision(NamedTuple):
    """Something that Covey decided by itself, and that changes which rows or columns count."""

    text: str
    """One short sentence: what was done, and why."""
    undo: str
    """The option that undoes it, as it is typed."""
    columns: tuple[str, ...] = ()
    """The columns that it is about."""


@dataclass
class Cells:
    """The data rows of a source, and what the reader learnt on the way."""

    frame: pl.DataFrame
    name: str = "table"
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    declared: dict[str, str] = field(default_factory=dict)
    row_numbers: Ints | None = None
    paths: tuple[Path, ...] = ()
    continental: bool = False
    """The source has semicolons between cells, as is usual where the decimal mark is a comma."""
    relations: frozenset[Relation] = frozenset()
    missing: dict[str, list[str]] = field(default_factory=dict)
    """For some columns, the cells that the source itself says stand for no answer."""
    decisions: list[Decision] = field(default_factory=list)
    dash_is_zero: bool = False
    """The source's legend says that a dash stands for zero."""


def series_of(name: str, values: Sequence[Any]) -> pl.Series:
    """A column from Python objects: typed if all are of one kind, else their text."""
    kinds = {type(value) for value in values} - {type(None)}
    if dt.datetime in kinds and kinds <= {dt.date, dt.datetime}:
        return _moments(name, values)
    if kinds == {int} and all(value is None or abs(value) < 2**63 for value in values):
        return pl.Series(name, values, pl.Int64)
    if kinds & {float, Decimal} and kinds <= {int, float, Decimal}:
        with suppress(OverflowError):
            return pl.Series(name, [None if v is None else float(v) for v in values], pl.Float64)
    if len(kinds) == 1 and kinds <= {bool, dt.date, dt.timedelta}:
        return pl.Series(name, values, strict=False)
    texts = [text_of(value) for value in values]
    if float in kinds and any(isinstance(v, str) and re.search(r"\d,\d", v) for v in values):
        # Beside text such as "1,5", a real 1.234 must not look like a thousand and more.
        texts = [
            f"{text}0" if isinstance(value, float) and re.search(r"\.\d{3}$", str(text)) else text
            for value, text in zip(values, texts, strict=True)
        ]
    return pl.Series(name, texts, pl.String)


def _moments(name: str, values: Sequence[Any]) -> pl.Series:
    """A datetime column from dates and datetimes.

    A day counts as its midnight. Where only some have a time zone, the rest are in UTC.
    """
    values = [dt.datetime(v.year, v.month, v.day) if type(v) is dt.date else v for v in values]
    if len({value.tzinfo is None for value in values if value}) > 1:
        values = [v and (v if v.tzinfo else v.replace(tzinfo=dt.UTC)) for v in values]
    return pl.Series(name, values, strict=False)


def text_of(value: Any) -> str | None:
    """A value as a cell of text would hold it."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return str(value)


class ColumnStats(NamedTuple):
    """How many numbers a column holds, their range and their sum."""

    filled: int
    low: float
    high: float
    total: float

    @classmethod
    def of_columns(cls, frame: pl.DataFrame) -> dict[str, "ColumnStats"]:
        """The extent of each numeric column that has a value."""
        numbers = (c.cast(pl.Float64) for c in frame if c.dtype.is_numeric() and c.count())
        return {c.name: cls(c.count(), c.min(), c.max(), c.sum()) for c in numbers}  # type: ignore[arg-type]

    @classmethod
    def merged(cls, blocks: Iterable[dict[str, "ColumnStats"]]) -> dict[str, "ColumnStats"]:
        """Each column's extent over all blocks."""
        whole: dict[str, ColumnStats] = {}
        for name, own in (pair for block in blocks for pair in block.items()):
            filled, low, high, total = whole.get(name, own._replace(filled=0, total=0.0))
            whole[name] = cls(
                filled + own.filled, min(low, own.low), max(high, own.high), total + own.total
            )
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
    extents: dict[str, ColumnStats] = field(default_factory=dict)
    """Where these rows are a sample, what is known of the numeric columns of the whole."""
    sample_of: tuple[Ints, int] | None = None
    """Where these are only some rows of a streamed table: their positions in it, and its height."""
    relations: frozenset[Relation] = frozenset()
    """The database tables that were read, which no output may replace."""
    decisions: list[Decision] = field(default_factory=list)
    """Those made while reading or pivoting."""

    @property
    def height(self) -> int:
        """The number of data rows in the source."""
        return len(self.data) if self.sample_of is None else self.sample_of[1]

    def ordinal(self, position: int) -> int:
        """A row's number among the source's data rows, from 1."""
        return 1 + (position if self.sample_of is None else int(self.sample_of[0][position]))

    def row_number(self, position: int) -> int:
        """The number by which the user can find a row in the source."""
        return position + 1 if self.row_numbers is None else int(self.row_numbers[position])
