"""The words and short phrases of some texts that may stand in a name."""

import numpy as np
import polars as pl

from covey.arrays import Bools, Ints
from covey.explain import word_lists
from covey.explain.people import Encode, are_people, uses, with_clues
from covey.preprocessing.words import FEWEST_TEXTS, TOKEN, stemmed

_MAX_WORDS = 3
_MAX_CHARACTERS = 3000
_TEXTS_PER_MENTION = 500
_FEWEST_STOP_WORDS = 20
_LANGUAGE_SHARE = 0.2
"""A text is in a language if this share of its words are that language's stop words."""


def find_phrases(
    texts: pl.Series, copies: Ints | None = None, meaning: Encode | None = None
) -> pl.DataFrame:
    """A row for each phrase in each of the texts, which must all differ.

    Its columns are `text`, a position in `texts`; `phrase`, the stems; `spelling`; and `length`.
    A phrase is a run of up to three nameable words, with no punctuation in it.
    `copies` is the number of rows with each text, and `meaning` is a sentence encoder.
    """
    written = texts.str.slice(0, _MAX_CHARACTERS).str.extract_all(TOKEN + r"|[^\w\s-]")
    tokens = (
        pl.DataFrame({"written": written})
        .with_row_index("text")
        .explode("written")
        .drop_nulls()
        .with_columns(token=pl.col("written").str.to_lowercase())
    )
    words = (
        with_clues(tokens)
        .with_columns(is_stop_word=_foreign_stop_words(tokens))
        .filter(~pl.col("token").is_in(word_lists.LINKING_WORDS.split()))
        .with_row_index("place")
        .filter(~pl.col("is_stop_word"))
        .join(_nameable(tokens), "token", maintain_order="left")
    )
    words = _impersonal(words, np.ones(len(texts), int) if copies is None else copies, meaning)
    runs = (_runs(words, length) for length in range(1, _MAX_WORDS + 1))
    return pl.concat(runs).unique(["text", "phrase"], keep="first", maintain_order=True)


def _nameable(tokens: pl.DataFrame) -> pl.DataFrame:
    """Each `token` that is no stop word or obscenity, with its `stem`, `word` and `spelling`.

    The word is in lower case, with no "'s". Its spelling has capitals if it nearly always does.
    """
    count, written, token, word = map(pl.col, ("len", "written", "token", "word"))
    usage = (
        tokens.group_by("token", "written")
        .len()
        .sort("len", "written", descending=[True, False])
        .group_by("token")
        .agg(written.first(), capitalised=(count * (written != token)).sum() / count.sum())
    )
    spelling = pl.when((pl.col("capitalised") > 0.9) & (word == token)).then(written)
    return (
        stemmed(usage["token"])
        .join(usage, "token")
        .filter(
            ~word.is_in(word_lists.ENGLISH_STOP_WORDS.split()),
            ~word.str.contains(word_lists.OBSCENITY),
        )
        .select("token", "stem", "word", spelling.otherwise(word).alias("spelling"))
    )


def _impersonal(words: pl.DataFrame, copies: Ints, meaning: Encode | None) -> pl.DataFrame:
    """The words that point to nobody. In a small table, those known to be no name may be rare."""
    pairs = words.select("stem", "text").unique()
    pairs = pairs.with_columns(rows=copies[pairs["text"].to_numpy()])
    counts = pairs.group_by("stem").agg(pl.col("rows").sum(), texts=pl.len())
    fewest = min(max(len(copies) // _TEXTS_PER_MENTION, 2), FEWEST_TEXTS)
    counts = counts.filter((pl.col("texts") >= fewest) | (pl.col("rows") >= FEWEST_TEXTS))
    vocabulary = uses(words)
    common = vocabulary.join(counts, "stem")
    if meaning is None:
        common = common.filter(pl.col("ordinary") | (pl.col("texts") >= FEWEST_TEXTS))
    allowed = common.filter(~are_people(common, vocabulary["word"], meaning))
    return words.join(allowed, "word", "semi", maintain_order="left")


def _foreign_stop_words(tokens: pl.DataFrame) -> Bools:
    """Which tokens are stop words of a language that their text, or the whole column, is in.

    In a language with no list, they are taken to be its many very short words.
    """
    texts = tokens["text"].to_numpy()
    n_words = np.bincount(texts, tokens["token"].str.contains(r"^\w").to_numpy())
    is_english = tokens["token"].is_in(word_lists.ENGLISH_STOP_WORDS.split()).to_numpy()
    marked = np.zeros(len(tokens), bool)
    for words in word_lists.OTHER_STOP_WORDS:
        found = tokens["token"].is_in(words.split()).to_numpy() & ~is_english
        counts = np.bincount(texts, found)
        speaks = counts >= np.maximum(_LANGUAGE_SHARE * n_words, 2)
        marked |= found & (speaks[texts] | (found.sum() >= _LANGUAGE_SHARE * n_words.sum()))
    is_short = tokens["token"].str.contains(r"^\p{Ll}{1,3}$").to_numpy() & ~is_english & ~marked
    are_many = is_short.sum() >= max(_LANGUAGE_SHARE * n_words.sum(), is_english.sum())
    are_varied = tokens["token"].filter(is_short).n_unique() >= _FEWEST_STOP_WORDS
    return marked | is_short if are_many and are_varied else marked


def _runs(words: pl.DataFrame, length: int) -> pl.DataFrame:
    def joined(column: str) -> pl.Expr:
        return pl.concat_str([pl.col(column).shift(-at) for at in range(length)], separator=" ")

    def span(column: str) -> pl.Expr:
        return pl.col(column).shift(1 - length) - pl.col(column)

    return (
        words.with_columns(phrase=joined("stem"), spelling=joined("spelling"), length=length)
        .filter(span("place") == length - 1, span("text") == 0)
        .select("text", "phrase", "spelling", "length")
    )
