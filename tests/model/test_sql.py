import datetime
import functools
import os

import numpy as np
import polars as pl
import pytest
import sqlalchemy
import sqlglot

import covey
from covey.model.sql import DIALECTS, model_query
from covey.table.sources.database import write_database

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
    return model, pl.concat([new, new.clear(1)]).with_row_index("row")


def run(dialect, query, new, folder):
    if dialect == "duckdb":
        with pytest.importorskip("duckdb").connect() as connection:
            connection.register(TABLE, new.to_arrow())
            return connection.sql(query).pl()
    url = (
        f"sqlite:///{folder / 'd.db'}"
        if dialect == "sqlite"
        else os.environ.get("COVEY_TEST_POSTGRES")
    )
    if not url:
        pytest.skip("COVEY_TEST_POSTGRES names no server")
    name = f"{TABLE} {os.getpid()}"
    write_database(new, url, name, replace=True)
    query = query.replace(TABLE.replace('"', '""'), name.replace('"', '""'))
    engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with engine.connect().execution_options(no_parameters=True) as connection:
        found = connection.exec_driver_sql(query)
        return pl.DataFrame(list(map(tuple, found)), list(found.keys()), orient="row")


@pytest.mark.parametrize("dialect", ["sqlite", "postgres", "duckdb"])
@pytest.mark.parametrize("method", ["auto", "kmeans", "minibatch", "mixture", "density"])
def test_the_query_equals_predict(method, dialect, tmp_path):
    model, new = fitted(method)
    found = run(dialect, model_query(model, dialect, TABLE), new, tmp_path).sort("row")
    expected = model.predict(new)
    assert found.columns == [*new.columns, "cluster", "cluster_name"]
    assert found["cluster"].fill_null(-1).to_list() == expected.tolist()
    assert found["cluster_name"].to_list() == [[*NAMES, None][label] for label in expected]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gets_one_statement_with_the_names_as_text(dialect):
    (statement,) = sqlglot.parse(model_query(fitted("kmeans")[0], dialect), read=dialect)
    assert set(NAMES) <= {literal.this for literal in statement.find_all(sqlglot.exp.Literal)}


def test_sql_server_gets_unicode_strings():
    query = model_query(fitted("kmeans")[0], "tsql")
    assert "N'é; DROP'" in query and " VARCHAR" not in query


def test_what_sql_cannot_express_is_refused():
    with pytest.raises(covey.CoveyError, match="centre and mixture"):
        model_query(fitted("medoids")[0])
    with pytest.raises(covey.CoveyError, match="Choose from"):
        model_query(fitted("kmeans")[0], "access")
