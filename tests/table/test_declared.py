"""What a source itself says of its columns: a pandas index, a case weight, missing answers."""

import struct

import numpy as np
import pandas as pd
import polars as pl
import pytest

import covey

ROWS = 40
STEPS = np.arange(ROWS)
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 2)), columns=["a", "b"])


def clustered(source, **options):
    columns = covey.inspect(source, **options)["columns"]
    return [column["name"] for column in columns if column["use"] != "ignore"]


@pytest.mark.parametrize(
    "index",
    [
        pd.MultiIndex.from_arrays([STEPS % 7 * 13, STEPS % 5], names=["store", "a"]),
        pd.MultiIndex.from_arrays([STEPS % 2 == 0, STEPS % 3, np.array(["x", "y"])[STEPS % 2]]),
        pd.MultiIndex.from_arrays([STEPS % 3]),
        pd.CategoricalIndex(STEPS % 3, ordered=True),
        pd.Index(STEPS % 3 / 2),
        pd.Index(STEPS[::-1] % 9, dtype="Int64"),
        pd.date_range("2020-01-01", periods=ROWS, tz="Asia/Kolkata"),
        pd.period_range("2020-01", periods=ROWS, freq="M"),
        pd.to_timedelta(STEPS, unit="h"),
        pd.interval_range(0, ROWS),
    ],
)
def test_an_index_forms_no_groups_and_loses_no_row(index):
    frame = FRAME.set_axis(index)
    assert clustered(frame) == ["a", "b"]
    assert covey.inspect(frame)["rows"] == ROWS


def test_the_unnamed_levels_that_pandas_saves_form_no_groups(tmp_path):
    FRAME.set_index([STEPS % 3, STEPS % 5]).to_parquet(tmp_path / "saved.parquet")
    assert clustered(tmp_path / "saved.parquet") == ["a", "b"]


@pytest.fixture
def weighted(tmp_path):
    """The weight follows texts that take 3 records, and 38 in two segments."""
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = FRAME.assign(short="x" * 20, long="y" * 300, w=STEPS % 4 / 2, other=STEPS % 3 + 0.5)
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(frame, path)
    data = bytearray(path.read_bytes())
    (records,) = struct.unpack_from("<i", data, 68)
    struct.pack_into("<i", data, 76, records - 1)
    path.write_bytes(data)
    return path


def test_the_case_weight_of_spss_is_the_weight(weighted):
    result = covey.cluster(weighted, k=2, method="kmeans")
    facts = result.summary()
    assert (facts["weight_column"], facts["columns_used"]) == ("w", ["a", "b", "other"])
    assert result.outcome.weights.tolist() == (STEPS % 4 / 2).tolist()
    assert (result.predict(weighted) >= 0).all()
    assert any("case weight" in note for note in facts["notes"])
    assert covey.cluster(weighted, k=2, method="buddy").summary()["weight_column"] is None


@pytest.mark.parametrize(
    ("options", "weight", "used"),
    [
        ({"weight": "other"}, "other", ["a", "b"]),
        ({"ignore": "w*"}, None, ["a", "b", "other"]),
        ({"use": "a,w"}, None, ["a", "w"]),
        ({"use": "a,b"}, "w", ["a", "b"]),
    ],
)
def test_options_override_the_case_weight(weighted, options, weight, used):
    assert covey.inspect(weighted, **options)["weight_column"] == weight
    assert clustered(weighted, **options) == used


def check_missing_answers(path, written, **options):
    """Every fourth answer is missing to the groups, and in the labels as `written`."""
    result = covey.cluster(path, k=2, method="kmeans", **options)
    assert not result.table.caveats
    for name in written:
        assert result.table.data[name].is_null().to_list() == (STEPS % 4 == 3).tolist()
    for suffix, read in ((".csv", pl.read_csv), (".parquet", pl.read_parquet)):
        result.write_labels(path.with_suffix(suffix))
        labels = read(path.with_suffix(suffix))
        assert {name: labels[name][3] for name in written} == written
    assert (result.predict(path.with_suffix(".csv")) == result.labels).all()
    return result.table.data


@pytest.mark.parametrize("engine", ["memory", "disk"])
def test_user_missing_answers_of_spss_come_back(tmp_path, engine):
    pyreadstat = pytest.importorskip("pyreadstat")
    codes = np.array([1.0, 2.0, 3.0, 99.0])[STEPS % 4]
    words = np.array(["x", "y", "z", "NR"])[STEPS % 4]
    labels = {1: "Bronze", 2: "Silver", 3: "Gold", 99: "Declined"}
    pyreadstat.write_sav(
        FRAME.assign(n=codes, scale=codes, kind=codes, word=words),
        tmp_path / "survey.sav",
        missing_ranges={"n": [{"lo": 90, "hi": 100}], "scale": [99], "kind": [99], "word": ["NR"]},
        variable_value_labels={"scale": labels, "kind": labels},
        variable_measure={"scale": "ordinal"},
    )
    written = {"n": 99, "scale": "Declined", "kind": "Declined", "word": "NR"}
    data = check_missing_answers(tmp_path / "survey.sav", written, engine=engine)
    assert data["scale"].dtype == pl.Enum(["Bronze", "Silver", "Gold"])


def test_extended_missing_values_of_stata_come_back(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = FRAME.assign(n=[1.234, 2.125, 3.0, "a"] * 10, kind=[1, 2, 3, "b"] * 10)
    pyreadstat.write_dta(
        frame,
        tmp_path / "survey.dta",
        missing_user_values={"n": ["a"], "kind": ["b"]},
        variable_value_labels={"kind": {1: "Bronze", 2: "Silver", 3: "Gold", "b": "Declined"}},
    )
    data = check_missing_answers(tmp_path / "survey.dta", {"n": ".a", "kind": "Declined"})
    assert data["n"][:3].to_list() == [1.234, 2.125, 3.0]
