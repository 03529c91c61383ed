"""Reading from and writing to SQLite, PostgreSQL and MySQL."""

import datetime as dt
import sqlite3
import traceback
from contextlib import closing
from decimal import Decimal

import polars as pl
import pytest
import sqlalchemy

import covey
from covey.errors import CoveyError
from covey.io.read import read_table
from covey.io.sources.connection import hide_password
from covey.io.sources.database import write_database
from covey.io.write import write_labels
from covey.table.read_options import ReadOptions

FRAME = pl.DataFrame({'it\'s "odd" (%)': ["a%", "b'; --"], "n": [1, None], "Cluster": [0.5, 2.0]})
ADDED = pl.DataFrame({"cluster": [0, 1]})


@pytest.fixture
def url(database_url):
    write_labels(read_table(FRAME), ADDED, database_url, "my labels")
    return database_url


def run(url, *statements):
    """Commit some statements, and return the rows of the last."""
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        for statement in statements:
            result = connection.execute(sqlalchemy.text(statement))
        return result.all() if result.returns_rows else None


def tables(url):
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    return sorted(sqlalchemy.inspect(engine).get_table_names())


def spelt(url, query):
    """A query with the database's own quotes around names."""
    return query.replace('"', "`") if url.startswith("mysql") else query


def test_labels_come_back_from_a_table_or_a_query(url):
    rows = FRAME.hstack(ADDED).rows()
    assert read_table(url).data.rows() == rows
    assert read_table(url, ReadOptions(table="my labels")).data.columns[0] == FRAME.columns[0]
    query = "SELECT n, ':x%' AS text FROM \"my labels\" WHERE n = 1"
    assert read_table(url, ReadOptions(query=spelt(url, query))).data.rows() == [(1, ":x%")]


def test_a_table_is_replaced_only_if_asked(url):
    other = read_table(pl.DataFrame({"x": [7, 8]}))
    with pytest.raises(CoveyError, match="exists"):
        write_labels(other, ADDED, url, "my labels")
    with pytest.raises(CoveyError, match="replace their source"):
        write_labels(read_table(url), ADDED, url, "my labels", replace=True)
    write_labels(other, ADDED, url, "my labels", replace=True)
    assert read_table(url).data.columns == ["x", "cluster"]


@pytest.mark.parametrize("name", ["my labels", "new"])
@pytest.mark.parametrize("fault", [KeyboardInterrupt, OverflowError])
def test_a_failed_write_changes_nothing(url, name, fault):
    def more():
        yield ADDED
        raise fault

    with pytest.raises((CoveyError, KeyboardInterrupt)):
        write_database(ADDED, url, name, True, more())
    assert tables(url) == ["my labels"]
    assert read_table(url).data.rows() == FRAME.hstack(ADDED).rows()


def test_a_table_that_another_refers_to_stays_on_mysql(mysql_url):
    run(
        mysql_url,
        "CREATE TABLE a (id INT PRIMARY KEY)",
        "INSERT INTO a VALUES (7)",
        "CREATE TABLE b (id INT, FOREIGN KEY (id) REFERENCES a (id))",
    )
    with pytest.raises(CoveyError, match="foreign key"):
        write_database(ADDED, mysql_url, "a", True)
    assert tables(mysql_url) == ["a", "b"]
    assert run(mysql_url, "SELECT * FROM a") == [(7,)]


@pytest.fixture
def shop(database_url):
    run(
        database_url,
        *(f"CREATE TABLE {name} (id INT, x INT)" for name in ("src", "other", "earlier")),
        *(f"INSERT INTO {name} VALUES (1, 5), (2, 6)" for name in ("src", "other")),
        "CREATE VIEW near AS SELECT * FROM src",
        "CREATE VIEW far AS SELECT * FROM near",
    )
    return database_url


def test_no_table_that_was_read_is_replaced(shop):
    for options in (
        ReadOptions(table="far"),
        ReadOptions(query="select * from src"),
        ReadOptions(query="SELECT o.id AS earlier FROM other o JOIN src s ON o.id = s.id"),
        ReadOptions(query="SELECT * FROM other WHERE id IN (SELECT id FROM far)"),
        ReadOptions(query="WITH w AS (SELECT count(*) AS n FROM src) SELECT id, n FROM other, w"),
    ):
        table = read_table(shop, options)
        with pytest.raises(CoveyError, match="would replace their source"):
            write_labels(table, ADDED, shop, "src", replace=True)
        write_labels(table, ADDED, shop, "earlier", replace=True)
    assert run(shop, "SELECT * FROM src") == [(1, 5), (2, 6)]
    assert tables(shop) == ["earlier", "other", "src"]
    with pytest.raises(CoveyError, match="is a view"):
        write_labels(read_table(FRAME), ADDED, shop, "near", replace=True)


