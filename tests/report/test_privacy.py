"""The values of ignored and personal columns appear in the labels alone."""

import io
import json
import zipfile

import numpy as np
import polars as pl
import pytest
from rich.console import Console

import covey
from covey.report.terminal import print_summary

ROWS = 90
DIGITS = np.random.default_rng(1).integers(10**8, 10**9, ROWS).tolist()
NAMES = [f"Zq{chr(97 + i % 26)}{chr(97 + i // 26)} Vane" for i in range(ROWS)]


def with_luhn(number):
    doubled = (int(d) * (2 - i % 2) for i, d in enumerate(reversed(str(number))))
    return 10 * number + -sum(d // 10 + d % 10 for d in doubled) % 10


PERSONAL = {
    "e-mail": [f"p{n}@example.org" for n in DIGITS],
    "e-mail of three managers": [f"boss{i % 3}@example.org" for i in range(ROWS)],
    "e-mail after a name": [f"{name} <p{i}@example.org>" for i, name in enumerate(NAMES)],
    "international phone": [f"+44 20 {n // 10**5} {n % 9000 + 1000}" for n in DIGITS],
    "international phone without spaces": [f"+447{n}" for n in DIGITS],
    "American phone": [f"(202) 555-{1000 + i % 4}" for i in range(ROWS)],
    "French phone": [f"06 12 34 {10 + i} {99 - i}" for i in range(ROWS)],
    "phone with a trunk prefix": [f"07{n}" for n in DIGITS],
    "bare phone": [2025550000 + n % 9999 for n in DIGITS],
    "card": [f"4111 1111 {n // 10**5} {n % 9000 + 1000}" for n in DIGITS],
    "bare card": [with_luhn(411111 * 10**9 + n) for n in DIGITS],
    "social security": [f"000-00-{1000 + 7 * i}" for i in range(ROWS)],
    "national insurance": [f"QQ{n // 1000}C" for n in DIGITS],
}


def people(**more):
    values = np.random.default_rng(0).normal(size=(2, ROWS)) + 9 * (np.arange(ROWS) % 2)
    return pl.DataFrame({"height": values[0], "reach": values[1], **more})


def shown(result, folder):
    """All that a run gives out, but for the labels."""
    console = Console(file=io.StringIO())
    print_summary(result.summary(), console)
    result.save(folder / "model.covey")
    result.save_tables(folder / "tables.xlsx")
    texts = [result.report(), json.dumps(result.summary()), console.file.getvalue()]
    for name in ("model.covey", "tables.xlsx"):
        with zipfile.ZipFile(folder / name) as archive:
            texts += [archive.read(part).decode("latin-1") for part in archive.namelist()]
    return "\n".join(texts)


@pytest.mark.parametrize("options", [{}, {"engine": "disk"}, {"method": "buddy"}])
def test_an_ignored_column_is_in_the_labels_alone(tmp_path, options):
    table = people(
        who=NAMES,
        code=[f"Zq-{i}" for i in range(ROWS)],
        pay=["Zq withheld", *map(str, range(500, 499 + ROWS))],
        town=["zqville", *["Zqville", "Zqton"] * (ROWS // 2)][:ROWS],
        note=[f"a remark of {'some ' * (i % 9)}length" for i in range(ROWS)],
    ).with_columns(pl.when(pl.int_range(ROWS) != 5).then(pl.col("height", "reach", "note")))
    path = tmp_path / "people.csv"
    path.write_text(table.select("who", pl.exclude("who")).write_csv() + "Zq Last,,,,,,\n")
    result = covey.cluster(path, k=2, ignore="who,code,pay,t*", **options)
    assert result.summary()["name_column"] is None and result.summary()["rows_set_aside"]
    text = shown(result, tmp_path)
    assert not [word for word in ("Vane", "Zq-1", "Zq with", "qville", "Zq Last") if word in text]
    assert "zq" not in json.dumps(covey.inspect(path, ignore="who,code,pay,t*")["columns"]).lower()
    result.write_labels(tmp_path / "labels.csv")
    assert pl.read_csv(tmp_path / "labels.csv")["who"].to_list()[:ROWS] == NAMES


@pytest.mark.parametrize("kind", PERSONAL)
def test_personal_values_are_told_whatever_their_column_is_called(kind):
    found = covey.inspect(people(other=PERSONAL[kind]))
    column = found["columns"][-1]
    assert (found["name_column"], column["use"], column["examples"]) == (None, "ignore", [])
    assert covey.inspect(people(other=PERSONAL[kind]), id="other")["name_column"] == "other"


def test_a_name_tells_bare_digits_from_amounts():
    amounts = [n // 10 ** (i % 4) for i, n in enumerate(DIGITS)]
    bands = [f"{i % 3 + 1}0000-{i % 3 + 1}9999" for i in range(ROWS)]
    table = people(passport_no=DIGITS, gdp=DIGITS[::-1], mobile=amounts, band=bands)
    uses = [column["use"] for column in covey.inspect(table)["columns"][2:]]
    assert uses == ["ignore", "cluster", "cluster", "cluster"]


def test_one_address_among_names_keeps_them_from_naming_rows():
    assert covey.inspect(people(who=[*NAMES[1:], "p@example.org"]))["name_column"] is None


@pytest.mark.parametrize("method", ["kmeans", "buddy"])
def test_personal_values_are_in_no_output_and_a_name_takes_their_place(tmp_path, method):
    table = people(a=PERSONAL["e-mail"], b=PERSONAL["e-mail of three managers"], who=NAMES)
    result = covey.cluster(table, k=2, method=method)
    text = shown(result, tmp_path)
    assert "example.org" not in text and "Vane" in text
    assert result.summary()["name_column"] == "who" and "names rows by: who" in text


def test_id_none_gives_no_names_even_beside_a_column_of_that_name(tmp_path):
    table = people(none=NAMES, code=[f"Vane-{i}" for i in range(ROWS)])
    result = covey.cluster(table, k=2, method="kmeans", id="none")
    text = shown(result, tmp_path)
    assert result.summary()["name_column"] is None
    assert "Vane" not in text and "with no names" in text
    assert covey.inspect(table, id="None")["name_column"] == "none"
