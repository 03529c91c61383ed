"""Finding the table in a text file."""

import io

import numpy as np
import polars as pl
import pytest

from covey.errors import CoveyError
from covey.io.read import read_table
from covey.table.read_options import ReadOptions

HEADER = "name,age,mass\n"
ROWS = "Ada,31,60.5\nCy,44,71.25\nBo,25,80.0\nDi,52,55.5\n"
EXPECTED = {
    "name": ["Ada", "Cy", "Bo", "Di"],
    "age": [31, 44, 25, 52],
    "mass": [60.5, 71.25, 80.0, 55.5],
}


def read(text, **options):
    return read_table(io.StringIO(text, newline=""), ReadOptions(**options))


def columns(text, **options):
    return read(text, **options).data.to_dict(as_series=False)


SAME_TABLE = {
    "crlf": (HEADER + ROWS).replace("\n", "\r\n"),
    "cr": (HEADER + ROWS).replace("\n", "\r"),
    "tabs": (HEADER + ROWS).replace(",", "\t"),
    "bars": (HEADER + ROWS).replace(",", "|"),
    "aligned": (HEADER + ROWS).replace(",", "   "),
    "semicolons": (HEADER + ROWS).replace(",", ";").replace(".", ","),
    "stated delimiter": "sep=;\n" + (HEADER + ROWS).replace(",", ";"),
    "padding": (HEADER + ROWS).replace(",", " , "),
    "trailing delimiter": (HEADER + ROWS).replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in (HEADER + ROWS).split()),
    "title": "People we weighed\n\n" + HEADER + ROWS,
    "title with commas": "People, weighed\n" + HEADER + ROWS,
    "export details": "Exported,2024-01-05\nBy,Ada\n" + HEADER + ROWS,
    "comments": "# made by hand, today, here\n#\n" + HEADER + ROWS,
    "commented header": "# " + HEADER + ROWS,
    "long preamble": "A line of prose about the survey.\n" * 150 + HEADER + ROWS,
    "small table first": "lat,lon,height\n52.5,13.4,38\n\n" + HEADER + ROWS,
    "group names": "Who,Measures,\n" + HEADER + ROWS,
    "units": HEADER + ",years,kg\n" + ROWS,
    "units after a gap": HEADER + "\n,years,kg\n" + ROWS,
    "dashes for units": HEADER + ",-,-\n" + ROWS,
    "empty rows": HEADER + ROWS.replace("\nBo", "\n\n , ,\nBo") + ",,\n\n",
    "header again": HEADER + ROWS.replace("Bo", HEADER + "Bo"),
    "headings": HEADER + "Women,,\n" + ROWS.replace("Bo", "Older men,,\nBo"),
    "footer": HEADER + ROWS + "Source: our survey, 2021\n",
    "legend": HEADER + ROWS + "\nSpecial value\n:,not available\n",
    "markdown": "|name|age|mass|\n|---|---|---|\n"
    + "".join(f"|{row}|\n" for row in ROWS.split()).replace(",", "|"),
    "whole lines quoted": "".join(f'"{line}"\n' for line in (HEADER + ROWS).split()),
    "export stamp": HEADER + ROWS + "Data extracted on 1 Feb 2024\n",
    "code fence": "```csv\n" + HEADER + ROWS + "```\n",
    "footnote marks": "name,age,,mass\nAda,31,a,60.5\nCy,44,,71.25\nBo,25,,80\nDi,52,*,55.5\n",
}


@pytest.mark.parametrize("case", SAME_TABLE)
def test_same_table_in_another_layout(case):
    assert columns(SAME_TABLE[case]) == EXPECTED


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("place,2019,2020,2021", ["place", "2019", "2020", "2021"]),
        ("sample,400,402,404", ["sample", "400", "402", "404"]),
        ("state,1/22/20,1/23/20,1/24/20", ["state", "1/22/20", "1/23/20", "1/24/20"]),
        (",Men,,All\nplace,2019,2020,2020", ["place", "Men 2019", "Men 2020", "All 2020"]),
        ("place,Men,,Women\n,young,old,old", ["place", "Men young", "Men old", "Women old"]),
        ("place,a,b,c\n(1),(2),(3),(4)", ["place", "a", "b", "c"]),
        ("a,a,,a_2", ["a", "a_3", "column_3", "a_2"]),
        ('#,"two\nlines",*,^a$', ["#", "two lines", "(*)", "(^a$)"]),
    ],
)
def test_names(header, names):
    table = read(header + "\nN,7.5,2.5,3\nS,5.5,6.5,1\nE,9.5,1.5,2\n")
    assert table.data.columns == names
    assert len(table.data) == 3


