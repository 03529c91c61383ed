import numpy as np
import pytest
import sklearn.metrics
from naive import kmeans as naive_kmeans
from naive.silhouette import silhouettes
from sklearn.datasets import make_blobs

from covey import metrics
from covey.engines.threads import thread_limit

INTERNAL = ["silhouette_score", "calinski_harabasz_score", "davies_bouldin_score"]
EXTERNAL = ["adjusted_rand_score", "normalized_mutual_info_score"]


def blobs(seed, rows=700, width=5, k=4):
    return make_blobs(rows, width, centers=k, cluster_std=3.0, random_state=seed)


def test_silhouettes_of_three_points():
    values = metrics.silhouette_samples([[0.0], [1.0], [10.0]], [0, 0, 1])
    np.testing.assert_allclose(values, [0.9, 8 / 9, 0.0], atol=1e-6)


@pytest.mark.parametrize(
    ("rows", "width", "k"), [(40, 1, 20), (333, 3, 2), (1300, 2, 2), (300, 70, 7)]
)
def test_silhouettes_match_their_naive_twin(rows, width, k):
    points, labels = blobs(rows, rows, width, k)
    np.testing.assert_allclose(
        metrics.silhouette_samples(points, labels), silhouettes(points, labels), atol=1e-5
    )


def test_silhouettes_of_tiny_clusters_far_from_the_rest():
    points, labels = blobs(0, 200)
    points[labels < 2] += 1e8
    np.testing.assert_allclose(
        metrics.silhouette_samples(points, labels), silhouettes(points, labels), atol=1e-5
    )


def test_silhouettes_of_wide_rows_with_copies_and_near_copies():
    points, labels = blobs(0, 60, 40, 3)
    points = np.vstack([points, points, points + 1e-3, points + 0.5])
    labels = np.r_[labels, labels, labels, (labels + 1) % 3]
    np.testing.assert_allclose(
        metrics.silhouette_samples(points, labels), silhouettes(points, labels), atol=1e-6
    )


def test_silhouettes_do_not_depend_on_threads():
    points, labels = blobs(0, 4000)
    runs = []
    for threads in (1, 2, 8):
        with thread_limit(threads):
            runs.append(metrics.silhouette_samples(points, labels))
    assert np.array_equal(runs[0], runs[1]) and np.array_equal(runs[0], runs[2])


def test_sampled_silhouette_has_an_honest_error():
    points, labels = blobs(1, 8000)
    exact = metrics.silhouette_score(points, labels)
    estimates = [
        metrics.sampled_silhouette(points, labels, sample_size=600, seed=s) for s in range(40)
    ]
    spread = np.sqrt(np.mean([(value - exact) ** 2 for value, _ in estimates]))
    assert 0.6 < np.mean([error for _, error in estimates]) / spread < 1.6
    assert metrics.sampled_silhouette(points, labels) == (exact, 0.0)


@pytest.mark.parametrize("name", INTERNAL)
@pytest.mark.parametrize("seed", range(3))
def test_internal_scores_match_scikit_learn(name, seed):
    points, labels = blobs(seed)
    expected = getattr(sklearn.metrics, name)(points, labels)
    assert getattr(metrics, name)(points, labels) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", [*INTERNAL, "inertia"])
def test_internal_scores_ignore_order_names_and_shift_and_repeat_by_weight(name):
    score, random = getattr(metrics, name), np.random.default_rng(0)
    points, labels = blobs(0, 200)
    order, weights = random.permutation(200), random.integers(0, 4, 200)
    names = np.array(["d", "c", "b", "a"])[labels]
    assert score(points[order] + 1e6, names[order]) == pytest.approx(
        score(points, labels), rel=1e-5
    )
    repeated = score(points.repeat(weights, axis=0), labels.repeat(weights))
    assert score(points, labels, sample_weight=weights) == pytest.approx(repeated, rel=1e-5)


@pytest.mark.parametrize("name", INTERNAL)
@pytest.mark.parametrize(
    ("points", "labels", "message"),
    [
        ([[0.0], [1.0], [2.0]], [0, 0, 0], "Number of labels"),
        ([[0.0], [1.0], [2.0]], [0, 1, 2], "Number of labels"),
        ([[0.0], [1.0], [2.0]], [0, 1], "Expected 3 labels"),
        ([[0.0], [np.nan], [2.0]], [0, 1, 1], "NaN"),
    ],
)
def test_internal_scores_refuse_bad_arguments(name, points, labels, message):
    with pytest.raises(ValueError, match=message):
        getattr(metrics, name)(points, labels)


def test_inertia_and_largest_share():
    points, labels = blobs(0)
    assert metrics.inertia(points, labels) == pytest.approx(naive_kmeans.inertia(points, labels))
    assert metrics.largest_share([0, 0, 1], sample_weight=[1, 1, 6]) == 0.75


@pytest.mark.parametrize("name", EXTERNAL)
@pytest.mark.parametrize(("classes", "clusters"), [(1, 1), (1, 4), (3, 3), (5, 2), (40, 60)])
def test_agreement_matches_scikit_learn(name, classes, clusters):
    random = np.random.default_rng(classes)
    truth = random.integers(classes, size=200)
    labels = (
        np.where(random.random(200) < 0.6, truth % clusters, random.integers(clusters, size=200))
        - 1
    )
    weights = random.integers(0, 3, 200)
    ours, theirs = getattr(metrics, name), getattr(sklearn.metrics, name)
    assert ours(truth, labels) == pytest.approx(theirs(truth, labels), abs=1e-12)
    repeated = theirs(truth.repeat(weights), labels.repeat(weights))
    assert ours(truth, labels, sample_weight=weights) == pytest.approx(repeated, abs=1e-12)


def test_matched_scores_count_a_spare_cluster_as_wrong():
    scores = metrics.matched_scores(list("aaaabbbb"), [7, 7, 7, 1, 1, 1, 1, 3])
    assert scores == pytest.approx((6 / 8, (1 + 3 / 4) / 2, 3 / 4, (6 / 7 + 3 / 4) / 2))
