"""Encode a quantity, an ordered scale or a yes/no column as one feature."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from covey.arrays import Floats, read_only
from covey.features import Feature, FeatureKind, Scaling
from covey.kernels.columnwise import standardise

_PERCENTILES = np.linspace(0.005, 0.995, 100)
# A column is left alone up to this skewness, and compressed until it is under the next.
_SKEWED = 1.0
_SYMMETRIC = 0.5
# Of an amount, this percentage may be negative, by up to this share of its largest values.
_MOST_NEGATIVE, _SMALL_DEBT = 5, 0.05
# No step between neighbouring percentiles of a tail is this many times those further out.
_GAP = 4.0
# Standard deviations past which a value's pull grows only with its logarithm.
_LOG_THRESHOLD = 4.0
# Yes and no lie as far apart as two levels of a category, and as two typical values of a quantity.
_YES_NO_SCALE = 0.5**0.5


def numbers(column: pl.Series, levels: list[str]) -> Floats:
    """A column as floats, with NaN for nulls and infinities. Text is coded by `levels`."""
    values = _floats(column, levels)
    return np.where(np.isfinite(values), values, np.nan)


def _floats(column: pl.Series, levels: list[str]) -> Floats:
    if levels:
        column = column.cast(pl.String).replace_strict(
            levels, range(len(levels)), default=None, return_dtype=pl.Float64
        )
    return to_floats(column)


def to_floats(column: pl.Series) -> Floats:
    """A column as float64, with NaN for nulls and for text that is no number."""
    # On a short column, a cast in Polars costs several times as much.
    if isinstance(column.dtype, pl.Float64 | pl.Float32 | pl.Int64):
        return column.to_numpy().astype(float, copy=False)
    return column.cast(pl.Float64, strict=False).to_numpy()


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
    """The feature's value for a missing cell, where no other column tells more."""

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
        """Write the feature into the one row of `out`, with NaN for missing values."""
        values = read_only(np.ascontiguousarray(_floats(column, self.levels)))
        bend, reach = float(self.bend or 0.0), float(self.reach or np.inf)
        standardise(values, bend, float(self.centre), float(self.scale), reach, out[0])


def fit_number(
    column: pl.Series, kind: FeatureKind, weights: Floats, scaling: Scaling
) -> NumberStep | str:
    """The column's step, or the reason why it has none."""
    levels = column.dtype.categories.to_list() if isinstance(column.dtype, pl.Enum) else []
    values = _floats(column, levels)
    if not (known := np.isfinite(values)).all():
        values, weights = values[known], weights[known]
    if len(values) == 0 or values.min() == values.max():
        return "has the same value in every row" if len(values) else "is empty"
    step = partial(NumberStep, column.name, kind, levels=levels)
    if scaling != "robust" or kind == "yes/no":
        centre, scale = _moments(values, weights)
        if scaling == "raw":
            return step(blank=centre)
        scale = scale if scaling == "standard" else float(np.ptp(values)) * _YES_NO_SCALE
        return step(centre=centre, scale=scale)

    if weights.min() < weights.max():
        order = np.argsort(values)
        values, weights = values[order], weights[order]
    else:
        values = np.sort(values)  # Several times as fast.
    running = weights.cumsum()
    quantiles = values[running.searchsorted(_PERCENTILES * running[-1])]
    bend = _choose_bend(quantiles) if kind == "quantity" else None
    if bend is not None:
        values, quantiles = np.arcsinh(values / bend), np.arcsinh(quantiles / bend)
    centre, scale = _moments(values.clip(*_clip_bounds(quantiles)), weights)
    # A column of few values, nearly always the same, must not make one step dominate the distances.
    steps = values[1:] - values[:-1]
    if steps.max() * _YES_NO_SCALE > scale:
        scale = max(scale, float(np.median(steps[steps > 0])) * _YES_NO_SCALE)
    return step(centre=centre, scale=scale, bend=bend, reach=_LOG_THRESHOLD)


def _moments(values: Floats, weights: Floats) -> tuple[float, float]:
    """Mean and standard deviation, safe from overflow and underflow."""
    size, total = np.abs(values).max(), weights.sum()
    values = values / size
    mean = (values * weights).sum() / total
    variance = (np.square(values - mean) * weights).sum() / total
    return float(mean * size), float(np.sqrt(variance) * size)


def _choose_bend(quantiles: Floats) -> float | None:
    """The largest `bend` for which asinh(x / bend) evens out a long right tail, or None.

    Only amounts qualify: a logarithm means nothing for a coordinate. They start at zero or above,
    but for a few small refunds or debts.
    """
    positive = quantiles[quantiles > 0]
    is_amount = quantiles[_MOST_NEGATIVE] >= 0 and -quantiles[1] <= _SMALL_DEBT * quantiles[-2]
    if not is_amount or len(np.unique(positive)) < 5:
        return None
    quantiles = quantiles / positive[-1]
    if _skewness(quantiles[:-1]) < _SKEWED or _has_gap(positive):
        return None
    # Below its lower quartile the scale stays straight, or zeros would split off as a cluster.
    sharpest = positive[len(positive) // 4] / positive[-1]
    bends = np.geomspace(1.0, sharpest, 12)
    evening = bends[_skewness(np.arcsinh(quantiles / bends[:, None])) < _SYMMETRIC]
    return float((evening[0] if len(evening) else sharpest / 2) * positive[-1])


def _skewness(values: Floats) -> Floats:
    """Along the last axis."""
    deviations = values - values.mean(axis=-1, keepdims=True)
    squares = deviations * deviations
    return (squares * deviations).mean(axis=-1) / np.maximum(squares.mean(axis=-1) ** 1.5, 1e-300)


def _has_gap(quantiles: Floats) -> bool:
    """Whether the upper values are a cluster of their own: a tail thins out steadily."""
    steps = np.diff(np.unique(quantiles))
    for i in range(len(steps) // 2, len(steps) - 2):
        beyond = np.median(steps[i + 1 :])
        if steps[i] > _GAP * beyond and steps[i] > 0.15 * steps.sum():
            return True
    return False


def _clip_bounds(quantiles: Floats) -> tuple[float, float]:
    """The bounds within which values count towards the column's centre and scale."""
    low, high = quantiles[2], quantiles[-3]
    if low == high:
        return -np.inf, np.inf
    return float(low - (high - low)), float(high + (high - low))