@pytest.mark.parametrize(
    "first", ["Ed,refused,dunno", "Ed,,", "Ed,NA,NA", "Ed,2000,1900", ",33,", "Ed,about 30,50"]
)
def test_an_odd_row_is_still_data(first):
    assert len(read(HEADER + first + "\n" + ROWS).data) == 5
    assert len(read(HEADER + ROWS + first + "\n").data) == 5


def test_names_without_values_are_not_headings():
    text = "place,a,b\nAden,,\nBern,1,2\nCork,3,1\nDoha,,\nEde,5,2\nFez,2,2\n"
    assert len(read(text).data) == 6


def test_everything_left_out_is_reported():
    table = read("Title\n" + HEADER + "WOMEN\n" + ROWS + "\nSource: us\n")
    notes = " ".join(table.notes)
    assert 'row 1 ("Title")' in notes
    assert "as headings: row 3." in notes
    assert "as notes: row 9." in notes
    assert table.row_number(0) == 4


def test_options_override_the_layout():
    text = "Title\n" + HEADER + "WOMEN\n" + ROWS
    assert len(read(text, keep_rows=True).data) == 5
    assert read(HEADER + ROWS, header="none").data.shape == (5, 3)
    assert read(HEADER + ROWS, header="2").data.columns == ["Ada", "31", "60.5"]
    assert columns("a:b\n1:2\n", delimiter=":") == {"a": [1], "b": [2]}
    with pytest.raises(CoveyError, match="--header"):
        read(text, header="99")


@pytest.mark.parametrize(
    "text",
    ["5.1,3.5,iris\n4.9,3.0,iris\n6.1,2.9,rose\n6.3,2.2,rose\n", "p,x,s\ne,x,s\ne,b,y\np,x,y\n"],
)
def test_a_file_without_a_header_keeps_its_first_row(text):
    table = read(text)
    assert table.data.columns == ["x0", "x1", "x2"]
    assert len(table.data) == 4
    assert "--header 1" in table.caveats[0]


def test_a_second_table_is_left_out_and_can_be_asked_for():
    text = HEADER + ROWS + "\ntown,houses,shops\nRye,40,3\nEly,70,9\n"
    table = read(text)
    assert table.data.to_dict(as_series=False) == EXPECTED
    assert "--header 7" in table.caveats[0]
    assert columns(text, header="7")["town"] == ["Rye", "Ely"]


def test_headings_become_a_column_when_only_they_tell_rows_apart():
    text = "age,a,b\nMen,,\nyoung,1,2\nold,3,4\nWomen,,\nyoung,5,6\nold,7,8\n"
    assert columns(text)["section"] == ["Men", "Men", "Women", "Women"]


def test_rows_that_describe_the_columns():
    codes = "GEO,N1\nGeography,Estimate of people\n04US1,500\n04US2,700\n04US3,200\n"
    assert columns(codes)["N1"] == [500, 700, 200]
    years = "Year,,2019,2020\nCountry,Unit,,\nChad,USD,5,7\nMali,USD,3,1\nTogo,USD,2,2\n"
    assert read(years).data.shape == (3, 4)
    axis = "TIME,2019,2020\nGEO (Labels),,\nChad,5,7\nMali,3,1\nTogo,2,2\n"
    assert columns(axis)["2019"] == [5, 3, 2]
    series = ",Jobs\nUnit,000\nType,Trend\n" + "".join(f"Mar-199{i},5.{i}\n" for i in range(6))
    assert len(read(series).data) == 6


def test_survey_tool_headers():
    questions = 'Q1,Q2,Q3\nYour age?,Your pay?,Happy?\n"{""Id"":1}","{""Id"":2}","{""Id"":3}"\n'
    table = read(questions + "31,500,much\n45,700,little\n22,300,much\n")
    assert table.data.shape == (3, 3)
    assert table.data.columns[0] == "Your age? [Q1]"
    options = "ID,You own,,,Age\n,Car,Bike,Boat,Years\n"
    found = columns(options + "1,Car,,,31\n2,,Bike,Boat,45\n3,Car,Bike,,22\n4,Car,,Boat,61\n")
    assert found["You own Bike"] == [False, True, True, False]


