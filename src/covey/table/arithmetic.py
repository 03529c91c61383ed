"""Parse arithmetic on columns, such as `Quantity * UnitPrice`. No part of it is run as code."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import polars as pl

from covey.errors import CoveyError
from covey.table.column_names import find_column
from covey.table.messages import quoted

_MOST_CHARACTERS = 2_000
_MOST_TOKENS = 100
_PRECEDENCE: tuple[dict[str, Callable[[Any, Any], Any]], ...] = (
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": operator.truediv},
)
_END = r"(?=\s*(?:[-+*/)]|$))"
_NUMBER = rf"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?{_END}"

Token = str | pl.Expr


def parse_arithmetic(text: str, names: Sequence[str]) -> pl.Expr:
    """The expression in floats. It may hold these columns, numbers, + - * / and brackets.

    A name needs quotes only if it would pass for a number. Letter case need not match.
    """
    if len(text) > _MOST_CHARACTERS or len(tokens := list(_tokens(text, names))) > _MOST_TOKENS:
        raise CoveyError(
            f"--values is too long: the limits are {_MOST_TOKENS} names, numbers and signs, and "
            f"{_MOST_CHARACTERS:,} characters. Put the result in a column of the table."
        )
    parser = _Parser(text, tokens[::-1])
    expression = parser.terms(0)
    if parser.left or not expression.meta.root_names():
        parser.refuse()
    return expression


def _tokens(text: str, names: Sequence[str]) -> Iterator[Token]:
    """Signs as text, and operands as expressions. The longest name wins, whatever signs it has."""
    if text.strip() in names:
        yield pl.col(text.strip()).cast(pl.Float64)
        return
    known = sorted((re.escape(name.strip()) for name in names if name.strip()), key=len)[::-1]
    pattern = (
        rf"(?P<name>(?!{_NUMBER})(?:{'|'.join(known) or '(?!)'}){_END})|(?P<number>{_NUMBER})"
        r"|(?P<sign>[-+*/()])|(?P<quote>[\"'`])(?P<inside>.*?)(?P=quote)|[^-+*/()\s][^-+*/()]*"
    )
    for match in re.finditer(pattern, text, re.IGNORECASE):
        if match["sign"]:
            yield match["sign"]
        elif match["number"]:
            yield pl.lit(float(match["number"]))
        else:
            name = find_column(match["inside"] or match[0].strip(), names, "--values")
            yield pl.col(name).cast(pl.Float64)


class _Parser:
    """Recursive descent over the tokens that are `left`, of which the next is the last."""

    def __init__(self, text: str, left: list[Token]) -> None:
        self.text, self.left = text, left

    def terms(self, level: int) -> pl.Expr:
        """Operands joined, from the left, by the signs of this level of precedence."""
        if level == len(_PRECEDENCE):
            return self._operand()
        result, signs = self.terms(level + 1), _PRECEDENCE[level]
        while sign := self._take(*signs):
            result = signs[sign](result, self.terms(level + 1))
        return result

    def refuse(self) -> NoReturn:
        raise CoveyError(
            f"--values cannot be {quoted(self.text, 200)}. Give a column, or columns and numbers "
            'joined by + - * / and brackets, such as "Quantity*UnitPrice".'
        )

    def _operand(self) -> pl.Expr:
        if self._take("-"):
            return -self._operand()
        if self._take("("):
            inner = self.terms(0)
            return inner if self._take(")") else self.refuse()
        operand = self.left.pop() if self.left else None
        return operand if isinstance(operand, pl.Expr) else self.refuse()

    def _take(self, *signs: str) -> str | None:
        """Consume the next token if it is one of these signs."""
        is_next = self.left and isinstance(self.left[-1], str) and self.left[-1] in signs
        return str(self.left.pop()) if is_next else None
