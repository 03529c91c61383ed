"""Copies of rows are no evidence, chance ties are, and a continuum is cut into useful slices."""

import numpy as np
import polars as pl
import pytest

import covey
from covey.algorithms.duplicates import find_originals


def table(values):
    return pl.DataFrame(values, [f"x{j}" for j in range(values.shape[1])], orient="row")


def originals(values):
    return find_originals(values.astype(float), None, np.zeros(values.shape[1], bool))


def shares(result):
    return np.bincount(result.outcome.labels) / len(result.outcome.labels)


def forty():
    return np.random.default_rng(0).normal(size=(40, 4)).round(2)


def correlated(rng, n, d):
    return 0.8 * rng.normal(size=(n, 1)) + 0.6 * rng.normal(size=(n, d))


def mix(counts):
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


DISTINCT_ROWS = {
    "measurements": lambda rng: rng.normal(size=(40, 4)).round(2),
    "one column": lambda rng: rng.normal(size=(40, 1)),
    "whole numbers": lambda rng: rng.normal(50, 10, (60, 3)).round(),
    "ratings": lambda rng: rng.integers(1, 6, (50, 8)),
    "yes/no": lambda rng: rng.integers(0, 2, (30, 14)),
}


@pytest.mark.parametrize("kind", DISTINCT_ROWS)
@pytest.mark.parametrize("copies", [2, 10, "uneven"])
def test_copies_are_traced_to_their_originals(kind, copies):
    rng = np.random.default_rng(0)
    rows = DISTINCT_ROWS[kind](rng)
    counts = rng.integers(1, 20, len(rows)) if copies == "uneven" else copies
    values = rng.permutation(np.repeat(rows, counts, axis=0))
    found = originals(values)
    assert len(found.rows) == len(rows)
    np.testing.assert_array_equal(values[found.rows][found.inverse], values)


def test_a_few_rows_copied_many_times_count_once():
    assert len(originals(np.repeat(forty(), [30] * 3 + [1] * 37, axis=0)).rows) == 40


CHANCE_TIES = {
    "ages": lambda rng: rng.normal(45, 12, (500, 1)).round(),
    "age in three units": lambda rng: rng.normal(45, 12, (500, 1)).round() * [1, 12, -1],
    "logged counts": lambda rng: np.log1p(rng.geometric(0.1, (2000, 2))),
    "ratings": lambda rng: np.clip((3 + 1.3 * correlated(rng, 2000, 6)).round(), 1, 5),
    "votes": lambda rng: (rng.random((400, 1)) < 0.5) ^ (rng.random((400, 16)) < 0.08),
    "shares of counts": lambda rng: mix(rng.poisson(2, (2000, 4))),
    "all zeros": lambda rng: rng.lognormal(size=(300, 4)) * (rng.random((300, 1)) < 0.7),
    "straight lines": lambda rng: np.r_[rng.integers(1, 6, (200, 20)), np.full((40, 20), 3)],
    "five tariffs": lambda rng: np.repeat(rng.random((5, 3)), 50, axis=0),
}


@pytest.mark.parametrize("kind", CHANCE_TIES)
def test_natural_ties_all_count(kind):
    values = CHANCE_TIES[kind](np.random.default_rng(0))
    assert len(np.unique(values, axis=0)) < 0.9 * len(values)
    assert len(originals(values).rows) == len(values)


def test_a_coarse_table_that_was_copied_keeps_its_own_ties():
    values = CHANCE_TIES["ratings"](np.random.default_rng(0))
    assert len(originals(np.tile(values, (3, 1))).rows) == len(values)


@pytest.mark.parametrize("method", ["auto", "kmeans", "mixture", "density", "medoids"])
def test_copies_change_neither_the_number_of_groups_nor_the_verdict(method):
    plain = covey.cluster(table(forty()), method=method)
    copied = covey.cluster(table(np.repeat(forty(), 10, axis=0)), method=method)
    assert (copied.k, copied.verdict) == (plain.k, "continuum")
    assert np.ptp(copied.outcome.labels.reshape(40, 10), axis=1).max() == 0
    assert any("360 are copies" in note for note in copied.outcome.notes)


def test_an_id_does_not_hide_copies():
    ids = pl.Series(np.random.default_rng(0).permutation(400) + 1000)
    result = covey.cluster(table(np.repeat(forty(), 10, axis=0)).with_columns(nr=ids))
    assert (result.k, result.verdict) == (2, "continuum")


def test_copies_count_towards_the_smallest_size():
    values = np.repeat(forty(), np.random.default_rng(0).integers(1, 30, 40), axis=0)
    assert shares(covey.cluster(table(values), min_size="35%")).min() >= 0.35


@pytest.mark.parametrize(("spread", "apart", "width"), [(3.5, 22, 1), (1.5, 9, 1), (1, 6, 2)])
def test_groups_in_whole_numbers_are_distinct(spread, apart, width):
    rng = np.random.default_rng(0)
    values = 25 + apart * rng.integers(0, 3, (500, 1)) + rng.normal(0, spread, (500, width))
    result = covey.cluster(table(values.round()))
    assert (result.k, result.verdict) == (3, "distinct")


ROUNDINGS = {
    "whole": lambda rng, x: x.round(),
    "capped": lambda rng, x: np.clip(x.round(), 30, 60),
    "heaped": lambda rng, x: np.where(rng.random(x.shape) < 0.3, x.round(-1), x.round()),
}


@pytest.mark.parametrize("kind", ROUNDINGS)
@pytest.mark.parametrize("width", [1, 2])
def test_a_rounded_cloud_is_a_continuum(kind, width):
    rng = np.random.default_rng(0)
    values = ROUNDINGS[kind](rng, rng.normal(45, 12, (3000, width)))
    assert covey.cluster(table(values), k=5).verdict == "continuum"


@pytest.mark.parametrize("seed", range(4))
def test_slices_of_a_cloud_are_few_and_of_useful_size(seed):
    result = covey.cluster(table(np.random.default_rng(seed).normal(size=(1000, 4))))
    assert result.verdict == "continuum"
    assert result.k <= 4
    assert shares(result).min() >= 0.15


def test_a_small_real_group_is_not_evened_out():
    values = np.random.default_rng(0).normal(size=(1000, 4)) + 9 * (np.arange(1000)[:, None] < 30)
    np.testing.assert_allclose(shares(covey.cluster(table(values))), [0.97, 0.03])
