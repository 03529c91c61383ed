"""A survey pivoted to regions: weights that vary within a row, and rows of few households."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import covey

PIVOT = {"rows": "region", "items": "food", "values": "spend", "weight": "w"}
QUICK = {"k": 2, "method": "kmeans"}
FOODS = ["fish", "rice", "yam"]


def survey(seed=0, households=30):
    """Twelve regions, of which the first has three households."""
    draw = np.random.default_rng(seed)
    lines = [
        (f"{region}-{at}", f"region {region}", weight, food, usual * draw.lognormal(0, 0.6))
        for region in range(12)
        for at, weight in enumerate(draw.integers(1, 9, households if region else 3).tolist())
        for food, usual in zip(FOODS, (10, 30, 5 + 60 * (region % 2)), strict=True)
    ]
    return pl.DataFrame(lines, ["hhid", "region", "w", "food", "spend"], orient="row")


@pytest.mark.parametrize("combine", ["sum", "mean", "median", "max", None])
def test_a_weight_counts_as_so_many_copies_of_its_line(combine):
    lines = survey().with_columns(pl.when(pl.int_range(pl.len()) % 17 > 0).then("spend"))
    copies = lines[np.repeat(np.arange(len(lines)), lines["w"])]
    options = PIVOT | QUICK | {"combine": combine, "values": combine and "spend"}
    result = covey.cluster(lines, **options)
    expected = covey.read(copies, **{n: options[n] for n in ("rows", "items", "values", "combine")})
    assert_frame_equal(result.table.data, expected)
    assert result.summary()["weight_column"] is None


def test_a_weight_that_is_fixed_within_a_row_weighs_the_row():
    result = covey.cluster(survey(), **PIVOT | QUICK | {"rows": "hhid"})
    assert (result.summary()["weight_column"], result.model.pivot.weight) == ("w", None)
    assert not any("few households" in each for each in result.caveats)


@pytest.mark.parametrize(
    ("dropped", "weight", "evidence"),
    [([], "w", '"hhid"'), ([], None, '"hhid"'), (["hhid"], "w", "lines for any item")],
)
def test_regions_of_few_households_are_named(dropped, weight, evidence):
    caveat = covey.inspect(survey().drop(dropped), **PIVOT | {"weight": weight})["caveats"][0]
    assert caveat.startswith("1 of the 12 ")
    assert evidence in caveat
    assert '"region 0" (3).' in caveat


def test_the_model_weighs_a_later_survey_and_the_disk_engine_agrees(tmp_path):
    survey(households=300).write_csv(path := tmp_path / "survey.csv")
    options, disk = PIVOT | QUICK | {"by": "mix"}, {"engine": "disk", "memory": "1MB"}
    result, streamed = covey.cluster(path, **options), covey.cluster(path, **options | disk)
    assert_frame_equal(result.table.data, streamed.table.data)
    assert result.caveats == streamed.caveats
    result.save(tmp_path / "m.covey")
    survey(1).rename({"w": "W"}).write_csv(path)
    prediction = covey.predict(tmp_path / "m.covey", path, **disk)
    assert_frame_equal(prediction.table.data, covey.cluster(survey(1), **options).table.data)
    assert prediction.labels.tolist() == result.labels.tolist()
    with pytest.raises(covey.CoveyError, match='lacks "w"'):
        covey.predict(result.model, survey().drop("w"))


def test_lines_without_a_weight_are_counted_and_bad_weights_refused():
    def with_first(value):
        weight = pl.when(pl.int_range(pl.len()) > 0).then("w").otherwise(value)
        return survey().with_columns(w=weight)

    assert "weight of 0 or none: 1 line." in " ".join(
        covey.inspect(with_first(0), **PIVOT)["caveats"]
    )
    with pytest.raises(covey.CoveyError, match="negative"):
        covey.inspect(with_first(-1), **PIVOT)
    with pytest.raises(covey.CoveyError, match="blank on only some lines"):
        covey.inspect(with_first(None), **PIVOT | {"rows": "hhid"})


def test_the_weight_that_an_spss_file_declares_weighs_the_lines(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    lines, path = survey().select(pl.col("w").cast(float), pl.exclude("w")), tmp_path / "food.sav"
    pyreadstat.write_sav(lines, path)
    content = bytearray(path.read_bytes())
    content[76] = 1  # The header's index of the case weight.
    path.write_bytes(content)
    options = PIVOT | QUICK | {"weight": None}
    result = covey.cluster(path, **options)
    assert_frame_equal(result.table.data, covey.cluster(lines, **PIVOT | QUICK).table.data)
    assert "--ignore w" in str(result.summary()["decisions"])
    assert covey.cluster(path, **options, ignore="w").model.pivot.weight is None
