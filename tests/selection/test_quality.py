"""The default's quality on generated tables of the kinds that it has found hard."""

from unittest.mock import Mock

import numpy as np
import pytest

import covey
from covey.metrics import adjusted_rand_score
from covey.selection import auto, criteria
from covey.selection.base import Alternative
from covey.validation.stability import stability


def turned(random, points, width, noise):
    axes = np.linalg.qr(random.normal(size=(width, points.shape[1])))[0].T
    return points @ axes + random.normal(0, noise, (len(points), width))


def moons(random, width):
    truth, angles = np.arange(600) % 2, random.uniform(0, np.pi, 600)
    arcs = np.c_[np.cos(angles) + truth, np.sin(angles) * (1 - 2 * truth) + truth / 2]
    return turned(random, arcs, width, 0.05), truth


def rings(random, width):
    truth, angles = np.arange(600) % 2, random.uniform(0, 2 * np.pi, 600)
    circles = (1 + truth[:, None]) * np.c_[np.cos(angles), np.sin(angles)]
    return turned(random, circles, width, 0.06), truth


def spirals(random, width):
    truth, along = np.arange(1200) % 2, random.random(1200)
    angles = np.pi * (1.6 * along + truth)
    arms = (1 + 2.5 * along[:, None]) * np.c_[np.cos(angles), np.sin(angles)]
    return turned(random, arms, width, 0.07), truth


def many(random, k):
    truth = np.arange(15 * k) % k
    return 1.5 * random.normal(size=(k, 50))[truth] + random.normal(size=(15 * k, 50)), truth


def skewed(random, width):
    truth = (random.random(800) < 0.3).astype(int)
    tails = turned(random, random.gamma(2.0, 0.7, (800, width)), width, 0.0)
    return tails + 7 * truth[:, None] / np.sqrt(width), truth


@pytest.mark.parametrize(
    ("generate", "sizes"),
    [(moons, [3, 4, 5, 10, 60]), (rings, [2, 6]), (many, [20, 40, 70]), (skewed, [4, 12])],
)
def test_the_mean_index_stays_high(generate, sizes):
    tables = [generate(np.random.default_rng(size), size) for size in sizes]
    indices = [adjusted_rand_score(truth, covey.cluster(rows).labels) for rows, truth in tables]
    assert np.mean(indices) > 0.9, indices


@pytest.mark.parametrize("k", [2, "2..4"])
@pytest.mark.parametrize(("generate", "width"), [(moons, 2), (moons, 5), (rings, 2), (spirals, 2)])
def test_curved_groups_are_followed_when_k_is_given(generate, width, k):
    rows, truth = generate(np.random.default_rng(0), width)
    assert adjusted_rand_score(truth, covey.cluster(rows, k=k).labels) > 0.95


def test_seeds_and_orders_give_the_same_slices():
    random = np.random.default_rng(0)
    rows = random.integers(1, 6, (500, 12)) + random.integers(2, size=(500, 1))
    first, order = covey.cluster(rows, k="3..6"), random.permutation(500)
    again = covey.cluster(rows[order], k="3..6", seed=1)
    assert adjusted_rand_score(first.labels[order], again.labels) > 0.95


def test_stability_falls_where_another_k_was_as_likely():
    labels, weights = np.arange(400) % 3, np.ones(400)
    merged = np.minimum(labels, 1)
    rivals = [Alternative("kmeans", 3, 0.5, labels), Alternative("ward", 2, 0.5, merged)]
    unchanged = [lambda rows, weights, labels, seed: labels]
    assert stability(weights, labels, unchanged, 0, rivals) == pytest.approx([1, 0.75, 0.75])


def test_only_a_choice_in_doubt_is_made_again_on_more_rows(monkeypatch):
    rows = np.random.default_rng(0).normal(size=(3200, 3)) + 10 * np.eye(3)[np.arange(3200) % 3]
    clear = covey.cluster(rows)
    monkeypatch.setattr(auto, "_CLEAR_SUPPORT", 1.01)
    doubted = covey.cluster(rows)
    assert any("formed on" in note for note in clear.notes)
    assert not any("formed on" in note for note in doubted.notes)
    assert adjusted_rand_score(clear.labels, doubted.labels) == 1


def test_many_clusters_are_chosen_on_the_larger_sample():
    truth = np.arange(3200) % 16
    rows = np.random.default_rng(0).normal(size=(3200, 2)) + 12 * np.c_[truth % 4, truth // 4]
    result = covey.cluster(rows)
    assert adjusted_rand_score(truth, result.labels) == 1
    assert not any("formed on" in note for note in result.notes)


def test_a_family_that_is_not_tried_at_the_next_k_makes_no_drop_in_separation():
    def candidate(family, k, separation, thorough):
        fit = object() if thorough else None
        return Mock(family=family, k=k, mean_separation=separation, fit=fit, admissible=True)

    pool = [
        candidate("mixture", 11, 0.9, True),
        candidate("mixture", 12, 0.8, True),
        candidate("kmeans", 12, 0.6, True),
        candidate("kmeans", 13, 0.55, False),
    ]
    assert criteria._drops(pool, []) == pytest.approx([0.1, 0.05, 0.05, 0.0])


@pytest.mark.parametrize("seed", range(3))
def test_clusters_that_shift_every_column_a_little_keep_the_columns(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(4, size=500)
    rows = random.normal(size=(500, 300)) + random.normal(0, 0.21, (4, 300))[truth]
    result = covey.cluster(rows)
    assert len(result.columns) == 300
    assert adjusted_rand_score(truth, result.labels) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_many_columns_of_pure_noise_are_still_left_out(seed):
    random = np.random.default_rng(seed)
    truth, rows = random.integers(3, size=500), random.normal(size=(500, 300))
    rows[:, :3] += 6 * np.eye(3)[truth]
    assert len(covey.cluster(rows).columns) <= 5
