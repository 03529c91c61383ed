import os
import threading

import numpy as np
import pytest
from naive import kmeans as naive

from covey.engines.memory import MemoryRows
from covey.engines.rows import block_bounds
from covey.engines.threads import parallel_map, thread_limit


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("width", "k"), [(1, 1), (1, 3), (3, 40), (8, 4), (13, 9), (70, 5)])
def test_nearest_matches_a_plain_search(dtype, width, k):
    random = np.random.default_rng(width * k)
    points = random.normal(size=(1001, width)).astype(dtype)
    centres = random.normal(size=(k, width))
    rows = MemoryRows(points)
    found = rows.nearest(centres - rows.origin)
    squared = np.sort(naive.squared_distances(points, centres), axis=1)
    assert np.array_equal(found.labels, naive.nearest(points, centres))
    np.testing.assert_allclose(found.squared, squared[:, 0], rtol=1e-9)
    if k > 1:
        np.testing.assert_allclose(found.second**2, squared[:, 1], rtol=1e-4, atol=1e-4)


def test_groups_too_close_for_float32_are_told_apart():
    points = np.random.default_rng(0).normal(size=(2000, 9)) * 1e-6
    points[:900] += 1e3
    centres = points[[0, 1, 2, 1500, 1501]]
    rows = MemoryRows(points)
    assert np.array_equal(rows.labels(centres - rows.origin), naive.nearest(points, centres))


def test_a_huge_row_that_leaves_a_cluster_takes_no_precision_with_it():
    points = np.array([[0.1], [0.2], [0.4], [-5.0], [-6.0], [1e17]])
    rows = MemoryRows(points, origin=np.zeros(1))
    rows.sum_clusters(np.array([[0.0], [-5.0], [-100.0]]))
    sums = rows.sum_clusters(np.array([[0.0], [-5.0], [1e17]]))
    assert sums[0, 0] == pytest.approx(0.7)


@pytest.mark.parametrize("shape", [(1, 1), (200, 5), (100_001, 3), (70_000, 2000), (10**8, 20)])
def test_blocks_cover_every_row_once(shape):
    starts, stops = zip(*block_bounds(*shape), strict=True)
    assert (starts[0], stops[-1], starts[1:]) == (0, shape[0], stops[:-1])
    assert all(start < stop for start, stop in zip(starts, stops, strict=True))


def test_parallel_map_keeps_order_and_passes_errors_on():
    with thread_limit(4):
        assert parallel_map(lambda x: x * x, range(50)) == [x * x for x in range(50)]
        with pytest.raises(ZeroDivisionError):
            parallel_map(lambda x: 1 / (x - 30), range(50))


def test_nested_work_stays_on_its_thread():
    def outer(_):
        return set(parallel_map(lambda _: threading.get_ident(), range(20))) == {
            threading.get_ident()
        }

    with thread_limit(4):
        assert all(parallel_map(outer, range(8)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_pool_works_after_a_fork():
    with thread_limit(2):
        parallel_map(abs, range(4))
        if (child := os.fork()) == 0:
            os._exit(sum(parallel_map(abs, range(-3, 1))))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 6
