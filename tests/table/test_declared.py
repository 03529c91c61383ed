"""What a source itself says of its columns: a pandas index, a case weight, missing answers."""

import struct

import numpy as np
import pandas as pd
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
    assert result.weights.tolist() == (STEPS % 4 / 2).tolist()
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
