"""How the report names, picks and counts rows."""

import codecs
import io
import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from grouped_rows import blobs, explained
from page_text import words
from results import towns
from rich.console import Console

import covey
from covey.explain.short_names import short_labels
from covey.report import row_search
from covey.report.terminal import print_summary
from covey.web.downloads import make_download

QUICK = {"k": 2, "method": "kmeans"}


def shops(**more):
    return pl.DataFrame(blobs({"rice": [1, 9], "yam": [9, 1]}, 30)[0] | more)


def index_of(result):
    return json.loads(re.search(r'id="row-index">(.*?)</script>', result.report())[1])


def printed(result):
    console = Console(file=io.StringIO(), width=200)
    print_summary(result.summary(), console)
    return console.file.getvalue()


@pytest.mark.parametrize("seed", range(5))
def test_typical_rows_are_not_extreme_in_the_naming_column(seed):
    columns, labels = blobs({"income": [0, 9]}, 200, noise=1, seed=seed)
    distance = np.random.default_rng(seed).random(400)
    distance[columns["income"].argmax()] = 0
    for cluster, members in enumerate(explained(columns, labels, distance=distance).members):
        own = columns["income"][labels == cluster]
        ranks = [(own < columns["income"][row]).mean() for row in members.typical]
        assert len(ranks) == 3 and min(ranks) >= 0.24 and max(ranks) <= 0.76
        assert distance[members.typical].max() < 0.2


def test_rules_give_the_accuracy_of_their_table_beside_that_on_new_rows():
    result = covey.cluster(
        pl.DataFrame(np.random.default_rng(0).normal(size=(60, 2))), k=4, method="kmeans"
    )
    rules, sizes = result.summary()["rules"], np.bincount(result.labels)
    right = sum(rule["coverage"] * sizes[rule["cluster"]] for rule in rules["rules"])
    assert rules["fitted_accuracy"] == pytest.approx(right / 60) and right / 60 > rules["accuracy"]
    text = words(result.report())
    assert f"put {right / 60:.0%} of the rows" in text and f"expect {rules['accuracy']:.0%}" in text


def test_weighted_figures_are_not_called_rows():
    text = words(towns().report())
    assert "of the weight in the right" in text and not re.search(r"% of (the )?rows", text)
    assert "Weighted share" in printed(towns())


def test_the_index_has_the_names_but_not_rows_that_were_filtered_out():
    names = [f"Shop {chr(97 + at // 26)}{chr(97 + at % 26)}" for at in range(60)]
    table = shops(shop=names, open=[0] + [1] * 59)
    result = covey.cluster(table, where="open = 1", **QUICK)
    index = index_of(result)
    assert index["titles"] == names[1:] and index["numbers"] == list(range(2, 61))
    assert index["clusters"] == result.labels[1:].tolist()
    for hidden in ({"id": "none"}, {"ignore": "shop"}):
        assert index_of(covey.cluster(table, **QUICK, **hidden))["titles"] == []


def test_a_full_index_says_what_it_lacks(monkeypatch):
    monkeypatch.setattr(row_search, "MAX_NAME_BYTES", 25 * len('"Town Aa"'))
    assert len(index_of(towns())["clusters"]) == 25
    assert "room for 25 rows. The other 35 are in the labels file" in words(towns().report())


def test_whole_ids_stored_as_floats_are_printed_whole():
    result = covey.cluster(shops(code=np.arange(60) + 1_234_500.0), id="code", **QUICK)
    assert index_of(result)["titles"][7] == "code 1234507"
    assert all(name.isdecimal() for name in result.summary()["clusters"][0]["members"])


def test_a_table_of_distances_is_told_as_one_and_led_by_its_medoids():
    points, names = (
        shops().to_numpy(),
        [f"P{chr(97 + i // 26)}{chr(97 + i % 26)}" for i in range(60)],
    )
    table = pl.DataFrame(np.linalg.norm(points[:, None] - points, axis=2), names)
    table = table.insert_column(0, pl.Series("place", names))
    result = covey.cluster(table, distance="precomputed", method="ward", k=2)
    assert "Formed by: the table's distances" in printed(result)
    assert [f"Around {c['members'][0]}" for c in result.summary()["clusters"]] == result.names


def test_proper_nouns_keep_their_capitals():
    for columns in (["India", "New Zealand"], ["GERMANY", "UNESCO"]):
        assert list(short_labels(columns).values()) == columns
    assert list(short_labels(["CASH_ADVANCE", "GDP"]).values()) == ["cash advance", "GDP"]


def test_only_a_download_with_accents_is_marked_for_excel(tmp_path):
    table = shops(town=[f"São Tomé {at}" for at in range(60)]).select("town", "rice", "yam")
    result, path = covey.cluster(table, out=tmp_path, **QUICK), tmp_path / "labels.csv"
    written = path.read_bytes()
    assert written.startswith(b"town,")
    path.write_bytes(make_download(result, "labels.csv"))
    assert path.read_bytes() == codecs.BOM_UTF8 + written
    for frame in (pl.read_csv(path), pd.read_csv(path), covey.read(path)):
        assert list(frame["town"]) == table["town"].to_list()
    assert covey.cluster(path, engine="disk", **QUICK).summary()["name_column"] == "town"
    assert make_download(towns(), "labels.csv").isascii()


def test_a_purchase_log_is_not_called_a_long_table():
    draw = np.random.default_rng(0)
    who = np.append(draw.integers(0, 60, 400), 99)
    log = pl.DataFrame(
        {
            "customer": who + 14_000.0,
            "day": np.datetime64("2024-01-01") + draw.integers(0, 300, 401),
            "paid": np.append(draw.uniform(1, 50, 400), -5),
            "country": np.where(who % 2, "Peru", "Chile"),
        }
    )
    text = words(covey.cluster(log, rows="customer", time="day", values="paid", **QUICK).report())
    assert "customer 14099 " in text and "returns alone" in text
    assert "long table" not in text and "column that they fill" not in text
