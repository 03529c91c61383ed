"""Find sentinel values: numbers such as 99, -999 or -1 that stand for no answer.

A code is spelt as codes are, and is detached from the other values of its column. One that is
proven in some column needs less evidence in the others.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.table.decisions import KEEP_CODES
from covey.table.detectors.base import Columns, Detection
from covey.table.detectors.scale_zeros import zero_coded_items
from covey.table.messages import all_quoted, listed
from covey.table.roles.kinds import as_floats
from covey.table.table import Decision, Table

_CODE = re.compile(r"-[1-9]|[789]|-?(?:9+[6-9]|9{2,}\.9+|66+|77+|88+)|-32768")
_NINES = re.compile(r"-?9+(?:\.9+)?")
_PILE = 3
"""The fewest equal values that make a pile."""
_SCALE_LEVELS = 11
_TAIL = 20
_SURPRISE = 14.0
"""Minus the log of the chance that a tail leaves a gap as wide as the one before a code."""


class _Counts(NamedTuple):
    """Distinct values in order, from one end of a column inwards, and the rows that hold each."""

    values: Floats
    rows: Ints

    def part(self, which: slice) -> "_Counts":
        return _Counts(self.values[which], self.rows[which])

    @property
    def span(self) -> float:
        return float(np.ptp(self.values))

    @property
    def steps(self) -> Floats:
        return np.abs(np.diff(self.values))

    @property
    def is_scale(self) -> bool:
        """Whether these are a few consecutive whole numbers."""
        is_whole = self.values[0] % 1 == 0 and (self.steps == 1).all()
        return bool(is_whole and len(self.values) <= _SCALE_LEVELS)

    @property
    def is_long_tailed(self) -> bool:
        median = self.values[np.searchsorted(self.rows.cumsum(), self.rows.sum() / 2)]
        return bool(not self.is_scale and abs(self.values[0] - median) > 0.9 * self.span)


def find_missing_codes(columns: Columns) -> Iterator[Detection]:
    """The codes for no answer among the quantities and scales."""
    table = columns.table
    if columns.options.keep_codes or table.pivot is not None:
        return
    names = [
        name
        for name, role in columns.roles.items()
        if role.use != "ignore" and role.kind in ("quantity", "ordered")
        if name in table.formats and table.data[name].dtype.is_numeric()
    ]
    codes = _detached_codes(table, names)
    if codes:
        yield _detection(table, codes, "far from the other values")
    if zeros := zero_coded_items(table.data, names, codes):
        yield _detection(table, {name: [0.0] for name in zeros}, "below a scale that starts at 1")


def _detection(table: Table, codes: dict[str, list[float]], why: str) -> Detection:
    shown = listed(map(_spelt, sorted({code for own in codes.values() for code in own})))
    text = f"Read as no answer in {all_quoted(codes, 3)}: {shown}, {why}."
    missing = {
        name: [_spelt(code).replace(".", table.formats[name].decimal) for code in own]
        for name, own in codes.items()
    }
    return Detection(Decision(text, KEEP_CODES, tuple(codes)), missing=missing)


def _spelt(value: float) -> str:
    return f"{value:.15g}"


def _detached_codes(table: Table, names: list[str]) -> dict[str, list[float]]:
    """Each column's codes, by its own evidence and then by that of the others."""
    counts = {name: own for name in names if (own := _counts_if_coded(table, name))}
    alone = {name: _codes(own, frozenset()) for name, own in counts.items()}
    seen = Counter(code for own in alone.values() for code in own)
    # A lone 8 above a scale may be a count. It takes a 9 beside it, or a second such column.
    doubtful = {code for code in (7.0, 8.0) if seen[code] < 2 and not seen[9.0]}
    proven = frozenset(seen.keys() - doubtful)
    found = {name: _codes(own, proven) for name, own in counts.items()} if proven else {}
    return {name: own for name, own in found.items() if proven.intersection(own)}


def _counts_if_coded(table: Table, name: str) -> _Counts | None:
    """A column's values from low to high, if either extreme is spelt like a code."""
    column, whole = table.data[name], table.extents.get(name)
    ends = (whole.low, whole.high) if whole else (column.min(), column.max())
    if not column.count() or not any(_CODE.fullmatch(_spelt(end)) for end in ends):  # type: ignore[arg-type]
        return None
    values = as_floats(column.drop_nulls())
    unsampled = np.setdiff1d(np.array(ends, float), values)
    return _Counts(*np.unique(np.concatenate([values, unsampled]), return_counts=True))


