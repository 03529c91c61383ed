"""Every kind of source, and the faults of each."""

import bz2
import datetime as dt
import gzip
import io
import json
import sys
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from covey.errors import CoveyError
from covey.io import limits
from covey.io.read import read_table
from covey.table.read_options import ReadOptions

FRAME = pl.DataFrame({"town": ["Zürich", "Besançon", "Åre"], "n": [3, 1, 2], "x": [0.5, 1.25, 7.0]})
TEXT = FRAME.write_csv()
RECORDS = FRAME.to_dicts()


def workbook(sheets, merges=()):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for merge in merges:
                sheet.merge_range(merge, "")
            for i, row in enumerate(rows):
                sheet.write_row(i, 0, row)
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def open_document():
    def cell(value):
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        text = f"<text:p>{value}</text:p>"
        return f"<table:table-cell office:value-type={kind}>{text}</table:table-cell>"

    rows = [FRAME.columns, *FRAME.rows()]
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    sheet = f'<table:table table:name="a">{body}</table:table>'
    content = f"<office:document-content>{sheet}</office:document-content>"
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped(
        {"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content}
    )


FILES = {
    **{
        f"{encoding}.csv": TEXT.encode(encoding)
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
    },
    "a [1].CSV.gz": gzip.compress(TEXT.encode()),
    "a.csv.bz2": bz2.compress(TEXT.encode()),
    "a.zip": zipped({"data.csv": TEXT, "readme.txt": "Towns"}),
    "nested.zip": zipped({"data.csv.gz": gzip.compress(TEXT.encode())}),
    "a.arrows": saved(FRAME.write_ipc_stream),
    "a.parquet": saved(FRAME.write_parquet),
    "a.arrow": saved(FRAME.write_ipc),
    "a.xlsx": workbook({"a": [FRAME.columns, *FRAME.rows()]}),
    "a.ods": open_document(),
    "really text.xls": TEXT.replace(",", "\t"),
    "records.json": json.dumps(RECORDS, indent=1),
    "lines.jsonl": FRAME.write_ndjson(),
    "wrapped.json": json.dumps({"page": 1, "tags": [{"a": 1}], "result": {"rows": RECORDS}}),
    "paged.json": json.dumps([{"page": 1}, RECORDS]),
    "lists.json": json.dumps(FRAME.to_dict(as_series=False)),
    "rows.json": json.dumps([FRAME.columns, *FRAME.rows()]),
    **{
        f"{form}.json": FRAME.to_pandas().to_json(orient=form)
        for form in ("split", "columns", "index")
    },
}


@pytest.mark.parametrize("name", FILES)
def test_same_table_in_another_file(write_file, name):
    assert read_table(write_file(FILES[name], name)).data.equals(FRAME)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_far_into_a_file(write_file, encoding):
    text = "town,n\n" + "Oslo,1\n" * 60_000 + "Zürich,2\n"
    assert read_table(write_file(text.encode(encoding))).data["town"][-1] == "Zürich"


@pytest.mark.parametrize("encoding", ["cp932", "gb18030"])
def test_ideographs_far_into_a_file(write_file, encoding):
    text = "town,n\n" + "Oslo,1\n" * 9_000 + "北京市的中央和上海,2\n東京都の中央,3\n" * 20
    assert read_table(write_file(text.encode(encoding))).data["town"][-1] == "東京都の中央"


def test_the_encoding_is_told_and_can_be_given(write_file):
    assert "cp1252" in read_table(write_file(TEXT.encode("cp1252"))).decisions[0].text
    path = write_file("город,n\nМосква,1\n".encode("cp1251"))
    assert read_table(path, ReadOptions(encoding="cp1251")).data["город"][0] == "Москва"
    with pytest.raises(CoveyError, match="Line 1 is not valid utf-8"):
        read_table(path, ReadOptions(encoding="utf-8"))
    with pytest.raises(CoveyError, match="unknown"):
        read_table(path, ReadOptions(encoding="runes"))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TEXT.encode()))))
    assert read_table("-").data.equals(FRAME)


def test_several_files(write_file, tmp_path):
    first = write_file("a,b\n1,2.5\n", "parts/1.csv")
    second = write_file("b;a;c\n3,5;4;x\n", "parts/2.csv")
    for source in ([first, second], tmp_path / "parts", str(tmp_path / "parts" / "*.csv")):
        table = read_table(source)
        assert table.data.rows() == [(1, 2.5, None), (4, 3.5, "x")]
        assert 'lacks "c"' in table.caveats[0]
    with pytest.raises(CoveyError, match="different columns"):
        read_table([first, write_file(TEXT)])


