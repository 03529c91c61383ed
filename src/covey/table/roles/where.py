"""Conditions on rows, such as `year = 2007 and continent in (Asia, Africa)`.

The language is small on purpose: it can compare cells and do nothing else.
"""

import operator
import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

import polars as pl

from covey.errors import CoveyError
from covey.table.names import find_column
from covey.table.values.dates import parse_dates
from covey.table.values.numbers import parse_numbers
from covey.table.values.words import ANSWERS
from covey.table.wording import quoted, suggestion

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPERATOR = r"\s*(<=|>=|!=|<>|==|=|<|>)\s*|\s+(not in|in|is not|is|not contains|contains)\b\s*"
_QUOTED = r'"[^"]*"|\'[^\']*\'|`[^`]*`'


def matching_rows(frame: pl.DataFrame, condition: str, whole: bool = True) -> pl.Series:
    """Which rows meet a condition. "and" binds more tightly than "or".

    A word that no row has is taken for a typing error, if these rows are the `whole` table.
    """
    present = [name for name in frame.columns if name.lower() in condition.lower()]
    known = [re.escape(name) for name in sorted(present, key=len, reverse=True)]
    column = "|".join([*known, _QUOTED, r"\w+(?=\s*[<>=!])"])
    # A word joins two tests only before a column and an operator: not in Trinidad and Tobago.
    next_test = f"(?:{column})(?:{_OPERATOR.replace('(', '(?:')})"

    def split(text: str, word: str) -> list[str]:
        return re.split(rf"(?i)\s+{word}\s+(?={next_test})", text.strip())

    alternatives = [
        reduce(
            operator.and_, (_test(frame, test, known, whole) for test in split(alternative, "and"))
        )
        for alternative in split(condition, "or")
    ]
    return reduce(operator.or_, alternatives)


def _test(frame: pl.DataFrame, test: str, known: Sequence[str], whole: bool) -> pl.Series:
    column = "|".join([*known, _QUOTED, ".+?"])
    match = re.fullmatch(rf"(?is)({column})(?:{_OPERATOR})(.+)", test)
    if not match:
        raise CoveyError(
            f"--where: {quoted(test)} is not a condition. Write, for example, year >= 2000 and "
            "region in (North, South)."
        )
    name = match[1] if match[1] in frame.columns else _unquoted(match[1])
    cells = frame[find_column(name, frame.columns, "--where")]
    sign, text = (match[2] or match[3]).lower(), match[4].strip()
    if sign in ("is", "is not") and text.lower() in ("missing", "null", "empty"):
        return cells.is_null() if sign == "is" else cells.is_not_null()
    if sign in _ORDERS:
        return _ORDERS[sign](*_comparable(cells, _unquoted(text))).fill_null(False)
    if "contains" in sign:
        words = cells.cast(pl.String).str.to_lowercase()
        found = words.str.contains(_unquoted(text).lower(), literal=True)
    else:
        items = _items(text) if sign.endswith("in") else [text]
        found = reduce(operator.or_, (_equals(cells, _unquoted(item), whole) for item in items))
    # A blank is not equal to anything, so "!=" keeps it.
    return found.fill_null(False) ^ (sign in ("!=", "<>") or "not" in sign)


def _items(text: str) -> list[str]:
    inside = text[1:-1] if text[0] + text[-1] in ("()", "[]") else text
    return re.findall(rf"\s*({_QUOTED}|[^,]+)\s*(?:,|$)", inside) or [text]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def _equals(cells: pl.Series, text: str, whole: bool) -> pl.Series:
    if cells.dtype != pl.String:
        values, wanted = _comparable(cells, text)
        return values == wanted
    found = cells == text
    found = found if found.any() else cells.str.to_lowercase() == text.lower()
    if whole and not found.any():
        raise _unknown(cells, text, cells.drop_nulls().unique().sort().head(5_000).to_list())
    return found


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
        wanted = (
            int(text) if re.fullmatch(r"-?\d{1,18}", text) and cells.dtype == pl.Int64 else wanted
        )
    if wanted is None:
        raise CoveyError(
            f"--where: compare {quoted(cells.name)} with {expected}, not {quoted(text)}."
        )
    return cells, wanted


def _unknown(cells: pl.Series, text: str, known: list[str]) -> CoveyError:
    return CoveyError(
        f"--where: no row has {quoted(text)} in {quoted(cells.name)}. {suggestion(text, known)}"
    )
