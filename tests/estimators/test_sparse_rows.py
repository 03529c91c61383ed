"""The k-means estimators on matrices that are too sparse to be made dense."""

import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.sparse
import sklearn.cluster
from sklearn.exceptions import ConvergenceWarning

import covey
from covey.algorithms.minibatch import OnlineCentres
from covey.algorithms.sparse_kmeans import SparseOnlineCentres, sparse_start
from covey.engines.memory import MemoryRows
from covey.engines.sparse import SparseRows, is_nearly_dense
from covey.engines.threads import thread_limit

BOTH = [covey.KMeans, covey.MiniBatchKMeans]


def documents(rows=600, columns=2000, topics=5, seed=0):
    """Rows of 19 values, about half of them in their topic's 30 columns, and the topics."""
    random = np.random.default_rng(seed)
    truth, owner = random.integers(topics, size=rows), np.repeat(np.arange(rows), 19)
    own = truth[owner] * 30 + random.integers(30, size=len(owner))
    places = np.where(random.random(len(owner)) < 0.6, own, random.integers(600, size=len(owner)))
    cells = owner.astype(np.int32), (places * (columns // 600)).astype(np.int32)
    X = scipy.sparse.csr_array((random.uniform(0.5, 1, len(owner)), cells), (rows, columns))
    assert not is_nearly_dense(X)
    return X, truth


@pytest.mark.parametrize("weighted", [False, True])
def test_from_the_same_start_it_is_scikit_learns_fit(weighted):
    X, _ = documents()
    random = np.random.default_rng(0)
    start, weights = random.random((7, X.shape[1])) / 100, random.random(600) if weighted else None
    ours, theirs = (
        library.KMeans(7, init=start).fit(X, sample_weight=weights)
        for library in (covey, sklearn.cluster)
    )
    assert np.array_equal(ours.labels_, theirs.labels_)
    assert (ours.n_iter_, ours.inertia_) == (theirs.n_iter_, pytest.approx(theirs.inertia_))
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-12)


@pytest.mark.parametrize("estimator", BOTH)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("init", ["k-means++", "random", lambda X, k, random_state: X[:k]])
def test_a_sparse_fit_means_the_same_on_dense_rows(estimator, dtype, init):
    X = documents()[0].astype(dtype)
    weights = np.random.default_rng(0).integers(0, 4, 600)
    model = estimator(5, init=init, n_init=2, random_state=0).fit(X, sample_weight=weights)
    model = pickle.loads(pickle.dumps(model.set_params(init="random")))
    assert (model.cluster_centers_.shape, model.cluster_centers_.dtype) == ((5, 2000), dtype)
    for rows in (X, X.toarray()):
        assert np.array_equal(model.predict(rows), model.labels_)
        assert -model.score(rows, sample_weight=weights) == pytest.approx(model.inertia_)


@pytest.mark.parametrize("estimator", BOTH)
def test_it_finds_the_topics_on_any_number_of_threads(estimator):
    X, truth = documents(15_000)
    with thread_limit(1):
        alone = estimator(5, random_state=0).fit(X)
    with thread_limit(3):
        shared = estimator(5, random_state=0).fit(X)
    assert np.array_equal(alone.cluster_centers_, shared.cluster_centers_)
    assert covey.metrics.adjusted_rand_score(truth, alone.labels_) > 0.99
    theirs = getattr(sklearn.cluster, estimator.__name__)(5, random_state=0).fit(X)
    assert alone.inertia_ <= theirs.inertia_ * (1 + 1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_no_topic_is_split_while_two_share_a_cluster(seed):
    X, truth = documents(3000, topics=12, seed=seed)
    labels = covey.KMeans(12, random_state=seed).fit_predict(X)
    assert covey.metrics.adjusted_rand_score(truth, labels) > 0.99


def test_no_single_move_would_lower_the_inertia():
    X, _ = documents(120, topics=9)
    weights = np.random.default_rng(1).uniform(0.2, 3, 120)
    model = covey.KMeans(4, tol=0, random_state=0).fit(X, sample_weight=weights)
    squared, own = model.transform(X) ** 2, (np.arange(120), model.labels_)
    sizes = np.bincount(model.labels_, weights)
    costs = squared * sizes / (sizes + weights[:, None])
    costs[own] = np.inf
    assert (costs.min(axis=1) >= squared[own] / (1 - weights / sizes[model.labels_]) - 1e-9).all()


def test_batches_move_and_reassign_centres_as_dense_ones_do():
    X, _ = documents()
    random = np.random.default_rng(0)
    start = sparse_start(X, 6, None, random) + random.random((6, 2000)) / 1000
    start[0] = 5.0
    dense = OnlineCentres(start.copy(), np.zeros(6), 0.3)
    sparse = SparseOnlineCentres(start.copy(), np.zeros(6), 0.3)
    for step in range(6):
        batch, weights = X[step::6], random.random(100)
        rows = MemoryRows(batch.toarray(), weights, np.zeros(2000))
        expected = dense.update(rows, np.random.default_rng(step))
        found = sparse.update(SparseRows(batch, weights), np.random.default_rng(step))
        assert found == pytest.approx(expected)
    np.testing.assert_allclose(sparse.centres, dense.centres, atol=1e-12)
    assert dense.centres.max() < 5.0


def test_partial_fit_takes_new_columns_and_dense_batches_in_turn():
    X, truth = documents(1200)
    model = covey.MiniBatchKMeans(5, random_state=0).partial_fit(X[:600])
    first = model.cluster_centers_
    kept = first.copy()
    later = X[600:900].tolil()
    later[:, 1] = 0.01
    model.partial_fit(later).partial_fit(X[900:].toarray()).partial_fit(X[:100])
    assert np.array_equal(first, kept)
    assert model.n_steps_ == 4
    assert (model.cluster_centers_[:, 1] > 0).all()
    assert covey.metrics.adjusted_rand_score(truth, model.predict(X)) > 0.95


@pytest.mark.parametrize("estimator", BOTH)
def test_memory_is_that_of_the_centres(estimator):
    X, _ = documents(columns=2**20)
    estimator(5).fit(documents()[0])
    tracemalloc.start()
    model = estimator(5, random_state=0).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * model.cluster_centers_.nbytes


@pytest.mark.parametrize("estimator", BOTH)
def test_entries_may_be_unsorted_repeated_or_have_long_indices(estimator):
    X, _ = documents()
    halves = np.repeat(X.data / 2, 2), np.repeat(X.indices, 2).astype(np.int64), 2 * X.indptr
    repeated = scipy.sparse.csr_array(halves, X.shape)
    plain, model = (estimator(5, random_state=0).fit(each) for each in (X, repeated))
    assert model.inertia_ == pytest.approx(plain.inertia_)
    assert repeated.nnz == 2 * X.nnz


@pytest.mark.parametrize("estimator", BOTH)
def test_nan_is_refused(estimator):
    X, _ = documents()
    X.data[5] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        estimator(5).fit(X)


def test_a_matrix_of_zeros_has_one_cluster():
    X = scipy.sparse.csr_array((100, 5000))
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(1\)"):
        assert covey.KMeans(3).fit(X).inertia_ == 0.0
    assert covey.MiniBatchKMeans(3).fit(X).inertia_ == 0.0


def test_transform_adds_up_the_entries_of_one_cell():
    X, _ = documents()
    halves = np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), 2 * X.indptr
    repeated, model = scipy.sparse.csr_array(halves, X.shape), covey.KMeans(5).fit(X)
    np.testing.assert_allclose(model.transform(repeated), model.transform(X.toarray()))
    assert repeated.nnz == 2 * X.nnz


def test_more_clusters_than_distinct_rows_are_predicted_as_fitted():
    distinct = scipy.sparse.random(30, 8000, 0.005, "csr", random_state=0)
    X = distinct[np.arange(1500) % 30]
    with pytest.warns(ConvergenceWarning):
        fitted = covey.KMeans(50, random_state=0).fit(X)
    np.testing.assert_array_equal(fitted.predict(X), fitted.labels_)
