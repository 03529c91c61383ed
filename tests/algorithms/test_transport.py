"""Size-bounded assignment against a linear programme, and the k-means built on it."""

import numpy as np
import pytest
from naive.transport import least_cost
from sklearn.metrics import adjusted_rand_score

from covey.algorithms import transport
from covey.algorithms.base import NearestCentre, squared_distances
from covey.algorithms.constrained import Priced, constrained_kmeans
from covey.algorithms.repair import repaired, solved_exactly
from covey.algorithms.transport import Bounds, assign_within, priced_labels, without_ties


def problem(seed, count, k, tied=False):
    random = np.random.default_rng(seed)
    points, centres = random.normal(size=(count, 2)), random.normal(size=(k, 2))
    if tied:
        points, centres = points.round(), centres.round()
    return squared_distances(points, centres), random


def cost_of(costs, labels):
    return costs[np.arange(len(costs)), labels].sum()


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_the_assignment_is_that_of_the_linear_programme(seed, tied):
    count, k = 30 + 17 * seed, 2 + seed % 6
    costs, random = problem(seed, count, k, tied)
    lower, upper = count // k - seed % 3 * 4, -(-count // k) + seed % 4 * 5
    start = random.normal(size=k) * (seed % 2)
    labels = assign_within(costs, np.ones(count), Bounds(lower, upper), start).labels(costs)
    sizes = np.bincount(labels, minlength=k)
    assert lower <= sizes.min() and sizes.max() <= upper
    assert cost_of(costs, labels) == pytest.approx(least_cost(costs, np.ones(count), lower, upper))


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("bounds", [(300, 300), (250, 1500), (1, 380)])
def test_narrow_and_thinned_borders_still_give_the_optimum(monkeypatch, bounds, tied):
    monkeypatch.setattr(transport, "_FEWEST_ROWS", 40)
    monkeypatch.setattr(transport, "_MOST_ROWS", 60)
    costs, _ = problem(1, 1500, 5, tied)
    labels = assign_within(costs, np.ones(1500), Bounds(*bounds), np.zeros(5)).labels(costs)
    assert not Bounds(*bounds).misses(np.bincount(labels)).any()
    assert cost_of(costs, labels) == pytest.approx(least_cost(costs, np.ones(1500), *bounds))


@pytest.mark.parametrize("seed", range(5))
def test_with_uneven_sizes_the_prices_solve_the_dual(seed):
    costs, random = problem(seed, 200, 5)
    sizes = random.uniform(0.2, 2.0, 200)
    lower, upper = sizes.sum() * 0.17, sizes.sum() * 0.22
    plan = assign_within(costs, sizes, Bounds(lower, upper), np.zeros(5))
    charged = np.where(plan.prices > 0, upper, lower) @ plan.prices
    dual = sizes @ (costs + plan.prices).min(axis=1) - charged
    assert dual == pytest.approx(least_cost(costs, sizes, lower, upper))
    labels = repaired(plan, Bounds(lower, upper)).labels(costs)
    assert not Bounds(lower, upper).misses(np.bincount(labels, sizes)).any()
    assert cost_of(costs * sizes[:, None], labels) < 1.01 * dual


def test_other_rows_make_up_for_a_heavy_one():
    costs, _ = problem(3, 900, 3)
    sizes = np.r_[np.full(4, 150.0), np.ones(896)]
    costs[:4] = 0.0
    plan = assign_within(costs, sizes, Bounds(498, 499), np.zeros(3))
    assert set(np.bincount(plan.labels(costs), sizes)) == {498, 499}


def test_the_prices_alone_give_the_labels():
    costs, _ = problem(2, 600, 6)
    plan = without_ties(assign_within(costs, np.ones(600), Bounds(100, 100), np.zeros(6)), 1e-7)
    labels, margins = priced_labels(costs, plan.prices)
    assert (np.bincount(labels) == 100).all() and margins.min() > 1e-9


def test_a_tight_packing_is_found_exactly():
    sizes = np.array([26.0, 27, 47, 30, 31, 39, 28, 35, 37, 29, 33, 38])
    costs, bounds = problem(0, 12, 4)[0], Bounds(100, 100)
    plan = solved_exactly(assign_within(costs, sizes, bounds, np.zeros(4)), bounds)
    assert (np.bincount(plan.labels(costs), sizes) == 100).all()


def test_constrained_kmeans_cuts_the_large_blob_and_keeps_the_others():
    random, truth = np.random.default_rng(0), np.repeat([0, 1, 2], [300, 100, 100])
    points = random.normal(size=(500, 2)) + np.array([[0, 0], [30, 0], [0, 30]])[truth]
    fit = constrained_kmeans(points, 5, Bounds(100, 100))
    assert (np.bincount(fit.labels) == 100).all()
    assert adjusted_rand_score(truth[300:], fit.labels[300:]) == 1
    assert len(set(fit.labels[:300])) == 3
    assert fit.inertia == pytest.approx(((points - fit.centres[fit.labels]) ** 2).sum())


def test_a_price_moves_the_border():
    priced = Priced(NearestCentre(np.array([[0.0], [2.0]])), np.array([2.0, 0.0]))
    labels, margin, distance = priced.predict(np.array([[0.4], [0.5], [0.6]]))
    assert (labels[0], labels[2], margin[1]) == (0, 1, 0)
    assert distance[2] == pytest.approx(1.4)
    with pytest.raises(ValueError, match="price"):
        Priced(priced.inner, np.zeros(3))
