import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
import sklearn.cluster
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

import covey
from covey.engines.threads import thread_limit

BOTH = [covey.KMeans, covey.MiniBatchKMeans]
RANDOM_START = "scikit-learn's own class fails it: a random start differs once rows are repeated"


@parametrize_with_checks(
    [estimator(2) for estimator in BOTH],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": RANDOM_START,
        "check_sample_weight_equivalence_on_sparse_data": RANDOM_START,
    },
)
@pytest.mark.filterwarnings("ignore")
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", BOTH)
def test_parameters_are_scikit_learns(estimator):
    theirs = getattr(sklearn.cluster, estimator.__name__)().get_params()
    assert theirs.items() <= estimator().get_params().items()


@pytest.mark.parametrize("estimator", BOTH)
def test_threads_and_concurrent_callers_change_nothing(estimator):
    points = make_blobs(70_000, 6, centers=7, cluster_std=4, random_state=0)[0]

    def fit(threads):
        with thread_limit(threads):
            model = estimator(9, random_state=3).fit(points)
        return model.cluster_centers_.tobytes(), model.labels_.tobytes(), model.inertia_

    alone = [fit(threads) for threads in (1, 2, 8)]
    with ThreadPoolExecutor(4) as callers:
        assert len({*alone, *callers.map(fit, (1, 2, 8, 2))}) == 1


@pytest.mark.parametrize("estimator", BOTH)
@pytest.mark.parametrize("rows", [500, 20_000])
def test_adding_a_million_changes_no_label(estimator, rows):
    points = (np.random.default_rng(0).integers(0, 80, (rows, 3)) / 16).astype(np.float32)
    shifted = points + np.float32(1e6)
    near, far = (estimator(6, random_state=0).fit(each) for each in (points, shifted))
    assert np.array_equal(near.labels_, far.labels_)
    assert np.array_equal(far.predict(shifted), far.labels_)


@pytest.mark.parametrize("estimator", BOTH)
@pytest.mark.parametrize("seed", range(5))
def test_a_row_of_no_weight_gets_no_centre(estimator, seed):
    model = estimator(2, random_state=seed).fit([[1.0], [5.0], [100.0]], sample_weight=[1, 1, 0])
    assert sorted(model.cluster_centers_.ravel()) == [1.0, 5.0]


@pytest.mark.parametrize("duplicate_start", [False, True])
def test_an_integer_weight_equals_repeating_the_row(duplicate_start):
    random = np.random.default_rng(0)
    points, weights = random.normal(size=(400, 4)), random.integers(0, 4, 400)
    start = points[[0, 0, 0, 1, 2] if duplicate_start else [0, 1, 2, 3, 4]]
    weighted = covey.KMeans(5, init=start).fit(points, sample_weight=weights)
    repeated = covey.KMeans(5, init=start).fit(points.repeat(weights, axis=0))
    assert weighted.inertia_ == pytest.approx(repeated.inertia_)
    np.testing.assert_allclose(weighted.cluster_centers_, repeated.cluster_centers_)


@pytest.mark.parametrize("max_iter", [1, 300])
def test_duplicate_starting_centres_still_give_k_clusters(max_iter):
    points = np.random.default_rng(0).normal(size=(300, 2))
    model = covey.KMeans(6, init=np.zeros((6, 2)), max_iter=max_iter).fit(points)
    assert len(set(model.labels_)) == 6
    assert np.array_equal(model.labels_, model.predict(points))


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("options", [{}, {"tol": 0}, {"max_iter": 3}, {"tol": 0.01}])
def test_from_the_same_start_it_is_scikit_learns_fit(sparse, options):
    points = make_blobs(3000, 10, centers=5, cluster_std=5, random_state=0)[0]
    data = scipy.sparse.csr_array(points) if sparse else points
    ours = covey.KMeans(8, init=points[:8], **options).fit(data)
    theirs = sklearn.cluster.KMeans(8, init=points[:8], **options).fit(data)
    assert np.array_equal(ours.labels_, theirs.labels_)
    assert (ours.n_iter_, ours.inertia_) == (theirs.n_iter_, pytest.approx(theirs.inertia_))
    np.testing.assert_allclose(ours.transform(data), theirs.transform(data), atol=1e-6)
    assert ours.score(data) == pytest.approx(theirs.score(data))


def test_fewer_distinct_rows_than_clusters_warns_and_fewer_rows_raises():
    with pytest.warns(ConvergenceWarning, match="distinct clusters \\(2\\)"):
        assert covey.KMeans(3).fit([[0.1], [0.1], [0.1], [0.7], [0.7]]).inertia_ == pytest.approx(0)
    with pytest.raises(ValueError, match="n_samples=1 should be >= n_clusters=2"):
        covey.KMeans(2).fit([[0.0, 1.0]])


@pytest.mark.parametrize("estimator", BOTH)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_one_bad_value_among_many_rows_is_refused(estimator, bad):
    points = np.random.default_rng(0).normal(size=(50_000, 3))
    points[31_234, 1] = bad
    with pytest.raises(ValueError, match="Input X contains"):
        estimator(4, random_state=0).fit(points)


@pytest.mark.parametrize("estimator", BOTH)
@pytest.mark.parametrize("init", ["random", lambda X, k, random_state: X[:k]])
def test_other_starts(estimator, init):
    points, truth = make_blobs(300, 2, centers=[[0, 0], [30, 30]], random_state=0)
    labels = estimator(2, init=init, random_state=0).fit_predict(points)
    assert covey.metrics.adjusted_rand_score(truth, labels) == 1.0


def test_centres_set_by_the_caller_are_used():
    model = covey.KMeans(2, random_state=0).fit([[0.0], [1.0], [10.0], [11.0]])
    model.cluster_centers_ = np.array([[100.0], [0.0]])
    assert model.predict([[10.0], [90.0]]).tolist() == [1, 0]


def test_minibatch_comes_near_full_kmeans_by_fit_and_by_partial_fit():
    points = make_blobs(20_000, 5, centers=6, random_state=1)[0]
    best = covey.KMeans(6, random_state=0).fit(points).inertia_
    assert covey.MiniBatchKMeans(6, random_state=0).fit(points).inertia_ < 1.02 * best
    model = covey.MiniBatchKMeans(6, random_state=0)
    for batch in np.split(points, 40):
        model = pickle.loads(pickle.dumps(model.partial_fit(batch)))
    assert model.n_steps_ == 40
    assert -model.score(points) < 1.02 * best


@pytest.mark.parametrize("seed", range(4))
def test_minibatch_gives_every_clear_group_a_centre(seed):
    X, truth = make_blobs(20_000, 10, centers=25, center_box=(-6, 6), random_state=seed)
    labels = covey.MiniBatchKMeans(25, random_state=seed).fit_predict(X)
    assert covey.metrics.adjusted_rand_score(truth, labels) > 0.99
