"""What is done to one column to turn it into features."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from covey.arrays import Floats, read_only
from covey.kernels.encoding import standardise
from covey.search.problem import Feature, FeatureKind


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


def words(column: pl.Series) -> pl.Series:
    """A column as the names of its levels. The code 2 is "2" whether it came as 2 or as 2.0."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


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


@dataclass(frozen=True)
class CategoryStep:
    """A category, which gives a 0/1 feature for each level, less that level's share.

    With `pooled`, a last feature stands for all other levels. Without it, they count as blanks.
    """

    column: str
    levels: list[str]
    shares: list[float]
    pooled: bool

    def __post_init__(self) -> None:
        if len(self.shares) != len(self.levels) + self.pooled:
            raise ValueError(f"The levels of {self.column} do not match their shares.")

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.column, "category")] * len(self.shares)

    @property
    def blanks(self) -> list[float]:
        return [0.0] * len(self.shares)

    @property
    def description(self) -> str:
        rare = ", and one for the rare ones together" if self.pooled else ""
        return f"one indicator for each of {len(self.levels)} values{rare}"

    def encode(self, column: pl.Series, out: Floats) -> None:
        """Write each feature into its row of `out`, with NaN for blanks."""
        names, count = words(column), len(self.levels)
        codes = names.replace_strict(
            self.levels, range(count), default=count, return_dtype=pl.Int32
        ).to_numpy()
        for code, share in enumerate(self.shares):
            np.subtract(codes == code, share, out=out[code])
        out[:, names.is_null().to_numpy() | (codes >= len(self.shares))] = np.nan
