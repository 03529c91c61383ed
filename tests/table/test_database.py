"""Reading from and writing to SQLite and PostgreSQL."""

import sqlite3
import traceback
from contextlib import closing

import polars as pl
import pytest
import sqlalchemy

from covey.errors import CoveyError
from covey.table.read import ReadOptions, hide_password, read_table
from covey.table.write import write_labels

FRAME = pl.DataFrame({'it\'s "odd" (%)': ["a%", "b'; --"], "n": [1, None], "Cluster": [0.5, 2.0]})
ADDED = pl.DataFrame({"cluster": [0, 1]})


@pytest.fixture
def url(database_url):
    write_labels(read_table(FRAME), ADDED, database_url, "my labels")
    return database_url


def test_labels_come_back_from_a_table_or_a_query(url):
    rows = FRAME.hstack(ADDED).rows()
    assert read_table(url).data.rows() == rows
    assert read_table(url, ReadOptions(table="my labels")).data.columns[0] == FRAME.columns[0]
    query = "SELECT n, ':x%' AS text FROM \"my labels\" WHERE n = 1"
    assert read_table(url, ReadOptions(query=query)).data.rows() == [(1, ":x%")]


def test_a_table_is_replaced_only_if_asked(url):
    other = read_table(pl.DataFrame({"x": [7, 8]}))
    with pytest.raises(CoveyError, match="exists"):
        write_labels(other, ADDED, url, "my labels")
    with pytest.raises(CoveyError, match="replace their source"):
        write_labels(read_table(url), ADDED, url, "my labels", replace=True)
    write_labels(other, ADDED, url, "my labels", replace=True)
    assert read_table(url).data.columns == ["x", "cluster"]


def test_a_failed_write_changes_nothing(url):
    too_large = read_table(pl.DataFrame({"x": pl.Series([1, 2**64 - 1], dtype=pl.UInt64)}))
    with pytest.raises(CoveyError, match="Cannot write"):
        write_labels(too_large, ADDED, url, "my labels", replace=True)
    assert read_table(url).data.shape == (2, 4)


@pytest.mark.parametrize("query", ['DROP TABLE "my labels"', 'DELETE FROM "my labels" RETURNING n'])
def test_a_query_cannot_write(url, query):
    with pytest.raises(CoveyError):
        read_table(url, ReadOptions(query=query))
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
        ("postgresql://host:5432/db?password=x&a=b", "postgresql://host:5432/db?password=***&a=b"),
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
