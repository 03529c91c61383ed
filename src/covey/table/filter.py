"""Conditions on rows, such as `year = 2007 and continent in (Asia, Africa)`.

The language is small on purpose: it can compare cells and do nothing else.
"""

import operator
import re
from collections.abc import Sequence, Set
from functools import reduce
from typing import Any, NamedTuple

import polars as pl

from covey.errors import CoveyError
from covey.table.column_names import find_column, named_outright
from covey.table.infer_categories import ANSWERS, CASED_CODE
from covey.table.infer_dates import parse_dates
from covey.table.infer_numbers import parse_numbers
from covey.table.messages import quoted, suggestion

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPERATOR = r"\s*(<=|>=|!=|<>|==|=|<|>)\s*|\s+(not in|in|is not|is|not contains|contains)\b\s*"
_QUOTED = r'"[^"]*"|\'[^\']*\'|`[^`]*`'


Found = Set[tuple[str, str]]
"""Columns and values of a condition, where some cell is exactly that value."""


class _Test(NamedTuple):
    """One comparison in a condition: a column, an operator and the text after it."""

    column: str
    sign: str
    text: str

    def cells(self, frame: pl.DataFrame) -> pl.Series:
        return frame[find_column(self.column, frame.columns, "--where")]

    @property
    def is_on_blanks(self) -> bool:
        return self.sign in ("is", "is not") and self.text.lower() in ("missing", "null", "empty")

    @property
    def values(self) -> list[str]:
        """The values that the test compares for equality."""
        if self.is_on_blanks or self.sign in _ORDERS or "contains" in self.sign:
            return []
        return list(map(_unquoted, _items(self.text) if self.sign.endswith("in") else [self.text]))


def matching_rows(frame: pl.DataFrame, condition: str, found: Found | None = None) -> pl.Series:
    """Which rows meet a condition. "and" binds more tightly than "or".

    A word that no row has is taken for a typing error. Of rows that are only a block of a table,
    give what `found_values` finds in all of its blocks.
    """
    alternatives = (
        reduce(operator.and_, (_meets(test.cells(frame), test, found) for test in tests))
        for tests in _parsed(condition, frame.columns)
    )
    return reduce(operator.or_, alternatives)


def found_values(frame: pl.DataFrame, condition: str) -> Found:
    """The texts of a condition that these rows hold exactly as they were typed."""
    return {
        (cells.name, value)
        for tests in _parsed(condition, frame.columns)
        for test in tests
        if (cells := test.cells(frame)).dtype == pl.String
        for value in test.values
        if (cells == value).any()
    }


def equated_columns(condition: str, names: Sequence[str]) -> set[str]:
    """Those of `names` that a condition tests for equality, and never for order."""
    tests = [test for tests in _parsed(condition, names) for test in tests]
    equated = named_outright([test.column for test in tests if test.values], names)
    return equated - named_outright([test.column for test in tests if test.sign in _ORDERS], names)


def _parsed(condition: str, names: Sequence[str]) -> list[list[_Test]]:
    """The alternatives, each with the tests that must all hold."""
    present = [name for name in names if name.lower() in condition.lower()]
    known = [re.escape(name) for name in sorted(present, key=len, reverse=True)]
    column = "|".join([*known, _QUOTED, r"\w+(?=\s*[<>=!])"])
    # A word joins two tests only before a column and an operator: not in Trinidad and Tobago.
    next_test = f"(?:{column})(?:{_OPERATOR.replace('(', '(?:')})"

    def split(text: str, word: str) -> list[str]:
        return re.split(rf"(?i)\s+{word}\s+(?={next_test})", text.strip())

    return [
        [_test(test, known, names) for test in split(alternative, "and")]
        for alternative in split(condition, "or")
    ]


def _test(test: str, known: Sequence[str], names: Sequence[str]) -> _Test:
    column = "|".join([*known, _QUOTED, ".+?"])
    match = re.fullmatch(rf"(?is)({column})(?:{_OPERATOR})(.+)", test)
    if not match:
        raise CoveyError(
            f"--where: {quoted(test)} is not a condition. Write, for example, year >= 2000 and "
            "region in (North, South)."
        )
    name = match[1] if match[1] in names else _unquoted(match[1])
    return _Test(name, (match[2] or match[3]).lower(), match[4].strip())


