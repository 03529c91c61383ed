"""A whole result for each k, from one search."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from browser import PHONE, browser, visit  # noqa: F401

import covey
from covey.metrics import adjusted_rand_score
from covey.pipeline import slices
from covey.pipeline.inheritance import inherited_colours, persisting
from covey.report.charts.chart import COLOURS
from covey.selection.registry import METHODS


@pytest.fixture(scope="module")
def ranged(survey_file):
    return covey.cluster(survey_file, k="3..6", method="kmeans", use="a,b,c", describe="age")


def members(result, name):
    return set(np.flatnonzero(result.labels == result.names.index(name)))


@pytest.mark.parametrize("method", [name for name in METHODS if name != "buddy"])
def test_every_k_of_a_range_has_a_result_without_a_second_search(method, survey, monkeypatch):
    options = {"crow": {"iterations": 2, "all_columns": True}, "minibatch": {"components": 3}}
    result = covey.cluster(
        survey["a", "b", "c"], k=(2, 5), method=method, **options.get(method, {})
    )
    monkeypatch.setattr(slices, "run_search", None)
    result = pickle.loads(pickle.dumps(result))
    assert list(result.solutions) == [2, 3, 4, 5] and result.solutions[result.k] is result
    for k, solution in result.solutions.items():
        assert solution.k == k == len(set(solution.labels)) == len(solution.judgement.stability)
        assert (solution.predict(survey) == solution.labels).mean() > 0.99
    assert adjusted_rand_score(result.solutions[5].labels, survey["kind"]) > 0.9


def test_without_a_range_the_neighbours_lead_on_to_theirs(survey):
    result = covey.cluster(survey["a", "b", "c"], method="kmeans")
    k = result.k
    assert list(result.solutions) == [k - 1, k, k + 1] and "solutions" not in result.summary()
    assert list(result.solutions[k + 1].solutions) == [k, k + 1, k + 2]
    assert result.solutions[k + 1].solutions[k] is result
    with pytest.raises(KeyError):
        result.solutions[k + 2]
    assert covey.cluster(survey["a", "b", "c"], method="kmeans", solution=k + 3).k == k + 3
    with pytest.raises(covey.CoveyError, match="do not fall into 11 groups"):
        covey.cluster(survey["a", "b", "c"], method="kmeans", min_size="10%", solution=11)
    with pytest.raises(covey.CoveyError, match="Give 3 to 6"):
        covey.cluster(survey, k="3..6", solution=7)


def test_a_k_that_the_search_skipped_is_fitted(survey):
    result = covey.cluster(survey["a", "b", "c"], k="4..5")
    result.fit.clustering.search_result.solvers.clear()
    assert [each.k for each in result.solutions.values()] == [4, 5]


def test_buddys_solutions_are_the_levels_of_its_tree():
    texts = pl.DataFrame({"text": ["a" * (n + 1) for n in range(64)]})
    result = covey.cluster(texts, method="buddy", levels=2)
    assert list(result.solutions) == [2, 4, 8]
    assert (result.solutions[8].labels // 2 == result.labels).all()


def test_a_group_that_persists_keeps_its_name_and_colour(ranged):
    named = ranged.rename([f"Name {number}" for number in range(ranged.k)])
    looks = {}
    for solution in named.solutions.values():
        assert len(set(solution.colours)) == len(set(solution.names)) == solution.k
        for name, colour in zip(solution.names, solution.colours, strict=True):
            looks.setdefault(frozenset(members(solution, name)), []).append((name, colour))
    assert all(len(set(own)) == 1 for own in looks.values())
    (far,) = [own for rows, own in looks.items() if rows == set(range(265, 300))]
    assert len(far) == 4 and far[0][0].startswith("Name ")


def test_names_and_colours_carry_to_a_result_of_another_run(ranged, survey):
    earlier = ranged.solutions[5].rename(list("ABCDE"))
    later = covey.cluster(survey["a", "b", "c"], k=3, method="kmeans").following(earlier)
    assert members(later, "E") == members(earlier, "E") and set(later.names) & set("ABCD") == set()
    assert later.colours[2] == earlier.colours[4] and later.colours[2] in later.report()


def test_new_groups_take_unused_colours_while_there_are_any():
    same = persisting(np.array([0, 0, 1, 2, -1]), np.array([1, 1, 0, 0, 0]), None)
    assert same == {0: 1}
    assert inherited_colours(same, list(COLOURS[:2]), 3) == [COLOURS[1], COLOURS[2], COLOURS[3]]
    assert set(inherited_colours({}, list(COLOURS), 12)) == set(COLOURS)
    assert set(inherited_colours({}, list(COLOURS), len(COLOURS) + 2)) == set(COLOURS)
    merged = [COLOURS[-2], COLOURS[1]]
    assert COLOURS[-1] not in inherited_colours({1: 1}, merged, 3)


def test_the_command_of_a_solution_repeats_it(ranged, shell, tmp_path):
    other = ranged.solutions[6]
    assert "Least stability" in shell(f"{other.outcome.command} --out six --export xlsx")
    summary = json.loads((tmp_path / "six/summary.json").read_text())
    assert [each["k"] for each in summary["solutions"]] == [3, 4, 5, 6]
    assert covey.load("six/model.covey").names == other.names
    assert pl.read_csv("six/labels.csv")["cluster"].to_list() == other.labels.tolist()


def test_the_report_sets_them_side_by_side(ranged, visit, tmp_path):  # noqa: F811
    ranged.write(tmp_path)
    seen = visit((tmp_path / "report.html").as_uri(), viewport=PHONE)
    seen.wait_for_charts()
    text = seen.page.inner_text("#solutions")
    assert all(name in text for each in ranged.solutions.values() for name in each.names)
    assert seen.page.locator("#solutions .chart svg").count() == 1 and not seen.errors
    assert seen.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
