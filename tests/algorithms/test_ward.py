"""Ward's hierarchy, from points and from distances, against SciPy's."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import adjusted_rand_score

from covey.algorithms.consensus import cluster_means
from covey.algorithms.distance_matrix import NearestByDistances, principal_coordinates
from covey.algorithms.ward import WardTree, ward_from_distances

POINTS = np.random.default_rng(0).normal(size=(120, 4)) * [1, 20, 5, 300]
ONES = np.ones(120)


def from_distances(points, weights):
    return ward_from_distances(cdist(points, points), weights)


def assert_same(tree, expected):
    assert tree.heights == pytest.approx(expected[:, 2], rel=1e-4)
    for k in (2, 3, 7, 30):
        assert adjusted_rand_score(tree.cut(k), fcluster(expected, k, "maxclust")) == 1


@pytest.mark.parametrize("build", [WardTree, from_distances])
def test_the_tree_is_scipys(build):
    assert_same(build(POINTS, ONES), linkage(POINTS, "ward"))


def test_so_is_that_of_distances_which_no_points_have():
    distances = pdist(POINTS, "cityblock")
    assert_same(ward_from_distances(squareform(distances), ONES), linkage(distances, "ward"))


@pytest.mark.parametrize("build", [WardTree, from_distances])
def test_a_weight_repeats_its_row(build):
    counts = 1 + np.arange(120) % 3
    expected = fcluster(linkage(np.repeat(POINTS, counts, axis=0), "ward"), 6, "maxclust")
    assert adjusted_rand_score(np.repeat(build(POINTS, counts * 1.0).cut(6), counts), expected) == 1


def test_the_top_of_the_tree_has_the_same_cuts():
    tree = WardTree(POINTS, ONES)
    assert all((tree.top(20, ONES).cut(k) == tree.cut(k)).all() for k in (2, 5, 20))


def test_equal_distances_give_a_whole_tree():
    assert len(set(ward_from_distances(1 - np.eye(9), np.ones(9)).cut(4))) == 4


def test_distances_alone_give_the_distance_from_each_centre():
    labels, weights, new = np.arange(120) % 3, 1.0 + np.arange(120) % 2, POINTS[:9] + 7
    predictor = NearestByDistances.of_means(cdist(POINTS, POINTS), np.arange(120), labels, weights)
    expected = cdist(new, cluster_means(POINTS, labels, weights))
    assert predictor.distances(cdist(new, POINTS)) == pytest.approx(expected)


def test_principal_coordinates_have_the_given_distances():
    coordinates = principal_coordinates(cdist(POINTS, POINTS))
    assert coordinates.shape == (120, 4)
    assert pdist(coordinates) == pytest.approx(pdist(POINTS))
