"""The habits of survey tools, shops and statistical offices."""

import io

import numpy as np
import pytest

import covey
from covey.dataset.opening import open_dataset
from covey.errors import CoveyError
from covey.io.read import read_table
from covey.pipeline.options import NewRowOptions
from covey.table.column_names import matched_headers, select_columns
from covey.table.read_options import ReadOptions

QUESTIONS = ["Do you like tea?", "Do you like milk?", "Do you like jam?"]
NAMES = [f"{question} [Q{n}]" for n, question in enumerate(QUESTIONS, 1)]
METADATA = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(4)) + "\n"


def read(text, **options):
    return read_table(io.StringIO(text), ReadOptions(**options))


def answers(choices, count=60):
    cells = np.random.default_rng(0).choice(choices, (count, 3))
    return "".join(f"R_{n}x,{','.join(row)}\n" for n, row in enumerate(cells))


@pytest.mark.parametrize("choices", [["1", "2", "3"], ["never", "often", "always"]])
@pytest.mark.parametrize("metadata", ["", METADATA])
def test_questions_name_the_columns(choices, metadata):
    header = f"ResponseId,Q1,Q2,Q3\nResponse ID,{','.join(QUESTIONS)}\n{metadata}"
    data = read(header + answers(choices)).data
    assert (data.columns, len(data)) == (["ResponseId", *NAMES], 60)


def test_a_repeated_code_and_question_still_give_names():
    header = "id,Q1,Q2,Q2\nID,Age?,Why?,Why?\n" + METADATA
    names = read(header + answers(["1", "2"])).data.columns
    assert names == ["id", "Age? [Q1]", "Why? [Q2]", "Why? [Q2_2]"]


def test_units_under_formulas_are_no_questions():
    header = "site,CO2,NO2,PM10\n,parts per million,parts per billion,mg per m3\n"
    assert read(header + answers(["1.5", "2"])).data.columns == ["site", "CO2", "NO2", "PM10"]


@pytest.mark.parametrize("label", ["Response", "Respuesta", "回答"])
def test_the_label_under_each_question_is_no_answer(label):
    data = read(f"ID,{','.join(QUESTIONS)}\n{f',{label}' * 3}\n" + answers(["a", "b"])).data
    assert (data.columns, len(data)) == (["ID", *QUESTIONS], 60)


def test_the_label_is_no_part_of_a_joined_name():
    data = read("ID,Age?,Rate,\n,Response,tea,jam\n" + answers(["a", "b"])).data
    assert (data.columns, len(data)) == (["ID", "Age?", "Rate tea", "Rate jam"], 60)


@pytest.mark.parametrize("first", ["R_0,rare,rare,rare", ",Refused,Refused,Refused", ",a,a,b"])
def test_an_odd_first_respondent_stays(first):
    assert len(read(f"ID,Q1,Q2,Q3\n{first}\n" + answers(["a", "b"])).data) == 61


def test_free_text_under_codes_stays():
    rows = "".join(f"it was {n}x good,why not {n}x?,more of {n}x\n" for n in range(30))
    assert read("Q1,Q2,Q3\n" + rows).data.shape == (30, 3)


def test_options_find_a_question_by_its_code_or_its_text():
    assert select_columns("q2,Do you like jam?", NAMES, "--use") == NAMES[1:]
    assert select_columns("Q*", ["id", *NAMES], "--use") == NAMES


def test_models_find_a_question_by_its_code_alone():
    assert matched_headers(["Q1", "Age? Response"], [*NAMES, "Age?"]) == {
        "Q1": NAMES[0],
        "Age? Response": "Age?",
    }
    assert not matched_headers(["Your pay? [Q1]", "mass"], [*NAMES, "mass [lb]"])


def test_a_model_of_codes_predicts_an_export_with_questions(write_file):
    header, rows = "id,Q1,Q2,Q3\n", answers(["1", "2", "5"])
    model = covey.cluster(io.StringIO(header + rows), k=2, method="kmeans", use="Q*").model
    export = write_file(f"{header}ID,{','.join(QUESTIONS)}\n{METADATA}{rows}".encode())
    assert np.array_equal(model.predict(export), model.predict(io.StringIO(header + rows)))


def test_one_word_is_a_constant_where_blanks_mark_a_kind_of_row():
    rows = [f"{n},lager,manuell,,{n % 7}.5\n{n},,,{'Foto' * (n < 3)},\n" for n in range(30)]
    formats = read("artikel,bestand,versand,text,preis\n" + "".join(rows)).formats
    assert {formats[name].type for name in ("bestand", "versand", "text")} == {"text"}


