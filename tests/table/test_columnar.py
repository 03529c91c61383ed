"""Parquet and Arrow files with the rarer types of column."""

import datetime as dt
import subprocess
import sys
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import covey
from covey.io.chunks import cut
from covey.io.read import read_cells
from covey.table.read_options import ReadOptions

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

LONG = "1234567890" * 4 + ".25"
NOON = pd.Timestamp("2020-01-01 12:00+05:30")
ZONED = pa.timestamp("ms", "+05:30")


def of_pandas(values):
    return pa.array(pd.Series(values))


KINDS = {
    "period": (of_pandas([pd.Period("2020-03", "M"), None]), "2020-03"),
    "interval": (of_pandas([pd.Interval(0.5, 2.0, "left"), None]), "[0.5, 2.0)"),
    "offset": (pa.array([NOON, None], ZONED), dt.datetime(2020, 1, 1, 6, 30, tzinfo=dt.UTC)),
    "offsets": (pa.array([[NOON], None], pa.list_(ZONED)), '["2020-01-01 12:00:00+05:30"]'),
    "long decimal": (pa.array([Decimal(LONG), None], pa.decimal256(50, 2)), LONG),
    "short decimal": (pa.array([Decimal("1.50"), None], pa.decimal256(9, 2)), Decimal("1.50")),
    "half": (pa.array([1.5, None]).cast(pa.float16()), 1.5),
    "bool8": (pa.array([1, None], pa.bool8()), True),
    "json": (pa.array(['{"a": 1}', None], pa.json_()), '{"a": 1}'),
    "uuid": (pa.array([b"\1" * 16, None], pa.uuid()), "01" * 16),
    "list view": (pa.array([[1, 2], None], pa.list_view(pa.int8())), "[1, 2]"),
}
ARROW_ONLY = {
    "runs": (pa.RunEndEncodedArray.from_arrays([1, 2], ["a", None]), "a"),
    "span": (pa.array([(1, 2, 3), None], pa.month_day_nano_interval()), "[1, 2, 3]"),
    "hundreds": (pa.array([Decimal(300), None], pa.decimal128(5, -2)), "300"),
}


def write(table, folder, suffix):
    path = folder / f"table.{suffix}"
    if suffix == "parquet":
        parquet.write_table(table, path)
    else:
        with (pa.ipc.new_file if suffix == "arrow" else pa.ipc.new_stream)(
            path, table.schema
        ) as out:
            out.write_table(table)
    return path


@pytest.mark.parametrize(
    ("kind", "suffix"),
    [(kind, "parquet") for kind in KINDS]
    + [(kind, suffix) for kind in KINDS | ARROW_ONLY for suffix in ("arrow", "arrows")],
)
def test_a_type_is_read_whole_and_in_pieces(kind, suffix, tmp_path, capfd):
    column, first = (KINDS | ARROW_ONLY)[kind]
    path = write(pa.table({"c": column}), tmp_path, suffix)
    chunks = pl.concat(chunk.read().frame for chunk in cut(path, ReadOptions(), 16))
    assert read_cells(path, ReadOptions()).frame["c"].to_list() == [first, None]
    assert chunks["c"].to_list() == [first, None]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "2M", "W", "W-WED", "D", "h", "min", "s", "ms", "ns"]
)
def test_periods_are_written_as_pandas_writes_them(frequency, tmp_path):
    periods = [pd.Period(day, frequency) for day in ("1961-05-17 03:04:05", "2024-12-31")]
    path = write(pa.table({"c": of_pandas(periods)}), tmp_path, "parquet")
    assert read_cells(path, ReadOptions()).frame["c"].to_list() == list(map(str, periods))


@pytest.mark.parametrize("engine", ["memory", "disk"])
def test_every_type_reaches_the_labels(engine, tmp_path):
    turns = np.arange(60) % 2
    columns = {kind: pa.concat_arrays([column] * 30) for kind, (column, _) in KINDS.items()}
    noise = np.random.default_rng(0).normal(size=(2, 60))
    table = pa.table({"x": 20 * turns + noise[0], "y": 20 * turns + noise[1], **columns})
    path, labels = write(table, tmp_path, "parquet"), tmp_path / "labels.parquet"
    covey.cluster(path, k=2, method="kmeans", engine=engine, labels=labels)
    written = pl.read_parquet(labels)
    assert written["cluster"].to_list() == written["cluster"][:2].to_list() * 30
    assert {kind: written[0, kind] for kind in KINDS} == {k: v for k, (_, v) in KINDS.items()}


def test_a_process_without_pandas_reads_its_types(tmp_path):
    columns = {kind: KINDS[kind][0] for kind in ("period", "interval", "offset")}
    table = pa.table(columns | {"bins": of_pandas(pd.cut([1, 9], [0, 2]))})
    script = "import covey.io.read as r, sys; print(r.read_table(sys.argv[1]).original.rows())"
    command = [sys.executable, "-c", script, write(table, tmp_path, "arrow")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.stderr == ""
    assert done.stdout.startswith("[('2020-03', '[0.5, 2.0)', datetime.datetime(2020, 1, 1, 6, 30")
    assert done.stdout.endswith("'(0, 2]'), (None, None, None, None)]\n")


def test_a_zone_that_does_not_exist_is_named(tmp_path, capfd):
    path = write(pa.table({"c": pa.array([0], pa.timestamp("s", "Mars/X"))}), tmp_path, "parquet")
    with pytest.raises(covey.CoveyError, match=r"type that cannot be read.*Mars/X"):
        covey.read(path)
    assert capfd.readouterr().err == ""


def test_without_pyarrow_the_remedy_is_named(tmp_path, monkeypatch, capfd):
    path = write(pa.table({"c": KINDS["offset"][0]}), tmp_path, "parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(covey.CoveyError, match="pip install pyarrow"):
        covey.read(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("engine", ["memory", "disk"])
@pytest.mark.parametrize("zoned", [False, True], ids=["Polars", "PyArrow"])
def test_a_named_pandas_index_forms_no_clusters(tmp_path, engine, zoned):
    rng = np.random.default_rng(0)
    x = rng.normal(size=200) + 12 * (np.arange(200) % 2)
    frame = pd.DataFrame({"depth": rng.normal(size=200), "shelf": rng.choice(["a", "b"], 200)})
    frame = frame.assign(x=x, **({"when": NOON} if zoned else {}))
    path = tmp_path / "saved [1].parquet"
    frame.set_index(["depth", "shelf"]).to_parquet(path)
    result = covey.cluster(path, k=2, method="kmeans", engine=engine)
    roles = {column["name"]: column["role"] for column in covey.inspect(path)["columns"]}
    assert roles["depth"] == roles["shelf"] == "identifier"
    assert result.model.columns == ["x"]


@pytest.mark.parametrize("engine", ["memory", "disk"])
def test_text_that_is_not_utf_8_is_refused(engine, tmp_path):
    latin = pa.array([b"caf\xe9", b"bar"] * 20).view(pa.string())
    parquet.write_table(pa.table({"x": range(40), "shop": latin}), path := tmp_path / "t.parquet")
    with pytest.raises(covey.CoveyError, match=r"damaged.*UTF8"):
        covey.cluster(path, engine=engine)
