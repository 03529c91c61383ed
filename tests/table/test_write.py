"""Writing labels to files."""

import csv
import datetime as dt

import openpyxl
import polars as pl
import pytest

from covey.errors import CoveyError
from covey.io.atomic import atomic_path
from covey.io.read import read_table
from covey.io.write import write_labels

TEXT = (
    "id,=note,change,price,day,cluster\n"
    "00123,=1+1,-1.50,$5,31/01/2020,a\n"
    "00124,@home,NA,$6,01/02/2020,b\n"
    "00125,{=A1},+2,$7,02/02/2020,-2+3\n"
)
ADDED = pl.DataFrame({"cluster": [0, None, 1], "cluster_name": ["+High", None, "Low"]})


@pytest.fixture
def table(write_file):
    return read_table(write_file(TEXT))


def test_csv_keeps_values_and_runs_no_formula(table, tmp_path):
    write_labels(table, ADDED, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            [
                "id",
                "'=note",
                "change",
                "price",
                "day",
                "cluster_original",
                "cluster",
                "cluster_name",
            ],
            ["00123", "'=1+1", "-1.50", "$5", "31/01/2020", "a", "0", "'+High"],
            ["00124", "'@home", "NA", "$6", "01/02/2020", "b", "", ""],
            ["00125", "{=A1}", "+2", "$7", "02/02/2020", "'-2+3", "1", "Low"],
        ]


def test_excel_keeps_text_as_text(table, tmp_path):
    write_labels(table, ADDED, tmp_path / "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows)
    assert [cell.value for cell in rows[1]] == [
        "00123",
        "=1+1",
        "-1.50",
        "$5",
        "31/01/2020",
        "a",
        0,
        "+High",
    ]
    assert not any(cell.data_type == "f" for row in rows for cell in row)


def test_parquet_keeps_text_as_text(table, tmp_path):
    write_labels(table, ADDED, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").row(0)[:4] == ("00123", "=1+1", "-1.50", "$5")


def test_a_column_with_a_stray_word_keeps_it(write_file, tmp_path):
    table = read_table(write_file("x\n" + "1\n" * 20 + "about 5\n"))
    write_labels(table, pl.DataFrame({"cluster": [0] * 21}), tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["x"][-1] == "about 5"


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_every_type_can_be_written(tmp_path, name):
    frame = pl.DataFrame(
        {
            "big": [2**55 + 1, 1],
            "x": [float("nan"), float("inf")],
            "took": [dt.timedelta(1), None],
            "at": [dt.datetime(1800, 1, 1, tzinfo=dt.UTC), None],
            "tags": [["a"], []],
            "flag": [True, None],
        }
    )
    write_labels(read_table(frame), pl.DataFrame({"cluster": [0, 1]}), tmp_path / name)
    assert read_table(tmp_path / name).data["big"].to_list() == [2**55 + 1, 1]


def test_the_source_is_never_replaced(table):
    with pytest.raises(CoveyError, match="replace their source"):
        write_labels(table, ADDED, table.paths[0])
    assert table.paths[0].read_text() == TEXT


@pytest.mark.parametrize(
    ("fault", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "Disk full"), CoveyError)],
)
def test_a_failed_write_leaves_the_earlier_file(write_file, tmp_path, fault, seen):
    target = write_file("earlier")
    with pytest.raises(seen), atomic_path(target) as temporary:
        temporary.write_text("half")
        raise fault
    assert target.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [target]


def test_text_that_looks_like_a_sheets_own_xml_stays_text(tmp_path):
    text = "<r><t>a</t></r>"
    write_labels(
        read_table({"note": [text]}), pl.DataFrame({"cluster": [0]}), tmp_path / "out.xlsx"
    )
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].value == text
