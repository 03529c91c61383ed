"""Encode a multi-select column as a yes/no feature for each option."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.features import Feature, Scaling
from covey.preprocessing.numeric import NumberStep, fit_number
from covey.table.ticked_options import SEPARATORS, split_answers, ticks


@dataclass(frozen=True)
class MultiSelectStep:
    """One feature for each option. Any other part of a cell, such as a write-in, is ignored."""

    column: str
    separator: str
    options: list[str]
    numbers: list[NumberStep]
    """The scaling of each option's 0 or 1."""

    def __post_init__(self) -> None:
        if self.separator not in SEPARATORS or not 0 < len(self.options) == len(self.numbers):
            raise ValueError(f"The options of {self.column} do not match their scales.")

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.column, "yes/no")] * len(self.options)

    @property
    def blanks(self) -> list[float]:
        return [number.blank for number in self.numbers]

    @property
    def description(self) -> str:
        return f"a yes or no for each of {len(self.options)} options"

    def encode(self, column: pl.Series, out: Floats) -> None:
        """Write each feature into its row of `out`, with NaN for missing values."""
        for at, ticked in enumerate(ticks(column, self.separator, self.options)):
            self.numbers[at].encode(pl.Series(ticked), out[at : at + 1])


def fit_multi_select(column: pl.Series, weights: Floats, scaling: Scaling) -> MultiSelectStep | str:
    """The column's step, or the reason why it has none."""
    answers = split_answers(column)
    options = answers.options()
    ticked: Floats = ticks(column, answers.separator, options) if options else np.empty(0)
    fitted = (fit_number(pl.Series(column.name, row), "yes/no", weights, scaling) for row in ticked)
    steps = {o: step for o, step in zip(options, fitted, strict=True) if not isinstance(step, str)}
    if not steps:
        return "has no option that is shared by enough rows"
    return MultiSelectStep(column.name, answers.separator, list(steps), list(steps.values()))
