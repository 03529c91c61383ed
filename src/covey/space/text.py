"""Free text as features: TF-IDF, reduced by latent semantic analysis (Deerwester et al., 1990)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints
from covey.search.problem import Feature
from covey.space.words import FEWEST_TEXTS, Terms, common_terms, find_terms

_DIMENSIONS = 32
_MOST_WORDS = 5000
_SPARE_DIMENSIONS = 12
_POWER_STEPS = 5
_CLEAR_FALL = 2.0


@dataclass(frozen=True)
class TextStep:
    """A column of free text, which gives a point on a sphere. No known word counts as blank."""

    column: str
    stems: list[str]
    axes: Floats
    """Stems by features, with each stem's rarity folded in."""
    centre: Floats
    scale: float

    def __post_init__(self) -> None:
        if self.axes.shape != (len(self.stems), *self.centre.shape) or not self.scale > 0:
            raise ValueError(f"The words of {self.column} do not match their axes.")

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.column, "text")] * len(self.centre)

    @property
    def blanks(self) -> list[float]:
        return [0.0] * len(self.centre)

    @property
    def description(self) -> str:
        return f"TF-IDF of {len(self.stems):,} words, reduced to {len(self.centre)} dimensions"

    def encode(self, column: pl.Series, out: Floats) -> None:
        """Write each feature into its row of `out`, with NaN for blanks."""
        terms, count = find_terms(column), len(self.stems)
        places = terms.stems.cast(pl.Enum(self.stems), strict=False).to_physical().cast(pl.Int64)
        present = _presence(terms, places.fill_null(-1).to_numpy(), (len(column), count))
        out[:] = ((_directions(present @ self.axes) - self.centre) / self.scale).T


def fit_text(column: pl.Series, weights: Floats, variance: float) -> TextStep | str:
    """The column's step, whose features vary by `variance` in all; or why it has none."""
    terms = find_terms(column)
    common = common_terms(terms, column)[:_MOST_WORDS]
    places = np.full(len(terms.stems), -1)
    places[common] = np.arange(len(common))
    present = _presence(terms, places, (len(column), len(common)))
    if len(common) < 2:
        return f"has too few words that occur in {FEWEST_TEXTS} different texts"
    rarity = 1 + np.log((1 + len(column)) / (1 + present.sum(axis=0)))
    lengths = np.sqrt(present @ rarity**2).clip(1.0)
    scores = present.multiply(rarity).multiply((np.sqrt(weights) / lengths)[:, None]).tocsr()
    axes = _leading_axes(scores) * rarity[:, None]
    points = _directions(present @ axes)
    known = ~np.isnan(points[:, 0])
    centre = np.average(points[known], axis=0, weights=weights[known])
    if (spread := 1 - centre @ centre) < 1e-9:
        return "has the same words in every row"
    stems = terms.stems.gather(common).to_list()
    return TextStep(column.name, stems, axes, centre, float(np.sqrt(spread / variance)))


def _presence(terms: Terms, places: Ints, shape: tuple[int, int]) -> Any:
    """A sparse matrix of texts by known stems. `places` is -1 for the others."""
    from scipy.sparse import csr_array

    columns = places[terms.codes]
    known = columns >= 0
    return csr_array((np.ones(known.sum()), (terms.texts[known], columns[known])), shape)


def _leading_axes(scores: Any) -> Floats:
    """Right singular vectors, by subspace iteration (Halko, Martinsson and Tropp, 2011)."""
    width = min(_DIMENSIONS + _SPARE_DIMENSIONS, scores.shape[1])
    basis = np.random.default_rng(0).standard_normal((scores.shape[1], width))
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(scores.T @ (scores @ basis))[0]
    reduced = scores @ basis
    variances, turn = np.linalg.eigh(reduced.T @ reduced)
    return basis @ turn[:, ::-1][:, : _worth_keeping(variances[::-1])]


def _worth_keeping(variances: Floats) -> int:
    """Where a few topics stand clear of the rest, what follows is only the choice of words."""
    variances = variances[variances > 1e-10 * variances[0]][: _DIMENSIONS + 1]
    falls = variances[1:-1] / variances[2:]
    if len(falls) and falls.max() > _CLEAR_FALL:
        return int(falls.argmax()) + 2
    return min(len(variances), _DIMENSIONS)


def _directions(points: Floats) -> Floats:
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return points / np.where(lengths > 1e-9, lengths, np.nan)
