"""Screening saves work where it is chosen. `test_assignment.py` checks its labels at any scale."""

import numpy as np
import pytest
from naive import kmeans as naive

from covey.algorithms.lloyd import lloyd
from covey.engines import screening
from covey.engines.memory import MemoryRows

K = 200


def cloud(decay, rows=780):
    random = np.random.default_rng(0)
    rotation = np.linalg.qr(random.normal(size=(48, 48)))[0]
    return random.normal(size=(rows, 48)) * decay ** np.arange(48) @ rotation


@pytest.fixture
def offers(monkeypatch):
    """For each call of the kernel: the columns, the pairs tried, and those that survived."""
    calls, kernel = [], screening.screen

    def counted(table, rows, count, centres, order, *rest):
        survivors = kernel(table, rows, count, centres, order, *rest)
        calls.append((table[2].shape[1], count * len(order), survivors))
        return survivors

    monkeypatch.setattr(screening, "screen", counted)
    return calls


def check_loop(points, iterations):
    rows = MemoryRows(points)
    found = lloyd(rows, points[:K] - rows.origin, iterations)
    expected = naive.lloyd(points, points[:K], found.iterations)
    np.testing.assert_allclose(found.centres + rows.origin, expected, atol=1e-8)
    return found.iterations


@pytest.mark.parametrize(("decay", "is_projected"), [(0.85, True), (1.0, False)])
def test_few_pairs_are_measured_in_full(decay, is_projected, offers):
    points = cloud(decay)
    iterations = check_loop(points, 8)
    columns, pairs, survivors = np.array(offers).T
    assert (columns.max() <= 24) == is_projected
    assert pairs.sum() < 0.8 * iterations * len(points) * K
    assert survivors.sum() < 0.02 * pairs.sum()


def test_screening_is_given_up_where_it_rules_out_too_little(offers):
    points = cloud(1.0)
    points[::2, 0] += 1e4  # Half of the rows are too far from the origin for int16.
    assert check_loop(points, 3) == 3
    assert len(offers) <= 2


@pytest.mark.parametrize("scale", [1e-12, 1.0, 1e12])
def test_a_projection_overstates_no_distance(scale):
    points = cloud(0.5, 300) * scale
    projected = screening.project(points, screening.choose_basis(points[:50], points))
    lengths = np.square(points).sum(axis=1)
    slack = 1.5 * screening.STRETCH * (lengths[:, None] + lengths)
    squared = naive.squared_distances(points, points)
    assert projected.shape[1] < 48
    assert (naive.squared_distances(projected, projected) <= squared + slack).all()