def _meets(cells: pl.Series, test: _Test, found: Found | None) -> pl.Series:
    _, sign, text = test
    if test.is_on_blanks:
        return cells.is_null() if sign == "is" else cells.is_not_null()
    if sign in _ORDERS:
        return _in_order(cells, sign, _unquoted(text)).fill_null(False)
    if "contains" in sign:
        words = cells.cast(pl.String).str.to_lowercase()
        meets = words.str.contains(_unquoted(text).lower(), literal=True)
    else:
        meets = reduce(operator.or_, (_equals(cells, value, found) for value in test.values))
    # A blank is not equal to anything, so "!=" keeps it.
    return meets.fill_null(False) ^ (sign in ("!=", "<>") or "not" in sign)


def _in_order(cells: pl.Series, sign: str, text: str) -> pl.Series:
    """Apply an order comparison; numerically, where a text key and the value are both numbers."""
    meets: pl.Series = _ORDERS[sign](*_comparable(cells, text))
    if cells.dtype != pl.String or not re.fullmatch(r"-?[0-9]{1,18}(?:\.[0-9]{1,18})?", text):
        return meets
    by_size: pl.Series = _ORDERS[sign](cells.cast(pl.Float64, strict=False), float(text))
    return by_size.fill_null(meets)


def _items(text: str) -> list[str]:
    inside = text[1:-1] if text[0] + text[-1] in ("()", "[]") else text
    return re.findall(rf"\s*({_QUOTED}|[^,]+)\s*(?:,|$)", inside) or [text]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def _equals(cells: pl.Series, text: str, found: Found | None) -> pl.Series:
    """Which cells equal a typed value.

    A plain word that no row has as typed matches in any letter case. A code does not.
    """
    if cells.dtype != pl.String:
        values, wanted = _comparable(cells, text)
        return values == wanted
    meets = cells == text
    is_found = meets.any() if found is None else (cells.name, text) in found
    if not is_found and not pl.Series([text]).str.contains(CASED_CODE).item():
        meets = cells.str.to_lowercase() == text.lower()
    if found is None and not meets.any():
        raise _unknown(cells, text, cells.drop_nulls().unique().sort().head(5_000).to_list())
    return meets


def _comparable(cells: pl.Series, text: str) -> tuple[pl.Series, Any]:
    """A column and a value that was typed, in forms that can be compared."""
    if cells.dtype == pl.String:
        return cells, text
    if isinstance(cells.dtype, pl.Enum):
        steps = cells.dtype.categories.to_list()
        folded = [step.lower() for step in steps]
        if text.lower() not in folded:
            raise _unknown(cells, text, steps)
        return cells.to_physical(), folded.index(text.lower())
    wanted: Any
    if cells.dtype == pl.Boolean:
        wanted, expected = ANSWERS.get(text.lower()), "yes or no"
    elif cells.dtype.is_temporal():
        wanted, expected = parse_dates(pl.Series([text]), "ymd")[0], "a date such as 2020-01-31"
        cells = cells.cast(pl.Datetime("us"))
    else:
        wanted, expected = parse_numbers(pl.Series([text]), ".", {})[0], "a number"
        if cells.dtype.is_integer() and re.fullmatch(r"[-+]?[0-9]{1,38}", text):
            cells, wanted = cells.cast(pl.Int128), pl.Series([text]).cast(pl.Int128)
    if wanted is None:
        raise CoveyError(
            f"--where: compare {quoted(cells.name)} with {expected}, not {quoted(text)}."
        )
    return cells, wanted


def _unknown(cells: pl.Series, text: str, known: list[str]) -> CoveyError:
    return CoveyError(
        f"--where: no row has {quoted(text)} in {quoted(cells.name)}. {suggestion(text, known)}"
    )
