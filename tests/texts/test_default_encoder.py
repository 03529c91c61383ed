"""The real default encoder. These tests skip offline, unless COVEY_TEST_ENCODER is set."""

import os
import re
from itertools import chain, product

import numpy as np
import polars as pl
import pytest

import covey
from covey.explain.phrases import find_phrases
from covey.metrics import adjusted_rand_score
from covey.preprocessing import vector_cache
from covey.preprocessing.encoder import Encoder
from covey.preprocessing.encoder_files import DEFAULT_MODEL

SAYINGS = [
    ["my suitcase never arrived", "lost luggage", "where is our baggage", "bags went missing"],
    ["the meal was cold", "dinner tasted awful", "stale sandwich", "terrible food and coffee"],
    ["cannot log in", "password reset fails", "website rejects my username", "account is locked"],
]
ENDINGS = ["", " today", " again", " last week", " on Monday", ", sadly", " this time", "!"]


@pytest.fixture(scope="module")
def encoder():
    try:
        return Encoder.named(DEFAULT_MODEL)
    except covey.CoveyError as error:
        if os.environ.get("COVEY_TEST_ENCODER"):
            raise
        pytest.skip(str(error))


def test_a_vector_does_not_depend_on_its_company(encoder):
    together = encoder.encode(["lost luggage", "a much longer text, " * 90])
    vector_cache._open.cache_clear()
    assert (encoder.encode(["lost luggage"])[0] == together[0]).all()
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-3)


def test_by_default_texts_go_by_meaning(encoder, monkeypatch, tmp_path):
    monkeypatch.delenv("COVEY_TEXT_MODEL")
    texts = [saying + ending for topic in SAYINGS for saying in topic for ending in ENDINGS]
    result = covey.cluster(pl.DataFrame({"answer": texts}), k=3, method="kmeans", out=tmp_path)
    assert adjusted_rand_score(np.repeat(range(3), 32), result.labels) == 1
    new = [
        "they misplaced my backpack",
        "the lunch was inedible",
        "forgot my login",
        "Kepler's laws",
    ]
    placed = covey.predict(tmp_path / "model.covey", pl.DataFrame({"answer": new}))
    assert placed.labels[:3].tolist() == result.labels[::32].tolist()
    assert placed.outlier[3]


@pytest.mark.parametrize("case", [str, str.lower])
def test_people_on_no_list_stay_out_of_names(encoder, case):
    people, others = ["Svetlana", "Darnell", "Okonkwo", "Rajesh"], ["Berlin", "Netflix", "refund"]
    said = product(people + others, chain(*SAYINGS))
    texts = pl.Series([case(f"So {word}, {saying}") for word, saying in said])
    found = set(find_phrases(texts, meaning=lambda w: encoder.encode(w.to_list()))["spelling"])
    assert found >= set(map(case, others)) and not found & set(map(case, people))


@pytest.mark.parametrize(
    "person", ["Tunde Bakare", "Wojcik's", "Mark Baker", "Rose", "Dakota", "oleksandr"]
)
def test_names_that_are_rare_or_also_words_stay_out(encoder, person):
    texts = pl.Series([f"So {person} and Netflix, {saying}" for saying in chain(*SAYINGS)])
    found = find_phrases(texts, meaning=lambda w: encoder.encode(w.to_list()))
    assert "Netflix" in found["spelling"]
    assert not set(found["spelling"].str.to_lowercase()) & set(re.findall(r"\w+", person.lower()))