def test_the_source_is_known_under_other_spellings(shop, monkeypatch, tmp_path):
    address = sqlalchemy.make_url(shop)
    if address.drivername == "sqlite":
        monkeypatch.chdir(tmp_path)
        source, name = "test.db", "main.src"
    else:
        host = {"127.0.0.1": "localhost", "localhost": "127.0.0.1"}.get(address.host, address.host)
        plain = address.set(drivername=address.get_backend_name(), host=host)
        source = plain.render_as_string(hide_password=False)
        name = "public.src" if shop.startswith("postgres") else f"{address.database}.src"
    for read, written in (("src", name), (name, "src")):
        with pytest.raises(CoveyError, match="replace their source"):
            write_labels(read_table(source, ReadOptions(table=read)), ADDED, shop, written, True)
    with pytest.raises(CoveyError, match="replace their source"):
        written = "SRC" if address.drivername == "sqlite" else "src"
        table = read_table(source, ReadOptions(query=spelt(shop, 'SELECT * FROM "src" AS s;')))
        write_labels(table, ADDED, shop, written, True)


def test_a_table_of_the_same_name_in_another_database_is_replaced(shop, tmp_path):
    copy = f"sqlite:///{(tmp_path / 'copy.db').as_posix()}"
    write_database(ADDED, copy, "src", False)
    write_labels(read_table(shop, ReadOptions(table="src")), ADDED, copy, "src", replace=True)
    assert run(copy, "SELECT * FROM src") == [(1, 5, 0), (2, 6, 1)]


def test_the_parent_of_a_partition_that_was_read_stays(postgres_url):
    run(
        postgres_url,
        "CREATE TABLE whole (x INT) PARTITION BY RANGE (x)",
        "CREATE TABLE part PARTITION OF whole DEFAULT",
        "INSERT INTO whole VALUES (1), (2)",
    )
    table = read_table(postgres_url, ReadOptions(table="part"))
    with pytest.raises(CoveyError, match="replace their source"):
        write_labels(table, ADDED, postgres_url, "whole", replace=True)


def test_a_stored_function_may_have_read_any_table(mysql_url):
    run(
        mysql_url,
        "CREATE TABLE src (x INT)",
        "CREATE FUNCTION size() RETURNS INT READS SQL DATA RETURN (SELECT count(*) FROM src)",
    )
    table = read_table(mysql_url, ReadOptions(query="SELECT size() AS n UNION ALL SELECT 1"))
    with pytest.raises(CoveyError, match="might replace their source"):
        write_labels(table, ADDED, mysql_url, "src", replace=True)


def test_no_command_replaces_its_source(database_url):
    rows = [(f"e{i // 2}", 2020 + i % 2, i % 7 + 50 * (i > 29), i % 5 + 0.5) for i in range(60)]
    frame = pl.DataFrame(rows, ["who", "year", "x", "y"], orient="row")
    write_database(frame, database_url, "src", False)
    model = covey.cluster(frame, k=2, method="kmeans").model
    asked = {"query": "SELECT * FROM src", "labels_table": "src", "overwrite": True}
    fit = {**asked, "labels": database_url, "k": 2, "method": "kmeans"}
    for job in (
        lambda: covey.cluster(database_url, **fit),
        lambda: covey.cluster(database_url, engine="disk", **fit),
        lambda: covey.track(database_url, id="who", time="year", **fit),
        lambda: covey.predict(model, database_url, out=database_url, **asked),
        lambda: covey.predict(model, database_url, out=database_url, engine="disk", **asked),
    ):
        with pytest.raises(CoveyError, match="replace their source"):
            job()
    assert run(database_url, "SELECT * FROM src") == rows


def test_every_value_is_written_exactly(database_url):
    moment = dt.datetime(2021, 3, 4, 5, 6, 7, 890123)
    frame = pl.DataFrame(
        {
            "price": [Decimal("19.99"), None],
            "fine": [Decimal("12345678901234567890.123456789"), None],
            "ratio": [0.1 + 0.2, float("nan")],
            "big": [2**63 - 1, None],
            "bigger": pl.Series([2**64 - 1, None], dtype=pl.UInt64),
            "essay ": ["é😀" * 20_000, None],
            "at": [moment, None],
            "zoned": pl.Series([moment, None]).dt.replace_time_zone("Asia/Tokyo"),
            "nanos": pl.Series([1, None]).cast(pl.Datetime("ns")),
        }
    )
    write_labels(read_table(frame), ADDED, database_url, "100% t")
    row = read_table(database_url).original.row(0)
    assert [str(value) for value in row[:6]] == [str(value) for value in frame.row(0)[:6]]
    assert not isinstance(row[0], str)
    assert str(row[6]) == str(moment)
    assert str(row[7]).startswith("2021-03-03 20:06:07.890123")
    assert row[8] == "1970-01-01 00:00:00.000000001"