def test_stray_quotes_spoil_no_row():
    found = columns('item,size,n\nTV,32",1\n"Big John,5,2\nPipe,5",3\nOk, "a,b",4\n"x\ny",z,5\n')
    assert found["item"] == ["TV", '"Big John', "Pipe", "Ok", "x\ny"]
    assert found["size"] == ['32"', "5", '5"', "a,b", "z"]


def test_other_ways_to_quote():
    assert columns('a,b\n"say \\"hi\\", ok",1\n"x",2\n')["a"] == ['say "hi", ok', "x"]
    assert columns('a,b\n"C:\\dir\\",1\n"D:\\x\\",2\n')["a"] == ["C:\\dir\\", "D:\\x\\"]
    assert columns('"a" "b"\n"r1" 1 2\n"r2" 3 4\n')["a"] == [1, 3]


def test_one_column():
    assert columns("name\nAda Smith\nBo Jones\n") == {"name": ["Ada Smith", "Bo Jones"]}
    assert columns("x\n1,5\n2,25\n") == {"x": [1.5, 2.25]}


def test_ragged_and_cut_off_rows_are_kept_and_reported():
    table = read("a,b,c\n1,2,3\n4,5\n6,7,8,9\n1,1,1\n2,2,2\n3,")
    assert table.data.shape == (6, 4)
    assert "Too few cells in row 3" in " ".join(table.notes)
    assert "1 of 6 rows is longer than the header (row 4)" in table.caveats[0]
    assert "middle of row 7" in table.caveats[1]


@pytest.mark.parametrize(
    ("above", "fault"),
    [
        ("", "plain,1,2.5"),
        ("Title\n\n", '"a, b",1,2.5'),
        ("", '5" pipe,1,2.5\n6" pipe,1,2.5'),
        ("", '"open,1,2.5\nshut",1,2.5'),
        ("", '"two\nlines",1,2.5'),
        ("", "long,1,2.5,9"),
        ("", "short,1"),
        ("", '"",1,""'),
        ("", "\nname,age,mass\nold,1,2.5\rmac,1,2.5"),
    ],
)
def test_a_long_file_reads_as_a_short_one_does(above, fault):
    short = read(above + HEADER + ROWS * 3 + fault + "\n" + ROWS).data
    long = read(above + HEADER + ROWS * 3_003 + fault + "\n" + ROWS).data
    assert long[12_000:].equals(short)


@pytest.mark.parametrize("seed", range(25))
def test_a_plain_table_comes_back_whole(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([3, 8, 60]))
    makers = [
        lambda: rng.normal(size=n).round(2),
        lambda: rng.integers(1900, 2030, n),
        lambda: rng.integers(0, 5, n),
        lambda: rng.choice(["north", "south, east"], n),
    ]
    frame = pl.DataFrame({f"v{j}": makers[rng.integers(4)]() for j in range(rng.integers(2, 7))})
    text = frame.write_csv(separator=",;\t"[seed % 3])
    assert read(text).data.equals(frame)


def test_scrambled_text_is_read_or_refused():
    chunks = [
        "1",
        "2.5",
        "1,5",
        "x",
        "",
        '"',
        "NA",
        "2020",
        "1/2/20",
        "# a",
        "Total",
        "1e999",
        "\r",
    ]
    rng = np.random.default_rng(0)
    tables = 0
    for _ in range(60):
        lines = (",".join(rng.choice(chunks, rng.integers(5))) for _ in range(rng.integers(1, 9)))
        try:
            table = read("\n".join(lines))
        except CoveyError:
            continue
        assert table.data.shape == table.original.shape
        tables += 1
    assert tables > 30


@pytest.mark.parametrize("blank", ["\u2028", "\x0c", "\ufeff,\ufeff"])
def test_a_row_of_invisible_characters(blank):
    assert columns(HEADER + ROWS.replace("Bo", f"{blank}\nBo")) == EXPECTED


def test_a_very_long_word_does_not_stall_the_sniffer():
    assert read("a,b;c\n" + ("x" * 25_000 + ",it's\n") * 2 + "y,z\n").data.shape == (3, 2)