def _codes(counts: _Counts, proven: frozenset[float]) -> list[float]:
    """The codes at the low end of a column, and then those at its high end."""
    low = _outer_codes(counts, proven, sign=-1)
    rest = counts.part(slice(len(low), None)).part(slice(None, None, -1))
    return low + _outer_codes(rest, proven, sign=1)


def _outer_codes(counts: _Counts, proven: frozenset[float], sign: int) -> list[float]:
    """The longest run of outermost values that are codes of this sign."""
    run = 0
    for value in counts.values[:-2]:
        if sign * value <= 0 or not _CODE.fullmatch(_spelt(value)):
            break
        run += 1
    for cut in range(run, 0, -1):
        codes, body = counts.part(slice(cut)), counts.part(slice(cut, None))
        # A pile of 999 is no evidence about a 77 that lies between it and the rest.
        nearest = np.abs(codes.values) < 2 * max(5.0, abs(codes.values[-1]))
        inner = _Counts(codes.values[nearest], codes.rows[nearest])
        test = _is_below_zero if sign < 0 and body.values[0] >= 0 else _is_detached
        if test(inner, body, bool(proven.intersection(inner.values))):
            return [float(code) for code in codes.values]
    return []


def _is_below_zero(codes: _Counts, body: _Counts, is_proven: bool) -> bool:
    """Whether negative values are codes, in a column whose other values never are negative."""
    nearest = -codes.values[-1]
    if nearest > 9:
        is_nines = any(_NINES.fullmatch(_spelt(code)) for code in codes.values)
        is_rare_code = is_nines and (nearest > 99 or nearest > body.span / 2)
        return bool(is_proven or is_rare_code or _is_pile_apart(codes, body))
    if set(-codes.values) == set(body.values) - {0}:
        # A scale that runs both ways, with or without a midpoint.
        return bool(is_proven and body.values[0] > 0)
    if body.values[0] + nearest > body.steps.min():
        return is_proven or _is_pile_apart(codes, body)
    # The values run on evenly through zero. Only a spike, or other items, tell a code from a tail.
    if len(body.values) <= _SCALE_LEVELS:
        return is_proven and len(codes.values) == 1
    return bool(codes.rows[-1] > 3 * body.rows[:3].max() + _PILE)


def _is_detached(codes: _Counts, body: _Counts, is_proven: bool) -> bool:
    """Whether outermost values lie too far from the rest to be measurements."""
    nearest, edge = codes.values[-1], body.values[0]
    gap = abs(nearest - edge)
    if abs(nearest) < 10:
        is_full_scale = body.is_scale and body.rows[0] >= max(5, 0.02 * body.rows.sum())
        is_placed = body.values[-1] in (0, 1) if nearest > 0 else -nearest > 2 * body.values[-1]
        return bool(
            is_full_scale and is_placed and gap > 1 and (is_proven or codes.rows.max() >= _PILE)
        )
    if gap < 0.15 * body.span or _are_price_points(body):
        return False
    if is_proven and gap > body.span:
        return True
    if gap < 2 * body.steps.max() or (body.is_long_tailed and abs(nearest) < 3 * abs(edge)):
        # The column has other such gaps, or its tail could reach this far and be capped there.
        return False
    is_nines = any(_NINES.fullmatch(_spelt(code)) for code in codes.values)
    if is_nines and gap > 5 * body.span and not body.is_long_tailed:
        return True
    is_tariff = len(body.values) <= _SCALE_LEVELS and not body.is_scale and gap < 5 * body.span
    is_likely = is_nines or is_proven or gap > body.span
    return bool(is_likely and not is_tariff and _is_pile_apart(codes, body))


def _is_pile_apart(codes: _Counts, body: _Counts) -> bool:
    """Whether values pile up beyond a gap that the column's tail would have filled.

    In an exponential tail of mean excess b, the gap below the k largest values has mean b / k.
    So values that were capped (top-coded) leave next to none.
    """
    tail = np.repeat(body.values[:_TAIL], np.minimum(body.rows[:_TAIL], _TAIL))[:_TAIL]
    excess = max(np.abs(tail - tail[-1]).mean(), body.steps.min() / 2)
    gap = abs(codes.values[-1] - body.values[0])
    is_pile = codes.rows.max() >= _PILE * min(len(codes.values), 2)
    return bool(is_pile and codes.rows.sum() * gap >= _SURPRISE * excess)


def _are_price_points(body: _Counts) -> bool:
    """Whether most of the outer values end in 9 too, as prices do."""
    outer = body.values[:_TAIL]
    return sum(_spelt(value).endswith("9") for value in outer) > len(outer) / 2
