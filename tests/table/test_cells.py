"""Typing the cells of a column."""

import datetime as dt
import io

import polars as pl
import pytest

from covey.io.read import read_table
from covey.table.cell_format import CellFormat
from covey.table.parse import apply_format
from covey.table.read_options import ReadOptions


def read(cells, name="v", formats=None, **options):
    frame = pl.DataFrame({name: cells}, schema={name: pl.String})
    return read_table(frame, ReadOptions(**options), formats)


def values(cells, name="v", **options):
    return read(cells, name, **options).data[name].to_list()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2", "1.234,5", "1.234"], [1.5, 2, 1234.5, 1234]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1\u00a0234,5", "1'234", "0,125"], [1234.5, 1234, 0.125]),
        (["$1,200.50", "-$4", "($7)", "$(8)", "$ -9"], [1200.5, -4, -7, -8, -9]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["(5)", "−3", "4-", "+2", "１２"], [-5, -3, -4, 2, 12]),
        (["1e3", "1.5E-2", " 7 "], [1000, 0.015, 7]),
        (["1.5 p", "2.5*", "3 [e]", "12²", ": c"], [1.5, 2.5, 3, 12, None]),
        (["1.2M", "500K", "950"], [1.2e6, 5e5, 950]),
        (["12 kg", "7.5 kg", "3"], [12, 7.5, 3]),
        (["1", "NA", "n/a", ".", "..", "-", "", "#N/A", "2"], [1, *[None] * 7, 2]),
        (["9007199254740993", "NA", "1"], [9007199254740993, None, 1]),
        (["01", "01", "12", "12"], [1, 1, 12, 12]),
        (["1e300", "2"], [1e300, 2]),
    ],
)
def test_numbers(cells, expected):
    table = read(cells)
    assert table.data["v"].to_list() == expected
    assert table.original["v"].to_list() == cells
    assert not table.caveats


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("v", ["00123", "00124", "00125"]),
        ("zip", ["02139", "10001", "02139", "10001"]),
        ("v", ["12345678901234567890", "12345678901234567891"]),
        ("invoice_no", [*map(str, range(500, 530)), "C531", "C532"]),
        ("v", ["NA", "NG", "DE", "NA"]),
        ("v", ["None", "Some", "unknown"]),
        ("v", ["+", "-", "+"]),
        ("v", ["AA", "Aa", "aa", "AA", "aa", "Aa"]),
        ("v", ["2019-20", "2010-11"]),
        ("v", ["1.2.10", "1.3.0", "2.0.1"]),
        ("v", ["12A", "14B", "3C"]),
    ],
)
def test_text_that_looks_like_something_else_survives(name, cells):
    assert values(cells, name) == cells


def test_strays_and_infinities_are_reported_by_row():
    table = read([*map(str, range(20)), "about 5", "inf"])
    assert table.data["v"].to_list() == [*range(20), None, None]
    assert 'row 21 "about 5", row 22 "inf"' in table.caveats[0]


def test_a_column_is_judged_by_all_its_cells():
    assert values(["1"] * 9_000 + ["2.5"])[-1] == 2.5
    assert values(["1.234"] * 9_000 + ["1.234.567"])[0] == 1234
    assert values(["03/04/2020"] * 9_000 + ["13/04/2020"])[0] == dt.date(2020, 4, 3)
    assert values([*map(str, range(10_000, 19_000)), "02139"], "zip")[-1] == "02139"


def test_an_ambiguous_number_names_the_option_that_settles_it():
    cells = ["1.234", "987", "12.500"]
    assert '"v"' in read(cells).caveats[0]
    assert '--decimal ","' in read(cells).caveats[0]
    assert values(cells, decimal=",") == [1234, 987, 12500]
    assert not read(cells, decimal=".").caveats


def test_other_columns_settle_a_doubt():
    table = read_table(io.StringIO("a;b;c;d\n1.234;1,5;03/04/2020;25/04/2020\n987;2,5;;\n"))
    assert table.data.row(0)[:3] == (1234, 1.5, dt.date(2020, 4, 3))
    assert not table.caveats


def test_mixed_currencies_are_pointed_out_and_missing_codes_obeyed():
    assert "not converted" in read(["$5", "€6"]).caveats[0]
    table = read(["3", "-999", "refused", "4"], missing="-999,refused")
    assert table.data["v"].to_list() == [3, None, None, 4]
    assert not table.caveats


@pytest.mark.parametrize(
    "cell",
    [
        *("2020-01-31", "2020/1/31", "31/01/2020", "1/31/2020", "31.01.2020", "31-01-20"),
        *("31 Jan 2020", "31-Jan-20", "January 31st, 2020", "31. Januar 2020", "Fri, 31 Jan 2020"),
        "2020-01-31 00:00:00",
    ],
)
def test_dates(cell):
    assert values([cell, "NA"]) == [dt.date(2020, 1, 31), None]


@pytest.mark.parametrize(
    "cell",
    [
        "2020-01-31 15:05",
        "1/31/2020 3:05 PM",
        "2020-01-31T17:35:00+02:30",
        "2020-01-31T15:05:00.000Z",
    ],
)
def test_times(cell):
    assert values([cell]) == [dt.datetime(2020, 1, 31, 15, 5)]


