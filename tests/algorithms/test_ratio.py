import numpy as np
import pytest
from naive import ratio as naive

from covey.algorithms.ratio import lower_ratio


def uneven(seed, weighted=False):
    """A large and a small group that overlap, on which D has something to say."""
    random = np.random.default_rng(seed)
    points = random.normal(size=(40, 3)) + np.repeat([[0, 0, 0], [3, 0, 0]], [32, 8], axis=0)
    weights = random.uniform(0.2, 3.0, 40) if weighted else np.ones(40)
    return points, points[random.choice(40, 3, replace=False)], weights


@pytest.mark.parametrize("distance", ["squared", "plain"])
@pytest.mark.parametrize(("seed", "weighted"), [(0, False), (1, False), (2, True)])
def test_it_makes_the_naive_twins_moves_and_the_ratio_never_rises(distance, seed, weighted):
    points, start, weights = uneven(seed, weighted)
    labels, path = naive.descend(points, start, weights, plain=distance == "plain")
    fit = lower_ratio(points, start, weights, distance)
    assert fit.labels.tolist() == labels.tolist()
    assert [fit.history[0], fit.history[-1]] == pytest.approx([path[0], path[-1]])
    assert len(fit.history) > 1
    assert (np.diff(fit.history) < 0).all()


def test_holding_d_constant_changes_the_assignments():
    points, start, weights = uneven(0)
    held, _ = naive.descend(points, start, weights, hold_d=True)
    fit = lower_ratio(points, start)
    assert (fit.labels != held).any()
    assert fit.history[-1] < naive.ratio(points, held, weights, plain=False)


def test_a_new_row_joins_the_group_where_it_raises_the_ratio_least():
    points, start, weights = uneven(3)
    fit = lower_ratio(points, start)
    new = np.random.default_rng(0).normal(1.0, 1.5, size=(50, 3))
    slight = np.r_[weights, 1e-5]
    expected = [
        np.argmin(
            [naive.ratio(np.r_[points, [x]], np.r_[fit.labels, c], slight, False) for c in range(3)]
        )
        for x in new
    ]
    assert fit.predictor.predict(new).labels.tolist() == expected
    assert fit.predictor.predict(points).labels.tolist() == fit.labels.tolist()


def test_no_group_is_drained_below_the_least_share():
    points = np.r_[np.linspace(0, 1, 30), np.linspace(9, 10, 10)][:, None]
    start = np.array([[0.0], [1.0]])
    assert np.bincount(lower_ratio(points, start).labels).min() == 10
    assert np.bincount(lower_ratio(points, start, min_share=0.3).labels).min() >= 12


def test_a_far_origin_changes_nothing():
    points, start, _ = uneven(4)
    assert (
        lower_ratio(points + 1e7, start + 1e7).labels == lower_ratio(points, start).labels
    ).all()
