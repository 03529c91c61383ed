import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.utils.estimator_checks import parametrize_with_checks

import covey


@parametrize_with_checks(
    [covey.AutoCluster()],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "KMeans fails it too"
    },
)
@pytest.mark.filterwarnings("ignore")
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_chooses_k_and_columns_whatever_the_units():
    points, truth = make_blobs([200, 120, 60], centers=[[0, 0], [9, 9], [0, 18]], random_state=0)
    noise = np.random.default_rng(0).normal(size=(380, 3)) * 1e4
    model = covey.AutoCluster().fit(data := np.hstack([points, noise]))
    assert (model.n_clusters_, model.verdict_) == (3, "distinct")
    assert model.support_.tolist() == [True, True, False, False, False]
    assert np.array_equal(model.labels_, truth) and np.array_equal(model.predict(data), truth)
