"""Encode text: by its words and its meaning, or by its alphanumeric weight."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from covey import progress
from covey.algorithms.buddy import alphanumeric_weight
from covey.algorithms.pca import Projection
from covey.arrays import Bools, Floats
from covey.errors import CoveyError
from covey.features import Feature
from covey.preprocessing.embeddings import SphereStep, fit_sphere, unit_rows
from covey.preprocessing.encoder import Encoder
from covey.preprocessing.topic_space import Novelty, fit_novelty, fit_topic_space
from covey.preprocessing.words import (
    ADDRESS,
    FEWEST_TEXTS,
    distinct_texts,
    find_terms,
    fit_word_vectors,
    term_matrix,
)

_FITTED_TEXTS = 4000
_BLOCK_TEXTS = 4096
_WORDS_WEIGHT, _TEXTS_FOR_WORDS = 0.6, 1000
_LEAST_MEANING, _CHECKED_CHARACTERS = 0.1, 100


@dataclass(frozen=True)
class TextStep(SphereStep):
    """A column of free text. One with no known word and no sentence vector counts as missing."""

    stems: list[str]
    axes: Floats
    """A vector for each stem. Those of a text's stems are summed."""
    encoder: Encoder | None = None
    projection: Projection | None = None
    """From that sum's direction, followed by the sentence vector, to the features."""
    novelty: Novelty | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.axes.ndim != 2 or len(self.axes) != len(self.stems):
            raise ValueError(f"The words of {self.column} do not match their axes.")
        last = self.axes if self.projection is None else self.projection.matrix
        if last.shape[1] != len(self.centre):
            raise ValueError(f"The axes of {self.column} do not match its features.")

    @property
    def description(self) -> str:
        meaning = f"its meaning to {self.encoder.name}, and " if self.encoder else ""
        return f"{meaning}{len(self.stems):,} words, reduced to {len(self.centre)} dimensions"

    def vectors(self, column: pl.Series) -> Floats:
        return self.read(column)[0]

    def read(self, column: pl.Series) -> tuple[Floats, Bools]:
        """The texts' vectors, and which have little in common with any text that was fitted."""
        texts, places = distinct_texts(column)
        vectors, misfits = np.empty((len(texts), len(self.centre))), np.empty(len(texts), bool)
        for start in range(0, len(texts), _BLOCK_TEXTS):
            progress.advance("Reading the texts", start, len(texts))
            block = slice(start, start + _BLOCK_TEXTS)
            vectors[block], misfits[block] = self._read_block(texts[block])
        return vectors[places], misfits[places]

    def _read_block(self, texts: pl.Series) -> tuple[Floats, Bools]:
        words, meaning = _parts(texts, self.stems, self.axes, self.encoder)
        joined = np.hstack([words, meaning])
        known = np.count_nonzero(joined, axis=1) > 0
        if self.projection is None:
            return words, ~known
        if joined.shape[1] != len(self.projection.mean):
            raise CoveyError("This model does not match its text model. Fit it again.")
        misfits = self.novelty.flags(meaning) if self.novelty else ~known
        return self.projection.apply(joined) * known[:, None], misfits

    def directions(self, texts: pl.Series) -> Floats:
        """Unit vectors in which related topics lie near each other: the encoder's own, if any."""
        if self.encoder is None:
            return unit_rows(self.vectors(texts))
        return sentence_vectors(texts.cast(pl.String).fill_null(""), self.encoder)


def fit_text(
    column: pl.Series, weights: Floats, variance: float, encoder: Encoder | None = None
) -> TextStep | str:
    """The column's step, with features of total `variance`; or the reason why it has none.

    Each different text of some weight counts once, since a copy is no neighbour to learn from.
    """
    texts = column.filter(weights > 0).cast(pl.String).drop_nulls().unique().sort()
    stems, axes = fit_word_vectors(texts)
    if not stems and encoder is None:
        return f"has too few words that occur in {FEWEST_TEXTS} different texts"
    if len(texts) > _FITTED_TEXTS:
        texts = texts.gather(np.linspace(0, len(texts) - 1, _FITTED_TEXTS).astype(int))
    parts = _parts(texts, stems, axes, encoder)
    known = np.hstack(parts).any(axis=1)
    if known.sum() < FEWEST_TEXTS:
        return f"has fewer than {FEWEST_TEXTS} different texts"
    parts = [part[known] for part in parts]
    if (projection := fit_topic_space(parts, _part_weights(texts, encoder))) is None:
        return "has the same words in every row"
    novelty = fit_novelty(parts[1]) if encoder else None
    vectors = projection.apply(np.hstack(parts))
    if (fitted := fit_sphere(vectors, np.ones(len(vectors)), variance)) is None:
        return "has the same words in every row"
    return TextStep(column.name, *fitted, stems, axes, encoder, projection, novelty)


def _part_weights(texts: pl.Series, encoder: Encoder | None) -> list[float]:
    """How much words and meaning count. Words bring terms and languages that an encoder lacks.

    In few texts they count for less, or each that recurs by chance would make a group. Not so in
    other scripts than Latin, where meaning counts only as far as the encoder knows the tokens.
    """
    if encoder is None:
        return [_WORDS_WEIGHT, 1.0]
    foreign = texts.filter(texts.str.contains(r"[\pL--\p{Latin}]{2}"))
    share = len(foreign) / len(texts)
    unknown = encoder.unknown_share(foreign.str.slice(0, _CHECKED_CHARACTERS).to_list())
    enough = min(len(texts) / _TEXTS_FOR_WORDS, 1) ** 2
    return [_WORDS_WEIGHT * max(enough, share), max(1 - 2 * share * unknown, _LEAST_MEANING)]


def with_encoder_at(step: SphereStep, given: str | Path) -> SphereStep:
    """The step, with any encoder of its own taken from another place."""
    if not isinstance(step, TextStep) or step.encoder is None:
        return step
    return replace(step, encoder=step.encoder.moved_to(given))


def sentence_vectors(texts: pl.Series, encoder: Encoder) -> Floats:
    """The texts' vectors. Links, addresses and handles say nothing of a topic, and are left out."""
    return encoder.encode(texts.str.replace_all(ADDRESS, " ").str.strip_chars().to_list())


def _parts(
    texts: pl.Series, stems: list[str], axes: Floats, encoder: Encoder | None
) -> list[Floats]:
    """Each text's direction by its words, and by its meaning."""
    meaning = sentence_vectors(texts, encoder) if encoder else np.empty((len(texts), 0))
    return [unit_rows(term_matrix(find_terms(texts), stems, len(texts)) @ axes), meaning]


@dataclass(frozen=True)
class WeightStep:
    """A column of text, encoded as its alphanumeric weight. A missing value weighs 0."""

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
        """Write the feature into the one row of `out`, with NaN for missing values."""
        out[0] = alphanumeric_weight(column.cast(pl.String).fill_null(""))
        out[0, column.is_null().to_numpy()] = np.nan
