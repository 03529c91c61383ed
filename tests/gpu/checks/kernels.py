"""Each kernel against its naive twin. Sizes follow the tiles, so that every loop goes round."""

import numpy as np
import pytest
from naive import kmeans as naive
from naive.silhouette import silhouettes

from covey.algorithms.crow import seeded_fitter
from covey.algorithms.seeding import kmeans_plusplus
from covey.engines.dispatch import open_rows, using
from covey.engines.gpu import launches as gpu_launches
from covey.engines.gpu import operations
from covey.kernels.cuda.assign import CLUSTERS, SPAN
from covey.kernels.cuda.shared_tiles import CHUNK, GROUP
from covey.kernels.cuda.tasks import THREADS
from covey.metrics import silhouette_samples


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


def assert_passes_are_naive(points, centres, weights=None):
    rows = open_rows(points, weights, "gpu")
    offsets, centres = points - rows.origin.astype(float), centres - rows.origin.astype(float)
    squared, expected = naive.squared_distances(offsets, centres), naive.nearest(offsets, centres)
    labels, own, second = rows.nearest(centres)
    np.testing.assert_array_equal(labels, expected)
    np.testing.assert_allclose(own, squared.min(axis=1), rtol=1e-12)

    members = (expected == np.arange(len(centres))[:, None]) * (1.0 if weights is None else weights)
    fields = np.column_stack([offsets, np.ones(len(points)), (offsets**2).sum(axis=1)])
    np.testing.assert_allclose(rows.sum_clusters(centres), members @ fields, rtol=1e-9)
    return second, np.sqrt(np.sort(squared, axis=1))


@pytest.mark.parametrize(
    ("n", "width", "k", "dtype"),
    [
        (1, 1, 2, np.float64),
        (THREADS + 3, CHUNK + 3, GROUP + 1, np.float32),
        (THREADS, CHUNK, CLUSTERS + 2, np.float64),
        (SPAN + 5, 3, 3, np.float32),
        (SPAN + 5, 1, 3, np.float32),
    ],
)
def test_nearest_centres_and_their_sums(n, width, k, dtype):
    points, weights = (normal(n, width) + 1e4).astype(dtype), np.arange(n) % 4 / 3
    second, ranked = assert_passes_are_naive(points, normal(k, width) + 1e4, weights)
    np.testing.assert_allclose(second, ranked[:, 1], rtol=1e-5)


def test_one_centre_takes_every_row():
    assert_passes_are_naive(normal(9, 2), normal(1, 2))


def test_a_team_takes_several_spans(monkeypatch):
    monkeypatch.setattr(gpu_launches, "_MOST_TEAMS", 2)
    assert_passes_are_naive(normal(2 * SPAN + 7, 2), normal(3, 2))


