import numpy as np
import pytest
import sklearn.cluster
from naive import kmeans as naive
from sklearn.datasets import make_blobs

from covey.algorithms.kmeans import kmeans
from covey.algorithms.lloyd import lloyd, refine
from covey.algorithms.minibatch import OnlineCentres
from covey.algorithms.pca import principal_components
from covey.algorithms.sampling import covering_sample
from covey.algorithms.seeding import kmeans_plusplus
from covey.engines.memory import MemoryRows
from covey.engines.threads import thread_limit


@pytest.mark.parametrize("seed", range(6))
def test_lloyd_matches_its_naive_twin(seed):
    random = np.random.default_rng(seed)
    points = make_blobs(2500, int(random.integers(2, 20)), cluster_std=4, random_state=seed)[0]
    weights = random.random(2500) if seed % 2 else None
    start = points[: random.integers(2, 25)]
    rows = MemoryRows(points, weights)
    found = lloyd(rows, start - rows.origin, max_iterations=12)
    expected = naive.lloyd(points, start, 12, weights)
    np.testing.assert_allclose(found.centres + rows.origin, expected, atol=1e-9)
    errors = naive.squared_distances(points, expected).min(axis=1)
    assert found.inertia == pytest.approx((errors * (1 if weights is None else weights)).sum())


@pytest.mark.parametrize("limits", [(1, 0.0), (4, 0.0), (300, 1e-4), (300, 0.0)])
def test_saving_the_last_pass_changes_no_centre(limits):
    rows = MemoryRows(make_blobs(2000, 5, cluster_std=4, random_state=0)[0])
    start = rows.offsets(np.arange(7))
    quick, scored = (lloyd(rows, start, *limits, scored=each) for each in (False, True))
    np.testing.assert_allclose(quick.centres, scored.centres, atol=1e-12)
    assert quick.iterations == scored.iterations


def test_inertia_of_tight_clusters_far_apart_is_not_lost_to_rounding():
    points = np.array([[0.0], [0.002], [1e9], [1e9 + 0.002]])
    assert kmeans(points, 2).inertia == pytest.approx(4e-6, rel=1e-3)


def test_seeding_matches_its_naive_twin():
    random = np.random.default_rng(0)
    points, weights = random.normal(size=(203, 5)), random.random(203)
    expected = naive.greedy_seeds(points, weights, np.random.default_rng(1).random((9, 4)))
    found = kmeans_plusplus(points, 9, weights, np.random.default_rng(1))
    assert np.array_equal(found, points[expected])


def many_blobs(k, width, seed=0):
    return make_blobs(12 * k, width, centers=k, center_box=(-9, 9), random_state=seed)


def test_seeding_in_rounds_finds_each_cluster_with_a_weight():
    points, labels = many_blobs(140, 40)
    points[labels < 10] += 100.0
    seeds = kmeans_plusplus(points, 130, 1.0 * (labels >= 10), np.random.default_rng(0))
    found = labels[naive.nearest(seeds, points)]
    assert found.min() >= 10 and len(set(found)) >= 120


def test_seeding_in_rounds_copes_with_fewer_distinct_rows_than_seeds():
    seeds = kmeans_plusplus(np.eye(40).repeat(4, axis=0), 130, None, np.random.default_rng(0))
    assert len(seeds) == 130 and len(np.unique(seeds, axis=0)) == 40


@pytest.mark.parametrize("width", [8, 50])
def test_hundreds_of_clusters_are_all_found(width):
    points, labels = many_blobs(200, width)
    assert kmeans(points, 200).inertia <= naive.inertia(points, labels) * (1 + 1e-9)


def test_many_centres_in_one_wide_cloud_beat_scikit_learn_on_any_number_of_threads():
    points = np.random.default_rng(0).normal(size=(4500, 64)) * 0.95 ** np.arange(64)
    with thread_limit(1):
        found = kmeans(points, 200)
    with thread_limit(3):
        assert np.array_equal(kmeans(points, 200).centres, found.centres)
    assert found.inertia < sklearn.cluster.KMeans(200, random_state=0).fit(points).inertia_


