"""Builders of SQL expressions. Users' text enters a query only through `text` and `name`."""

from collections.abc import Iterable, Sequence

from covey.arrays import Floats

Layer = list[str]
"""The expressions of one subquery. They may use those of the layer before, through `refer`."""

_WIDEST_SUM = 32  # Databases limit how deep an expression and how long an argument list may be.


def text(value: str) -> str:
    """A string literal."""
    return "'" + value.replace("'", "''") + "'"


def name(value: str) -> str:
    """A quoted identifier."""
    return '"' + value.replace('"', '""') + '"'


def number(value: float) -> str:
    """A literal that reads back as the same float64."""
    return f"({float(value)!r})" if value < 0 else repr(abs(float(value)))


def aliases(depth: int, count: int) -> list[str]:
    """The names of the first `count` expressions of the layer at `depth`."""
    return [f"covey_{depth}_{position}" for position in range(count)]


def refer(depth: int, count: int) -> list[str]:
    """Those names qualified by their subquery, so that no column of the table can be meant."""
    return [f"step_{depth}.{alias}" for alias in aliases(depth, count)]


def case(branches: Iterable[tuple[str, str]], otherwise: str = "NULL", subject: str = "") -> str:
    """A CASE expression, from (when, then) pairs."""
    listed = " ".join(f"WHEN {when} THEN {then}" for when, then in branches)
    return f"CASE {subject} {listed} ELSE {otherwise} END" if listed else otherwise


def total(terms: Sequence[str]) -> str:
    """The sum of any number of terms."""
    return _nested(terms, "(", " + ") if terms else "0.0"


def least(terms: Sequence[str]) -> str:
    """The smallest of one or more terms."""
    return _nested(terms, "LEAST(", ", ")


def linear(variables: Sequence[str], slopes: Floats, constant: float) -> str:
    """`variables @ slopes + constant`."""
    pairs = zip(variables, slopes, strict=True)
    return total([*(f"{number(s)} * {variable}" for variable, s in pairs if s), number(constant)])


def _nested(terms: Sequence[str], opening: str, joint: str) -> str:
    if len(terms) > _WIDEST_SUM:
        half = len(terms) // 2
        terms = [_nested(part, opening, joint) for part in (terms[:half], terms[half:])]
    return terms[0] if len(terms) == 1 else f"{opening}{joint.join(terms)})"
