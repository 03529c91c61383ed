"""Communities of the neighbour graph."""

import numpy as np
import pytest
from naive import graph as naive

from covey.algorithms.graph import NeighbourGraph
from covey.algorithms.neighbours import Neighbours
from covey.algorithms.ward import WardTree
from covey.metrics import adjusted_rand_score


def cloud(seed, one_way=1.0):
    random = np.random.default_rng(seed)
    points, weights = random.normal(size=(60, 3)), random.uniform(0.5, 2, 60)
    neighbours = Neighbours(points, 6).index
    edges = neighbours, weights, one_way
    return points, NeighbourGraph(*edges), naive.adjacency(*edges)


def partitions(points, min_share=0.0):
    weights = np.ones(len(points))
    graph = NeighbourGraph(Neighbours(points, 10).index, weights)
    return graph.partitions(points, WardTree(points, weights).cut(40), min_share)


@pytest.mark.parametrize("one_way", [1.0, 0.2])
def test_links_sum_the_edges(one_way):
    _, graph, matrix = cloud(0, one_way)
    members = np.eye(4)[np.arange(60) % 4]
    assert np.allclose(graph.links(np.arange(60) % 4), members.T @ matrix @ members)


@pytest.mark.parametrize("resolution", [0.3, 1.0, 4.0])
def test_local_moving_matches_the_naive_twin(resolution):
    _, graph, matrix = cloud(1)
    start = np.arange(60) % 7
    assert (graph.moved(start, resolution) == naive.moved(matrix, start, resolution)).all()


@pytest.mark.parametrize("seed", range(2))
def test_each_partition_is_a_merge_and_local_moving(seed):
    points, graph, matrix = cloud(seed)
    labels = WardTree(points, np.ones(60)).cut(8)
    found = graph.partitions(points, labels)
    for k in range(7, 1, -1):
        labels = naive.moved(matrix, *naive.merged(matrix, labels))
        assert adjusted_rand_score(labels, found[k]) == 1


def test_every_k_has_exactly_that_many_clusters():
    found = partitions(np.random.default_rng(0).normal(size=(300, 4)))
    assert sorted(found) == list(range(1, 41))
    assert all(np.unique(labels).tolist() == list(range(k)) for k, labels in found.items())


def test_unlinked_clusters_merge_with_the_nearest():
    truth = np.arange(120) % 4
    points = np.random.default_rng(0).normal(size=(120, 2)) + np.c_[[0, 200, 30, 230]][truth]
    found = partitions(points)
    assert adjusted_rand_score(truth, found[4]) == 1
    assert adjusted_rand_score(truth % 2, found[2]) == 1


def test_small_clusters_merge_first():
    points = np.random.default_rng(0).normal(size=(315, 2))
    points[:15] += 50
    assert np.bincount(partitions(points)[2]).min() == 15
    assert np.bincount(partitions(points, min_share=0.1)[2]).min() > 31


def test_smoothing_is_a_random_walk():
    points, graph, matrix = cloud(2)
    walk = matrix / matrix.sum(axis=1, keepdims=True)
    assert np.allclose(graph.smoothed(points, 2), walk @ walk @ points)
