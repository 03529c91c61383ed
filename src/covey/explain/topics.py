"""Name clusters of texts by their phrases, and fold many such topics under broader themes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.algorithms.ward import WardTree
from covey.arrays import Bools, Floats, Ints
from covey.explain.explanation import Theme
from covey.explain.people import Encode
from covey.explain.phrases import find_phrases
from covey.explain.word_lists import OBSCENITY
from covey.explain.wording import capitalised, listing
from covey.preprocessing.embeddings import unit_rows
from covey.preprocessing.words import FEWEST_TEXTS, distinct_texts

_CANDIDATES = 20
_MIN_LIFT, _MIN_SHARE = 1.3, 0.03
_FEWEST_WITH_A_WORD, _FEWEST_WITH_A_PHRASE = 2, 3
# A phrase says more than one of its words, so it wins at a part of that word's score.
_LENGTH_BONUS = {1: 1.0, 2: 2.5, 3: 2.8}
_OFTEN = 0.3
# A further phrase must score this share of the first. One is added while few texts have the name.
_MIN_SCORE_RATIO, _ENOUGH_COVERAGE = 0.2, 0.4
_PHRASES_IN_A_NAME, _WORDS_IN_A_NAME, _PHRASES_IN_A_THEME = 3, 4, 3
_SHOWN_PER_CLUSTER, _MAX_SHOWN = 4, 80
_MIN_TOPICS_FOR_THEMES = 10


class Phrase(NamedTuple):
    """A phrase that sets one cluster apart."""

    stems: str
    spelling: str
    score: float
    share: float
    """Of the cluster's rows."""

    @property
    def words(self) -> set[str]:
        """Cut short, so that the forms of a word count as one in any language."""
        return {stem[:6].replace("y", "i") for stem in self.stems.split()}


@dataclass(frozen=True)
class Topics:
    """What characterises each cluster's texts."""

    names: list[str]
    """All different, but empty for a cluster that no phrase sets apart."""
    present: dict[str, Bools]
    """For each top phrase of any cluster, a mask of the texts that contain it."""
    phrases: list[list[str]]
    """Each cluster's top phrases."""
    quotable: Bools
    """Whether each text has one of its cluster's top phrases, and no obscenity."""
    themes: list[Theme]


