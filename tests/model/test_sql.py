import datetime
import functools
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import sqlalchemy
import sqlglot

import covey
from covey.algorithms.base import NearestCentre
from covey.model.sql import DIALECTS, model_query
from covey.preprocessing.categorical import CategoryStep
from covey.preprocessing.preprocessor import Preprocessor
from covey.table.cell_format import CellFormat

NAMES = ["O'Neil's", 'say "hi"; --', "100% \\ :x"]
TABLE = 'new "rows"'


def awkward(rows, seed):
    """Overlapping groups in every kind of column, with blanks, a long tail and awkward words."""
    random = np.random.default_rng(seed)
    truth = random.integers(3, size=rows)
    noisy = np.where(random.random(rows) < 0.7, truth, random.integers(3, size=rows))
    days = (truth * 200 + random.integers(400, size=rows)).tolist()
    table = pl.DataFrame(
        {
            'size "cm"': truth + random.normal(0, 0.5, rows),
            "it's spend": np.exp(truth + random.normal(0, 1.2, rows)),
            "select": np.array(["O'Neil", 'a"b', "é; DROP"])[noisy],
            "member": noisy == 1,
            "code": noisy * 10 + 10,
            "liking": np.array(["low", "medium", "high"])[noisy],
            "joined": [datetime.date(2020, 1, 1) + datetime.timedelta(day) for day in days],
        }
    )
    return table.with_columns(
        pl.when(pl.Series(random.random(rows) > 0.08)).then(pl.nth(at)) for at in range(table.width)
    )


@functools.cache
def fitted(method):
    table = awkward(400, 0)
    options = {"use": table.columns, "category": "code", "names": NAMES}
    model = covey.cluster(table, k=3, method=method, **options).model
    new = awkward(300, 1)
    new[0, "select"], new[1, "it's spend"], new[2, "code"], new[3, "select"] = (
        "?",
        1e9,
        7,
        " o'neil",
    )
    return model, pl.concat([new, new.clear(1)])


BLIND_TEXT = {
    "sqlite": "TEXT COLLATE NOCASE",
    "postgres": "TEXT COLLATE blind",
    "mysql": "TEXT COLLATE utf8mb4_general_ci",
    "duckdb": "TEXT COLLATE NOCASE.NOACCENT",
}
BLIND_COLLATION = (
    "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
)


class Database:
    """An empty database, whose columns of text ignore case and, if they can, accents."""

    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def execute(self, query):
        cursor = self.connection.cursor()
        cursor.execute(query)
        return cursor

    def quoted(self, name):
        return sqlglot.exp.to_identifier(name, quoted=True).sql(self.dialect)

    def predict(self, model, rows):
        """The result of a model's query on these rows, as its names and its rows in order."""
        types = {pl.String: BLIND_TEXT[self.dialect], pl.Boolean: "BOOLEAN", pl.Date: "DATE"}
        types[pl.Float64] = "DOUBLE PRECISION"
        rows = rows.with_columns(row=pl.int_range(len(rows)))
        columns = [f"{self.quoted(c.name)} {types.get(c.dtype, 'INTEGER')}" for c in rows]
        self.execute(f"CREATE TABLE {self.quoted(TABLE)} ({', '.join(columns)})")
        values = sqlglot.exp.values(rows.cast({pl.Date: pl.String}).rows()).expressions
        listed = ", ".join(row.sql(self.dialect) for row in values)
        self.execute(f"INSERT INTO {self.quoted(TABLE)} VALUES {listed}")
        cursor = self.execute(model_query(model, self.dialect, TABLE))
        names = [column[0] for column in cursor.description]
        return names[:-1], [row[:-1] for row in sorted(cursor.fetchall(), key=lambda row: row[-1])]

    def assert_equals_predict(self, model, rows):
        names, found = self.predict(model, rows)
        expected = [(None, None) if n < 0 else (n, model.names[n]) for n in model.predict(rows)]
        assert [row[:2] for row in found] == expected
        assert names[:2] == ["cluster", "cluster_name"]
        return names[2:], [row[2:] for row in found]


