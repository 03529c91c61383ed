"""How a column's cells are written, and the spellings of a missing value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

NO_VALUE = (
    r"(?i)^(?:[-‐‑‒–—−.…?*_/x]*|:(?: ?[a-z]{1,3})?|[\[(][a-z]{1,2}[\])]|\\n|<na>|#?n\.?/?[ad]\.?"
    r"|-?nan|nat|null|none|nil|missing|unknown|undefined|\(?(?:blank|empty)\)?|k\. ?a\.|n/v"
    r"|no data|not (?:available|applicable|reported|stated))$"
)
"""The pattern of a missing value in a column of numbers or dates."""

MISSING_TEXT = (
    *("", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"),
    *("\\N", "?", ".", "..", "...", "…", ":", "-", "--", "–", "—"),
)
"""The spellings of a missing value in a text column, where "None" and "unknown" are answers."""

PADDING = " \t\r\n\0\u00a0\u2007\u2009\u202f\u200b\u3000\ufeff"

ORDERS = ("dmy", "mdy", "ymd")
TYPES = ("number", "integer", "date", "datetime", "yes/no", "tick", "ordered", "text", "verbatim")

SAMPLE = 2_000
"""How many cells are sampled to infer a long column's format. All are parsed and checked later."""


def trimmed(cells: pl.Series) -> pl.Series:
    """Text without the padding around it."""
    return cells.str.strip_chars(PADDING)


def trimmed_if_short(cell: pl.Expr) -> pl.Expr:
    """Trimmed text, or null where it is too long to be a number or a date."""
    text = cell.str.strip_chars(PADDING)
    return pl.when(text.str.len_bytes() <= 400).then(text)


def has_value(cells: pl.Series) -> pl.Series:
    """Which cells hold more than a spelling of "no value"."""
    return ~trimmed(cells).str.contains(NO_VALUE).fill_null(True)


def missing_words(values: Sequence[str]) -> list[str]:
    """The spellings that mean "missing" in a column with these distinct values.

    Among codes, "NA" is Namibia or North America; beside "+", "-" is its opposite.
    """
    others = [value for value in values if value not in MISSING_TEXT]
    codes = sum(bool(re.fullmatch("[A-Z]{2,5}", value)) for value in others)
    answers = {"YES", "NO"} <= set(others) or {"TRUE", "FALSE"} <= set(others)
    meaningful = {"NA"} if codes >= max(1, 0.6 * len(others)) and not answers else set()
    if "+" in others:
        meaningful |= {"-", "--"}
    return [word for word in MISSING_TEXT if word not in meaningful]


@dataclass(frozen=True)
class CellFormat:
    """How one column's cells become values."""

    type: str
    """One of `TYPES`. "text" is trimmed and respelt; "verbatim" is left as it is. A "tick"
    is yes where anything is written, and no where nothing is."""
    decimal: str = "."
    """The decimal mark, for cells such as 1.234 that could be read both ways."""
    units: dict[str, float] = field(default_factory=dict)
    """What may follow a number, and the factor that it stands for.

    A sign whose factor is 0 stands alone, for zero.
    """
    date_order: str = "dmy"
    levels: list[str] = field(default_factory=list)
    """The usual spelling of each category; from low to high if they are ordered."""
    missing: list[str] = field(default_factory=list)
    """Cells that would be read as a value, but stand for none."""

    def __post_init__(self) -> None:
        if (
            self.type not in TYPES
            or self.decimal not in (".", ",")
            or self.date_order not in ORDERS
        ):
            raise ValueError("unknown format of cells")
        if len(set(self.levels)) < len(self.levels):
            raise ValueError("a column's levels repeat")

    @property
    def zeros(self) -> list[str]:
        """The cells, such as a dash, that stand for 0."""
        return [s for s, factor in self.units.items() if not factor and s not in self.missing]


@dataclass
class FormatGuess:
    """An inferred format, with the evidence for it and any ambiguity that remains."""

    format: CellFormat
    proves: str | None = None
    """The decimal mark or date order that some cell leaves no doubt about."""
    ambiguous: str | None = None
    """A cell that can be read in two ways, if no other cell settles which."""
    mixed: bool = False
    """Only some cells are ambiguous, so the choice changes more than the column's scale."""
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)


def sample_cells(column: pl.Series) -> pl.Series:
    """A random sample of a column's non-null cells."""
    filled = column.drop_nulls() if column.has_nulls() else column
    return filled if len(filled) <= SAMPLE else filled.sample(SAMPLE, seed=0)
