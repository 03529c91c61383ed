"""Free text as features: TF-IDF, reduced by latent semantic analysis (Deerwester et al., 1990)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints
from covey.space.vectors import SphereStep, fit_sphere
from covey.space.words import FEWEST_TEXTS, Terms, common_terms, find_terms

_DIMENSIONS = 32
_MOST_WORDS = 5000
_SPARE_DIMENSIONS = 12
_POWER_STEPS = 5
_CLEAR_FALL = 2.0


@dataclass(frozen=True)
class TextStep(SphereStep):
    """A column of free text. One without a known word counts as blank."""

    stems: list[str]
    axes: Floats
    """Stems by features, with each stem's rarity folded in."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.axes.shape != (len(self.stems), len(self.centre)):
            raise ValueError(f"The words of {self.column} do not match their axes.")

    @property
    def description(self) -> str:
        return f"TF-IDF of {len(self.stems):,} words, reduced to {len(self.centre)} dimensions"

    def vectors(self, column: pl.Series) -> Floats:
        terms, count = find_terms(column), len(self.stems)
        places = terms.stems.cast(pl.Enum(self.stems), strict=False).to_physical().cast(pl.Int64)
        return _presence(terms, places.fill_null(-1).to_numpy(), (len(column), count)) @ self.axes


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
    if (fitted := fit_sphere(present @ axes, weights, variance)) is None:
        return "has the same words in every row"
    return TextStep(column.name, *fitted, terms.stems.gather(common).to_list(), axes)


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