@pytest.fixture(params=list(BLIND_TEXT))
def database(request):
    dialect = request.param
    if dialect == "duckdb":
        with pytest.importorskip("duckdb").connect() as connection:
            yield Database(dialect, connection)
        return
    url = "sqlite://" if dialect == "sqlite" else request.getfixturevalue(f"{dialect}_url")
    engine = sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        database = Database(dialect, connection.connection)
        if dialect == "postgres":
            database.execute(BLIND_COLLATION)
        yield database
    engine.dispose()


@pytest.mark.parametrize("method", ["auto", "kmeans", "minibatch", "mixture", "density", "graph"])
def test_the_query_equals_predict(method, database):
    model, new = fitted(method)
    names, _ = database.assert_equals_predict(model, new)
    assert names == new.columns


def by_words(words, **options):
    """A model with a group for each word, and each row's group decided by its word."""
    noise = np.random.default_rng(0).normal(size=40 * len(words))
    table = pl.DataFrame({"word": words * 40, "again": words * 40, "x": noise})
    return covey.cluster(table, k=len(words), method="kmeans", use=table.columns, **options).model


def test_accents_count_and_case_and_padding_do_not(database):
    model = by_words(["Peña", "Pena", "Ägypten"])
    words = [
        "Peña",
        "Pena",
        "PEÑA",
        "pena ",
        "\tPeña\r\n",
        "Péna",
        "ÄGYPTEN",
        "Agypten",
        "Pena\xa0",
    ]
    new = pl.DataFrame({"word": words, "again": words, "x": 0.0})
    assert len(set(model.predict(new))) == 3
    database.assert_equals_predict(model, new)


def test_verbatim_text_is_compared_as_written(database):
    model = by_words(["ab", "cd", "ef"])
    model.formats.update(dict.fromkeys(["word", "again"], CellFormat("verbatim")))
    words = [form for word in ("ab", "cd", "ef") for form in (word, f"{word} ", word.upper())]
    database.assert_equals_predict(model, pl.DataFrame({"word": words, "again": words, "x": 0.0}))


def test_tick_boxes(database):
    noise = np.random.default_rng(0).normal(size=80)
    table = pl.DataFrame({"tea": ["x", None] * 40, "milk": [None, "x"] * 40, "x": noise})
    table = table.with_columns(sugar="tea")
    model = covey.cluster(table, k=2, method="kmeans", use=table.columns).model
    assert model.formats["tea"].type == "tick"
    database.assert_equals_predict(model, table)


@pytest.mark.parametrize("code", ["-999", "-99.50", "1e20"])
def test_a_missing_code_in_a_column_of_floats(code, database):
    random = np.random.default_rng(0)
    values = random.normal(size=(120, 3)) + 8 * (np.arange(120) % 3)[:, None]
    table = pl.DataFrame(np.where(random.random(values.shape) < 0.1, float(code), values))
    model = covey.cluster(table, k=3, method="kmeans", missing=[code]).model
    database.assert_equals_predict(model, table)


def test_the_table_may_have_any_name_that_the_query_uses(database):
    model, new = fitted("kmeans")
    query = model_query(model, database.dialect)
    used = ["cluster", "cluster_name", "source", "placed", "number", "value", "key", "json"]
    used += sorted(set(re.findall(r"\b(?:covey|step)_\w+", query)))
    _, rows = database.assert_equals_predict(model, new.with_columns(**dict.fromkeys(used, 77)))
    assert {row[new.width :] for row in rows} == {(77,) * len(used)}