def find_topics(
    column: pl.Series,
    labels: Ints,
    centres: Floats,
    encode: Encode | None = None,
    knows_meaning: bool = False,
) -> Topics:
    """The topics of labelled texts, whose clusters have these mean vectors.

    Given how to `encode` a text among those, phrases that lie near the centre are preferred. An
    encoding that `knows_meaning` also tells people's names from other words.
    """
    texts, places = distinct_texts(column)
    found = find_phrases(texts, np.bincount(places), encode if knows_meaning else None)
    members = pl.DataFrame({"text": places, "cluster": labels}).cast(pl.UInt32)
    members = members.group_by("text", "cluster").agg(rows=pl.len())
    k = int(labels.max()) + 1
    ranked = _by_nearness(_ranked_phrases(found, members, k), centres, encode)
    ranked = list(map(_widened, ranked))
    chosen = _name_phrases(ranked)
    top = [_unrelated(chosen[at] + ranked[at])[:_SHOWN_PER_CLUSTER] for at in range(k)]
    holders = dict(
        found.filter(pl.col("phrase").is_in([phrase.stems for own in top for phrase in own]))
        .group_by("phrase")
        .agg("text")
        .iter_rows()
    )
    quotable, present = np.zeros(len(labels), bool), {}
    for cluster, own in enumerate(top):
        for rank, phrase in enumerate(own):
            has = np.isin(places, holders[phrase.stems])
            quotable |= has & (labels == cluster)
            if rank < max(_MAX_SHOWN // k, 1):
                present[phrase.spelling] = has
    quotable &= ~texts.str.to_lowercase().str.contains(OBSCENITY).to_numpy()[places]
    return Topics(
        names=[", ".join(phrase.spelling for phrase in own) for own in chosen],
        present=present,
        phrases=[[phrase.spelling for phrase in own] for own in top],
        quotable=quotable,
        themes=_themes(found, members, centres, encode),
    )


def _ranked_phrases(found: pl.DataFrame, members: pl.DataFrame, k: int) -> list[list[Phrase]]:
    """Each cluster's best phrases, by the share of its texts that have one, times the log lift.

    `members` has the number of `rows` for each `text` and `cluster`.
    """
    count, length = pl.col("count"), pl.col("length")
    fewest = pl.when(length == 1).then(_FEWEST_WITH_A_WORD).otherwise(_FEWEST_WITH_A_PHRASE)
    share = count / pl.col("size")
    lift = share / (count.sum().over("phrase") / members["rows"].sum())
    best = (
        found.join(members, "text")
        .group_by("cluster", "phrase", "length")
        .agg(count=pl.col("rows").sum(), texts=pl.len())
        .join(members.group_by("cluster").agg(size=pl.col("rows").sum()), "cluster")
        .with_columns(share=share, score=share * lift.log() * length.replace_strict(_LENGTH_BONUS))
        .filter(
            lift >= min(_MIN_LIFT, 1 + 0.5 / k),
            share >= _MIN_SHARE,
            (pl.col("texts") >= fewest) | (count >= FEWEST_TEXTS),
        )
        .sort("score", "phrase", descending=[True, False])
        .group_by("cluster", maintain_order=True)
        .head(_CANDIDATES)
    )
    spellings = found.join(best, "phrase", "semi").group_by("phrase")
    best = best.join(
        spellings.agg(pl.col("spelling").mode().min()), "phrase", maintain_order="left"
    )
    ranked: list[list[Phrase]] = [[] for _ in range(k)]
    for cluster, *fields in best["cluster", "phrase", "spelling", "score", "share"].iter_rows():
        phrase = Phrase(*fields)
        if len(phrase.words) == len(phrase.stems.split()):
            ranked[cluster].append(phrase._replace(spelling=_unspaced_han(phrase.spelling)))
    return ranked


def _unspaced_han(phrase: str) -> str:
    return re.sub(r"(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])", "", phrase)


def _by_nearness(
    ranked: list[list[Phrase]], centres: Floats, encode: Encode | None
) -> list[list[Phrase]]:
    """Rank again, with each score times the squared cosine between the phrase and the centre."""
    if encode is None:
        return ranked
    spellings = pl.Series([phrase.spelling for own in ranked for phrase in own], dtype=pl.String)
    vectors = iter(encode(spellings))
    scored = (
        [p._replace(score=p.score * max(float(next(vectors) @ centre), 0.1) ** 2) for p in own]
        for own, centre in zip(ranked, unit_rows(centres), strict=True)
    )
    return [sorted(own, key=lambda phrase: -phrase.score) for own in scored]


def _name_phrases(ranked: list[list[Phrase]]) -> list[list[Phrase]]:
    """The phrases of each name. Where two would be alike, the weaker cluster's gets one more."""
    names: list[list[Phrase]] = [[] for _ in ranked]
    taken: list[set[str]] = []
    for cluster in np.argsort([-own[0].score if own else 0.0 for own in ranked], kind="stable"):
        for name in _possible_names(ranked[cluster]):
            if (words := set[str]().union(*(phrase.words for phrase in name))) not in taken:
                names[cluster] = name
                taken.append(words)
                break
    return names


def _possible_names(ranked: list[Phrase]) -> Iterator[list[Phrase]]:
    """The best phrase, with more if it is one word or few texts have it; then ever other names."""
    if not ranked:
        return
    first, *others = _unrelated(ranked)
    name = [first]
    for phrase in others:
        n_words = sum(len(each.words) for each in name)
        is_enough = n_words > 1 and sum(each.share for each in name) >= _ENOUGH_COVERAGE
        if is_enough or len(name) == _PHRASES_IN_A_NAME:
            break
        fits = n_words + len(phrase.words) <= _WORDS_IN_A_NAME
        if fits and phrase.score >= _MIN_SCORE_RATIO * first.score:
            name.append(phrase)
    yield name
    yield from ([first, other] for other in others)
    yield from ([phrase] for phrase in ranked)


def _widened(ranked: list[Phrase]) -> list[Phrase]:
    """Put in each word's place the best longer phrase in which it often stands."""

    def wider(word: Phrase) -> Phrase:
        longer = (p for p in ranked if word.words < p.words and p.share >= _OFTEN * word.share)
        return next(longer, word)._replace(score=word.score)

    return [wider(phrase) if len(phrase.words) == 1 else phrase for phrase in ranked]


def _unrelated(phrases: list[Phrase]) -> list[Phrase]:
    """Those that share no word with an earlier one that is kept. "Iraqi" counts as "Iraq"."""
    kept: list[Phrase] = []
    for phrase in phrases:
        pairs = product(phrase.words, (word for earlier in kept for word in earlier.words))
        if not any(one.startswith(other) or other.startswith(one) for one, other in pairs):
            kept.append(phrase)
    return kept


def _themes(
    found: pl.DataFrame, members: pl.DataFrame, centres: Floats, encode: Encode | None
) -> list[Theme]:
    """Ward's clusters of the k topics, about root k of them, those with most texts first."""
    if (k := len(centres)) < _MIN_TOPICS_FOR_THEMES:
        return []
    directions = unit_rows(centres - centres.mean(axis=0))
    of_topic = WardTree(directions, np.ones(k)).cut(round(k**0.5))
    themes = [np.flatnonzero(of_topic == at) for at in range(of_topic.max() + 1)]
    members = members.with_columns(cluster=pl.Series(of_topic, dtype=pl.UInt32)[members["cluster"]])
    ranked = _ranked_phrases(found, members, len(themes))
    ranked = _by_nearness(ranked, np.array([centres[own].sum(axis=0) for own in themes]), encode)
    names = [listing([p.spelling for p in _unrelated(own)[:_PHRASES_IN_A_THEME]]) for own in ranked]
    order = np.argsort(-np.bincount(members["cluster"], members["rows"]), kind="stable")
    return [Theme(capitalised(names[at] or "other topics"), themes[at].tolist()) for at in order]