def test_sums_too_many_for_each_team_to_keep_are_taken_by_cluster(monkeypatch, launches):
    monkeypatch.setattr(gpu_launches, "_MOST_PART_CELLS", 100)
    monkeypatch.setattr(gpu_launches, "_MOST_TEAMS", 2)
    points, centres = normal(THREADS + 9, 5).astype(np.float32), normal(THREADS // 2, 5)
    centres[1] += 50.0  # No row is nearest to it.
    assert_passes_are_naive(points + 1e3, centres + 1e3, np.arange(len(points)) % 3 / 2)
    assert [name for name, _ in launches] == ["find_nearest", "find_nearest", "sum_listed"]


def test_ties_go_to_the_lower_number_and_near_ties_are_settled():
    points = np.array([[0.0], [1.0], [1.0 + 1e-12], [1.0 - 1e-12], [2.0]])
    rows = open_rows(points, None, "gpu", origin=np.zeros(1))
    assert rows.labels(np.array([[2.0], [0.0], [0.0]])).tolist() == [1, 0, 0, 1, 0]


def test_near_ties_are_settled_across_groups_of_centres():
    # Float32 cannot tell the centres of a side apart, and the nearest lies in a different group.
    random = np.random.default_rng(0)
    sides = random.permutation(np.arange(max(3 * GROUP, 34)) % 4)
    centres = 3.0 * normal(4, 2)[sides] + 1e-7 * random.normal(size=(len(sides), 2))
    assert_passes_are_naive(3.0 * normal(THREADS, 2), centres)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_values_that_float32_cannot_square(scale):
    assert_passes_are_naive(normal(10, 2) * scale, normal(3, 2) * scale)


def test_distances_to_trials():
    points, trials = normal(THREADS + 2, CHUNK + 1), normal(GROUP + 2, CHUNK + 1)
    found = operations.squared_distances(operations.hold(points.astype(np.float32)), trials)
    np.testing.assert_allclose(found, naive.squared_distances(trials, points), rtol=1e-5)


def test_seeding_picks_the_rows_that_the_cpu_picks(launches):
    points, weights = normal(30, 3), np.arange(30) % 3 / 2
    with using("gpu"):
        seeds = kmeans_plusplus(points, 4, weights, np.random.default_rng(5))
    chosen = naive.greedy_seeds(points, weights, np.random.default_rng(5).random((4, 4)))
    np.testing.assert_array_equal(seeds, points[chosen])
    np.testing.assert_array_equal(
        seeds, kmeans_plusplus(points, 4, weights, np.random.default_rng(5))
    )
    assert launches == [("to_trials", 1)] * 4


def test_seeding_copes_with_fewer_distinct_rows_than_seeds():
    with using("gpu"):
        seeds = kmeans_plusplus(np.eye(2)[[0, 1, 1]], 3, None, np.random.default_rng(0))
    assert len(np.unique(seeds, axis=0)) == 2


@pytest.mark.parametrize(("width", "k"), [(3, 2), (CHUNK + 1, GROUP + 1)])
def test_mixture_sums(width, k, monkeypatch):
    monkeypatch.setattr(gpu_launches, "_MOST_TEAMS", 2)
    terms, coefficients = normal(2 * THREADS + 3, width), normal(k, width)
    terms[0] *= 1000  # Its odds would overflow, were they not taken against the best.
    weights = np.arange(len(terms)) % 3 + 0.5
    scores = coefficients @ terms.T
    odds = np.exp(scores - scores.max(axis=0))
    sums, best, log_odds = operations.e_step(terms.T, weights)(coefficients)
    np.testing.assert_allclose(sums, (odds / odds.sum(axis=0) * weights) @ terms, rtol=1e-9)
    assert best == pytest.approx(weights @ scores.max(axis=0))
    assert log_odds == pytest.approx(weights @ np.log(odds.sum(axis=0)))


def test_fits_on_subsets_of_the_columns():
    points = normal(THREADS + 5, 3) + 5.0 * (np.arange(THREADS + 5) % 3)[:, None]
    ks, masks = np.array([2, 3]), np.array([[True, False, True], [False, True, True]])
    uniforms = np.random.default_rng(0).random((2, 3, 4))
    found = np.transpose(operations.subset_fitter(points, uniforms)(ks, masks))
    for k, mask, result in zip(ks, masks, found, strict=True):
        kept, runs = points[:, mask], []
        for draws in uniforms:
            start = kept[naive.greedy_seeds(kept, np.ones(len(kept)), draws[:k])]
            labels = naive.nearest(kept, naive.lloyd(kept, start, 20))
            runs.append((naive.inertia(kept, labels), np.bincount(labels).min()))
        np.testing.assert_allclose(result, min(runs), rtol=1e-5)


def test_crow_candidates_score_as_on_the_cpu(launches):
    points, candidates = normal(12, 2), (np.array([2]), np.array([[True, True]]))
    with using("gpu"):
        found = seeded_fitter(points, 2, seed=3)(*candidates)
    np.testing.assert_allclose(found, seeded_fitter(points, 2, seed=3)(*candidates), rtol=1e-5)
    assert launches == [("fit_subsets", 1)]


@pytest.mark.parametrize(("width", "apart"), [(CHUNK + 1, 1.0), (2, 1e9)])
def test_silhouettes(width, apart, launches, monkeypatch):
    monkeypatch.setattr(operations, "_RUN_ROWS", 2 * THREADS)
    labels = np.append(np.arange(THREADS + 4) % 2, 2)
    points = normal(len(labels), width)
    points[::3] += apart  # When they are far apart, only float64 tells these rows from each other.
    labels[::3] += 3 * (apart > 1.0)
    found = silhouette_samples(points, labels, engine="gpu")
    np.testing.assert_allclose(found, silhouettes(points, labels), atol=1e-6)
    assert {name for name, _ in launches} == {"to_clusters"}


def test_a_weight_in_a_silhouette_repeats_its_row():
    points, labels, weights = normal(8, 2), np.arange(8) % 2, np.arange(8) % 3 + 1
    found = silhouette_samples(points, labels, sample_weight=weights, engine="gpu")
    expected = silhouettes(points.repeat(weights, axis=0), labels.repeat(weights))
    np.testing.assert_allclose(found.repeat(weights), expected, atol=1e-6)
