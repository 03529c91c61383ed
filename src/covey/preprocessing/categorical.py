"""One-hot encoding of a category."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.features import Feature


def words(column: pl.Series) -> pl.Series:
    """A column as the names of its levels. The code 2 is "2" whether it came as 2 or as 2.0."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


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