def test_a_box_beside_its_free_text_leaves_the_other_boxes():
    ticks = np.random.default_rng(0).random((60, 4)) < 0.4
    rows = [
        f"{n},{'Car' * a},{'Bus' * b},{'Tram' * c},{f'Other,by {n}x' if d else ','}\n"
        for n, (a, b, c, d) in enumerate(ticks.tolist())
    ]
    data = read("n,q1,q2,q3,q4_other,which\n" + "".join(rows)).data
    assert np.array_equal(data[:, 1:5].to_numpy(), ticks)


def farms(count=20):
    return "town,farms,mills\n" + "".join(f"T{n}x,{n + 5},{n % 9 or '–'}\n" for n in range(count))


@pytest.mark.parametrize(
    "legend",
    [
        "- = zero",
        "Symbol,Meaning\n-,Absolute zero\n...,Not available",
        "Zeichenerklärung: – nichts vorhanden",
        "Note: a dash (-) means nil or rounded to zero",
        "— Néant",
    ],
)
def test_a_dash_is_zero_if_the_legend_says_so(legend):
    for text in (f"{farms()}\n{legend}\n", f"{legend}\n\n{farms()}"):
        table = read(text)
        assert table.data["mills"].to_list() == [n % 9 for n in range(20)]
        assert table.original["mills"][0] == "–"
        assert [(each.undo, each.columns) for each in table.decisions] == [
            ("--missing=-", ("mills",))
        ]
        assert read(text, missing="-").data["mills"].null_count() == 3


@pytest.mark.parametrize(
    "legend",
    [
        "",
        "- not available; 0 zero",
        "- not zero but secret",
        "- Values below zero were removed",
        "Source: Farms - net zero",
    ],
)
def test_any_other_dash_is_missing_with_a_warning(legend):
    table = read(f"{farms()}\n{legend}\n")
    assert table.data["mills"].null_count() == 3
    assert 'A dash counts as missing in "mills"' in table.caveats[0]


def test_new_rows_need_no_legend():
    formats = read(f"{farms()}\n- = zero\n").formats
    assert read_table(io.StringIO("farms,mills\n-,1\n2,-\n3,4\n"), None, formats).data.rows() == [
        (0, 1),
        (2, 0),
        (3, 4),
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_decisions_survive_chunks_and_several_files(write_file, encoding):
    data = f"{farms(15_000)}\n- = zero\n".encode(encoding)
    paths = [write_file(data, name) for name in ("a.csv", "b.csv")]
    whole = read_table(paths)
    with open_dataset(paths, NewRowOptions(engine="disk", memory="1MB")) as dataset:
        chunked = dataset.schema_sample
        assert len(dataset.counts) > 2
    assert [each.undo for each in whole.decisions] == ["--encoding NAME", "--missing=-"]
    assert chunked.decisions == whole.decisions and chunked.data.equals(whole.data)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp949", ["지역", "인구", "학교 수"]), ("euc_jis_2004", ["地域", "人口", "学校の数"])],
)
def test_east_asian_encodings(write_file, encoding, names):
    path = write_file(f"{','.join(names)}\n1,20,3\n2,50,6\n".encode(encoding))
    table = read_table(path)
    assert table.data.columns == names and encoding in table.decisions[0].text
    given = read_table(path, ReadOptions(encoding="latin-1"))
    assert given.data.columns != names and not given.decisions


@pytest.mark.parametrize(("answer", "sound"), [("Yes, always", 3), ("a,b", 3), ("Yes, always", 0)])
def test_an_unquoted_comma_in_most_rows_is_refused(answer, sound):
    rows = [f"{n},{'Other' if n < sound else answer},{n + 40},5.5\n" for n in range(20)]
    text = "id,answer,a,b\n" + "".join(rows)
    with pytest.raises(CoveyError, match=f"{20 - sound} of 20 rows are longer .* --header 1"):
        read(text)
    table = read(text, header="1")
    assert "longer than the header" in table.caveats[0] and "Too few" not in " ".join(table.notes)


def test_an_unnamed_last_column_is_read():
    table = read("a,b\n" + "".join(f"{n % 3},{n},note\n" for n in range(9)))
    assert table.data.shape == (9, 3) and not table.caveats