@pytest.mark.parametrize("spread", [0.5, 5.0])
def test_refining_ends_as_low_as_lloyd_in_fewer_passes(spread, monkeypatch):
    points = make_blobs(60_000, 3, centers=8, cluster_std=spread, random_state=0)[0]
    rows, passes = MemoryRows(points), []
    start = kmeans(points[:5000], 8).centres - rows.origin
    plain, one_pass = lloyd(rows, start, tolerance=1e-4), rows.sum_clusters
    monkeypatch.setattr(rows, "sum_clusters", lambda at: passes.append(at) or one_pass(at))
    centres = refine(rows, rows.subset(np.arange(5000)), start, 1e-4)
    assert len(passes) < plain.iterations
    assert lloyd(rows, centres, 0).inertia <= plain.inertia * 1.0005


def test_refining_survives_a_sample_that_is_unlike_the_rows():
    points = make_blobs(5000, 2, centers=6, cluster_std=3, random_state=0)[0]
    rows = MemoryRows(points)
    start, sample = rows.offsets(np.arange(6)), rows.subset(np.flatnonzero(points[:, 0] > 4)[:30])
    refined = lloyd(rows, refine(rows, sample, start, 1e-4), 0)
    assert refined.inertia <= lloyd(rows, refined.centres).inertia * 1.01


@pytest.mark.parametrize("seed", range(4))
def test_one_run_is_as_good_as_ten_restarts(seed):
    points = make_blobs(3000, 2, centers=30, cluster_std=0.7, random_state=seed)[0]
    restarts = sklearn.cluster.KMeans(30, n_init=10, random_state=seed).fit(points)
    assert kmeans(points, 30, seed=seed).inertia <= restarts.inertia_


@pytest.mark.parametrize("seed", range(3))
def test_no_single_move_improves_the_result(seed):
    points = np.random.default_rng(seed).normal(size=(60, 10))
    found = kmeans(points, 4)
    assert naive.best_single_move(points, found.labels) >= found.inertia


@pytest.mark.parametrize("seed", range(12))
def test_a_sample_keeps_a_small_far_cluster_at_its_true_weight(seed):
    points = np.random.default_rng(0).normal(size=(12_000, 3))
    points[-12:] += 60
    numbers, weights = covering_sample(MemoryRows(points), 2000, seed)
    assert len(numbers) < 3000
    assert weights[numbers >= 12_000 - 12].sum() == pytest.approx(12)
    assert weights.sum() == pytest.approx(12_000, rel=0.1)


def test_online_update_matches_its_naive_twin():
    random = np.random.default_rng(0)
    centres, counts = random.normal(size=(4, 3)), np.zeros(4)
    online = OnlineCentres(centres, counts, reassignment_ratio=0.0)
    for batch in random.normal(size=(5, 50, 3)):
        online.update(MemoryRows(batch, origin=np.zeros(3)), random)
        centres, counts = naive.online_update(centres, counts, batch)
    np.testing.assert_allclose(online.centres, centres)
    assert np.array_equal(online.counts, counts)


def test_leading_components_of_a_large_table_are_the_exact_ones():
    random = np.random.default_rng(0)
    points = random.normal(size=(600, 3)) * [3, 2, 1] @ random.normal(size=(3, 520))
    points += random.normal(size=points.shape)
    (leading, some), (exact, every) = (principal_components(points, count=c) for c in (3, None))
    np.testing.assert_allclose(leading.matrix, exact.matrix[:, :3], atol=1e-8)
    np.testing.assert_allclose([*some[:3], some.sum()], [*every[:3], every.sum()])


@pytest.mark.parametrize("shape", [(100, 6), (8, 30)])
def test_principal_components_match_scikit_learn(shape):
    from sklearn.decomposition import PCA

    points = np.random.default_rng(0).normal(size=shape) * np.arange(1, shape[1] + 1)
    projection, _ = principal_components(points, count=3)
    np.testing.assert_allclose(projection.apply(points), PCA(3).fit_transform(points), atol=1e-8)
