"""The four published methods, through the whole job."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from browser import browser, visit  # noqa: F401
from naive import buddy as naive
from naive.pipeline import pipeline

import covey
from covey.metrics import adjusted_rand_score


def measurements(rows=240):
    """Three groups in a, b and c, beside a column of noise and an unrelated category."""
    random = np.random.default_rng(0)
    truth = random.integers(3, size=rows)
    values = random.normal(size=(rows, 4)) + 7 * np.eye(4)[truth]
    table = pl.DataFrame(values * [1, 10, 100, 1], ["a", "b", "c", "noise"])
    return table.with_columns(shop=random.choice(["north", "south", "west"], rows)), truth


def messages(rows=45):
    texts = [f" <b>{'word ' * (row * 7 % rows)}é{row}" for row in range(rows)]
    return pl.DataFrame({"team": ["red", "blue", "green"] * (rows // 3), "text": texts})


@pytest.mark.parametrize(
    ("method", "options", "shown"),
    [
        ("minibatch", {}, ["Inertia by number of", "elbow", "2 of 7 principal components"]),
        ("crow", {}, ["Best fitness by iteration", "higher fitness without it"]),
        ("ratio", {}, ["Calinski-Harabasz by number of", "squared distances"]),
        ("ratio", {"distance": "plain"}, ["plain distances"]),
    ],
)
def test_the_groups_are_found_reported_and_saved(method, options, shown, tmp_path):
    table, truth = measurements()
    result = covey.cluster(table, method=method, use="*", out=tmp_path, **options)
    assert adjusted_rand_score(truth, result.labels) > 0.95
    assert (covey.load(tmp_path / "model.covey").predict(table) == result.labels).all()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert [words for words in shown if words not in page] == []


@pytest.mark.parametrize("components", [2, 3])
def test_minibatch_agrees_with_the_naive_pipeline(components):
    table = measurements()[0].drop("shop")
    result = covey.cluster(table, method="minibatch", components=components)
    expected = pipeline(table.to_numpy(), range(2, 11), components)
    assert adjusted_rand_score(expected, result.labels) > 0.98


def test_crow_needs_only_the_columns_it_kept():
    table, _ = measurements()
    result = covey.cluster(table, method="crow")
    assert result.columns == ["a", "b", "c"]
    assert (result.predict(table["a", "b", "c"]) == result.labels).all()
    assert "noise" in covey.cluster(table, method="crow", all_columns=True, k=3).columns


@pytest.mark.parametrize("method", ["minibatch", "crow", "ratio"])
def test_a_single_column_and_a_given_k(method):
    values = np.random.default_rng(0).normal(size=(60, 1)) + np.repeat([[0], [20]], 30, axis=0)
    assert np.bincount(covey.cluster(values, k=2, method=method).labels).tolist() == [30, 30]


def test_ratios_rule_runs_as_sql():
    table = pl.DataFrame(np.random.default_rng(0).lognormal(size=(200, 2)), ["a", "b"])
    result = covey.cluster(table, k=3, method="ratio")
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table data (a real, b real)")
        database.executemany("insert into data values (?, ?)", table.rows())
        placed = database.execute(covey.sql(result.model, "sqlite")).fetchall()
    assert [row[0] for row in placed] == result.labels.tolist()


def test_buddy_labels_every_level_of_the_text_as_written(tmp_path):
    table = messages()
    table.write_csv(tmp_path / "messages.csv")
    covey.cluster(tmp_path / "messages.csv", method="buddy", levels=3, out=tmp_path / "out")
    written = pl.read_csv(tmp_path / "out" / "labels.csv")
    weights = list(map(naive.weight, table["text"]))
    assert written["text_weight"].to_list() == weights
    for level, groups in enumerate(naive.groups_by_level(weights, 3), 1):
        assert written[f"level_{level}"].to_list() == naive.labels(groups)
    model = covey.load(tmp_path / "out" / "model.covey")
    assert model.predict(tmp_path / "messages.csv").tolist() == written["cluster"].to_list()
    tree = json.loads((tmp_path / "out" / "summary.json").read_text())["tree"]
    assert [node["size"] for node in tree[:6]] == [22, 23, 11, 11, 11, 12]
    assert (tree[0]["lowest_weight"], tree[-1]["highest_weight"]) == (min(weights), max(weights))


def test_buddy_adds_columns_and_sets_blank_rows_aside():
    table = pl.concat([messages(), pl.DataFrame({"team": [None], "text": [None]})])
    result = covey.cluster(table, k=9, method="buddy", use="team,text", branches=3)
    weights = [naive.weight(team) + naive.weight(text) for team, text in messages().rows()]
    assert result.labels.tolist() == [*naive.labels(naive.groups_by_level(weights, 2, 3)[-1]), -1]
    assert (result.predict(table) == result.labels).all()
    assert set(result.added_columns().row(-1)) == {None}


def test_buddy_says_where_ties_were_split():
    result = covey.cluster(messages(), method="buddy", use="team", levels=3)
    assert len(set(result.names)) == 8
    assert "weigh the same" in result.caveats[1]


def test_buddy_writes_its_levels_to_a_database(tmp_path):
    url = f"sqlite:///{tmp_path / 'out.db'}"
    covey.cluster(messages(), method="buddy", levels=2, labels=url, labels_table="slices")
    with closing(sqlite3.connect(tmp_path / "out.db")) as database:
        counts = database.execute("select count(*) from slices group by level_1").fetchall()
    assert counts == [(22,), (23,)]


def test_buddys_page_draws_the_nested_pie_and_keeps_text_as_text(tmp_path, visit):  # noqa: F811
    covey.cluster(messages(), method="buddy", levels=3, out=tmp_path)
    seen = visit((tmp_path / "report.html").as_uri())
    seen.wait_for_charts()
    assert seen.page.locator("[data-chart=pie] .mark-arc path").count() == 2 + 4 + 8
    assert seen.page.locator(".tree td", has_text="<b>").count() == 8
    assert seen.errors == seen.requests == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "buddy", "levels": 6}, "largest allowed is 5"),
        ({"method": "buddy", "levels": 0}, "whole number from 1"),
        ({"method": "buddy", "k": 3}, "-k does not fit"),
        ({"method": "buddy", "min_size": 3}, "no effect on buddy"),
        ({"method": "crow", "awareness": 2}, "from 0 to 1"),
        ({"method": "crow", "fitness": "best"}, "no fitness"),
        ({"method": "ratio", "distance": "cosine"}, "squared, plain"),
        ({"components": 3}, "Add --method minibatch"),
    ],
)
def test_a_wrong_option_is_refused_with_its_remedy(options, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.cluster(messages(), **options)
