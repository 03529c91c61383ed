"""Short models: the choice of columns, its accuracy, and the model that results."""

import re
import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from naive import discriminant as naive
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import covey
from covey.algorithms import discriminant
from covey.algorithms.discriminant import Classes

ROOT = Path(__file__).parents[2]


def classes(seed, rows=300, width=9, signal=0.8):
    random = np.random.default_rng(seed)
    labels, mixing = (
        random.integers(0, 3, rows),
        np.eye(width) + random.normal(0, 0.2, (width, width)),
    )
    points = (
        random.normal(size=(rows, width)) @ mixing + random.normal(0, signal, (3, width))[labels]
    )
    return Classes(points, labels, random.uniform(1, 3, rows))


@pytest.mark.parametrize("seed", range(4))
def test_the_selection_is_that_of_refitting_at_every_step(seed, monkeypatch):
    monkeypatch.setattr(discriminant, "_RIDGE", 1e-9)
    data, blocks = classes(seed), np.split(np.arange(9), [1, 2, 5, 6, 8])
    expected = naive.forward_selection(*data, blocks, 1e-9)
    assert list(discriminant.forward_selection(data, blocks)) == expected


def test_the_discriminant_is_scikit_learns():
    data = classes(0)._replace(weights=np.ones(300))
    expected = LinearDiscriminantAnalysis().fit(data.points, data.labels).predict(data.points)
    assert (
        discriminant.fit_discriminant(data).predict(data.points).labels == expected
    ).mean() > 0.98


def test_choosing_among_many_useless_columns_earns_no_accuracy():
    data = classes(0, rows=150, width=200, signal=0.0)
    recall = discriminant.cross_validated_recall(data, list(np.arange(200)[:, None]), 10)
    assert recall.shape == (10, 3) and recall.mean() < 0.42


@pytest.fixture(scope="module")
def ratings():
    """Only "first" and the category tell the kinds apart; "echo" nearly repeats "first"."""
    random = np.random.default_rng(1)
    kind = random.integers(0, 4, 900)
    first = 6.0 * (kind % 2) + random.normal(size=900)
    return pl.DataFrame(
        {
            "first": np.where(random.random(900) < 0.02, np.nan, first),
            "echo": first + random.normal(size=900),
            "pet": np.where(kind < 2, "cat", "dog"),
            "pet owner": np.where(random.random(900) < 0.85, kind < 2, kind >= 2),
            **{f"noise {at}": random.normal(size=900) for at in range(3)},
        }
    )


def test_a_short_model_needs_only_its_columns_and_is_as_accurate_as_it_says(ratings, tmp_path):
    old, new = ratings[:600], ratings[600:]
    result = covey.cluster(old, k=4, method="kmeans", use="*")
    short = result.shorten(3)
    assert short.names == result.names and short.colours == result.colours
    assert len(short.columns) == 3 and short.model.preprocessor.columns == sorted(
        short.columns, key=short.model.preprocessor.columns.index
    )
    table = short.accuracy()
    assert table["n"].to_list() == list(range(1, 8)) and set(table["column"][:3]) == set(
        short.columns
    )
    assert table.columns[3:] == [f"cluster_{at}" for at in range(4)]
    short.write(tmp_path)
    model = covey.load(tmp_path / "model.covey")
    assert (model.predict(old[short.columns]) == short.labels).all()
    agreement = (model.predict(new[short.columns]) == result.predict(new)).mean()
    assert agreement == pytest.approx(table["accuracy"][2], abs=0.06)
    assert agreement > table["accuracy"][0] + 0.2
    assert short.tests().is_empty()  # The dropped columns formed the groups.
    assert covey.revise(result.model, old, shorten=3).columns == short.columns
    assert covey.revise(model, old, merge=(0, 1)).tests().is_empty()


def test_a_mix_is_shortened_to_amounts_as_they_are_given():
    random = np.random.default_rng(0)
    usual = np.array([[9, 1, 3, 3, 3], [1, 9, 3, 3, 3]])[random.integers(0, 2, 200)]
    amounts = usual * random.lognormal(0, 0.2, (200, 5)) * random.lognormal(0, 0.5, (200, 1))
    frame = pl.DataFrame(amounts, list("vwxyz"))
    result = covey.cluster(frame, k=2, by="mix", method="kmeans")
    short = result.shorten(2)
    assert (short.predict(frame["v", "w"]) == result.labels).mean() > 0.97


def test_only_a_short_model_has_an_accuracy(four):
    with pytest.raises(covey.CoveyError, match="Call shorten"):
        four.accuracy()


def test_the_guide_runs(shell):
    runpy.run_path(str(ROOT / "examples" / "make_questionnaire.py"), run_name="__main__")
    guide = (ROOT / "docs" / "guide-segments.md").read_text(encoding="utf-8")
    for command in re.findall(r"^covey .*", guide, re.MULTILINE):
        shell(command)
    exec("from covey import cluster\n" + re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1], {})
    model = covey.load("short/model.covey")
    assert (model.k, len(model.columns), len(model.provenance.edits)) == (4, 4, 2)
    kinds = pl.read_csv("five/labels.csv").filter(pl.col("cluster") >= 3)
    assert kinds.group_by("cluster").agg(pl.mean("hiking"))["hiking"].min() > 4  # Those merged.
    assert len(pl.read_csv("placed.csv")) == 50
