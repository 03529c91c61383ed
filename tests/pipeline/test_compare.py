import json

import numpy as np
import polars as pl
import pytest
import sklearn.metrics
from sklearn.preprocessing import scale
from typer.testing import CliRunner

import covey
from covey.cli.main import app
from covey.pipeline import compare
from covey.pipeline.options import COMPARED


def wide(rows=90):
    """Three clear groups, in too many columns for DBSCAN's default radius."""
    random = np.random.default_rng(0)
    truth = np.arange(rows) % 3
    values = random.normal(size=(rows, 12)) + 4 * np.tile(np.eye(3), 4)[truth]
    return pl.DataFrame(values).with_columns(kind=np.array(["x", "y", "z"])[truth]), truth


def test_every_method_is_scored_in_one_space_that_hides_the_truth():
    table, truth = wide()
    comparison = covey.compare(table, truth="kind")
    entries = {entry.method: entry for entry in comparison.methods}
    assert list(entries) == list(COMPARED)
    assert "kind" not in comparison.columns
    points = scale(table.drop("kind").to_numpy())
    for method in ("auto", "kmeans", "minibatch", "crow", "ratio", "sklearn-minibatch"):
        entry = entries[method]
        assert (entry.k, entry.singletons, entry.adjusted_rand) == (3, 0, 1.0)
        assert entry.largest_share == pytest.approx(1 / 3)
        assert min(entry.seconds, entry.peak_megabytes) > 0
        for name in ("silhouette", "davies_bouldin", "calinski_harabasz"):
            expected = getattr(sklearn.metrics, f"{name}_score")(points, truth)
            assert getattr(entry, name) == pytest.approx(expected, rel=1e-4)
    noise = entries["sklearn-dbscan"]
    assert (noise.problem, noise.k, noise.silhouette) == ("Every row is noise.", 0, None)
    assert "no free text" in entries["buddy"].problem


def test_the_command_prints_and_draws_a_method_without_groups(tmp_path):
    wide()[0].write_csv(tmp_path / "wide.csv")
    words = ["compare", str(tmp_path / "wide.csv"), "--methods", "ratio,sklearn-dbscan"]
    shown = CliRunner().invoke(app, [*words, "--out", str(tmp_path)]).stdout
    assert "sklearn DBSCAN: no valid groups" in shown
    assert "ARI" not in shown
    page = (tmp_path / "comparison.html").read_text(encoding="utf-8")
    assert "No valid groups" in page
    assert 'data-chart="silhouette"' in page
    data = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)
    assert [entry["k"] for entry in data["methods"]] == [3, 0]


def test_a_long_table_is_sampled_and_unknown_classes_are_skipped(monkeypatch):
    monkeypatch.setattr(compare, "MOST_ROWS", 60)
    table = wide()[0].with_columns(pl.col("kind").replace("z", None))
    comparison = covey.compare(table, truth="kind", methods="kmeans")
    assert "60 of 90 rows" in comparison.notes[0]
    assert comparison.table()["adjusted_rand"].to_list() == [1.0]


def test_buddy_takes_part_where_there_is_text():
    texts = [f"a long remark about row {row}, " + "and so on " * row for row in range(90)]
    table = wide()[0].with_columns(remark=pl.Series(texts))
    assert covey.compare(table, k=4, methods="buddy").methods[0].k == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [({"truth": "knid"}, "kind"), ({"methods": "crwo"}, "crow"), ({"k": 1}, "k cannot")],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.compare(wide()[0], **options)
