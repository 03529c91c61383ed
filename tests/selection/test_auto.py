"""The default search, and the mixture, density and graph methods by themselves."""

import numpy as np
import pytest

import covey
from covey.engines.threads import thread_limit
from covey.errors import CoveyError
from covey.features import Feature
from covey.metrics import adjusted_rand_score
from covey.selection import auto
from covey.selection.base import SearchInput
from covey.selection.feature_selection import uninformative_columns
from covey.selection.registry import METHODS

EACH_METHOD = pytest.mark.parametrize("method", ["auto", "mixture", "density", "graph"])


def posed(points, kinds=None, **choices):
    kinds = kinds or ["quantity"] * points.shape[1]
    return SearchInput(points, [Feature(f"x{j}", kind) for j, kind in enumerate(kinds)], **choices)


def blobs(sizes, width, seed=0):
    """Unit Gaussians on a turned grid, ten apart."""
    random = np.random.default_rng(seed)
    truth = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    side = int(np.ceil(len(sizes) ** 0.5))
    turn = np.linalg.qr(random.normal(size=(width, 2)))[0].T
    return 10 * np.c_[truth % side, truth // side] @ turn + random.normal(
        size=(len(truth), width)
    ), truth


def crescents(count=500):
    random = np.random.default_rng(0)
    truth, angles = np.arange(count) % 2, random.uniform(0, np.pi, count)
    arcs = np.c_[np.cos(angles) + truth, np.sin(angles) * (1 - 2 * truth) + truth / 2]
    return arcs + random.normal(0, 0.06, (count, 2)), truth


def assert_found(search_result, truth):
    assert search_result.predictor.k == truth.max() + 1
    assert adjusted_rand_score(truth, search_result.labels) > 0.98


@pytest.mark.parametrize(
    ("sizes", "width"),
    [
        ([20] * 3, 2),
        ([100] * 2, 5),
        ([60] * 7, 3),
        ([500, 200, 50, 25], 6),
        ([50] * 4, 60),
        ([40] * 25, 2),
    ],
)
@pytest.mark.parametrize("seed", [0, 1])
def test_clean_blobs_give_their_k(sizes, width, seed):
    points, truth = blobs(sizes, width, seed)
    assert_found(auto.search(posed(points, seed=seed)), truth)


@EACH_METHOD
def test_the_result_holds_together(method):
    points, truth = blobs([80] * 4, 3)
    search_result = METHODS[method].load_search()(posed(points))
    assert_found(search_result, truth)
    assert (search_result.predictor.predict(points).labels == search_result.labels).all()
    assert [one.k < 4 for one in search_result.runners_up] == [True, False]
    assert all(len(one.labels) == len(points) for one in search_result.partitions_by_k)
    assert search_result.curves[0].marks == {"chosen": 4}


@pytest.mark.parametrize("method", ["auto", "density", "graph"])
def test_crescents_are_followed(method):
    points, truth = crescents()
    assert_found(METHODS[method].load_search()(posed(points)), truth)


def test_groups_that_differ_in_proportion_show_through_size():
    random = np.random.default_rng(0)
    truth = np.arange(400) % 2
    points = random.normal(size=(400, 1)) + random.normal(0, 0.05, (400, 5))
    assert_found(auto.search(posed(points + np.outer(truth, [0.2, -0.2, 0.2, -0.2, 0]))), truth)


def test_a_small_far_group_is_kept_from_a_large_table():
    points, truth = blobs([4000] * 3, 5)
    points[:15], truth[:15] = np.random.default_rng(1).normal(40, 1, (15, 5)), 3
    search_result = auto.search(posed(points))
    assert_found(search_result, truth)
    assert np.bincount(search_result.labels).min() == 15
    # With room for three groups only, the large ones come first.
    assert np.bincount(auto.search(posed(points, k=(3, 3))).labels).min() > 3900


def test_one_cloud_beside_a_small_far_group_stays_whole():
    points, truth = blobs([1500], 4)
    points[:12], truth[:12] = np.random.default_rng(1).normal(25, 1, (12, 4)), 1
    assert_found(auto.search(posed(points)), truth)


def test_outliers_form_no_cluster():
    points, truth = blobs([150] * 3, 4)
    points[:5] = np.random.default_rng(1).normal(0, 80, (5, 4))
    search_result = auto.search(posed(points))
    assert search_result.predictor.k == 3
    assert adjusted_rand_score(truth[5:], search_result.labels[5:]) == 1


