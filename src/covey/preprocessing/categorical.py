"""One-hot encoding of a category."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.features import Feature, Scaling

_RARE_SHARE = 0.01
_MAX_LEVELS = 50


def words(column: pl.Series) -> pl.Series:
    """A column's values as strings. The code 2 is "2" whether it came as 2 or as 2.0."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


@dataclass(frozen=True)
class CategoryStep:
    """One-hot encoding: a 0/1 feature for each level, centred by that level's share.

    With `pooled`, a last feature stands for all other levels. Without it, they count as missing
    values.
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
        """Write each feature into its row of `out`, with NaN for missing values."""
        names, count = words(column), len(self.levels)
        codes = names.replace_strict(
            self.levels, range(count), default=count, return_dtype=pl.Int32
        ).to_numpy()
        for code, share in enumerate(self.shares):
            np.subtract(codes == code, share, out=out[code])
        out[:, names.is_null().to_numpy() | (codes >= len(self.shares))] = np.nan


def fit_category(column: pl.Series, weights: Floats, scaling: Scaling) -> CategoryStep | str:
    """The column's step, or the reason why it has none."""
    names = words(column)
    known = names.drop_nulls()
    levels = known.unique().sort()
    if len(levels) < 2:
        return "has the same value in every row" if len(levels) else "is empty"
    codes = known.rank("dense").to_numpy().astype(np.intp) - 1
    shares = np.bincount(codes, weights[names.is_not_null().to_numpy()])
    shares = shares / shares.sum()
    common = np.argsort(-shares, kind="stable")[:_MAX_LEVELS]
    if scaling == "robust":
        common = common[(shares[common] >= _RARE_SHARE) & (np.bincount(codes)[common] > 1)]
    if len(common) == 0:
        return "has no value that is shared by enough rows"
    pooled = len(common) < len(levels)
    kept = shares[common].tolist() + [1 - float(shares[common].sum())] * pooled
    centres = [0.0] * len(kept) if scaling == "raw" else kept
    return CategoryStep(column.name, levels.gather(common).to_list(), centres, pooled)
