"""Encode a quantity, an ordered scale or a yes/no column as one feature."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from covey.arrays import Floats, read_only
from covey.features import Feature, FeatureKind
from covey.kernels.columnwise import standardise

_PERCENTILES = np.linspace(0.005, 0.995, 100)
# A column is left alone up to this skewness, and bent until it is back under the next.
_SKEWED = 1.0
_TAMED = 0.5
# No step between neighbouring percentiles of a tail is this many times those further out.
_GAP = 4.0


def percentiles(values: Floats, weights: Floats) -> Floats:
    """A hundred values that stand for the column, each for an equal share of its weight."""
    if weights.min() < weights.max():
        order = np.argsort(values)
        values, weights = values[order], weights[order]
    else:
        values = np.sort(values)  # Several times as fast.
    running = np.cumsum(weights)
    return values[np.searchsorted(running, _PERCENTILES * running[-1])]


def choose_bend(marks: Floats) -> float | None:
    """The gentlest `bend` for which asinh(x / bend) evens out a long right tail, if there is one.

    `marks` are the column's percentiles. Only amounts, which start at zero or above, are bent: a
    logarithm means nothing for a coordinate.
    """
    positive = marks[marks > 0]
    if marks[1] < 0 or len(np.unique(positive)) < 5:
        return None
    marks = marks / positive[-1]
    if _skewness(marks[:-1]) < _SKEWED or _has_gap(positive):
        return None
    # Below its lower quartile the scale stays straight, or zeros would split off as a group.
    sharpest = positive[len(positive) // 4] / positive[-1]
    for bend in np.geomspace(1.0, sharpest, 12):
        if _skewness(np.arcsinh(marks / bend)) < _TAMED:
            return float(bend * positive[-1])
    return float(sharpest * positive[-1] / 2)


def _skewness(values: Floats) -> float:
    deviations = values - values.mean()
    return float(np.mean(deviations**3) / max(np.mean(deviations**2) ** 1.5, 1e-300))


def _has_gap(marks: Floats) -> bool:
    """Whether the upper values are a group of their own: a tail thins out steadily."""
    steps = np.diff(np.unique(marks))
    for place in range(len(steps) // 2, len(steps) - 2):
        beyond = np.median(steps[place + 1 :])
        if steps[place] > _GAP * beyond and steps[place] > 0.15 * steps.sum():
            return True
    return False


def clip_bounds(marks: Floats) -> tuple[float, float]:
    """The bounds within which values count towards the column's centre and scale."""
    low, high = marks[2], marks[-3]
    if low == high:
        return -np.inf, np.inf
    return float(low - (high - low)), float(high + (high - low))


def numbers(column: pl.Series, levels: list[str]) -> Floats:
    """A column as floats, with NaN for blanks and infinities. Words count by place in `levels`."""
    values = _floats(column, levels)
    return np.where(np.isfinite(values), values, np.nan)


def _floats(column: pl.Series, levels: list[str]) -> Floats:
    if levels:
        column = column.cast(pl.String).replace_strict(
            levels, range(len(levels)), default=None, return_dtype=pl.Float64
        )
    return (
        column if column.dtype == pl.Float64 else column.cast(pl.Float64, strict=False)
    ).to_numpy()


@dataclass(frozen=True)
class NumberStep:
    """A quantity, an ordered scale or a yes/no column, which gives one feature.

    In order: `x = asinh(x / bend)` if `bend` is set; `z = (x - centre) / scale`; and past `reach`,
    if that is set, `z = sign(z) * (reach + ln(1 + |z| - reach))`.
    """

    column: str
    kind: FeatureKind
    centre: float = 0.0
    scale: float = 1.0
    bend: float | None = None
    reach: float | None = None
    levels: list[str] = field(default_factory=list)
    """The words of an ordered scale, lowest first."""
    blank: float = 0.0
    """The feature's value for a blank cell, where no other column tells more."""

    def __post_init__(self) -> None:
        if not all(size is None or size > 0 for size in (self.scale, self.bend, self.reach)):
            raise ValueError(f"The scale of {self.column} is not positive.")

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.column, self.kind)]

    @property
    def blanks(self) -> list[float]:
        return [self.blank]

    @property
    def description(self) -> str:
        if self.kind == "yes/no":
            return "counted as yes or no"
        parts = ["numbered in order"] if self.levels else []
        if self.bend is not None:
            parts.append("long tail tamed by a log-like scale")
        if (self.centre, self.scale) != (0.0, 1.0):
            parts.append("standardised")
        return ", ".join(parts) or "used as it is"

    def encode(self, column: pl.Series, out: Floats) -> None:
        """Write the feature into the one row of `out`, with NaN for blanks."""
        values = read_only(np.ascontiguousarray(_floats(column, self.levels)))
        bend, reach = float(self.bend or 0.0), float(self.reach or np.inf)
        standardise(values, bend, float(self.centre), float(self.scale), reach, out[0])
