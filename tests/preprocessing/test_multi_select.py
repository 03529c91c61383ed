import zipfile

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import covey

ROWS = 300
TRUTH = np.arange(ROWS) % 2
OPTIONS = ["Äpfel", "Brot", "Käse", "Milch", "Reis", "Tee"]
WITH_COMMAS = ["News, sport and weather", "Apps (Maps, Mail)", "Films", "Yes, at home"]
WITH_COMMAS += ["Yes, at work", "Music"]


def answers(separator, options=OPTIONS, seed=0):
    chances = np.where(TRUTH[:, None] == (np.arange(6) < 3), 0.85, 0.05)
    ticked = np.random.default_rng(seed).random(chances.shape) < chances
    return [separator.join(np.array(options)[row]) or None for row in ticked]


def table_of(cells):
    return pl.DataFrame({"q": cells, "size": np.random.default_rng(1).normal(size=ROWS) + TRUTH})


def kind_of(cells, **options):
    return covey.inspect(table_of(cells), **options)["columns"][0]["role"]


@pytest.mark.parametrize(
    ("separator", "options"),
    [(";", OPTIONS), (", ", OPTIONS), (" | ", OPTIONS), (", ", WITH_COMMAS), (";", WITH_COMMAS)],
)
def test_each_option_becomes_a_yes_or_no(separator, options):
    result = covey.cluster(table_of(answers(separator, options)), k=2)
    assert adjusted_rand_score(TRUTH, result.labels) > 0.9
    assert sorted(result.model.preprocessor.multi_select[0].options) == sorted(options)


def test_profiles_names_and_rules_speak_of_the_options():
    cells = answers(";")
    result = covey.cluster(table_of(cells), k=2)
    explanation = result.outcome.explanation
    (tea,) = (profile for profile in explanation.profiles if profile.measure.level == "Tee")
    own = [cell for cell, label in zip(cells, result.labels, strict=True) if cell and label == 0]
    assert tea.means[0] == pytest.approx(np.mean(["Tee" in cell for cell in own]))
    assert all(any(o.lower() in name.lower() for o in OPTIONS) for name in explanation.names)
    assert any("q includes " in rule.text for rule in explanation.rules.rules)


def test_the_saved_model_holds_no_write_in_and_places_new_combinations(tmp_path):
    cells = answers(";")
    cells[:3] = ["Tee;Ask Jane Roe", "TEE;ask jane roe", "tee;Ask Jane Roe"]
    result, path = covey.cluster(table_of(cells), k=2), tmp_path / "model.covey"
    result.model.save(path)
    assert b"jane" not in zipfile.ZipFile(path).read("model.json").lower()
    new = pl.DataFrame({"q": ["TEE ; reis;Milch;Other", "Brot;Äpfel"], "size": 0.5})
    assert covey.load(path).predict(new).tolist() == result.labels[[4, 5]].tolist()


def joined(*choices, separator=", "):
    random = np.random.default_rng(0)
    return [separator.join(filter(None, map(random.choice, choices))) for _ in range(ROWS)]


@pytest.mark.parametrize(
    "cells",
    [
        joined(["", "Flat 1", "Flat 2"], ["High St", "Mill Rd", "Elm Way"], ["York", "Hull"]),
        joined(["Smith", "James", "Lee", "Khan", "Ito"], ["Ann", "James", "Bo", "Cy", "Di"]),
        joined(["Well", "Sadly"], ["it was late", "it was cold"], ["so we left.", "but fine."]),
        joined(*[["1.5", "2.5", "3.5", "4.5", "5.5", "6.5", "7.5"]] * 2, separator=";"),
        joined(["Yes, often", "Yes, rarely", "No, never", "No, not yet", "Maybe"]),
        joined(["Home", "Home|Bath", "Home|Bed", "Toys", "Toys|Cars", "Toys|Cars|Red"]),
        [";".join(np.random.default_rng(row).permutation(OPTIONS)) for row in range(ROWS)],
    ],
    ids=["addresses", "names", "prose", "numbers", "single", "hierarchy", "ranking"],
)
def test_other_cells_with_separators_stay_whole(cells):
    assert kind_of(cells) != "multi-select"


def test_options_choose_its_use_and_category_undoes_it():
    cells = answers(";")
    assert kind_of(cells, use=["q"]) == "multi-select"
    assert kind_of(cells, category="q") == "category"
    for options in ({"use": ["size"]}, {"describe": "q"}, {"ignore": "q"}):
        assert covey.inspect(table_of(cells), **options)["columns"][0]["use"] != "cluster"


def test_a_mostly_empty_column_is_said_to_form_no_groups_unless_it_is_asked_for():
    table = table_of([*answers(";")[:50], *[None] * (ROWS - 50)])
    found = covey.inspect(table)
    assert found["columns"][0]["use"] == "describe"
    assert any('"q" formed no groups' in each["decision"] for each in found["decisions"])
    column = covey.inspect(table, use="q,size")["columns"][0]
    assert (column["role"], column["use"]) == ("multi-select", "cluster")
