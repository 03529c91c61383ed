import numpy as np
import pytest
from naive import medoids as naive
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

from covey.algorithms.medoids import (
    DISTANCES,
    Distance,
    NearestMedoid,
    distance_name,
    find_medoids,
    fit_distance,
    silhouette_from_distances,
)
from covey.errors import CoveyError

POINTS = np.random.default_rng(0).gamma(2, size=(30, 4))


@pytest.mark.parametrize("name", naive.DISTANCES)
def test_distances_match_their_definitions(name):
    expected = [[naive.DISTANCES[name](x, y) for y in POINTS] for x in POINTS]
    found = fit_distance(name, POINTS).between(POINTS, POINTS)
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_mahalanobis_ignores_a_column_that_is_the_sum_of_others():
    inverse = np.linalg.inv(np.cov(POINTS.T, bias=True))
    wider = np.column_stack([POINTS, POINTS.sum(axis=1)])
    found = fit_distance("mahalanobis", wider).between(wider, wider)
    np.testing.assert_allclose(found, cdist(POINTS, POINTS, "mahalanobis", VI=inverse), atol=1e-9)


def test_gower_counts_a_category_as_one_column():
    points = np.array([[0.0, 1, 0, 0], [5, 0, 1, 0], [10, 0, 1, 0], [10, 0, 0, 1]])
    found = fit_distance("gower", points, categories=[[1, 2, 3]]).between(points[:2], points)
    np.testing.assert_allclose(found, [[0, 0.75, 1, 1], [0.75, 0, 0.25, 0.75]])


@pytest.mark.parametrize("name", DISTANCES)
def test_rows_of_zeros_and_constant_rows_have_distances(name):
    points = np.vstack([POINTS, np.zeros(4), np.full(4, 2.0), POINTS * 3])
    found = fit_distance(name, points).between(points, points)
    assert (found >= 0).all() and np.isfinite(found).all()
    np.testing.assert_allclose(found, found.T, atol=1e-7)
    np.testing.assert_allclose(np.diag(found), 0, atol=1e-7)


def test_names_are_read_in_any_spelling():
    assert {distance_name(name) for name in ("Bray-Curtis", "braycurtis")} == {"bray-curtis"}
    with pytest.raises(CoveyError, match="Choose one of: euclidean"):
        distance_name("nearby")


@pytest.mark.parametrize(
    ("name", "width", "power", "message"),
    [
        ("minkowski", 4, 0.5, "--power"),
        ("minkowski", 4, 5000, "overflows"),
        ("correlation", 2, 3, "3 or more columns"),
    ],
)
def test_unusable_distances_are_refused(name, width, power, message):
    points = POINTS[:, :width]
    with pytest.raises(CoveyError, match=message):
        fit_distance(name, points, power=power).between(points, points)


@pytest.mark.parametrize("k", [1, 2, 5, 30])
def test_no_swap_improves_the_medoids(k):
    distances, weights = cdist(POINTS, POINTS, "cityblock"), POINTS[::-1, 0]
    medoids = find_medoids(distances, weights, k, seed=1)
    assert len(set(medoids)) == k
    cost = naive.cost(distances, weights, medoids)
    assert cost == pytest.approx(naive.cheapest_swap(distances, weights, medoids))


def test_silhouette_matches_scikit_learn():
    distances, labels = cdist(POINTS, POINTS, "canberra"), np.r_[np.arange(29) % 3, 7]
    expected = silhouette_score(distances, labels, metric="precomputed")
    assert silhouette_from_distances(distances, labels, np.full(30, 0.1)) == pytest.approx(expected)


def test_rows_join_the_nearest_medoid():
    predictor = NearestMedoid(np.array([[0.0, 0], [4, 4]]), Distance("manhattan"))
    placed = predictor.predict(np.array([[0.0, 0], [3, 3], [4, 0]]))
    assert placed.labels.tolist() == [0, 1, 0]
    assert placed.distance.tolist() == [0, 2, 4]
    np.testing.assert_allclose(placed.margin, [1, 2 / 3, 0])


def test_a_new_row_with_a_negative_amount_is_refused():
    with pytest.raises(CoveyError, match="negative"):
        NearestMedoid(POINTS[:2], Distance("bray-curtis")).predict(-POINTS)


def test_a_predictor_with_mismatched_parts_is_refused():
    with pytest.raises(ValueError, match="width"):
        NearestMedoid(POINTS[:2], Distance("gower", scales=np.ones(3)))
