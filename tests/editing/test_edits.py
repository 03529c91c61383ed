"""`merge`, `split` and `covey revise`."""

import json
import sqlite3
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import covey
from covey import CoveyError
from covey.algorithms.base import NearestCentre
from covey.algorithms.edited import Merged, Split
from covey.algorithms.online_update import centre_sums, update_centres
from covey.metrics import adjusted_rand_score
from covey.model.provenance import Provenance

FORMAT_1 = Path(__file__).parents[1] / "model" / "format_1"
EXPECTED = json.loads((FORMAT_1 / "expected.json").read_text(encoding="utf-8"))


def groups(result):
    """Each name's rows and colour."""
    looks = enumerate(zip(result.names, result.colours, strict=True))
    return {name: (np.flatnonzero(result.labels == at).tolist(), hue) for at, (name, hue) in looks}


def kept(before, after):
    """The earlier numbers of the groups that are unchanged."""
    return [at for at, each in enumerate(groups(before).items()) if each in groups(after).items()]


def by_sql(model, frame):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE data (a, b, c)")
    database.executemany("INSERT INTO data VALUES (?, ?, ?)", frame["a", "b", "c"].rows())
    labels = [row[0] for row in database.execute(covey.sql(model, "sqlite"))]
    database.close()
    return labels


def test_a_merge_leaves_the_others_and_describes_the_union_afresh(four, survey):
    merged = four.merge(1, four.names[3])
    assert merged.k == 3 and kept(four, merged) == [0, 2]
    assert ((merged.labels == 1) == np.isin(four.labels, [1, 3])).all()
    assert merged.profile()["a"][1] == pytest.approx(survey["a"].filter(merged.labels == 1).mean())
    assert {rule["cluster"] for rule in merged.summary()["rules"]["rules"]} == {0, 1, 2}
    assert len(merged.judgement.stability) == 3 and list(merged.solutions) == [3]
    assert four.names[3] in merged.summary()["edits"][0] and "What was edited" in merged.report()
    assert four.k == 4 and "What was edited" not in four.report()


def test_a_split_finds_the_kinds_within_and_a_needless_one_changes_the_verdict(four, survey):
    mixed = next(g for g in range(4) if survey["kind"].filter(four.labels == g).n_unique() == 2)
    five = four.split(mixed)
    assert kept(four, five) == [g for g in range(4) if g != mixed]
    assert adjusted_rand_score(five.labels, survey["kind"]) > 0.98
    assert (five.labels == mixed).sum() > (five.labels == 4).sum()
    assert (five.verdict, five.split(0).verdict) == ("distinct", "overlapping")


def test_chained_edits_survive_the_file_sql_update_and_their_command(four, survey, shell):
    pytest.importorskip("sqlglot")
    edited = four.split(0).merge(1, 4).split(1).merge(0, 3)
    edited.save("edited.covey")
    model = covey.load("edited.covey")
    assert (model.predict(survey) == edited.labels).all() and len(model.provenance.edits) == 4
    assert (edited.probabilities.argmax(axis=1) == edited.labels).all()
    anywhere = pl.DataFrame(np.random.default_rng(0).uniform(-2, 14, (400, 3)), ["a", "b", "c"])
    assert by_sql(model, anywhere) == model.predict(anywhere).tolist()
    updated = covey.update(model, survey)
    assert updated.names == edited.names and np.allclose(updated.weights, 2 * model.weights)
    assert (updated.predict(survey) == edited.labels).mean() > 0.98

    assert shell(f"{edited.outcome.command} --out again").count("Edited: ") == 4
    assert pl.read_csv("again/labels.csv")["cluster"].to_list() == edited.labels.tolist()
    again = covey.load("again/model.covey")
    assert again.names == edited.names and again.provenance == model.provenance


