"""--min-size, --max-size, --equal-size, --balance and --together, from a table to new rows."""

import sqlite3

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score

import covey
from covey.errors import CoveyError
from covey.pipeline import clustering
from covey.selection import search


def shops(count=600, seed=0):
    """Blobs with 60%, 35% and 5% of the rows."""
    random = np.random.default_rng(seed)
    blob = np.searchsorted([0.6, 0.95], (np.arange(count) + 0.5) / count)
    x, y = (random.normal(size=(count, 2)) + np.array([[0, 0], [9, 1], [3, 9]])[blob]).T
    return pl.DataFrame(
        {
            "x": x,
            "y": y,
            "work": random.lognormal(0, 1, count) * (1 + blob),
            "w": random.uniform(0.5, 2, count) * (3 - blob),
            "street": [f"s{n}" for n in np.arange(count) // 7],
        }
    )


TABLE = shops()


def fit(table=TABLE, **options):
    return covey.cluster(table, **{"use": "x,y", "method": "kmeans"} | options)


def shares(result, sizes=None):
    totals = np.bincount(result.labels, sizes)
    return totals / totals.sum()


def are_together(values, labels):
    return len(set(zip(values, labels, strict=True))) == len(set(values))


@pytest.mark.parametrize(
    "method", ["auto", "kmeans", "minibatch", "ratio", "mixture", "density", "ward", "medoids"]
)
def test_every_method_keeps_the_limits_and_so_does_its_model(method, tmp_path):
    result = fit(k=3, method=method, min_size="20%", max_size=270)
    sizes = np.bincount(result.labels)
    assert len(sizes) == 3 and sizes.min() >= 120 and sizes.max() <= 270
    result.model.save(tmp_path / "model.covey")
    model = covey.load(tmp_path / "model.covey")
    assert (model.predict(TABLE) == result.labels).all()
    assert np.bincount(model.predict(shops(seed=1))) == pytest.approx(sizes, abs=45)
    if method != "medoids":
        with sqlite3.connect(":memory:") as database:
            database.execute("CREATE TABLE data (x, y)")
            database.executemany("INSERT INTO data VALUES (?, ?)", TABLE["x", "y"].rows())
            answers = database.execute(covey.sql(model, dialect="sqlite")).fetchall()
        assert [answer[0] for answer in answers] == result.labels.tolist()


def test_limits_that_hold_already_change_nothing():
    assert (fit(k=3, min_size=10, max_size="70%").labels == fit(k=3).labels).all()


def test_equal_groups_differ_by_one_row_at_most():
    assert set(np.bincount(fit(k=7, equal_size=True).labels)) == {85, 86}


def test_equal_rows_are_divided_if_they_must_be():
    table = TABLE.select(pl.col("x", "y").truediv(6).round())
    assert set(np.bincount(fit(table, k=4, equal_size=True).labels)) == {150}


def test_k_follows_from_the_limits():
    assert shares(fit(method="auto", max_size="8%")).max() <= 0.08
    result = fit(k="2..8", min_size="22%", max_size="30%")
    assert result.k == 4 and "The limits allow only -k 4." in result.summary()["notes"]


def test_k_is_chosen_for_the_equal_groups_and_not_the_natural_ones():
    centres = np.repeat([[0, 0], [0, 0], [20, 0], [0, 20]], 100, axis=0)
    points = np.random.default_rng(0).normal(size=(400, 2)) + centres
    assert covey.cluster(points, k="2..5", equal_size=True).k == 4


def test_a_slight_limit_leaves_rings_as_rings():
    points, truth = make_circles((310, 290), noise=0.03, factor=0.4, random_state=0)
    result = covey.cluster(points, k=2, equal_size=True)
    assert set(np.bincount(result.labels)) == {300}
    assert adjusted_rand_score(truth, result.labels) > 0.9


def test_balance_counts_a_column_which_then_only_describes():
    result = covey.cluster(TABLE["x", "y", "work"], k=5, balance="work")
    assert shares(result, TABLE["work"]) == pytest.approx(0.2, rel=0.002)
    assert result.model.columns == ["x", "y"]
    totals = np.bincount(fit(k=5, balance="work", min_size=250, max_size=320).labels, TABLE["work"])
    assert totals.min() >= 250 and totals.max() <= 320


def test_under_weights_a_share_is_of_the_weight_and_a_number_counts_rows():
    assert shares(fit(k=3, weight="w", min_size="25%"), TABLE["w"]).min() >= 0.25
    assert np.bincount(fit(k=3, weight="w", min_size=150).labels).min() >= 150
    both = shares(fit(k=3, weight="w", balance="work"), TABLE["w"] * TABLE["work"])
    assert both == pytest.approx(1 / 3, rel=0.002)


def test_rows_stay_together_in_the_fit_and_in_new_rows(tmp_path):
    table = TABLE.with_columns(street=TABLE["street"].shuffle(0).scatter(range(5), None))
    result = fit(table, k=3, together="street")
    assert are_together(table["street"][5:], result.labels[5:])
    result.model.save(tmp_path / "model.covey")
    assert (covey.predict(tmp_path / "model.covey", table).labels == result.labels).all()
    assert not are_together(table["street"][5:], result.model.predict(table["x", "y"])[5:])
    with pytest.raises(CoveyError, match="keeps rows together"):
        covey.sql(result.model)


@pytest.mark.parametrize("engine", ["memory", "disk"])
def test_all_limits_hold_on_all_rows_of_a_table_that_is_sampled(engine, monkeypatch, tmp_path):
    for module in (search, clustering):
        monkeypatch.setattr(module, "SEARCH_ROWS", 800)
    table, path = shops(6001), tmp_path / "shops.parquet"
    table.write_parquet(path)
    assert set(np.bincount(fit(path, k=4, equal_size=True, engine=engine).labels)) == {1500, 1501}
    limits = {"balance": "work", "together": "street", "min_size": "22%", "max_size": "27%"}
    result = fit(path, k=4, weight="w", engine=engine, **limits)
    found = shares(result, table["w"] * table["work"])
    assert found.min() >= 0.22 and found.max() <= 0.27
    assert are_together(table["street"], result.labels)


THREE = TABLE.with_columns(part=pl.int_range(600) // 200)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 6, "min_size": "20%"}, "6 x 120 is 720 rows, and the table has 600.*at most 5"),
        ({"k": "2..3", "max_size": 150}, "3 x 150 is 450 rows.*at least 4 groups"),
        ({"min_size": 100, "max_size": 50}, "at least 100 and at most 50 rows"),
        ({"min_size": 250, "max_size": 280}, "2 x 280 is 560 rows"),
        ({"k": 4, "together": "part"}, '3 values of "part" cannot fill 4 groups'),
        ({"together": "part", "max_size": 199}, '"part" = "0" has 200 rows'),
        ({"k": 2, "together": "part", "max_size": 350}, "nearest had 200 to 400"),
        ({"k": 200, "balance": "work"}, "each of 200 equal groups"),
        ({"balance": "x"}, "negative"),
        ({"balance": "street"}, "holds no numbers"),
        ({"together": "stret"}, 'Did you mean "street"'),
        ({"max_size": "big"}, "--max-size cannot be big"),
        ({"weight": "w", "min_size": 5, "max_size": "60%"}, "both as shares"),
        ({"method": "buddy", "equal_size": True}, "no effect on buddy"),
    ],
)
def test_impossible_limits_are_refused_with_the_reason(options, message):
    with pytest.raises(CoveyError, match=message):
        fit(THREE, **options)


