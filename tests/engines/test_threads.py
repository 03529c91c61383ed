"""What the threads share, and the process's settings during a job and after it."""

import gc

import numpy as np
import pytest

import covey
from covey.engines.threads import parallel_product, serial_blas, thread_limit


@pytest.mark.parametrize("rows", [3, 255, 1001])
def test_a_shared_product_is_the_plain_one_on_any_number_of_threads(rows):
    random = np.random.default_rng(rows)
    left, right = random.normal(size=(400, rows)).T, random.normal(size=(400, 300))
    products = []
    for threads in (1, 3):
        with thread_limit(threads), serial_blas:
            products.append(parallel_product(left, right))
    np.testing.assert_array_equal(*products)
    np.testing.assert_allclose(products[0], left @ right, atol=1e-10)


def test_a_job_leaves_the_collector_as_it_was_even_if_it_fails():
    before = gc.get_threshold()
    gc.set_threshold(600, 9, 8)
    try:
        with pytest.raises(covey.CoveyError):
            covey.cluster(np.eye(3), k=5)
        assert gc.get_threshold() == (600, 9, 8)
    finally:
        gc.set_threshold(*before)