def test_a_published_workbook(write_file):
    rows = [
        ["Table 1. Harvest"],
        [],
        ["Rank", "Region", "Farm", "Wheat", None, "Rye"],
        [None, None, None, 2020, 2021, 2021],
        [None, None, "LARGE FARMS"],
        *([i, "East" if i == 1 else None, f"Farm {i}", i * 1.5, 7, ".."] for i in range(1, 4)),
        *([i, "West" if i == 4 else None, f"Farm {i}", i * 1.5, 9, 2] for i in range(4, 7)),
        [],
        [None, None, "Groups"],
        [None, None, "All farms", 5.25, 8, 2],
        [],
        ["Source: the ministry"],
    ]
    sheets = {"About": [["Read me first"], ["Then this"]], "Data": rows}
    path = write_file(workbook(sheets, ["D3:E3", "B6:B8", "B9:B11"]), "a.xlsx")
    table = read_table(path)
    assert table.data.columns == ["Rank", "Region", "Farm", "Wheat 2020", "Wheat 2021", "Rye 2021"]
    assert table.data["Region"].to_list() == ["East"] * 3 + ["West"] * 3
    assert read_table(path, ReadOptions(sheet="1")).data.shape == (1, 1)
    with pytest.raises(CoveyError, match='Did you mean "Data"'):
        read_table(path, ReadOptions(sheet="Dta"))


def test_a_workbook_keeps_its_own_values(write_file):
    day = dt.date(2020, 1, 31)
    rows = [
        ["a", "b", "c", "d"],
        [1.234, "00123", day, 1.23e-12],
        ["1,5", "00124", day, 1],
        [2, "00125", day, 2],
    ]
    table = read_table(write_file(workbook({"a": rows}), "a.xlsx"))
    assert table.data.row(0) == (1.234, "00123", day, 1.23e-12)
    assert table.data["a"][1] == 1.5


def test_a_spreadsheet_error_is_reported(write_file):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["a", *range(12)])
        sheet.write_formula(5, 0, "=1/0", None, "#DIV/0!")
    assert 'row 6 "#DIV/0!"' in read_table(write_file(buffer.getvalue(), "a.xlsx")).caveats[0]


def test_nested_json(write_file):
    records = [{"a": {"b": 1}, "tags": ["x"]}, {"a": None, "c": "2"}]
    table = read_table(write_file(json.dumps(records), "a.json"))
    assert table.data.to_dicts()[0] == {"a.b": 1, "tags": '["x"]', "c": None}


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_labels_of_statistics_packages(tmp_path, suffix):
    frame = pd.DataFrame({"kind": [1, 2, 1], "mood": [1, 3, 5], "x": [0.5, None, 2.0]})
    labels = {"kind": {1: "Car", 2: "Van"}, "mood": {1: "Sad", 5: "Glad"}}
    write = getattr(pyreadstat, f"write_{suffix}")
    path = tmp_path / f"a.{suffix}"
    write(frame, str(path), column_labels=["Vehicle", "Mood", None], variable_value_labels=labels)
    table = read_table(path)
    assert table.data.rows() == [("Car", 1, 0.5), ("Van", 3, None), ("Car", 5, 2.0)]
    assert table.titles["kind"] == "Vehicle"
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(CoveyError, match="damaged"):
        read_table(path)


@pytest.mark.parametrize(
    "source",
    [
        FRAME,
        FRAME.lazy(),
        FRAME.to_pandas(),
        FRAME.to_arrow(),
        RECORDS,
        FRAME.to_dict(as_series=False),
    ],
    ids=lambda source: type(source).__name__,
)
def test_same_table_in_memory(source):
    assert read_table(source).data.equals(FRAME)


@pytest.mark.parametrize(
    "array",
    [
        np.array([[1, 2], [3, np.nan]]),
        np.asfortranarray([[1, 2], [3, np.inf]], np.float32),
        np.array([[1, 2], [3, np.nan]], ">f8"),
        np.ma.masked_equal([[1, 2], [3, 4]], 4),
        np.array([["1", "2"], ["3", ""]]),
        [[1, 2], [3, None]],
    ],
)
def test_arrays(array):
    assert read_table(array).data.to_dict(as_series=False) == {"x0": [1, 3], "x1": [2, None]}