@pytest.mark.parametrize("server", ["postgres_url", "mysql_url"])
@pytest.mark.parametrize("first", [10**17, 2**63 - 150, 10**19])
def test_long_numeric_ids_stay_distinct(server, first, request):
    url, ids = request.getfixturevalue(server), [first + i for i in range(300)]
    values = ", ".join(f"({each}, {each % 7}.10, {each % 11})" for each in ids)
    run(
        url,
        "CREATE TABLE t (account NUMERIC(20, 0) PRIMARY KEY, price NUMERIC(10, 2), n INT)",
        f"INSERT INTO t VALUES {values}",
    )
    assert read_table(url).data["account"].n_unique() == 300
    for engine in ("memory", "disk"):
        out = {"labels": url, "labels_table": "labels", "overwrite": True}
        covey.cluster(url, table="t", k=2, method="kmeans", engine=engine, **out)
        written = run(url, "SELECT account, price FROM labels")
        assert sorted((int(a), str(p)) for a, p in written) == [(i, f"{i % 7}.10") for i in ids]


def test_no_value_of_a_urls_query_gets_out(database_url):
    write_database(ADDED, database_url, "t", False)
    is_file = database_url.startswith("sqlite")
    keys = ["timeout"] if is_file else ["connect_timeout", "credentials_base64", "charset"]
    for key in keys:
        url = f"{database_url}?{key}=c2Vj%2BcmV0"
        with pytest.raises(CoveyError) as caught:
            read_table(url)
        assert "cmV0" not in "".join(traceback.format_exception(caught.value))


def test_no_value_of_a_urls_query_is_saved(postgres_url, tmp_path):
    write_database(pl.DataFrame({"x": [*range(20), *range(90, 110)]}), postgres_url, "t", False)
    result = covey.cluster(f"{postgres_url}?application_name=s3cret", k=2, out=tmp_path)
    assert "application_name=***" in (tmp_path / "report.html").read_text()
    assert "s3cret" not in str(result)
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize("query", ['DROP TABLE "my labels"', 'DELETE FROM "my labels" RETURNING n'])
def test_a_query_cannot_write(url, query):
    with pytest.raises(CoveyError):
        read_table(url, ReadOptions(query=spelt(url, query)))
    assert len(read_table(url).data) == 2


def test_a_mistyped_table_gets_the_nearest(url):
    with pytest.raises(CoveyError, match='Did you mean "my labels"'):
        read_table(url, ReadOptions(table="my lables"))


def test_a_sqlite_file_is_read_by_its_path_and_never_created(tmp_path):
    url = f"sqlite:///{(tmp_path / 'a.db').as_posix()}"
    with pytest.raises(CoveyError, match="no database"):
        read_table(url)
    assert not (tmp_path / "a.db").exists()
    write_labels(read_table(FRAME), ADDED, url, "t")
    assert len(read_table(tmp_path / "a.db").data) == 2


def test_no_password_gets_out(postgres_url):
    address = sqlalchemy.make_url(postgres_url)
    address = address.set(password=address.password or "hunter2")
    url = address.render_as_string(hide_password=False)
    write_labels(read_table(FRAME), ADDED, url, "t")
    assert f":{address.password}@" not in read_table(url).name
    wrong = address.set(username="nobody", password="s3cret").render_as_string(hide_password=False)
    with pytest.raises(CoveyError) as caught:
        read_table(wrong)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("postgresql://me:p@ss/w:rd@host/db", "postgresql://me:***@host/db"),
        ("postgresql://host:5432/db?pw=x&a=b", "postgresql://host:5432/db?pw=***&a=***"),
        ("bigquery://p/d?credentials_base64=a+b==&c", "bigquery://p/d?credentials_base64=***"),
        ("mysql://me:pw@host/db?user=a@b&pat=x", "mysql://me:***&pat=***"),
        ("mysql://me:p?w@host/db?pat=x", "mysql://me:***@host/db?pat=***"),
        ("jdbc:mysql://host;pass=x;a=b", "jdbc:mysql://host;pass=***"),
        ("sqlite:///C:/a@b.db", "sqlite:///C:/a@b.db"),
        ("a:b@c.csv", "a:b@c.csv"),
    ],
)
def test_hide_password(url, shown):
    assert hide_password(url) == shown


def test_a_sqlite_file_with_a_percent_sign_in_its_name(tmp_path):
    path = tmp_path / "sales%20#1.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE t (a); INSERT INTO t VALUES (1), (2);")
    assert read_table(path).data["a"].to_list() == [1, 2]