def test_an_update_moves_every_centre_to_its_running_mean():
    base, halves = (
        NearestCentre(np.array([[0.0], [10], [20]])),
        NearestCentre(np.array([[19.0], [21]])),
    )
    predictor = Split(Merged.of(base, np.array([0, 0, 1]), np.array([3.0, 1, 4])), 1, halves)
    points = np.array([[4.0], [12], [22], [24]])
    sums = centre_sums(predictor, points, predictor.predict(points).labels, None)
    moved = update_centres(predictor, np.array([4.0, 2, 2]), sums)
    assert moved.inner.inner.centres.ravel() == pytest.approx([1, 11, 21])
    assert moved.halves.centres.ravel() == pytest.approx([19, 22])
    assert moved.inner.shares == pytest.approx([4 / 6, 2 / 6, 1])


def test_one_command_makes_several_edits_by_the_models_numbers(survey_file, shell):
    result = covey.cluster(survey_file, k=5, method="kmeans", use="a,b,c", out="first")
    command = f"covey revise first/model.covey {survey_file} --split 4 --merge 0,1 --merge 2,3"
    summary = json.loads(shell(f"{command} --json"))
    assert summary["command"] == command
    assert [each["size"] for each in summary["clusters"]][:2] == [160, 105] and summary["k"] == 4
    with pytest.raises(CoveyError, match="is an input"):
        covey.revise("first/model.covey", survey_file, merge=(0, 1), out="first")
    assert covey.load("first/model.covey").k == result.k


@pytest.mark.parametrize("engine", ["memory", "disk"])
def test_a_model_remembers_its_rows_weights_and_roles(engine, survey_file):
    options = {"weight": "people", "where": "side = left", "ignore": "kind", "describe": "age"}
    result = covey.cluster(survey_file, k=4, method="kmeans", seed=3, value="age", **options)
    revised, direct = (
        covey.revise(result.model, survey_file, split=0, engine=engine),
        result.split(0),
    )
    assert groups(revised) == groups(direct) and revised.caveats == direct.caveats
    assert revised.profile().columns == direct.profile().columns
    assert revised.profile()["share"].to_list() == pytest.approx(
        direct.profile()["share"].to_list()
    )
    assert revised.model.provenance == direct.model.provenance
    assert revised.summary()["clusters"][0]["value_shares"].keys() == {"age"}
    assert (
        "not quite the rows" in covey.revise(result.model, survey_file, where="a < 99").caveats[0]
    )


def test_a_condition_on_names_stays_out_of_the_model(survey):
    named = survey["a", "b"].with_columns(who=pl.Series([f"Person {n}" for n in range(300)]))
    result = covey.cluster(named, k=3, method="kmeans", id="who", where='who != "Person 7"')
    assert result.model.provenance.where is None
    assert "Person 7" in result.merge(0, 1).outcome.command.split("&&")[1]


def test_a_pivoted_model_is_revised_from_its_long_table(survey):
    long = survey["a", "b", "c"].with_row_index("who").unpivot(index="who")
    result = covey.cluster(long, rows="who", items="variable", values="value", k=4, method="kmeans")
    revised = covey.revise(result.model, long, merge="0,1")
    assert groups(revised) == groups(result.merge(0, 1))
    assert (revised.model.predict(long) == revised.labels).all()


def test_a_purchase_log_is_revised_as_of_the_same_day():
    random = np.random.default_rng(0)
    days = np.datetime64("2024-01-01") + random.integers(0, 300, 900)
    log = pl.DataFrame(
        {"who": random.integers(0, 150, 900), "day": days, "paid": random.gamma(2, 9, 900)}
    )
    options = {"rows": "who", "time": "day", "values": "paid", "as_of": "2024-08-01"}
    result = covey.cluster(log, k=3, method="kmeans", **options)
    assert groups(covey.revise(result.model, log, split=0)) == groups(result.split(0))


def test_positions_are_still_named_by_compass(survey):
    places = survey.select(latitude=pl.col("a") + 30, longitude=pl.col("b") - 90, height="c")
    result = covey.cluster(places, k=4, method="kmeans")
    assert groups(covey.revise(result.model, places, split=0)) == groups(result.split(0))
    short = result.shorten(2)
    assert (short.predict(places[short.columns]) == short.labels).all() and short.report()


