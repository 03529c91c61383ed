import functools

import numpy as np
import pytest
from naive import crow as naive

from covey.algorithms.crow import (
    STARTS,
    Encoding,
    Flight,
    SubsetScores,
    crossover,
    crow_search,
    follow,
    levy_flight,
    seeded_fitter,
)
from covey.algorithms.kmeans import kmeans
from covey.engines.threads import thread_limit
from covey.kernels.kmeans_subsets import TRIALS
from covey.metrics import calinski_harabasz_score


def planted(noise, rows=150):
    """Three clusters in the first three columns, then noise, then a coded column."""
    random = np.random.default_rng(0)
    points = random.normal(size=(rows, 3 + noise + 1))
    points[:, :3] += 5 * np.eye(3)[random.integers(3, size=rows)]
    points[:, -1] = random.integers(2, size=rows)
    return (points - points.mean(axis=0)) / points.std(axis=0)


def scores_of(points, weights=None):
    fitter = functools.partial(seeded_fitter, most=6, seed=0)
    return SubsetScores(
        points, weights, np.arange(points.shape[1]), fitter, np.random.default_rng(0)
    )


def search(encoding, fitness, **flight):
    return crow_search(encoding, fitness, Flight(**flight), np.random.default_rng(0))


def test_the_kernel_matches_the_naive_twin_on_any_number_of_threads():
    points, random = planted(3, rows=101), np.random.default_rng(1)
    ks, masks = random.integers(2, 7, 12), random.random((12, 7)) < 0.5
    masks[:, 0] = True
    uniforms = np.random.default_rng(5).random((STARTS, 6, TRIALS))
    expected = [naive.subset_inertia(points, *fit, uniforms) for fit in zip(masks, ks, strict=True)]
    found = []
    for threads in (1, 3):
        with thread_limit(threads):
            found.append(seeded_fitter(points, 6, seed=5)(ks, masks)[0].tolist())
    assert found[0] == found[1] == pytest.approx(expected, rel=1e-4)


def test_ch_is_the_calinski_harabasz_index():
    points, mask = planted(2), np.arange(6) < 3
    expected = calinski_harabasz_score(points[:, mask], kmeans(points[:, mask], 3).labels)
    found = scores_of(points).calinski_harabasz(np.array([3]), mask[None])
    assert found == pytest.approx([expected], rel=1e-3)


def test_the_search_finds_what_brute_force_finds():
    fitness = scores_of(planted(4)).calibrated
    k, mask = naive.fittest(lambda k, m: fitness(np.array([k]), np.array([m]))[0], range(2, 7), 8)
    best = search(Encoding(2, 6, 8), fitness).solutions[0]
    assert (best.k, tuple(best.mask)) == (k, mask) == (3, (True,) * 3 + (False,) * 5)


def test_the_papers_fitness_keeps_the_coded_column_alone():
    best = search(Encoding(2, 6, 8), scores_of(planted(4)).calinski_harabasz).solutions[0]
    assert (best.k, np.flatnonzero(best.mask).tolist()) == (2, [7])


def test_rows_without_weight_are_not_scored():
    points, ks, masks = planted(0), np.array([3]), np.array([[True, True, True, False]])
    wild = np.r_[points, 50 + points]
    weighted = scores_of(wild, np.repeat([1.0, 0.0], len(points))).calibrated(ks, masks)
    assert weighted == pytest.approx(scores_of(points).calibrated(ks, masks), rel=0.15)


def test_no_solution_is_scored_twice_and_none_is_empty():
    seen = []

    def fitness(ks, masks):
        seen.extend(zip(ks.tolist(), map(bytes, masks), strict=True))
        assert masks.any(axis=1).all()
        return masks.sum(axis=1) - ks * 0.1

    found = search(Encoding(2, 6, 5), fitness)
    assert len(seen) == len(set(seen)) > 60
    assert (np.diff(found.history) >= 0).all()


def test_both_stopping_rules():
    def flat(ks, masks):
        return np.ones(len(ks))

    assert len(search(Encoding(2, 6, 20), flat, patience=4).history) == 1 + 4
    assert len(search(Encoding(2, 6, 20), flat, iterations=3).history) == 1 + 3


@pytest.mark.parametrize(("fewest", "most"), [(2, 10), (3, 3), (4, 7)])
def test_strings_reach_every_k_in_the_range_and_no_other(fewest, most):
    encoding = Encoding(fewest, most, 3, select=False)
    ks, masks = encoding.decode(np.random.default_rng(0).random((500, encoding.length)) < 0.5)
    assert set(ks) == set(range(fewest, most + 1))
    assert masks.all()


def test_flight_length_and_awareness_set_how_far_a_follower_gets():
    here, hoards = np.zeros((2000, 20), bool), np.ones((2000, 20), bool)

    def reached(**flight):
        return follow(here, hoards, Flight(**flight), np.random.default_rng(0)).mean()

    assert reached(flight_length=0.4, awareness=0.0) == pytest.approx(0.2, abs=0.02)
    assert reached(flight_length=2.0, awareness=0.0) == pytest.approx(0.75, abs=0.02)
    assert reached(flight_length=0.4, awareness=1.0) == pytest.approx(0.5, abs=0.02)


def test_levy_flights_are_mostly_short_and_sometimes_long():
    flips = levy_flight(np.zeros((2000, 50), bool), np.random.default_rng(0)).sum(axis=1)
    assert flips.min() == np.median(flips) == 1
    assert flips.max() > 20


def test_a_child_has_only_its_parents_bits():
    parents = np.tile([[True, False, True, False], [True, False, False, True]], (50, 1))
    children = crossover(parents, np.random.default_rng(0))
    assert (children[:, :2] == [True, False]).all()
    assert len(np.unique(children, axis=0)) == 4
