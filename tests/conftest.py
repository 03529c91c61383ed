"""Fixtures for tests of every layer."""

import os
import secrets

import pytest


@pytest.fixture
def write_file(tmp_path):
    """A function that saves text or bytes, exactly as given, and returns the path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def postgres_url():
    """The URL of an empty database on the server that COVEY_TEST_POSTGRES names."""
    server = os.environ.get("COVEY_TEST_POSTGRES")
    if not server:
        pytest.skip("COVEY_TEST_POSTGRES names no PostgreSQL server")
    import sqlalchemy

    address = sqlalchemy.make_url(server).set(drivername="postgresql+psycopg")
    admin = sqlalchemy.create_engine(
        address, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
    )
    name = f"covey_test_{secrets.token_hex(6)}"
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'")
    yield address.set(database=name).render_as_string(hide_password=False)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """The URL of an empty database, of each kind in turn."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{(tmp_path / 'test.db').as_posix()}"
