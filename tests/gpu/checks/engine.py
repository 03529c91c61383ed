"""The shared loops on the device: streaming, batches, and arrays that are there already."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from covey.algorithms.kmeans import kmeans
from covey.algorithms.lloyd import lloyd
from covey.algorithms.mixture import MixtureFitter
from covey.engines.dispatch import open_rows, to_host, using
from covey.engines.gpu import device_rows, storage
from covey.engines.gpu import launches as gpu_launches
from covey.engines.gpu.device_rows import as_matrix
from covey.errors import CoveyError
from covey.metrics import silhouette_score


def clouds(n=24, width=2):
    return np.random.default_rng(n).normal(size=(n, width)) + 6.0 * (np.arange(n) % 3)[:, None]


def test_the_full_search_agrees_with_the_cpu(launches):
    points, weights = clouds(15), np.arange(15) % 2 + 1.0
    with using("gpu"):
        found = kmeans(points, 2, weights=weights)
    expected = kmeans(points, 2, weights=weights)
    np.testing.assert_array_equal(found.labels, expected.labels)
    assert found.inertia == pytest.approx(expected.inertia)
    assert {"to_trials", "sum_clusters", "find_nearest"} < {name for name, _ in launches}


def test_an_empty_cluster_is_repaired():
    start = np.array([[0.0, 0.0], [1e3, 1e3]])
    found, expected = (lloyd(open_rows(clouds(12), None, e), start) for e in ("gpu", "memory"))
    np.testing.assert_allclose(found.centres, expected.centres)
    assert found.sizes.min() > 0


def test_a_mixture_agrees_with_the_cpu(launches):
    def fit():
        fitter = MixtureFitter(clouds(15), np.arange(15) % 2 + 1.0, "full", 1e-3 * np.eye(2))
        return fitter.fit(np.minimum(np.arange(15) % 3, 1), iterations=3)

    with using("gpu"):
        found = fit()
    np.testing.assert_array_equal(found.labels, fit().labels)
    assert (found.bic, found.icl) == pytest.approx((fit().bic, fit().icl), rel=1e-5)
    assert ("sum_shares", 1) in launches


def test_streaming_changes_no_bit(monkeypatch):
    monkeypatch.setattr(device_rows, "_BLOCK_CELLS", 20)
    points, weights, centres = clouds(), np.arange(24.0), clouds(3)
    held = open_rows(points, weights, "gpu")
    monkeypatch.setattr(storage, "_SHARED_CELLS", 0)
    monkeypatch.setattr(storage, "_has_room", lambda size: False)
    streamed = open_rows(points, weights, "gpu")
    assert streamed.map(lambda b: np.shares_memory(b._table.points.buffer, points)) == [True] * 3
    np.testing.assert_array_equal(streamed.sum_clusters(centres), held.sum_clusters(centres))
    np.testing.assert_array_equal(streamed.labels(centres), open_rows(points).labels(centres))


def test_a_full_slab_gives_way_to_another(monkeypatch):
    monkeypatch.setattr(storage, "_slabs", {})
    monkeypatch.setattr(storage, "_SLAB_CELLS", 100)
    stored = [storage.store(np.full(40, float(value))) for value in range(3)]
    assert [place.at for place in stored] == [0, 40, 0]
    for value, (buffer, at) in enumerate(stored):
        assert (buffer[at : at + 40].copy_to_host() == value).all()


def test_passes_over_different_tables_share_a_launch_and_change_no_bit(launches):
    shapes = [(5, 1, 2), (20, 3, 5), (70, 2, 3), (9, 4, 1)]
    passes = [
        (open_rows(clouds(n, width), np.arange(n) if n % 2 else None, "gpu"), clouds(k, width))
        for n, width, k in shapes
    ]
    alone = [rows.sum_clusters(centres) for rows, centres in passes]
    launches.clear()
    with ThreadPoolExecutor(len(passes)) as callers:
        with storage.device_lock():  # While it is held, all but the first caller queue up.
            together = [callers.submit(rows.sum_clusters, centres) for rows, centres in passes]
            deadline = time.monotonic() + 30
            while len(gpu_launches._gatherer._waiting) < 3 and time.monotonic() < deadline:
                time.sleep(0.001)
        for future, expected in zip(together, alone, strict=True):
            np.testing.assert_array_equal(future.result(), expected)
    assert [tasks for name, tasks in launches if name == "sum_clusters"] == [1, 3]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_device_array_is_read_where_it_lies(dtype, to_device, monkeypatch):
    monkeypatch.setattr(device_rows, "_BLOCK_CELLS", 30)
    points, centres = clouds().astype(dtype), clouds(3)
    monkeypatch.setattr(device_rows, "store", lambda array: pytest.fail("The rows were copied."))
    rows, expected = open_rows(as_matrix(to_device(points)), None, "gpu"), open_rows(points)
    np.testing.assert_array_equal(rows.origin, expected.origin)
    np.testing.assert_array_equal(rows.take(np.array([16, 16, 23])), points[[16, 16, 23]])
    np.testing.assert_allclose(rows.sum_clusters(centres), expected.sum_clusters(centres))


def test_a_silhouette_takes_device_arrays(to_device):
    points, labels = clouds(9), np.arange(9) % 3
    found = silhouette_score(to_device(points), to_device(labels), engine="gpu")
    assert found == pytest.approx(silhouette_score(points, labels))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.asfortranarray(clouds()), "not C-contiguous"),
        (np.ones((3, 2), np.int32), "float32 or float64"),
        (np.ones(3), "Expected a matrix"),
    ],
)
def test_a_device_array_that_cannot_be_read_is_refused(array, message, to_device):
    with pytest.raises(ValueError, match=message):
        as_matrix(to_device(array))


def test_a_tensor_with_a_gradient_is_read_without_it(to_device):
    class Tensor:
        requires_grad = True

        @property
        def __cuda_array_interface__(self):
            raise RuntimeError("Use var.detach() instead.")

        def detach(self):
            return to_device(clouds())

    np.testing.assert_array_equal(to_host(Tensor()), clouds())


def test_an_array_on_another_gpu_is_refused(to_device):
    array = to_device(clouds())
    array.device = type("Device", (), {"index": 1})
    with pytest.raises(CoveyError, match="on GPU 1"):
        as_matrix(array)
