"""Texts of independently drawn words are no groups."""

from itertools import product

import numpy as np
import polars as pl
import pytest

import covey
from covey.preprocessing.random_words import RANDOM_WORDS, are_random_words

VOCABULARY = np.array(["".join(letters) for letters in product("bdfgkmpr", "aiou", "kmrz", "aou")])


def drawn(count, size, length, topical=0, seed=0):
    """Texts from `size` words, and a further `topical` words from one of four other sets."""
    draw, topics = np.random.default_rng(seed), VOCABULARY[-40:].reshape(4, 10)
    texts = (
        [*draw.choice(VOCABULARY[:size], length), *draw.choice(topics[at % 4], topical)]
        for at in range(count)
    )
    return pl.Series("text", map(" ".join, texts))


@pytest.mark.parametrize(("size", "length", "seed"), list(product((40, 300), (6, 20), range(2))))
def test_three_words_of_a_topic_among_random_ones_are_seen(size, length, seed):
    assert are_random_words(drawn(600, size, length, seed=seed))
    assert not are_random_words(drawn(600, size, length, topical=3, seed=seed))


@pytest.mark.parametrize("texts", [drawn(100, 60, 6), drawn(600, 300, 2), pl.Series(["", None])])
def test_too_few_texts_or_words_are_not_judged(texts):
    assert not are_random_words(texts)


def test_random_words_are_a_continuum():
    summary = covey.cluster(drawn(600, 60, 6).to_frame(), k=4, method="kmeans").summary()
    assert summary["verdict"] == "continuum" and RANDOM_WORDS in str(summary)
