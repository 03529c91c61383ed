"""A ready embedding that is held in one column, as a list of numbers in each cell."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.errors import CoveyError
from covey.features import Feature

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


@dataclass(frozen=True)
class SphereStep:
    """A column of vectors, which are L2-normalised, then centred and scaled."""

    column: str
    centre: Floats
    scale: float

    def __post_init__(self) -> None:
        if self.centre.ndim != 1 or not self.scale > 0:
            raise ValueError(f"The centre or scale of {self.column} is not valid.")

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.column, "text")] * len(self.centre)

    @property
    def blanks(self) -> list[float]:
        return [0.0] * len(self.centre)

    @property
    def description(self) -> str:
        return f"a vector of {len(self.centre)} numbers, scaled to length 1"

    def vectors(self, column: pl.Series) -> Floats:
        """Rows by features, of any length; zero for a missing value."""
        return _read(column, len(self.centre))

    def encode(self, column: pl.Series, out: Floats) -> None:
        """Write each feature into its row of `out`, with NaN for missing values."""
        out[:] = self.scaled(self.vectors(column))

    def scaled(self, vectors: Floats) -> Floats:
        """Features by rows, from the rows' `vectors`."""
        return ((_normalised(vectors) - self.centre) / self.scale).T


def fit_vectors(column: pl.Series, weights: Floats, variance: float) -> SphereStep | str:
    """The column's step, with features of total `variance`; or the reason why it has none."""
    first = column.drop_nulls().head(1).cast(pl.String).str.count_matches(_NUMBER)
    if (width := int(first.sum())) < 2:
        raise CoveyError(
            f'--embedding: "{column.name}" holds no lists of numbers. For text, use --free-text.'
        )
    fitted = fit_sphere(_read(column, width), weights, variance)
    return SphereStep(column.name, *fitted) if fitted else "has the same direction in every row"


def fit_sphere(vectors: Floats, weights: Floats, variance: float) -> tuple[Floats, float] | None:
    """The mean of the normalised vectors, and their scale. None if they do not vary."""
    points = _normalised(vectors)
    known = ~np.isnan(points[:, 0]) & (weights > 0)
    if not known.any():
        return None
    centre = np.average(points[known], axis=0, weights=weights[known])
    spread = 1 - centre @ centre
    return (centre, float(np.sqrt(spread / variance))) if spread > 1e-9 else None


def unit_rows(vectors: Floats) -> Floats:
    """The rows at length 1. Those of zeros stay so."""
    return np.nan_to_num(_normalised(vectors), copy=False)


def _read(column: pl.Series, width: int) -> Floats:
    lists = column.drop_nulls().cast(pl.String).str.extract_all(_NUMBER)
    if (lists.list.len() != width).any():
        raise CoveyError(
            f'Not every vector in "{column.name}" has {width} numbers. Give them all one length.'
        )
    vectors = np.zeros((len(column), width))
    filled = lists.cast(pl.List(pl.Float64)).list.to_array(width).to_numpy()
    vectors[column.is_not_null().to_numpy()] = filled.reshape(-1, width)
    return vectors


def _normalised(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 1e-9, lengths, np.nan)
