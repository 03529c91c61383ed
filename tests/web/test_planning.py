"""What the page shows of a table is what a run then does with it."""

import shlex

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import covey
from covey.cli.main import app
from covey.web.form_fields import JOBS
from covey.web.planning import describe_table, run_keywords
from covey.web.uploads import Upload

TRACK = {"id": "town", "time": "year"}


@pytest.fixture(scope="module")
def towns():
    """A panel of 30 towns in three years."""
    random = np.random.default_rng(0)
    rows = [
        (f"T{town}", year, "NS"[town % 2], *random.normal([20 + 9 * (town % 3), 30, 40]).round(2))
        for town in range(30)
        for year in (2020, 2021, 2022)
    ]
    frame = pl.DataFrame(rows, ["town", "year", "coast", "rice", "yam", "fish"], orient="row")
    return Upload("towns.csv", frame.write_csv().encode())


def shown(upload, filled, job="cluster"):
    return describe_table(upload, JOBS[job].options, filled)


def forming(plan):
    return [column["name"] for column in plan["columns"] if column["use"] == "cluster"]


def button(parts):
    [control] = [part for part in parts if isinstance(part, dict)]
    return control


@pytest.mark.parametrize(
    ("job", "filled", "expected"),
    [
        ("track", TRACK, ["rice", "yam", "fish"]),
        ("track", TRACK | {"category": ["coast"]}, ["rice", "yam", "fish"]),
        ("track", TRACK | {"use": ["coast"], "ignore": ["yam"]}, ["coast", "rice", "fish"]),
        ("cluster", {"by": "mix", "ignore": ["year"]}, ["rice", "yam", "fish"]),
        (
            "cluster",
            {"adjust_for": ["coast"], "describe": ["town", "year"]},
            ["rice", "yam", "fish"],
        ),
    ],
)
def test_the_columns_shown_are_those_that_the_run_uses(towns, job, filled, expected):
    _, function, options = JOBS[job]
    chosen = run_keywords(towns, options, filled | {"k": "2", "method": "kmeans"})
    assert (
        forming(shown(towns, filled, job)) == function(towns.open(), **chosen).columns == expected
    )


def test_the_parts_of_a_mix_are_told_apart_from_other_columns_that_form_groups(towns):
    filled = {"use": ["coast"], "ignore": ["year", "town"]}
    plan = shown(towns, filled | {"by": "mix"})
    assert forming(plan) == ["coast", *plan["parts"]] == ["coast", "rice", "yam", "fish"]
    assert shown(towns, filled)["parts"] == []


def test_a_new_kind_leaves_the_role_as_it_was(shops):
    upload = Upload("shops.csv", shops.replace(b"side", b"class"))
    plan = shown(upload, {"category": ["shop", "class"], "ordered": ["milk"]})
    assert forming(plan) == ["bread", "milk", "fruit"]
    assert (plan["name_column"], plan["columns"][2]["role"]) == ("shop", "ordered")


def test_wishes_for_columns_that_are_not_there_are_passed_over(shops):
    plan = shown(
        Upload("shops.csv", shops), {"header": "none", "ignore": ["milk"], "use": ["side"]}
    )
    assert (plan["fault"], plan["rows"]) == ([], 91)


@pytest.mark.parametrize(
    ("job", "filled", "field"),
    [
        ("cluster", {"where": "nonsense"}, "where"),
        ("cluster", {"rows": "town"}, "rows"),
        ("track", {}, "id"),
    ],
)
def test_a_refused_setting_leaves_the_table_and_its_roles_in_view(towns, job, filled, field):
    plan = shown(towns, filled | {"ignore": ["yam"]}, job)
    assert next(part for part in plan["fault"] if isinstance(part, dict))["field"] == field
    assert (plan["rows"], "rice" in forming(plan), "yam" in forming(plan)) == (90, True, False)


def test_a_long_table_can_be_pivoted_or_followed_by_one_button(prices):
    upload = Upload("prices.csv", prices)
    pivot, follow = map(button, shown(upload, {"where": "year > 2020"})["advice"])
    assert pivot["settings"]["where"] is None
    assert {name: value for name, value in pivot["settings"].items() if value} == {
        "rows": "shop",
        "items": "item",
        "values": "price",
        "lines": "year > 2020",
    }
    assert shown(upload, pivot["settings"])["rows"] == 20
    for earlier in ({}, pivot["settings"]):
        plan = shown(upload, earlier | follow["settings"], follow["job"])
        assert (plan["rows"], plan["fault"], plan["advice"]) == (40, [], [])


def test_the_terminal_gives_the_command_that_follows_a_long_table(prices, tmp_path):
    (tmp_path / "prices.csv").write_bytes(prices)
    command = covey.inspect(tmp_path / "prices.csv")["caveats"][1].partition(": covey ")[2]
    assert command.endswith("--id shop --time year --items item --values price")
    run = CliRunner().invoke(app, [*shlex.split(command), "-k", "2", "--method", "kmeans"])
    assert run.exit_code == 0, run.output
