"""The words and short phrases of some texts that may stand in a name."""

from collections.abc import Callable

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.explain import word_lists
from covey.preprocessing.embeddings import unit_rows
from covey.preprocessing.words import FEWEST_TEXTS, TOKEN, stemmed

_MAX_WORDS = 3
_MAX_CHARACTERS = 3000
_TEXTS_PER_MENTION = 500
_COMPARED_WORDS, _FEWEST_STOP_WORDS = 200, 20
_LANGUAGE_SHARE = 0.2
"""A text is in a language if this share of its words are that language's stop words."""

Encode = Callable[[pl.Series], Floats]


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
        .with_columns(
            token=pl.col("written").str.to_lowercase(),
            has_capitals=pl.lit(texts.str.contains(r"\p{Lu}")).gather("text"),
        )
    )
    tokens = (
        tokens.with_columns(is_stop_word=_foreign_stop_words(tokens), is_person=_is_person())
        .filter(~pl.col("token").is_in(word_lists.LINKING_WORDS.split()))
        .with_row_index("place")
    )
    words = tokens.filter(~pl.col("is_stop_word")).join(_nameable(tokens), "token").sort("place")
    words = _impersonal(words, np.ones(len(texts), int) if copies is None else copies, meaning)
    runs = (_runs(words, length) for length in range(1, _MAX_WORDS + 1))
    return pl.concat(runs).unique(["text", "phrase"], keep="first", maintain_order=True)


def _nameable(tokens: pl.DataFrame) -> pl.DataFrame:
    """Each `token` that is no stop word, obscenity or person, with its `stem` and `spelling`.

    The spelling has capitals if the word nearly always has them. It `is_ordinary` if writers who
    use capitals mostly give it none.
    """
    is_capitalised = pl.col("written") != pl.col("token")
    usage = tokens.group_by("token").agg(
        personal=pl.col("is_person").mean(),
        capitalised=is_capitalised.mean(),
        is_ordinary=2 * is_capitalised.sum() < pl.col("has_capitals").sum(),
        written=pl.col("written").mode().min(),
    )
    word, token = pl.col("spelling"), pl.col("token")
    spelling = pl.when((pl.col("capitalised") > 0.9) & (word == token)).then("written")
    return (
        stemmed(usage["token"])
        .join(usage, "token")
        .filter(
            ~word.is_in(f"{word_lists.ENGLISH_STOP_WORDS} {word_lists.GIVEN_NAMES}".split()),
            ~word.str.contains(word_lists.OBSCENITY),
            pl.col("personal") < 0.25,
        )
        .select("token", "stem", "is_ordinary", spelling.otherwise(word).alias("spelling"))
    )


def _impersonal(words: pl.DataFrame, copies: Ints, meaning: Encode | None) -> pl.DataFrame:
    """The words that point to nobody. In a small table, those known to be no name may be rare."""
    pairs = words.select("stem", "text").unique()
    pairs = pairs.with_columns(rows=copies[pairs["text"].to_numpy()])
    counts = pairs.group_by("stem").agg(pl.col("rows").sum(), texts=pl.len())
    fewest = min(max(len(copies) // _TEXTS_PER_MENTION, 2), FEWEST_TEXTS)
    counts = counts.filter((pl.col("texts") >= fewest) | (pl.col("rows") >= FEWEST_TEXTS))
    common = words.join(counts, "stem", maintain_order="left")
    if meaning is None:
        return common.filter(pl.col("is_ordinary") | (pl.col("texts") >= FEWEST_TEXTS))
    doubtful = common.filter(~pl.col("is_ordinary"))["token"].unique()
    people = doubtful.filter(_are_people(doubtful, words["token"].unique().sort(), meaning))
    return common.filter(~pl.col("token").is_in(people.to_list()))


def _are_people(words: pl.Series, vocabulary: pl.Series, meaning: Encode) -> Bools:
    """Which words lie nearer in meaning to some people's names than to other words.

    Those include a sample of the table's `vocabulary`, or jargon and foreign words would pass.
    """
    sample = vocabulary.gather_every(len(vocabulary) // _COMPARED_WORDS + 1).to_list()
    examples = word_lists.PEOPLE.split(), word_lists.NOT_PEOPLE.split() + sample
    means = np.array([meaning(pl.Series(each)).mean(axis=0) for each in examples])
    axis = np.subtract(*unit_rows(means))
    return (meaning(words) - means.mean(axis=0)) @ axis > 0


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


def _is_person() -> pl.Expr:
    """Whether a word follows a given name or, with a capital, a title or a greeting."""
    token, text = pl.col("token"), pl.col("text")
    is_capitalised = pl.col("written").str.contains(r"^\p{Lu}")

    def follows(words: str, distance: int = 1) -> pl.Expr:
        return token.is_in(words.split()).shift(distance) & (text == text.shift(distance))

    titles = word_lists.BEFORE_A_PERSON
    is_named = follows(titles) | (follows(". ,") & follows(titles, 2))
    is_named |= follows("is") & follows("name", 2)
    is_named &= is_capitalised
    is_surname = follows(word_lists.GIVEN_NAMES) & (is_capitalised == is_capitalised.shift())
    is_surname |= is_named.shift() & is_capitalised & (text == text.shift())
    return (is_named | is_surname).fill_null(False)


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
