"""The spellings of a missing value."""

import re
from collections.abc import Sequence

import polars as pl

NO_VALUE = (
    r"(?i)^(?:[-‐‑‒–—−.…?*_/x]*|:(?: ?[a-z]{1,3})?|[\[(][a-z]{1,2}[\])]|\\n|<na>|#?n\.?/?[ad]\.?"
    r"|-?nan|nat|null|none|nil|missing|unknown|undefined|\(?(?:blank|empty)\)?|k\. ?a\.|n/v"
    r"|no data|not (?:available|applicable|reported|stated))$"
)
"""What stands for no value among numbers or dates, where no word can be one."""

NO_WORD = (
    *("", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"),
    *("\\N", "?", ".", "..", "...", "…", ":", "-", "--", "–", "—"),
)
"""The same among words. "None" and "unknown" are not here, because there they are answers."""

PADDING = " \t\r\n\0\u00a0\u2007\u2009\u202f\u200b\u3000\ufeff"


def trimmed(cells: pl.Series) -> pl.Series:
    """Text without the padding around it."""
    return cells.str.strip_chars(PADDING)


def short(cell: pl.Expr) -> pl.Expr:
    """Trimmed text, or null where it is too long for a number or a date, and slow to take apart."""
    text = cell.str.strip_chars(PADDING)
    return pl.when(text.str.len_bytes() <= 400).then(text)


def has_value(cells: pl.Series) -> pl.Series:
    """Which cells hold more than a spelling of "no value"."""
    return ~trimmed(cells).str.contains(NO_VALUE).fill_null(True)


def missing_words(values: Sequence[str]) -> list[str]:
    """The spellings that mean "missing" in a column with these distinct values.

    Among codes, "NA" is Namibia or North America; beside "+", "-" is its opposite.
    """
    others = [value for value in values if value not in NO_WORD]
    codes = sum(bool(re.fullmatch("[A-Z]{2,5}", value)) for value in others)
    answers = {"YES", "NO"} <= set(others) or {"TRUE", "FALSE"} <= set(others)
    meaningful = {"NA"} if codes >= max(1, 0.6 * len(others)) and not answers else set()
    if "+" in others:
        meaningful |= {"-", "--"}
    return [word for word in NO_WORD if word not in meaningful]
