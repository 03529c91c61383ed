"""Split texts into the words that can tell a topic."""

from typing import NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Ints

FEWEST_TEXTS = 5
"""A word in fewer different texts could point to a person, so no model or name holds it."""

# Links, addresses, handles and codes are matched whole, so that no piece passes for a word.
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


class Terms(NamedTuple):
    """Which text has which stem, once for each pair."""

    texts: Ints
    codes: Ints
    """Places in `stems`."""
    stems: pl.Series
    spellings: pl.Series
    """The commonest word of each stem."""


def find_terms(column: pl.Series) -> Terms:
    """English endings and function words are dropped. Other languages keep theirs."""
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
