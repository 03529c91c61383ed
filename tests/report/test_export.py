import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from results import AWKWARD, awkward, towns

from covey.errors import CoveyError
from covey.report.export import write_workbook


def test_every_chart_is_saved_in_both_formats(tmp_path):
    files = towns().save_charts(tmp_path / "charts", ["png", "svg"])
    keys = {
        "profiles",
        "sizes",
        "columns",
        "scatter",
        "curve-1",
        "silhouettes",
        "stability",
        "splits",
    }
    assert {file.name for file in files} == {f"{k}.{end}" for k in keys for end in ("png", "svg")}
    assert all(file.read_bytes().startswith(b"\x89PNG") for file in files[::2])
    assert towns().names[0] in (tmp_path / "charts" / "scatter.svg").read_text(encoding="utf-8")


def test_names_stay_text_in_svg(tmp_path):
    awkward().save_charts(tmp_path, ["svg"])
    texts = list(ElementTree.parse(tmp_path / "columns.svg").getroot().itertext())
    assert set(AWKWARD[:3]) <= set(texts)


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(CoveyError, match="png or svg"):
        towns().save_charts(tmp_path, ["gif"])


def test_the_workbook_holds_the_tables_as_numbers(tmp_path):
    result = towns()
    write_workbook(result.outcome, tmp_path / "tables.xlsx")
    book = openpyxl.load_workbook(tmp_path / "tables.xlsx")
    assert {"Summary", "Groups", "Profiles", "Described", "Rules", "Columns"} <= {*book.sheetnames}
    assert [row[1] for row in book["Groups"].values] == ["Name", *result.names]
    label, _, *means = list(book["Profiles"].values)[1]
    rice = result.table.data["rice"].to_numpy()
    assert label == "rice" and means == pytest.approx(np.bincount(result.labels, rice) / 20)
    assert book["Members"].max_row == 61


def test_no_text_becomes_a_formula(tmp_path):
    write_workbook(awkward().outcome, tmp_path / "tables.xlsx")
    book = openpyxl.load_workbook(tmp_path / "tables.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f"]
    assert {"=1+1", "{=SUM(A1)}"} <= {cell.value for cell in cells}


def test_text_that_looks_like_xml_or_overflows_a_cell_leaves_the_workbook_whole(tmp_path):
    names = ["<r>a & b</r>", "<r><t>c</t></r>", "z" * 40_000]
    write_workbook(towns().rename(names).outcome, tmp_path / "tables.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "tables.xlsx")["Groups"].values
    assert [row[1:3] for row in rows] == [(name[:32_767], 20) for name in names]


def test_control_characters_do_not_abort_the_drawing(tmp_path):
    script = r"""
import sys
from covey.report.charts import bar_chart
from covey.report.charts.basic import Bar
from covey.report.export import save_charts
chart = bar_chart("bars", "a\x01", "", [Bar("b\x1b\uffff\udc80", 1.0, "c\x00")])
save_charts([chart], sys.argv[1], ["png", "svg"])
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert "b\ufffd\ufffd\ufffd" in ElementTree.parse(tmp_path / "bars.svg").getroot().itertext()
