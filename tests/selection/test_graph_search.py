"""The graph method by itself. test_auto.py holds what it shares with the other methods."""

import numpy as np
import pytest

import covey
from covey.metrics import adjusted_rand_score


def scattered(k, each, width):
    random = np.random.default_rng(k)
    truth = np.arange(k * each) % k
    return 2 * random.normal(size=(k, width))[truth] + random.normal(size=(k * each, width)), truth


@pytest.mark.parametrize("k", [3, 40, 90])
def test_many_groups_in_many_columns_are_found(k):
    points, truth = scattered(k, 20, 40)
    result = covey.cluster(points, method="graph")
    assert result.k == k
    assert adjusted_rand_score(truth, result.labels) > 0.98


def test_more_than_a_hundred_groups_can_be_asked_for():
    points, truth = scattered(130, 10, 30)
    result = covey.cluster(points, method="graph", k=130)
    assert adjusted_rand_score(truth, result.labels) > 0.98


def test_a_saved_model_places_new_rows_and_holds_no_row(tmp_path):
    points, truth = scattered(15, 40, 20)
    result = covey.cluster(points[:450], method="graph")
    result.model.save(tmp_path / "graph.covey")
    model = covey.Model.load(tmp_path / "graph.covey")
    assert adjusted_rand_score(truth[450:], model.predict(points[450:])) == 1
    assert len(model.predictor.inner.prototypes) <= 450 / 5
