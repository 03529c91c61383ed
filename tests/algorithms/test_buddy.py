import numpy as np
import pandas as pd
import polars as pl
import pytest
from naive import buddy as naive

import covey
from covey.algorithms.buddy import add_weights, buddy_split, leaf_stability

AWKWARD = ["", "AB", "BA", " a ", "é", "e\u0301", "日本語", "😀x", "a\0b", "\ud800", "z" * 500]


def test_the_papers_example():
    assert covey.alphanumeric_weight("AB") == 196
    assert covey.alphanumeric_weight(["AB"]).tolist() == [196]


def test_weights_are_by_code_point_across_chunks_of_either_width():
    texts = [f"row {number}" for number in range(5000)] + AWKWARD
    assert covey.alphanumeric_weight(texts).tolist() == [naive.weight(text) for text in texts]


@pytest.mark.parametrize("holder", [tuple, iter, np.array, pl.Series, pd.Series])
def test_any_sequence_of_strings_is_weighed(holder):
    texts = ["AB", "", "日本語"]
    assert covey.alphanumeric_weight(holder(texts)).tolist() == list(map(naive.weight, texts))


def test_weights_past_64_bits_stay_exact_and_sort():
    length = 4_200_000
    weights = covey.alphanumeric_weight(["\U0010ffff" * length, "AB", "A"])
    assert weights.tolist() == [0x10FFFF * length * (length + 1) // 2, 196, 65]
    assert weights[0] > 2**63
    assert buddy_split(weights, 1)[0].tolist() == [1, 1, 0]
    assert add_weights([np.array([2**62])] * 3).tolist() == [3 * 2**62]


def test_what_is_no_string_is_refused():
    with pytest.raises(covey.CoveyError, match="None is none"):
        covey.alphanumeric_weight(["a", None])


@pytest.mark.parametrize(("rows", "levels", "branches"), [(3, 1, 2), (101, 6, 2), (200, 3, 3)])
@pytest.mark.parametrize("unit", [1, 2**58])
def test_every_level_matches_the_naive_twin_even_with_ties(rows, levels, branches, unit):
    weights = np.random.default_rng(0).integers(12, size=rows) * unit
    labels, tree = buddy_split(weights, levels, branches)
    for level, groups in enumerate(naive.groups_by_level(weights, levels, branches), 1):
        assert tree.ancestors(labels, level).tolist() == naive.labels(groups)
        expected = [(len(group), weights[group[0]], weights[group[-1]]) for group in groups]
        assert list(zip(*tree.level(level), strict=True)) == expected


def test_too_many_levels_are_refused_with_the_largest_allowed():
    assert buddy_split(np.arange(17), 4)[1].k == 16
    with pytest.raises(covey.CoveyError, match="largest allowed is 3"):
        buddy_split(np.arange(16), 4)
    with pytest.raises(covey.CoveyError, match="too few"):
        buddy_split(np.arange(2))


def test_new_weights_go_to_the_nearest_range():
    tree = buddy_split(np.array([10, 20, 40, 50]), 1)[1]
    placed = tree.predict(np.array([[0.0], [20], [29], [31], [99]]))
    assert placed.labels.tolist() == [0, 0, 0, 1, 1]
    assert placed.distance.tolist() == [10, 0, 0, 0, 49]


def test_stability_is_that_of_a_bootstrap():
    random, overlaps = np.random.default_rng(0), []
    weights = np.arange(200)
    labels, tree = buddy_split(weights, 2)
    for _ in range(200):
        again = (
            buddy_split(random.choice(weights, 200), 2)[1].predict(weights[:, None] * 1.0).labels
        )
        overlaps += [
            ((labels == g) & (again == g)).sum() / ((labels == g) | (again == g)).sum()
            for g in range(4)
        ]
    assert leaf_stability(tree.sizes, 0).mean() == pytest.approx(np.mean(overlaps), abs=0.03)