def test_odd_mixtures_of_objects():
    day = dt.datetime(2020, 1, 31)
    rows = [{"when": day, "n": 10**400}, {"when": day.replace(tzinfo=dt.UTC), "n": 1.5}]
    assert read_table(rows).data["when"].n_unique() == 1
    frame = pl.DataFrame({"a": [{"b": 1}], "a.b": [2], "took": [dt.timedelta(seconds=3)]})
    assert read_table(frame, ReadOptions(as_text="took")).data.row(0) == (1, 2, "PT3S")


def test_the_saved_index_of_pandas_is_no_quantity(write_file):
    path = write_file(saved(FRAME.to_pandas().iloc[[2, 0, 1]].to_parquet))
    assert read_table(path).declared == {"__index_level_0__": "identifier"}


def test_the_types_of_pandas():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None], "Int64"),
            "size": pd.Categorical(["big", "wee"], ["wee", "big"], ordered=True),
            "code": pd.Categorical([7, None]),
            "mixed": [1, "2.5"],
            "when": pd.to_datetime(["2020-01-31", None], utc=True),
            "took": pd.to_timedelta([90, None], unit="s"),
            "price": [Decimal("1.5"), None],
        },
    ).set_axis(["Ada", "Bo"])
    table = read_table(frame)
    assert table.data.row(0) == ("Ada", 1, "big", "7", 1.0, dt.datetime(2020, 1, 31), 90.0, 1.5)
    assert table.data["size"].dtype == pl.Enum(["wee", "big"])
    assert table.declared == {"code": "category", "index": "identifier"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\n , ,\n", "empty"),
        (b"a,b,c\n", "no rows"),
        (bytes(range(256)) * 8, "neither text nor"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b'[{"a": 1}, {"a"', "not valid JSON at line 1"),
        (b'[{"a": ' + b"1" * 5_000 + b"}]", "value cannot be read"),
        (b"[" * 100_000, "nested too deeply"),
        (FILES["a [1].CSV.gz"][:-12], "cut off"),
        (FILES["a.zip"][:40] + FILES["a.zip"][50:], "cut off"),
        (FILES["a.zip"].replace(b"\x14\0\0\0\x08", b"\x14\0\1\0\x08"), "has a password"),
        (FILES["a.zip"].replace(b"\x14\0\0\0\x08", b"\x14\0\0\0\x09"), "Unpack it first"),
        (saved(lambda file: np.save(file, [1])).replace(b"}", b"("), "no plain array"),
        (FILES["a.xlsx"][:2000], "cut off"),
        (FILES["a.parquet"][:-30], "cut off"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (b"a,b\n1," + b"x" * 1_100_000 + b"\n", "cell is longer"),
        (b"a,b\n" + b"1,x\n" * 40_000 + b"1," + b"x" * 1_100_000, "cell is longer"),
        (b"a," * 50_001 + b"\n" + b"1," * 50_001, "limit is 50,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_line(write_file, content, message):
    with pytest.raises(CoveyError, match=message) as caught:
        read_table(write_file(content))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "source", [np.zeros((2, 2, 2)), np.zeros((0, 3)), [[1, 2], [3]], {"a": 1}, 5, []]
)
def test_an_object_that_is_no_table(source):
    with pytest.raises(CoveyError):
        read_table(source)


def test_a_mistyped_path_gets_the_nearest(write_file, tmp_path):
    write_file(TEXT, "customers.csv")
    with pytest.raises(CoveyError, match=r'Did you mean "customers\.csv"'):
        read_table(tmp_path / "custmers.csv")


@pytest.mark.parametrize(
    "pack", [gzip.compress, lambda x: zipped({"a.csv": x}), lambda x: zipped({"content.xml": x})]
)
def test_unpacking_is_limited(write_file, monkeypatch, pack):
    monkeypatch.setattr(limits, "MIN_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(CoveyError, match="unpacks to more"):
        read_table(write_file(pack(b"0,0\n" * 1_000_000)))


def test_a_far_flung_cell_is_refused_before_the_sheet_is_laid_out(write_file):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD20000", 1)
    with pytest.raises(CoveyError, match="stray cells"):
        read_table(write_file(buffer.getvalue(), "a.xlsx"))
