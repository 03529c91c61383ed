"""New rows are read by their own conventions."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

import covey
from covey.io.read import read_table

RNG = np.random.default_rng(0)
ROWS = pl.DataFrame(
    {
        name: (np.resize([low, 2 * low], 120) + RNG.normal(size=120)).round(1)
        for name, low in {"age": 30, "income": 45, "visits": 12}.items()
    }
)
ENGINES = pytest.mark.parametrize("engine", ["memory", "disk"])


def written(frame, path, mark, separator=None):
    """Every cell has three decimals, so that none proves its mark."""
    separator = separator or {".": ",", ",": ";"}[mark]
    frame.write_csv(path, separator=separator, decimal_comma=mark == ",", float_precision=3)
    return path


def fit(source, **options):
    return covey.cluster(source, k=2, method="kmeans", **options)


@ENGINES
@pytest.mark.parametrize("separator", [None, "\t"])
@pytest.mark.parametrize(("old", "new"), [",.", ".,"])
def test_another_decimal_mark_gives_the_same_model(tmp_path, engine, separator, old, new):
    result = fit(written(ROWS, tmp_path / "old.csv", old))
    rows = written(ROWS, tmp_path / "new.csv", new, separator)
    prediction = covey.predict(result.model, rows, engine=engine)
    assert np.array_equal(prediction.labels, result.labels)
    assert "--decimal" in prediction.summary()["caveats"][0]
    updated = covey.update(result.model, rows, engine=engine)
    np.testing.assert_allclose(updated.predictor.centres, result.model.predictor.centres, atol=1e-6)


def test_one_row_in_another_mark(tmp_path):
    result = fit(written(ROWS, tmp_path / "old.csv", ","))
    prediction = covey.predict(result.model, written(ROWS[:1], tmp_path / "new.csv", "."))
    assert prediction.table.data.equals(ROWS[:1])


def test_a_pivot_reads_another_mark(tmp_path):
    lines = ROWS.with_row_index("hh").unpivot(index="hh")
    long = {"rows": "hh", "items": "variable", "values": "value"}
    result = fit(written(lines, tmp_path / "old.csv", ","), **long)
    assert np.array_equal(result.predict(written(lines, tmp_path / "new.csv", ".")), result.labels)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("thousands", ".,")
def test_thousands_stay_thousands(tmp_path, separator, thousands):
    amounts = ROWS.select((pl.all() * 1000 + 7).cast(pl.Int64))
    cells = amounts.select(pl.all().cast(pl.String).str.replace(r"(\d{3})$", thousands + "${1}"))
    cells.write_csv(tmp_path / "new.csv", separator=separator)
    assert covey.predict(fit(amounts).model, tmp_path / "new.csv").table.data.equals(amounts)


def test_the_option_beats_the_evidence(tmp_path):
    rows = written(ROWS, tmp_path / "new.csv", ".")
    assert covey.predict(fit(ROWS).model, rows, decimal=",").table.data["age"].min() > 1000


def test_other_columns_settle_a_doubt_before_the_saved_format():
    def replayed(a, b):
        return read_table({"a": [a], "b": [b]}, formats=saved).data["a"][0]

    saved = read_table({"a": ["1,5"], "b": ["2,5"]}).formats
    assert (replayed("1.234", "2.5"), replayed("1.234", "2")) == (1.234, 1234)
    saved = read_table({"a": ["1,5"], "b": ["2.5"]}).formats
    assert replayed("1.234", "2.5") == 1234
    saved = read_table({"a": ["25/03/2020"], "b": ["26/03/2020"]}).formats
    assert replayed("03/04/2020", "03/25/2020") == dt.date(2020, 3, 4)
    assert replayed("03/04/2020", "03/05/2020") == dt.date(2020, 4, 3)


@ENGINES
def test_update_refuses_rows_that_are_mostly_outliers(tmp_path, engine):
    model, out = fit(ROWS).model, tmp_path / "new.covey"
    wild = ROWS.select(pl.all() * 100)
    with pytest.raises(covey.CoveyError, match=r"120 of the 140 rows .* are outliers"):
        covey.update(model, pl.concat([wild, ROWS[:20]]), engine=engine, out=out)
    assert not out.exists()
    assert covey.update(model, pl.concat([wild[:5], ROWS]), engine=engine).weights.sum() == 245


@ENGINES
def test_headers_match_in_any_case_and_stay_in_the_labels(tmp_path, engine):
    rows = ROWS.with_columns(w=pl.Series(np.resize([1, 2, 3], 120)), zone=pl.col("age") > 45)
    rows = rows.with_columns(pl.col("zone").replace_strict({True: "Hill", False: "Coast"}))
    result, upper = fit(rows, weight="w"), rows.rename(str.upper)
    covey.predict(result.model, upper, engine=engine, out=tmp_path / "out.csv")
    labels = pl.read_csv(tmp_path / "out.csv")
    assert labels[:, :5].equals(upper)
    assert labels["cluster"].to_list() == result.labels.tolist()
    assert covey.update(result.model, upper, engine=engine).weights.sum() == 480


def test_an_exact_header_wins_and_two_near_ones_are_refused():
    result = fit(ROWS)
    assert np.array_equal(result.predict(ROWS.with_columns(AGE=pl.lit(-900.0))), result.labels)
    with pytest.raises(covey.CoveyError, match='lacks "age"'):
        result.predict(ROWS.with_columns(AGE="age").rename({"age": "Age"}))
