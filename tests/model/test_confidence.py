import numpy as np
import polars as pl
import pytest

import covey
from covey.algorithms.buddy import WeightRanges
from covey.algorithms.membership import confidence_of, memberships
from covey.validation.calibration import MEAN_CONFIDENCE

METHODS = ["auto", "kmeans", "mixture", "medoids", "ratio", "graph"]


def blobs(apart, rows=450, width=3, k=3):
    centres = np.eye(k, width) * apart / 2**0.5
    points = centres[np.arange(rows) % k] + np.random.default_rng(0).normal(size=(rows, width))
    return pl.DataFrame(points, orient="row")


def probabilities(result, table):
    return result.model.probabilities(result.model.encode(table))


def lead(chances):
    second, first = np.sort(chances)[:, -2:].T
    return (first - second) / (first + second)


@pytest.mark.parametrize("method", METHODS)
def test_labels_and_confidence_follow_from_the_probabilities(method, tmp_path):
    table = blobs(4.5)[:-40]
    result = covey.cluster(table, k=3, method=method)
    chances = probabilities(result, table)
    np.testing.assert_allclose(chances.sum(axis=1), 1.0)
    np.testing.assert_array_equal(chances.argmax(axis=1), result.labels)
    np.testing.assert_allclose(result.confidence, lead(chances), atol=1e-4)
    result.model.save(tmp_path / "model.covey")
    predicted = covey.predict(tmp_path / "model.covey", table)
    np.testing.assert_allclose(predicted.confidence, result.confidence, atol=1e-6)


@pytest.mark.parametrize(
    ("apart", "verdict"), [(12, "distinct"), (4, "overlapping"), (0, "continuum")]
)
def test_mean_confidence_agrees_among_methods_and_with_the_verdict(apart, verdict):
    results = [covey.cluster(blobs(apart, 900), k=3, method=method) for method in METHODS[:4]]
    means = [result.confidence.mean() for result in results]
    low, high = MEAN_CONFIDENCE[verdict]
    assert {result.verdict for result in results} == {verdict}
    assert low - 1e-3 < min(means) <= max(means) < high + 1e-3
    if apart:  # Each method slices a cloud in its own way.
        assert np.ptp(means) < 0.03


def test_probabilities_are_near_those_of_the_true_gaussians():
    table = blobs(3.5, 3000, width=2, k=2)
    result = covey.cluster(table, k=2, method="kmeans")
    log_odds = np.abs(table.to_numpy() @ [1, -1]) * 3.5 / 2**0.5
    errors = probabilities(result, table).max(axis=1) - 1 / (1 + np.exp(-log_odds))
    assert np.abs(errors).mean() < 0.02


def test_ranges_of_weight_have_probabilities_too():
    tree = WeightRanges(np.ones(4, int), np.arange(0.0, 40, 10), np.arange(8.0, 40, 10), 2, 2)
    weights = np.arange(-5.0, 50)[:, None]
    chances, (labels, margin, _) = memberships(weights, tree, 4.0), tree.predict(weights)
    np.testing.assert_array_equal(chances.argmax(axis=1), labels)
    np.testing.assert_allclose(lead(chances), confidence_of(margin, 4.0), atol=1e-9)
