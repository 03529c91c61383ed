"""The step that turns a text into its alphanumeric weight."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.methods.alphanumeric import alphanumeric_weight
from covey.search.problem import Feature


@dataclass(frozen=True)
class WeightStep:
    """A column of text, which gives one feature. A blank weighs nothing."""

    column: str

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.column, "quantity")]

    @property
    def blanks(self) -> list[float]:
        return [0.0]

    @property
    def description(self) -> str:
        return "weighed as written: each character's code times its position from the end"

    def encode(self, column: pl.Series, out: Floats) -> None:
        """Write the feature into the one row of `out`, with NaN for blanks."""
        out[0] = alphanumeric_weight(column.cast(pl.String).fill_null(""))
        out[0, column.is_null().to_numpy()] = np.nan
