"""The k-means estimators as programs use them: with computed parameters, and more than once."""

import numpy as np
import pytest
import scipy.sparse

import covey

BOTH = [covey.KMeans, covey.MiniBatchKMeans]
X = np.random.default_rng(0).normal(size=(400, 3))


@pytest.mark.parametrize("estimator", BOTH)
@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("integer", [np.int32, np.int8])
def test_a_numpy_integer_means_the_same_as_pythons(estimator, init, integer):
    numbers = {"n_clusters": 50, "max_iter": 100, "n_init": 2, "random_state": 1}
    if estimator is covey.MiniBatchKMeans:
        numbers |= {"batch_size": 100, "init_size": 120, "max_no_improvement": 5}
    plain = estimator(init=init, **numbers).fit(X)
    model = estimator(init=init, **{name: integer(n) for name, n in numbers.items()}).fit(X)
    assert np.array_equal(model.cluster_centers_, plain.cluster_centers_)
    assert model.n_iter_ == plain.n_iter_


def test_partial_fit_starts_afresh_after_a_fit_that_failed():
    bad, model = np.tile(X, (100, 1)), covey.MiniBatchKMeans(3, random_state=0)
    bad[777] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.fit(bad)
    assert model.partial_fit(X).n_steps_ == 1


def test_partial_fit_follows_a_new_reassignment_ratio():
    start = np.vstack([X[:2], np.full(3, 100.0)])
    model = covey.MiniBatchKMeans(3, init=start, reassignment_ratio=0.0).partial_fit(X)
    assert model.cluster_centers_.max() == pytest.approx(100.0)
    assert model.set_params(reassignment_ratio=0.01).partial_fit(X).cluster_centers_.max() < 10.0


@pytest.mark.parametrize("estimator", BOTH)
@pytest.mark.parametrize("method", ["predict", "transform", "score"])
def test_old_centres_do_not_meet_the_wider_rows_of_a_fit_that_failed(estimator, method):
    model, wide = estimator(3).fit(X), scipy.sparse.eye_array(2, 100_000, k=90_000, format="csr")
    with pytest.raises(ValueError, match="n_samples=2"):
        model.fit(wide)
    with pytest.raises(ValueError, match="Fit the model again"):
        getattr(model, method)(wide)


def test_centres_that_were_set_by_hand_need_no_fit():
    model = covey.KMeans(3)
    model.cluster_centers_ = X[:3]
    assert model.predict(X[:3]).tolist() == [0, 1, 2]
