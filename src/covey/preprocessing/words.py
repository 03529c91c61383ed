"""Split texts into words, and give each common word a vector from the texts that share it.

The vectors are those of correspondence analysis, as in Dhillon, "Co-clustering documents and words
using bipartite spectral graph partitioning" (2001).
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.algorithms.pca import randomised_svd
from covey.arrays import Floats, Ints
from covey.preprocessing.embeddings import unit_rows

FEWEST_TEXTS = 5
"""A word in fewer different texts could point to a person, so it gets no vector."""

ADDRESS = r"https?://\S+|www\.\S+|[\w.+-]*@[\w.]+"
"""A link, an e-mail address or a handle."""
TOKEN = ADDRESS + r"|&\w+;|\p{Han}|[\w--\p{Han}]+(?:['’]\w+)?"
"""Addresses and codes are matched whole, so that no fragment passes for a word."""
_WORD = r"^(?:\p{Han}|[\p{L}\p{M}]{2,})$"
_ENDING = r"^([a-z]{3,}?)(?:ings?|ed|es|e|s)?$"
_DOUBLED = r"(?:(l)l|(p)p|(t)t|(n)n|(g)g|(s)s)$"
FUNCTION_WORDS = """
    about after again all also am an and any are as at be because been before being both but by
    can cannot could did do does doing dont each even ever for from get gets getting got had has
    have having he her here him his how if im in into is it its just me more most much my no nor
    not now of off on once one only or other our out over own really same she should so some still
    such than that the their them then there these they this those through to too under until up
    ur us very via was we were what when where which while who whom why will with would yet you
    your yours
"""

_MAX_WORDS = 5000
_DIMENSIONS, _SPARE_DIMENSIONS, _TEXTS_PER_DIMENSION = 100, 12, 8
# Correspondence analysis has 1/2, which lets a few rare words take up whole dimensions.
_FREQUENCY_POWER = 0.35


class Terms(NamedTuple):
    """A binary document-term matrix, as the coordinates of its ones."""

    texts: Ints
    codes: Ints
    """Indices into `stems`."""
    stems: pl.Series


def distinct_texts(column: pl.Series) -> tuple[pl.Series, Ints]:
    """The different texts in order, and each row's place among them. A blank is an empty text."""
    cells = column.cast(pl.String).fill_null("")
    return cells.unique().sort(), cells.rank("dense").to_numpy().astype(np.intp) - 1


def stemmed(tokens: pl.Series) -> pl.DataFrame:
    """Each different `token` in lower case that is a word, with that `word` and its `stem`.

    Only English endings and function words are dropped.
    """
    word = pl.col("token").str.replace(r"['’]s$", "").str.replace(r"^\p{L}{1,2}['’](\w{3,})", "$1")
    stem = word.str.replace(_ENDING, "$1").str.replace(_DOUBLED, "$1$2$3$4$5$6")
    return (
        pl.DataFrame({"token": tokens.unique()})
        .filter(word.str.contains(_WORD) & ~word.is_in(FUNCTION_WORDS.split()))
        .with_columns(stem=stem, word=word)
    )


def find_terms(column: pl.Series) -> Terms:
    """Tokenise and stem the texts."""
    tokens = (
        pl.DataFrame({"token": column.cast(pl.String).str.to_lowercase().str.extract_all(TOKEN)})
        .with_row_index("text")
        .explode("token")
    )
    words = stemmed(tokens["token"]).sort("stem").with_columns(code=pl.col("stem").rle_id())
    stems = words["stem"].unique(maintain_order=True)
    pairs = tokens.join(words["token", "code"], "token")
    width = max(len(stems), 1)
    cells = (pairs["text"].cast(pl.Int64) * width + pairs["code"]).unique().sort().to_numpy()
    return Terms(*np.divmod(cells, width), stems)


def term_matrix(terms: Terms, stems: list[str], n_texts: int) -> Any:
    """A sparse matrix of texts by these stems, with a 1 where the text has the stem."""
    from scipy.sparse import csr_array

    places = terms.stems.cast(pl.Enum(stems), strict=False).to_physical().cast(pl.Int64)
    columns = places.fill_null(-1).to_numpy()[terms.codes]
    known = columns >= 0
    cells = terms.texts[known], columns[known]
    return csr_array((np.ones(known.sum()), cells), (n_texts, len(stems)))


def fit_word_vectors(texts: pl.Series) -> tuple[list[str], Floats]:
    """The common stems of these texts, which all differ, and a vector for each.

    A vector's length is the stem's inverse document frequency. With under two stems there is none.
    """
    terms = find_terms(texts)
    counts = np.bincount(terms.codes, minlength=len(terms.stems))
    common = np.argsort(-counts, kind="stable")[: min((counts >= FEWEST_TEXTS).sum(), _MAX_WORDS)]
    if len(common) < 2:
        return [], np.empty((0, 0))
    stems = terms.stems.gather(common).to_list()
    present = term_matrix(terms, stems, len(texts))
    idf = 1 + np.log((1 + len(texts)) / (1 + counts[common]))
    scores = present.multiply(idf).multiply(1 / np.sqrt(present @ idf**2).clip(1.0)[:, None])
    scores = scores.multiply(scores.sum(axis=0) ** -_FREQUENCY_POWER).tocsr()
    count = min(_DIMENSIONS, max(len(texts) // _TEXTS_PER_DIMENSION, 4))
    variances, axes = randomised_svd(scores, min(count + _SPARE_DIMENSIONS, len(common)))
    # The first axis says how common a word is, but also parts topics that share no word.
    vectors = unit_rows(axes[:, :count] * variances[:count]) * idf[:, None]
    return stems, vectors.astype(np.float32)