def wide(features):
    """A model of 100 categories, with `features` levels in all, and some rows for it."""
    random, model = np.random.default_rng(0), fitted("kmeans")[0]
    steps = [
        CategoryStep(f"c{j}", [f"level {n}" for n in part], [1 / len(part)] * len(part), False)
        for j, part in enumerate(np.array_split(np.arange(features), 100))
    ]
    model = replace(
        model,
        preprocessor=Preprocessor([], steps),
        formats={step.column: CellFormat("text") for step in steps},
        predictor=NearestCentre(random.normal(0, 0.01, (3, features))),
    )
    return model, pl.DataFrame({step.column: random.choice(step.levels, 12) for step in steps})


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_the_widest_model_that_postgresql_allows(database):
    model, rows = wide(1663)
    expected = model.numbers[model.predictor.predict(model.preprocessor.encode(rows)).labels]
    assert [row[0] for row in database.predict(model, rows)[1]] == expected.tolist()


def test_a_wider_model_is_refused():
    with pytest.raises(covey.CoveyError, match="needs 1,665 columns, and postgres allows 1,664"):
        model_query(wide(1664)[0], "postgres")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gets_one_statement_with_the_names_as_text(dialect):
    (statement,) = sqlglot.parse(model_query(fitted("kmeans")[0], dialect), read=dialect)
    assert set(NAMES) <= {literal.this for literal in statement.find_all(sqlglot.exp.Literal)}


def test_sql_server_compares_unicode_strings_exactly():
    query = model_query(fitted("kmeans")[0], "tsql")
    assert "N'é; DROP'" in query and "CROSS APPLY" in query
    assert "CAST(source.[select] AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2" in query
    assert "CAST(source.[select] AS VARCHAR" not in query


def test_what_sql_cannot_express_is_refused():
    with pytest.raises(covey.CoveyError, match="centre and mixture"):
        model_query(fitted("medoids")[0])
    with pytest.raises(covey.CoveyError, match="Choose from"):
        model_query(fitted("kmeans")[0], "access")


def round_and_ticked(rows, seed):
    """Overlapping groups in circular and multi-select columns, with blanks."""
    random = np.random.default_rng(seed)
    turns = (random.integers(3, size=rows) / 3 + random.normal(0, 0.12, (4, rows))) % 1
    options = np.array(["Äpfel", "O'Neil 100%", "Tea, green", "a_b\\", "Rice"])
    clock = [datetime.time(*divmod(int(1440 * turn), 60)) for turn in turns[0]]
    table = pl.DataFrame(
        {
            "at": [f"{each:%I:%M %p}".lstrip("0") for each in clock],
            "bearing": 360 * turns[1],
            "day": np.array(["Mo", "Di", "Mi", "Do", "Fr", "Sa", "So"])[(7 * turns[2]).astype(int)],
            "buys": [", ".join(options[random.random(5) < turn]) for turn in turns[3]],
        }
    )
    return table.with_columns(
        pl.when(pl.Series(random.random(rows) > 0.08)).then(pl.nth(at)) for at in range(table.width)
    )


@pytest.mark.parametrize("method", ["auto", "kmeans"])
def test_circular_and_multi_select_columns_equal_predict(database, method):
    table, new = round_and_ticked(300, 0), round_and_ticked(200, 1)
    model = covey.cluster(table, k=6, method=method, use=table.columns).model
    assert (len(model.preprocessor.circular), len(model.preprocessor.multi_select)) == (3, 1)
    new[0, "at"], new[1, "at"], new[2, "day"], new[3, "day"] = "late", "23:59:10", " SONNTAG", "Feb"
    new[4, "buys"], new[5, "buys"], new[6, "bearing"] = "RICE ,tea,  green", "Apfel", -5.0
    database.assert_equals_predict(model, pl.concat([new, new.clear(1)]))


def test_a_ring_equals_predict(database):
    random, truth = np.random.default_rng(0), np.arange(400) % 3
    hours = random.normal(8 * truth, 3) % 24
    table = pl.DataFrame({"hour": hours, "size": random.normal(6 * truth)})
    model = covey.cluster(table, k=5, method="kmeans").model
    assert model.preprocessor.circular[0].cut is None
    table[0, "hour"] = None
    database.assert_equals_predict(model, table)