@pytest.mark.parametrize("width", [1, 2, 8])
def test_one_cloud_gets_a_few_even_slices(width):
    points = np.random.default_rng(width).normal(size=(500, width)) * np.linspace(3, 1, width)
    sizes = np.bincount(auto.search(posed(points)).labels)
    assert 2 <= len(sizes) <= 4
    assert sizes.min() > 75


@EACH_METHOD
@pytest.mark.parametrize("k", [(1, 1), (2, 2), (5, 7), (15, 15)])
def test_k_is_honoured(method, k):
    search_result = METHODS[method].load_search()(posed(blobs([70] * 4, 4)[0], k=k))
    assert k[0] <= len(np.unique(search_result.labels)) == search_result.predictor.k <= k[1]


@EACH_METHOD
def test_the_least_share_is_honoured(method):
    points, _ = blobs([200, 200, 15], 2)
    assert (
        np.bincount(METHODS[method].load_search()(posed(points, min_share=0.1)).labels).min()
        >= 0.1 * 415
    )
    with pytest.raises(CoveyError, match="min-size"):
        METHODS[method].load_search()(posed(points, k=(3, 3), min_share=0.4))


@EACH_METHOD
def test_rows_of_no_weight_and_the_unit_of_weight_change_nothing(method):
    points, truth = blobs([80] * 4, 2)
    weights = (truth < 3) * np.random.default_rng(0).uniform(0.5, 2, len(truth))
    findings = [
        METHODS[method].load_search()(posed(points, weights=weights * unit)) for unit in (1, 2**20)
    ]
    assert findings[0].predictor.k == 3
    assert (findings[0].labels == findings[1].labels).all()


@EACH_METHOD
@pytest.mark.parametrize(
    "points", [np.eye(2), np.eye(3), np.arange(5.0)[:, None], np.eye(3).repeat(30, 0)]
)
def test_tiny_and_tied_tables(method, points):
    assert len(np.unique(METHODS[method].load_search()(posed(points)).labels)) >= 2
    with pytest.raises(CoveyError, match="differ"):
        METHODS[method].load_search()(posed(points, k=(6, 6)))


def test_the_thread_count_changes_nothing():
    data = posed(np.random.default_rng(0).lognormal(size=(400, 5)))
    with thread_limit(1):
        alone = auto.search(data)
    with thread_limit(4):
        assert (auto.search(data).labels == alone.labels).all()


def test_noise_columns_are_left_out_unless_the_user_chose_them():
    points, truth = crescents()
    random = np.random.default_rng(1)
    points = np.c_[points, random.normal(size=(500, 20)), random.uniform(-2, 2, (500, 20))]
    search_result = auto.search(posed(points))
    assert len(search_result.left_out) >= 36
    assert not {"x0", "x1"} & set(search_result.left_out)
    assert_found(search_result, truth)
    assert uninformative_columns(posed(points, keep_columns=True)) == {}


def test_row_order_and_columns_left_out_change_no_label():
    random = np.random.default_rng(0)
    points = random.lognormal(size=(300, 1)) + random.normal(size=(300, 5))
    order = random.permutation(300)
    noisy = np.c_[points, random.normal(size=(300, 3))][order]
    assert (auto.search(posed(noisy)).labels == auto.search(posed(points)).labels[order]).all()


def test_a_column_with_a_gap_stays_though_it_is_unrelated():
    points = np.random.default_rng(0).normal(size=(400, 6))
    points[:200, 2] += 6
    assert set(uninformative_columns(posed(points))) == {"x0", "x1", "x3", "x4", "x5"}


def test_among_quantities_only_a_related_category_forms_groups():
    points, truth = blobs([100] * 3, 3)
    coin = np.random.default_rng(1).integers(2, size=300)
    data = posed(np.c_[points, coin, truth == 0], ["quantity"] * 3 + ["yes/no"] * 2)
    assert list(uninformative_columns(data)) == ["x3"]


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_gaussian_groups_are_not_merged(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(5, size=1500)
    directions = np.linalg.qr(random.normal(size=(12, 12)))[0][:5]
    points = directions[truth] * 2.6 + random.normal(size=(1500, 12))
    assert covey.cluster(points).k == 5


@pytest.mark.parametrize("seed", range(3))
def test_classes_of_yes_no_answers_are_not_split_by_one_answer(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=600)
    chances = np.where(np.arange(12) % 3 == np.arange(3)[:, None], 0.9, 0.1)
    result = covey.cluster((random.random((600, 12)) < chances[truth]).astype(int))
    assert result.k == 3
    assert covey.metrics.adjusted_rand_score(truth, result.labels) > 0.95
