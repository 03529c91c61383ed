"""Remove a known split, such as sex or total energy, by the residual method (Willett, 1986)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.preprocessing.categorical import CategoryStep
from covey.preprocessing.numeric import NumberStep


@dataclass(frozen=True)
class Adjustment:
    """Replaces each feature by its residual on some covariates, times its gain."""

    numbers: list[NumberStep]
    categories: list[CategoryStep]
    slopes: Floats
    """Features by the rows of `design`."""
    gains: Floats

    def __post_init__(self) -> None:
        width = 1 + len(self.numbers) + sum(len(step.shares) for step in self.categories)
        if self.slopes.shape != (*self.gains.shape, width):
            raise ValueError("An adjustment needs a slope for each feature and known column.")

    @property
    def columns(self) -> list[str]:
        return [step.column for step in self.numbers] + [step.column for step in self.categories]

    def apply(self, frame: pl.DataFrame, features: Floats) -> Floats:
        """The rescaled residuals. Both they and `features` are features by rows."""
        covariates = design([*self.numbers, *self.categories], frame)
        return (features - self.slopes @ covariates) * self.gains[:, None]


def design(steps: list[NumberStep | CategoryStep], frame: pl.DataFrame) -> Floats:
    """The transposed design matrix: ones, then the covariates. Missing values count as average."""
    blocks = [np.ones((1, len(frame)))]
    for step in steps:
        blocks.append(np.empty((len(step.features), len(frame))))
        step.encode(frame[step.column], blocks[-1])
    return np.nan_to_num(np.vstack(blocks))


def fit_slopes(covariates: Floats, features: Floats, weights: Floats) -> Floats:
    """Weighted least squares for each feature, on the rows in which it is not NaN."""
    slopes, weighted = np.empty((len(features), len(covariates))), covariates * weights
    whole = weighted @ covariates.T
    for at, values in enumerate(features):
        blank = np.isnan(values)
        products = whole - weighted[:, blank] @ covariates[:, blank].T
        slopes[at] = np.linalg.lstsq(products, weighted @ np.nan_to_num(values), rcond=1e-10)[0]
    return slopes
