"""Fixtures for tests of every layer."""

import os
import secrets

import pytest

# Unless a test asks for an encoder, it needs no extra, no network and no cache of the user's.
os.environ.update(COVEY_TEXT_MODEL="words", COVEY_TEXT_CACHE_MB="0")


@pytest.fixture
def write_file(tmp_path):
    """A function that saves text or bytes, exactly as given, and returns the path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def _empty_database(variable, driver, create, drop):
    """Yield the URL of a new database on the server that an environment variable names."""
    server = os.environ.get(variable)
    if not server:
        pytest.skip(f"{variable} names no database server")
    import sqlalchemy

    address = sqlalchemy.make_url(server).set(drivername=driver)
    admin = sqlalchemy.create_engine(
        address, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
    )
    name = f"covey_test_{secrets.token_hex(6)}"
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} {create}")
    yield address.set(database=name).render_as_string(hide_password=False)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"DROP DATABASE {name} {drop}")


@pytest.fixture
def postgres_url():
    """The URL of an empty PostgreSQL database."""
    create = "TEMPLATE template0 ENCODING 'UTF8'"
    yield from _empty_database("COVEY_TEST_POSTGRES", "postgresql+psycopg", create, "WITH (FORCE)")


@pytest.fixture
def mysql_url():
    """The URL of an empty MySQL or MariaDB database, whose collation ignores case and accents."""
    create = "CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci"
    yield from _empty_database("COVEY_TEST_MYSQL", "mysql+pymysql", create, "")


@pytest.fixture(params=["sqlite", "postgres", "mysql"])
def database_url(request, tmp_path):
    """The URL of an empty database, of each kind in turn."""
    if request.param == "sqlite":
        return f"sqlite:///{(tmp_path / 'test.db').as_posix()}"
    return request.getfixturevalue(f"{request.param}_url")
