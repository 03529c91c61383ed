"""Tell people's names from other words: by their capitals, their neighbours and their meaning."""

from collections.abc import Callable

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats
from covey.explain import word_lists

_OFTEN, _AT_TIMES = 0.25, 0.1
_COMPARED_WORDS = 200
_SHRINKAGE = 5.0
# Bounds on `_leaning`. A word is the more readily a person, the less its use speaks against it.
_BOUND, _BOUND_IF_DOUBTFUL = 0.0, -0.25

Encode = Callable[[pl.Series], Floats]

_TEXT, _WRITTEN, _CAPITAL = pl.col("text"), pl.col("written"), pl.col("capital")


def with_clues(tokens: pl.DataFrame) -> pl.DataFrame:
    """Add what each use of a word says about it.

    `tokens` has a row for each word or mark, in order: its `text`, as `written`, and as a `token`
    in lower case.
    """
    titles = word_lists.BEFORE_A_PERSON
    titled = _follows(titles) | (_follows(". ,") & _follows(titles, 2))
    titled = _CAPITAL & (titled | (_follows("is") & _follows("name", 2)))
    surname = _follows(word_lists.GIVEN_NAMES) & _CAPITAL.eq_missing(_CAPITAL.shift())
    after_adjective = _follows(word_lists.GERMAN_ARTICLES, 2) & ~_before(_CAPITAL)
    return tokens.with_columns(capital=_WRITTEN.str.contains(r"^\p{Lu}")).with_columns(
        named=titled | surname | (_before(titled) & _CAPITAL),
        suspect=(_is_proper_noun() | _acts()) & ~pl.col("token").is_in(word_lists.ROLES.split()),
        thing=_follows(word_lists.BEFORE_A_THING) | after_adjective,
        among_capitals=_CAPITAL.any().over(_TEXT),
    )


def uses(words: pl.DataFrame) -> pl.DataFrame:
    """For each `word` and `stem` among tokens `with_clues`, which clues it has often enough.

    It is `ordinary` if writers who use capitals mostly give it none.
    """
    return words.group_by("word", "stem").agg(
        pl.col("named", "suspect").mean() >= _OFTEN,
        pl.col("thing").mean() >= _AT_TIMES,
        ordinary=2 * _CAPITAL.sum() < pl.col("among_capitals").sum(),
    )


def are_people(words: pl.DataFrame, vocabulary: pl.Series, meaning: Encode | None) -> Bools:
    """Which words, given with their `uses`, may be a person's name.

    Without an encoder of `meaning`, so may every proper noun that is not used as a thing. With one,
    a sample of the table's `vocabulary` stands for other words, or jargon would pass for names.
    """
    named, suspect, thing, ordinary = words["named", "suspect", "thing", "ordinary"].to_numpy().T
    known = named | words["word"].is_in(word_lists.GIVEN_NAMES.split()).to_numpy()
    doubtful = ~thing & ~ordinary
    if meaning is None:
        return known | (doubtful & suspect)
    lists = word_lists.PEOPLE, word_lists.PLACES_AND_BRANDS, word_lists.COMMON_NOUNS
    people, places, nouns = (meaning(pl.Series(each.split())) for each in lists)
    sample = vocabulary.sort().gather_every(len(vocabulary) // _COMPARED_WORDS + 1)
    judged = ~known & ~(thing & ordinary)
    vectors = meaning(words["word"].filter(judged))
    bounds = np.where(doubtful[judged], _BOUND_IF_DOUBTFUL, _BOUND)
    is_person = _leaning(vectors, people, np.vstack([places, nouns, meaning(sample)])) > bounds
    # A proper noun that is no place or brand is a person, even if it is also a word, as Rose is.
    is_no_place = _leaning(vectors, people, places) > _BOUND_IF_DOUBTFUL
    known[judged] = is_person | (is_no_place & (doubtful & suspect)[judged])
    return known


def _leaning(vectors: Floats, people: Floats, others: Floats) -> Floats:
    """Fisher's discriminant, with shrinkage: 1 at the mean of `people`, -1 at that of `others`."""
    first, second = people.mean(axis=0), others.mean(axis=0)
    within = np.cov(people.T) + np.cov(others.T)
    within += (_SHRINKAGE * within.diagonal().mean() + 1e-9) * np.eye(len(within))
    axis = np.linalg.solve(within, first - second)
    return (2 * vectors - first - second) @ axis / max((first - second) @ axis, 1e-9)


def _is_proper_noun() -> pl.Expr:
    """A capital says nothing in a headline or an acronym, or on the first word of a clause."""
    is_word = _WRITTEN.str.contains(r"^\pL")
    is_inside = _before(~_WRITTEN.is_in(list('.!?"“')))
    is_first_of_clause = ~is_inside & _before(is_word & ~_CAPITAL, -1)
    in_prose = _WRITTEN.str.contains(r"^\p{Ll}{4}").any().over(_TEXT)
    return _WRITTEN.str.contains(r"^\p{Lu}(?:\p{Ll}|\pL{4})") & in_prose & ~is_first_of_clause


def _acts() -> pl.Expr:
    """Whether a word is greeted, is spoken to, speaks, has manners, or owns something."""
    return (
        _follows(word_lists.BEFORE_A_PERSON)
        | (_follows("to with") & _follows(word_lists.SPEAKING, 2))
        | _follows(word_lists.DEEDS, -1)
        | (_follows("was is", -1) & _follows(word_lists.MANNERS, -2))
        | pl.col("token").str.contains(r"['’]s$")
    )


def _follows(words: str, distance: int = 1) -> pl.Expr:
    return _before(pl.col("token").is_in(words.split()), distance)


def _before(flags: pl.Expr, distance: int = 1) -> pl.Expr:
    """The flag of the token so far back in the same text; or ahead, if `distance` is negative."""
    return flags.shift(distance) & _TEXT.eq_missing(_TEXT.shift(distance))
