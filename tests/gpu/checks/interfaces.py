"""`engine="gpu"` as users reach it."""

import pickle

import numpy as np
import pytest

pytest.importorskip("sklearn")

import scipy.sparse

import covey
from covey.errors import CoveyError

POINTS = np.random.default_rng(0).normal(size=(14, 2)) + 8.0 * (np.arange(14) % 2)[:, None]
WEIGHTS = np.arange(14) % 3 + 1.0


@pytest.mark.parametrize("on_device", [False, True])
@pytest.mark.parametrize(
    ("name", "options"),
    [("KMeans", {"init": "random", "n_init": 3}), ("MiniBatchKMeans", {"max_iter": 3})],
)
def test_estimators_agree_with_the_cpu(name, options, on_device, to_device, launches):
    estimator = getattr(covey, name)
    expected = estimator(2, random_state=1, **options).fit(POINTS, sample_weight=WEIGHTS)
    assert not launches
    points, weights = (to_device(a) if on_device else a for a in (POINTS, WEIGHTS))
    found = estimator(2, random_state=1, engine="gpu", **options).fit(points, sample_weight=weights)
    assert launches
    found = pickle.loads(pickle.dumps(found))
    np.testing.assert_array_equal(found.labels_, expected.labels_)
    np.testing.assert_array_equal(found.predict(points), expected.labels_)
    np.testing.assert_allclose(found.transform(points), expected.transform(POINTS))
    assert found.score(points) == pytest.approx(expected.score(POINTS))


@pytest.mark.parametrize(
    ("name", "options", "kernel"),
    [
        ("AutoCluster", {"n_clusters": 1}, "sum_clusters"),
        ("CrowKMeans", {"n_clusters": 2, "flock": 2, "max_iter": 1}, "fit_subsets"),
        ("RatioKMeans", {"n_clusters": 2, "distance": "plain"}, "sum_clusters"),
    ],
)
def test_searching_estimators_agree_with_the_cpu(name, options, kernel, to_device, launches):
    pytest.importorskip("polars")
    estimator = getattr(covey, name)
    expected = estimator(**options).fit(POINTS, sample_weight=WEIGHTS)
    assert not launches
    points, weights = to_device(POINTS), to_device(WEIGHTS)
    found = estimator(engine="gpu", **options).fit(points, sample_weight=weights)
    assert kernel in dict(launches)
    found = pickle.loads(pickle.dumps(found))
    np.testing.assert_array_equal(found.labels_, expected.labels_)
    np.testing.assert_array_equal(found.predict(points), expected.predict(POINTS))
    with pytest.raises(CoveyError, match='Pass engine="gpu"'):
        expected.predict(points)


@pytest.mark.parametrize("name", ["AutoCluster", "CrowKMeans", "RatioKMeans"])
def test_a_search_too_small_for_the_device_says_so(name, launches, monkeypatch):
    pytest.importorskip("polars")
    monkeypatch.setattr("covey.engines.dispatch.FEWEST_GPU_CELLS", 2**13)
    with pytest.warns(RuntimeWarning, match="on the CPU"):
        getattr(covey, name)(1 if name == "AutoCluster" else 2, engine="gpu").fit(POINTS)
    assert not launches


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_value_that_is_not_finite_is_refused(bad, to_device):
    spoiled = np.vstack([POINTS, [bad, 0.0]])
    model = covey.KMeans(2, init=POINTS[:2], engine="gpu").fit(POINTS)
    for call in (model.predict, model.fit, covey.KMeans(2, engine="gpu").fit):
        for points in (spoiled, to_device(spoiled)):
            with pytest.raises(ValueError, match=r"NaN|infinity"):
                call(points)


def test_input_for_another_engine_is_refused(to_device):
    with pytest.raises(CoveyError, match='Pass engine="gpu"'):
        covey.KMeans(2).fit(to_device(POINTS))
    with pytest.raises(CoveyError, match="dense arrays"):
        covey.KMeans(2, engine="gpu").fit(scipy.sparse.csr_array(POINTS))


def test_the_job_finds_the_groups_that_the_cpu_finds(launches, monkeypatch):
    pytest.importorskip("polars")
    monkeypatch.setattr("covey.engines.dispatch.FEWEST_GPU_CELLS", POINTS.size)
    expected = covey.cluster(POINTS, method="kmeans", k=2)
    assert expected.outcome.engine == "memory" and not launches
    found = covey.cluster(POINTS, method="kmeans", k=2, engine="gpu")
    assert found.outcome.engine == "gpu" and launches
    assert any("done on the CPU" in note for note in found.notes)
    np.testing.assert_array_equal(found.labels, expected.labels)
