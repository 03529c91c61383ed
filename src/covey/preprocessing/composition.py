"""Row-wise normalisation, which compares rows by their pattern across columns, not their size."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats
from covey.preprocessing.numeric import numbers

By = Literal["mix", "trend", "pattern", "embedding"]

DESCRIPTIONS = {
    "mix": "square root of its share of the row's total (Hellinger), on one scale for all parts",
    "trend": "less the row's own mean, over the row's own spread; gaps are interpolated",
    "pattern": "less the row's own average rating, on one scale for all ratings",
    "embedding": "part of a vector that is scaled to length 1",
}
# A series that moves less than this part of the usual amount is flat, and is not magnified.
_FLAT = 0.5


@dataclass(frozen=True)
class RowTransform:
    """A row-wise transform: Hellinger (mix), z-score (trend), centring (pattern) or L2 (embedding).

    A mix is compared by the square roots of its shares (Legendre and Gallagher, 2001), for which a
    zero is an ordinary value, as it is not for log-ratios.
    """

    by: By
    columns: list[str]
    typical: Floats
    """Each part's usual share, or each rating's mean, which allows for its being missing."""
    flat: float = 0.0
    """For a trend, the least spread by which a series is divided."""
    flat_is_relative: bool = False
    """Whether `flat` is a share of the series' own mean."""

    def __post_init__(self) -> None:
        if self.typical.shape != (len(self.columns),):
            raise ValueError("Each part of a shape needs its usual share.")

    def apply(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame with these columns transformed. They are null where that is undefined."""
        values = self.values(frame)
        return frame.with_columns(
            pl.Series(name, row, nan_to_null=True)
            for name, row in zip(self.columns, values, strict=True)
        )

    def exists(self, frame: pl.DataFrame) -> Bools:
        """The rows for which the transform is defined."""
        return np.asarray(~np.isnan(self.values(frame)).all(axis=0))

    def values(self, frame: pl.DataFrame) -> Floats:
        """Columns by rows, with NaN for missing values."""
        values = _read(frame, self.columns)
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.by == "mix":
                values = np.maximum(values, 0.0)
                seen = self.typical @ ~np.isnan(values)
                return np.sqrt(values * seen / np.nansum(values, axis=0))
            if self.by == "pattern":
                # Skipping the items that everyone rates low must not raise a row's level.
                answers = (~np.isnan(values)).sum(axis=0)
                excess = np.nansum(values - self.typical[:, None], axis=0) / answers
                return np.where(answers > 1, values - excess - self.typical.mean(), np.nan)
            if self.by == "embedding":
                return values / np.sqrt(np.nansum(values**2, axis=0))
            values = _interpolated(values)
            mean = values.mean(axis=0)
            least = self.flat * (abs(mean) if self.flat_is_relative else 1.0)
            return (values - mean) / np.maximum(np.maximum(values.std(axis=0), least), 1e-150)


def fit_shape(frame: pl.DataFrame, by: By, columns: list[str]) -> RowTransform:
    """Fit the row-wise transform of these columns."""
    values, even = _read(frame, columns), np.full(len(columns), 1 / len(columns))
    if by in ("mix", "pattern"):
        means = np.nansum(values, axis=1) / np.maximum((~np.isnan(values)).sum(axis=1), 1)
        if by == "pattern":
            return RowTransform(by, columns, means)
        return RowTransform(by, columns, means / means.sum() if means.any() else even)
    if by == "embedding":
        return RowTransform(by, columns, even)
    values = _interpolated(values)
    relative = not (values < 0).any()
    moving = values[:, values.std(axis=0) > 0]
    spreads = moving.std(axis=0) / (moving.mean(axis=0) if relative else 1.0)
    flat = _FLAT * float(np.median(spreads)) if len(spreads) else 0.0
    return RowTransform(by, columns, even, flat, relative)


def _read(frame: pl.DataFrame, columns: list[str]) -> Floats:
    """Columns by rows. The words of an ordered scale count by their positions."""
    cells = (frame[name] for name in columns)
    return np.array([numbers(c.to_physical() if c.dtype == pl.Enum else c, []) for c in cells])


def _interpolated(values: Floats) -> Floats:
    """Interpolate gaps linearly, and extend the ends. A series of one value becomes NaN."""
    known = ~np.isnan(values)
    if known.all():
        return values
    steps, last = np.arange(len(values))[:, None], len(values) - 1
    before = np.maximum.accumulate(np.where(known, steps, -1))
    after = np.minimum.accumulate(np.where(known, steps, last + 1)[::-1])[::-1]
    before, after = np.where(before < 0, after, before), np.where(after > last, before, after)
    low, high = (np.take_along_axis(values, ends.clip(0, last), 0) for ends in (before, after))
    filled = low + (high - low) * (steps - before) / np.maximum(after - before, 1)
    return np.where(known.sum(axis=0) > 1, filled, np.nan)
