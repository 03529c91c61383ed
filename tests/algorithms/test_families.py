"""Neighbours, the density tree, Ward, mixtures, consensus and prototypes."""

import numpy as np
import pytest
from naive import families as naive

from covey.algorithms.consensus import agreements, consensus
from covey.algorithms.density import DensityTree
from covey.algorithms.mixture import Mixture, MixtureFitter
from covey.algorithms.neighbours import Neighbours
from covey.algorithms.prototypes import NearestPrototype, fit_prototypes
from covey.algorithms.spectral import spectral_coordinates
from covey.algorithms.ward import WardTree
from covey.metrics import adjusted_rand_score

SHAPES = ["spherical", "diagonal", "tied", "full"]


def blobs(count, width, k=3, spread=5):
    random = np.random.default_rng(count)
    labels = np.arange(count) % k
    return spread * random.normal(size=(k, width))[labels] + random.normal(
        size=(count, width)
    ), labels


def rings(count=600):
    random = np.random.default_rng(0)
    labels, angles = np.arange(count) % 2, random.uniform(0, 2 * np.pi, count)
    radii = 1 + labels + random.normal(0, 0.05, count)
    return np.c_[np.cos(angles), np.sin(angles)] * radii[:, None], labels


@pytest.mark.parametrize(
    ("count", "width"), [(6, 1), (32, 2), (33, 2), (65, 9), (300, 3), (257, 20)]
)
@pytest.mark.parametrize("ties", [False, True])
def test_neighbours_and_their_tree_are_exact(count, width, ties):
    points, _ = blobs(count, width)
    points = np.round(points / 2) if ties else points
    neighbours, apart = Neighbours(points, 5), naive.distances(points)
    expected = np.sort(apart)[:, 1:6]
    assert np.take_along_axis(apart, neighbours.index, 1) == pytest.approx(expected, abs=1e-4)
    assert (neighbours.index != np.arange(count)[:, None]).all()
    unit = expected.sum() / neighbours.distance.sum()
    for rank in (2, 5):
        lengths = neighbours.spanning_tree(rank)[1] * unit
        assert lengths == pytest.approx(naive.spanning_lengths(points, rank), abs=1e-4)


def test_ward_equals_its_twin_with_weights():
    points, _ = blobs(24, 3, spread=1)
    weights = np.random.default_rng(1).uniform(0.2, 3, 24)
    for k in (2, 5, 11):
        assert (
            adjusted_rand_score(naive.ward(points, weights, k), WardTree(points, weights).cut(k))
            == 1
        )


def test_ward_copes_with_repeated_rows():
    points = np.repeat(np.eye(3), 40, axis=0)
    assert adjusted_rand_score(np.repeat([0, 1, 2], 40), WardTree(points, np.ones(120)).cut(3)) == 1


def test_density_parts_rings_and_sees_no_band_in_a_ring():
    points, truth = rings()
    tree = DensityTree(Neighbours(points, 4), 4)
    assert adjusted_rand_score(truth, tree.cut(2)) == 1
    assert tree.isolation(tree.cut(2)).min() > 1 > tree.isolation(tree.cut(3)).min()


def test_the_second_spectral_mode_parts_rings():
    points, truth = rings()
    cells = WardTree(points, np.ones(len(points))).cut(100)
    modes = spectral_coordinates(Neighbours(points, 10).index, cells, 2)
    assert adjusted_rand_score(truth, modes[:, 1] > 0) == 1


@pytest.mark.parametrize("shape", SHAPES)
def test_a_mixture_step_equals_its_twin(shape):
    points, labels = blobs(150, 3, spread=1)
    fit = MixtureFitter(points, np.ones(150), shape, 0.01 * np.eye(3)).fit(labels, 1)
    densities = naive.mixture_densities(points, labels, shape, 0.01)
    assert fit.log_likelihood == pytest.approx(np.log(densities.sum(axis=1)).sum(), rel=1e-6)
    placed = fit.mixture.predict(points)
    assert (placed.labels == densities.argmax(axis=1)).all()
    assert (placed.labels == fit.labels).all()
    odds = np.exp(-(fit.mixture.distances(points) ** 2) / 2) / densities
    assert odds == pytest.approx(odds[0, 0])


@pytest.mark.parametrize("shape", SHAPES)
def test_a_mixture_recovers_from_a_poor_start_whatever_the_unit_of_weight(shape):
    points, truth = blobs(300, 4, spread=15)
    start = np.where(np.arange(300) < 150, truth, np.arange(300) // 3 % 3)
    fits = [
        MixtureFitter(points + 1e6, np.full(300, unit), shape, 1e-6 * np.eye(4)).fit(start)
        for unit in (1, 1e9)
    ]
    assert adjusted_rand_score(truth, fits[0].labels) == 1
    assert fits[0].bic == pytest.approx(fits[1].bic)


def test_consensus_outvotes_each_partitions_own_errors():
    truth = np.arange(300) % 3
    partitions = [np.where(np.arange(300) // 30 == at, (truth + 1) % 3, truth) for at in range(4)]
    assert adjusted_rand_score(truth, consensus(partitions, np.ones(300))) == 1
    expected = adjusted_rand_score(*partitions[:2])
    assert agreements(partitions, np.ones(300))[0, 1] == pytest.approx(expected, abs=0.01)


def test_prototypes_follow_rings_and_doubt_the_gap():
    points, truth = rings()
    predictor = fit_prototypes(points, truth, 0)
    assert (predictor.predict(points).labels == truth).all()
    assert len(predictor.prototypes) <= len(points) / 5
    on_ring, between = predictor.predict(np.array([[2.0, 0], [1.5, 0]])).margin
    assert on_ring > 0.6 > 0.3 > between


def test_predictors_refuse_fields_that_disagree():
    with pytest.raises(ValueError, match="square factor"):
        Mixture(np.zeros((2, 3)), np.zeros((2, 2, 2)), np.zeros(2))
    with pytest.raises(ValueError, match="Each group"):
        NearestPrototype(np.zeros((2, 3)), np.array([0, 2]))


def test_no_prototype_is_a_row():
    points = np.random.default_rng(0).standard_cauchy((300, 3))
    prototypes = fit_prototypes(points, (points[:, 0] > 0).astype(int), 0).prototypes
    assert np.abs(prototypes[:, None] - points).max(axis=2).min() > 1e-6