def test_timestamps_in_several_forms():
    cells = ["2020-01-31 15:05:00", "31 Jan 2020 15:05"]
    assert values(cells) == values(cells[:1]) * 2 == [dt.datetime(2020, 1, 31, 15, 5)] * 2


def test_an_ambiguous_date_names_the_option_that_settles_it():
    assert "--date-order" in read(["03/04/2020"]).caveats[0]
    assert values(["03/04/2020"], date_order="dmy") == [dt.date(2020, 4, 3)]
    assert values(["03/04/2020"], date_order="mdy") == [dt.date(2020, 3, 4)]


def test_yes_and_no():
    assert values(["Yes", "no", "Y", "NO ", "NA"]) == [True, False, True, False, None]
    assert values(["M", "F", "F", "M"]) == ["M", "F", "F", "M"]


def test_spellings_of_one_category_are_joined():
    table = read(["North", "north", " North", "NORTH.", "Ｎorth", "Sud", "Sud", "n/a"])
    assert table.data["v"].to_list() == ["North"] * 5 + ["Sud", "Sud", None]
    assert '"north"' in table.notes[0]


@pytest.mark.parametrize(
    "steps",
    [
        ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree"],
        ["very_low", "low", "high"],
        ["Under 18", "18-24", "25 to 64", "65+"],
        ["0", "1", "2", "3+"],
        ["1 - poor", "2", "3 - good"],
    ],
)
def test_scales_get_their_order(steps):
    assert read(sorted(steps) * 5).data["v"].dtype == pl.Enum(steps)


def test_not_knowing_is_no_step_on_a_scale():
    assert values(["Low", "High", "Medium", "Don't know"]) == ["Low", "High", "Medium", None]


def test_options_override_the_type():
    assert values(["1.50", "NA"], as_text="v") == ["1.50", "NA"]
    assert values(["007", "x1", "y2"], as_number="v") == [7, None, None]


def test_formats_are_replayed_on_new_rows():
    def replayed(old, new):
        return read_table(pl.DataFrame({"v": new}), formats=read(old).formats).data["v"].to_list()

    assert replayed(["1,5", "2.000"], ["1.234"]) == [1234]
    assert replayed(["1,5", "2.000"], ["1.234", "2.5"]) == [1.234, 2.5]
    assert replayed(["1", "2"], [1.5]) == [1.5]
    assert replayed(["NA", "NG", "NG", "NA"], ["NA"]) == ["NA"]
    assert replayed(["North", "North", "a", "a"], ["NORTH", "West"]) == ["North", "West"]
    assert replayed(["a", "3", "a", "b"], [3.0]) == ["3"]
    assert replayed(["yes", "no"], [1, 0]) == [True, False]
    assert replayed(["low", "medium", "high"], ["HIGH", "odd"]) == ["high", None]


def test_a_format_reads_each_block_as_it_reads_the_whole():
    cells = ["1,5", "1.234", "NA", "(2)"]
    table = read(cells)
    blocks = [apply_format(pl.Series([cell]), table.formats["v"])[0] for cell in cells]
    assert blocks == table.data["v"].to_list()


def test_a_format_lists_no_names_and_checks_itself():
    assert not read(["Ada", "Bo", "Cy"]).formats["v"].levels
    with pytest.raises(ValueError, match="unknown format"):
        CellFormat("number", decimal="x")


def test_billions_after_a_space():
    assert read_table({"a": ["$2 bn", "$500 m", "$1.5 bn"]}).data["a"].to_list() == [2e9, 5e8, 15e8]


@pytest.mark.parametrize("ending", ["/2", " to 9", " in 3"])
def test_fractions_and_ranges_have_no_unit(ending):
    cells = [f"{n}{ending}" for n in range(40)]
    assert read_table({"a": cells}).formats["a"].type == "text"
    assert read_table({"a": ["5 m²", "7 m2"]}).data["a"].to_list() == [5, 7]


def test_the_mark_before_an_exponent_sets_off_decimals():
    assert read_table({"a": ["1,234E+05", "2,500E-01"]}).data["a"].to_list() == [123_400, 0.25]


@pytest.mark.parametrize(
    ("cells", "caveat"),
    [
        (["3 min", "40 sec", "5 min"], 'mixes "min", "sec"'),
        (["1.5", "1.234", "2,5", "3,5"], '"1.234" can be read in two ways'),
        (["23/04/55", "23/04/99"], "taken to follow 2000"),
        (["2020-01-01 25:99", "2020-01-02 10:00", "2020-01-03 10:00"], "25:99"),
    ],
)
def test_a_doubtful_cell_is_not_read_silently(cells, caveat):
    assert caveat in read_table({"a": cells}).caveats[0]


def test_a_rare_thousand_follows_the_other_columns():
    counts = [str(n % 900) for n in range(40_000)] + ["1.234"]
    assert read_table({"n": counts, "x": ["0,5"] * len(counts)}).data["n"][-1] == 1234