def test_update_will_not_break_the_limits():
    with pytest.raises(CoveyError, match="would break the limits"):
        covey.update(fit(k=3, equal_size=True).model, TABLE)


def test_each_solution_keeps_the_limits():
    solutions = fit(k="2..6", min_size="19%").solutions
    assert list(solutions) == [2, 3, 4, 5]
    assert all(shares(each).min() >= 0.19 for each in solutions.values())


def test_a_split_parts_no_rows_that_stay_together():
    result = fit(k=3, together="street")
    split = result.split(0)
    assert split.k == 4 and are_together(TABLE["street"], split.labels)
    assert (split.model.predict(TABLE) == split.labels).all()
    assert (covey.revise(result.model, TABLE, split=0).labels == split.labels).all()


def test_large_units_are_not_scattered_for_the_last_percent():
    """Evening these out to 0.1% would add half to the sum of squares."""
    ratios = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        points, work = random.normal(size=(98, 2)), np.ceil(random.lognormal(5, 0.7, 98))
        table = pl.DataFrame(points, ["x", "y"]).with_columns(work=work)
        options = {"k": 9, "method": "kmeans", "use": "x,y", "balance": "work"}
        even, loose = (
            covey.cluster(table, **options, **limits).labels
            for limits in ({}, {"min_size": "10.5%", "max_size": "11.7%"})
        )
        assert np.bincount(even, work) == pytest.approx(work.sum() / 9, rel=0.011)
        errors = [
            work @ ((points - means(points, each, work)) ** 2).sum(1) for each in (even, loose)
        ]
        ratios.append(errors[0] / errors[1])
    assert np.mean(ratios) < 1.25


def means(points, labels, weights):
    """The weighted mean of each row's group."""
    sums = np.column_stack([np.bincount(labels, column * weights) for column in points.T])
    return (sums / np.bincount(labels, weights)[:, None])[labels]