def test_headers_may_differ_in_case(four, survey):
    revised = covey.revise(four.model, survey.rename({"a": "A"}), merge=(0, 1))
    assert (revised.labels == four.merge(0, 1).labels).all()
    assert (revised.predict(survey) == revised.labels).all()


@pytest.mark.parametrize("kind", [kind for kind in EXPECTED if kind != "buddy"])
def test_a_model_of_format_1_can_be_revised(kind, tmp_path):
    source, before = FORMAT_1 / EXPECTED[kind]["input"], np.array(EXPECTED[kind]["labels"])
    revised = covey.revise(FORMAT_1 / f"{kind}.covey", source, split=0)
    assert revised.names[1:-1] == EXPECTED[kind]["names"][1:]
    assert (np.where(revised.labels == revised.k - 1, 0, revised.labels) == before).all()
    revised.write(tmp_path)
    assert (covey.load(tmp_path / "model.covey").predict(source) == revised.labels).all()


def test_a_large_table_on_disk_is_edited_as_in_memory(tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "large.parquet"
    points = random.normal(0, 1, (55_000, 2)) + 9 * random.integers(0, 2, (55_000, 2))
    more = {"w": random.uniform(1, 5, 55_000), "z": random.normal(size=55_000)}
    pl.DataFrame(points, ["a", "b"]).with_columns(**more).write_parquet(path)
    options = {"k": "3..4", "method": "kmeans", "weight": "w", "describe": "z"}
    memory, disk = (
        covey.cluster(path, **options, **engine).solutions[3].split(0).merge(1, 2)
        for engine in ({}, {"engine": "disk", "memory": "10MB"})
    )
    assert (memory.labels == disk.labels).all() and memory.names == disk.names
    assert np.allclose(memory.probabilities, disk.probabilities)
    assert np.allclose(memory.tests()["low", "p_value"], disk.tests()["low", "p_value"])
    assert (disk.shorten(1).labels == memory.shorten(1).labels).all()


def test_a_tracking_stays_one(survey):
    panel = survey["a", "b", "c", "age"].with_columns(
        shop=pl.Series([f"shop {n % 150}" for n in range(300)]), year=np.repeat([2023, 2024], 150)
    )
    tracking = covey.track(panel, id="shop", time="year", k=4, method="kmeans", describe="age")
    merged = tracking.merge(0, 1)
    assert len(merged.moves()) == 9 and merged.tests().is_empty()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"merge": "0"}, "two different groups"),
        ({"merge": "0,9"}, "no group '9'"),
        ({"merge": "0,1,2,3"}, "leave only one"),
        ({"merge": "0,1", "split": 1}, "group 1 twice"),
        ({"split": -1}, "no group -1"),
        ({"shorten": 0}, "whole number from 1"),
        ({"shorten": 3}, "would drop none"),
        ({"where": "kind = 4"}, "falls in group 0"),
    ],
)
def test_impossible_edits_are_refused(four, survey, edit, message):
    with pytest.raises(CoveyError, match=message):
        covey.revise(four.model, survey, **edit)


def test_equal_rows_and_buddys_slices_are_refused():
    piles = pl.DataFrame({"a": [1.5] * 9 + [7.5, 7.6, 7.7, 7.9]})
    with pytest.raises(CoveyError, match="too few different rows"):
        covey.cluster(piles, k=2, method="kmeans", quantity="a").split(0)
    with pytest.raises(CoveyError, match="Buddy's groups"):
        covey.revise(FORMAT_1 / "buddy.covey", piles, split=0)


def test_a_damaged_edit_or_colour_cannot_be_built(four):
    split = four.split(0).model.predictor
    for build in (
        lambda: replace(split, parent=4),
        lambda: replace(split, halves=split.inner),
        lambda: Merged.of(split.inner, np.array([0, 0, 2, 2]), np.ones(4)),
        lambda: Provenance(colours=["red;background:url(x)"]),
        lambda: replace(four.model, provenance=Provenance(colours=["#000000"])),
    ):
        with pytest.raises(ValueError):
            build()
