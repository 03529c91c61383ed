"""Encode text: as TF-IDF reduced by latent semantic analysis, or by its alphanumeric weight.

Deerwester and others, "Indexing by latent semantic analysis" (1990).
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.algorithms.buddy import alphanumeric_weight
from covey.algorithms.pca import randomised_svd
from covey.arrays import Floats, Ints
from covey.features import Feature
from covey.preprocessing.embeddings import SphereStep, fit_sphere

FEWEST_TEXTS = 5
"""A word in fewer different texts could point to a person, so no model or name holds it."""

# Links, addresses, handles and codes are matched whole, so that no fragment passes for a word.
_TOKEN = r"https?://\S+|www\.\S+|[\w.+-]*@[\w.]+|&\w+;|\p{Han}|[\w--\p{Han}]+(?:['’]\w+)?"
_WORD = r"^(?:\p{Han}|[\p{L}\p{M}]{2,})$"
_ENDING = r"^([a-z]{3,}?)(?:ings?|ed|es|e|s)?$"
_DOUBLED = r"(?:(l)l|(p)p|(t)t|(n)n|(g)g|(s)s)$"
_FUNCTION_WORDS = """
    about after again all also am an and any are as at be because been before being both but by
    can cannot could did do does doing dont each even ever for from get gets getting got had has
    have having he her here him his how if im in into is it its just me more most much my no nor
    not now of off on once one only or other our out over own really same she should so some still
    such than that the their them then there these they this those through to too under until up
    ur us very via was we were what when where which while who whom why will with would yet you
    your yours
"""

_DIMENSIONS = 32
_MAX_WORDS = 5000
_SPARE_DIMENSIONS = 12
_CLEAR_FALL = 2.0


class Terms(NamedTuple):
    """A binary document-term matrix, as the coordinates of its ones."""

    texts: Ints
    codes: Ints
    """Indices into `stems`."""
    stems: pl.Series
    spellings: pl.Series
    """The commonest word of each stem."""


def find_terms(column: pl.Series) -> Terms:
    """Tokenise and stem the texts. Only English endings and stop words are dropped."""
    tokens = (
        pl.DataFrame({"word": column.cast(pl.String).str.to_lowercase().str.extract_all(_TOKEN)})
        .with_row_index("text")
        .explode("word")
    )
    word = pl.col("word").str.replace(r"['’]s$", "").str.replace(r"^\p{L}{1,2}['’](\w{3,})", "$1")
    stem = word.str.replace(_ENDING, "$1").str.replace(_DOUBLED, "$1$2$3$4$5$6")
    words = (
        tokens.group_by("word")
        .len()
        .filter(word.str.contains(_WORD) & ~word.is_in(_FUNCTION_WORDS.split()))
        .with_columns(stem=stem, spelling=word)
        .sort("stem", "len", "word", descending=[False, True, False])
        .with_columns(code=pl.col("stem").rle_id())
    )
    stems = words.filter(pl.col("stem").is_first_distinct())
    pairs = tokens.join(words["word", "code"], "word")
    width = max(len(stems), 1)
    cells = (pairs["text"].cast(pl.Int64) * width + pairs["code"]).unique().sort().to_numpy()
    return Terms(*np.divmod(cells, width), stems["stem"], stems["spelling"])


def common_terms(terms: Terms, column: pl.Series) -> Ints:
    """The codes of the stems in enough different texts, the commonest first."""
    is_first = column.is_first_distinct().to_numpy()
    counts = np.bincount(terms.codes[is_first[terms.texts]], minlength=len(terms.stems))
    order = np.argsort(-counts, kind="stable")
    return order[counts[order] >= FEWEST_TEXTS]


@dataclass(frozen=True)
class TextStep(SphereStep):
    """A column of free text. One without a known word counts as missing."""

    stems: list[str]
    axes: Floats
    """Stems by features, with each stem's inverse document frequency folded in."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.axes.shape != (len(self.stems), len(self.centre)):
            raise ValueError(f"The words of {self.column} do not match their axes.")

    @property
    def description(self) -> str:
        return f"TF-IDF of {len(self.stems):,} words, reduced to {len(self.centre)} dimensions"

    def vectors(self, column: pl.Series) -> Floats:
        terms, count = find_terms(column), len(self.stems)
        columns_of = (
            terms.stems.cast(pl.Enum(self.stems), strict=False).to_physical().cast(pl.Int64)
        )
        return (
            _term_matrix(terms, columns_of.fill_null(-1).to_numpy(), (len(column), count))
            @ self.axes
        )


def fit_text(column: pl.Series, weights: Floats, variance: float) -> TextStep | str:
    """The column's step, with features of total `variance`; or the reason why it has none."""
    terms = find_terms(column)
    common = common_terms(terms, column)[:_MAX_WORDS]
    columns_of = np.full(len(terms.stems), -1)
    columns_of[common] = np.arange(len(common))
    present = _term_matrix(terms, columns_of, (len(column), len(common)))
    if len(common) < 2:
        return f"has too few words that occur in {FEWEST_TEXTS} different texts"
    idf = 1 + np.log((1 + len(column)) / (1 + present.sum(axis=0)))
    lengths = np.sqrt(present @ idf**2).clip(1.0)
    scores = present.multiply(idf).multiply((np.sqrt(weights) / lengths)[:, None]).tocsr()
    variances, axes = randomised_svd(scores, min(_DIMENSIONS + _SPARE_DIMENSIONS, len(common)))
    axes = axes[:, : _n_components(variances)] * idf[:, None]
    if (fitted := fit_sphere(present @ axes, weights, variance)) is None:
        return "has the same words in every row"
    return TextStep(column.name, *fitted, terms.stems.gather(common).to_list(), axes)


def _term_matrix(terms: Terms, columns_of: Ints, shape: tuple[int, int]) -> Any:
    """A sparse matrix of texts by known stems. `columns_of` is -1 for the others."""
    from scipy.sparse import csr_array

    columns = columns_of[terms.codes]
    known = columns >= 0
    return csr_array((np.ones(known.sum()), (terms.texts[known], columns[known])), shape)


def _n_components(variances: Floats) -> int:
    """The number of components before a clear fall in variance, or else up to 32."""
    variances = variances[variances > 1e-10 * variances[0]][: _DIMENSIONS + 1]
    falls = variances[1:-1] / variances[2:]
    if len(falls) and falls.max() > _CLEAR_FALL:
        return int(falls.argmax()) + 2
    return min(len(variances), _DIMENSIONS)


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
