"""The arithmetic of --min-size, --max-size and --equal-size. It loads no numeric library."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from covey.errors import CoveyError

_ROUNDING = 1e-12
EVEN_ENOUGH = 0.01
"""Rows of uneven size make equal clusters if all are within this share of the mean."""


class Size(NamedTuple):
    """A limit as the user gave it."""

    value: float
    is_share: bool

    @classmethod
    def parse(cls, flag: str, given: float | str | None) -> "Size | None":
        """Read 30, 5% or 0.05."""
        if given is None:
            return None
        match = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d\d?)?)\s*(%?)", str(given).strip())
        if match is None:
            raise CoveyError(f"{flag} cannot be {given}. Give rows, as 30, or 5%.")
        size = float(match[1])
        return cls(size / 100, True) if match[2] else cls(size, size < 1)

    def of(self, total: float) -> float:
        """The limit in the units of `total`."""
        return self.value * total if self.is_share else self.value


class Tally(NamedTuple):
    """The sizes of the units, which are the rows or the sets of rows that stay together."""

    total: float
    n_units: int
    """The units that have any size."""
    smallest: float
    largest: float
    is_whole: bool


@dataclass(frozen=True)
class SizeLimits:
    """The limits on each cluster's size, for one table."""

    least: Size | None
    most: Size | None
    equal: bool
    tally: Tally
    measure: str
    """What sizes count, to follow a number: "rows", or 'of "workload"'."""
    units: str = "rows"
    largest_unit: str = "One row"

    @property
    def lower(self) -> float:
        """The least size. No cluster may be empty."""
        size = max(self.least.of(self.tally.total) if self.least else 0.0, self.tally.smallest)
        return float(math.ceil(size * (1 - _ROUNDING))) if self.tally.is_whole else size

    @property
    def upper(self) -> float:
        """The greatest size."""
        size = min(self.most.of(self.tally.total) if self.most else math.inf, self.tally.total)
        return float(math.floor(size * (1 + _ROUNDING))) if self.tally.is_whole else size

    def aim(self, k: int, tolerance: float = 0.0) -> tuple[float, float]:
        """The bounds for `k` clusters. Equal ones may differ from the mean by this share."""
        if not self.equal:
            return self.lower, self.upper
        low, high = (self.tally.total / k * (1 + sign * tolerance) for sign in (-1, 1))
        if self.tally.is_whole:
            low, high = float(math.floor(low)), float(math.ceil(high))
        return max(low, self.lower), min(high, self.upper)

    def possible(self, first: int, last: int) -> tuple[int, int]:
        """The part of this range of k that the limits allow. Raises `CoveyError` if none."""
        allowed = [k for k in range(first, last + 1) if not self.objection(k)]
        if not allowed:
            raise CoveyError(self.objection(last if self._are_too_few(last) else first))
        return allowed[0], allowed[-1]

    def show(self, size: float) -> str:
        """A size, with what it counts."""
        return f"{figure(size)} {self.measure}"

    def _are_too_few(self, k: int) -> bool:
        return k * self.upper < self.tally.total * (1 - _ROUNDING)

    def objection(self, k: int) -> str | None:
        """Why `k` clusters cannot keep the limits, if arithmetic shows it."""
        (total, count, _, largest, _), lower, upper = self.tally, self.lower, self.upper
        if largest > upper * (1 + _ROUNDING) > 0:
            return (
                f"{self.largest_unit} has {self.show(largest)}, and --max-size allows a group "
                f"{figure(upper)}. Raise --max-size."
            )
        if count < k:
            return f"{count:,} {self.units} cannot fill {k} groups. Ask for fewer with -k."
        if k * lower > total * (1 + _ROUNDING):
            fewer = int(total / lower * (1 + _ROUNDING))
            return (
                f"{k} groups cannot all be that large: {k} x {figure(lower)} is "
                f"{self.show(k * lower)}, and the table has {figure(total)}. Lower --min-size"
                + (f", or ask for at most {fewer} groups." if fewer > 1 else ".")
            )
        if lower > upper:
            return (
                f"No group can have at least {figure(lower)} and at most {self.show(upper)}. "
                "Lower --min-size, or raise --max-size."
            )
        if self._are_too_few(k):
            more = math.ceil(total / upper * (1 - _ROUNDING))
            remedy = "" if more * lower > total else f", or ask for at least {more} groups"
            return (
                f"{k} groups cannot all be that small: {k} x {figure(upper)} is "
                f"{self.show(k * upper)}, and the table has {figure(total)}. "
                f"Raise --max-size{remedy}."
            )
        if self.equal and largest > self.aim(k, EVEN_ENOUGH)[1]:
            return (
                f"{self.largest_unit} has {self.show(largest)}, and each of {k} equal groups would "
                f"have {figure(total)} / {k} = {figure(total / k)}. Ask for fewer groups, or give "
                "a --max-size instead."
            )
        return None


def figure(size: float) -> str:
    """A size to six digits or more, so that a message's arithmetic can be checked."""
    return f"{size:,.0f}" if size >= 1e5 else f"{size:,.6g}"
