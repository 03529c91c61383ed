"""Which tables a statement reads, so that no output replaces one of them.

A table is known by the names that its database gives it, never by the URL, which has many
spellings. The host is no part of that, because another host may be a replica.
"""

import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from covey.errors import import_extra
from covey.io.sources.connection import MYSQL, sqlalchemy
from covey.table.table import Relation

_POSTGRES_NAMES = """
    SELECT current_database(), nspname, relname
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace WHERE pg_class.oid IN ({})
"""
_POSTGRES_LOCKED = "SELECT relation FROM pg_locks WHERE pid = pg_backend_pid()"
_POSTGRES_PARTS = """
    SELECT to_regclass(:name) UNION SELECT relid FROM pg_partition_tree(to_regclass(:name))
"""
_VIEWS = "SELECT table_schema, table_name, view_definition FROM information_schema.views"
_FUNCTIONS = "SELECT routine_name FROM information_schema.routines"


def tables_read(known: frozenset[Relation], paths: Iterable[Path]) -> frozenset[Relation]:
    """The tables behind a source. A file of which nothing more is known counts as a whole."""
    return known | {Relation(path) for path in set(paths) - {each.database for each in known}}


def sqlite_file(connection: Any) -> Path | None:
    """The file that a connection has open, if it is to SQLite."""
    if connection.dialect.name != "sqlite":
        return None
    file = connection.exec_driver_sql("PRAGMA database_list").first().file
    return Path(file).resolve() if file else None


def execute_traced(connection: Any, statement: str, stream: bool) -> tuple[Any, set[Relation]]:
    """Run a statement. Gives its result, and the tables that it reads, behind views too."""
    read: set[Relation] = set()
    dialect = connection.dialect.name
    if dialect == "sqlite":
        _watch_sqlite(connection, read)
    elif dialect != "postgresql":
        read = _named_in(connection, statement)
    # Without `no_parameters`, drivers take a percent sign in the statement for a parameter.
    settings = {"no_parameters": True, "stream_results": stream}
    result = connection.exec_driver_sql(statement, execution_options=settings)
    if dialect == "postgresql":  # A transaction holds a lock on everything that it has read.
        read = _postgres_relations(connection, _POSTGRES_LOCKED)
    return result, read


def replaced_with(connection: Any, table: Any) -> set[Relation]:
    """What dropping an existing table would remove: itself, and any partitions."""
    dialect = connection.dialect
    if dialect.name == "postgresql":
        # The statement is no template, so a percent sign in the name must not be doubled.
        parts = filter(None, [table.schema, table.name])
        name = ".".join('"' + part.replace('"', '""') + '"' for part in parts)
        return _postgres_relations(connection, _POSTGRES_PARTS, name=name)
    if dialect.name == "sqlite":
        return {Relation(sqlite_file(connection) or "", "", table.name.casefold())}
    return {_relation(connection, table.schema, table.name)}


def _watch_sqlite(connection: Any, read: set[Relation]) -> None:
    """Add the tables that later statements read to `read`, through SQLite's authorizer."""
    file = sqlite_file(connection) or ""

    def note(action: int, table: str, _column: str, _schema: str, view: str | None) -> int:
        if action == sqlite3.SQLITE_READ:
            read.update(Relation(file, "", name.casefold()) for name in (table, view) if name)
        return sqlite3.SQLITE_OK

    connection.connection.driver_connection.set_authorizer(note)


def _postgres_relations(connection: Any, oids: str, **values: str) -> set[Relation]:
    rows = connection.execute(sqlalchemy().text(_POSTGRES_NAMES.format(oids)), values)
    return {Relation(*row) for row in rows}


def _relation(connection: Any, schema: str | None, name: str) -> Relation:
    schema = schema or connection.dialect.default_schema_name or ""
    return Relation(_server_kind(connection), schema.casefold(), name.casefold())


def _server_kind(connection: Any) -> str:
    return "mysql://" if connection.dialect.name in MYSQL else f"{connection.dialect.name}://"


def _named_in(connection: Any, statement: str) -> set[Relation]:
    """The tables that a statement and its views name. Any table, if they cannot all be seen."""
    anything = {Relation(_server_kind(connection))}
    if connection.dialect.name not in MYSQL:
        return anything
    views = {_relation(connection, *row[:2]): row[2] for row in connection.exec_driver_sql(_VIEWS)}
    stored = {name.casefold() for name in connection.exec_driver_sql(_FUNCTIONS).scalars()}
    read: set[Relation] = set()
    waiting = [statement]
    while waiting:
        if (names := _mysql_tables(waiting.pop(), stored)) is None:
            return anything
        found = {_relation(connection, *name) for name in names} - read
        waiting += [views[each] for each in found if each in views]
        read |= found
    return read


def _mysql_tables(statement: str, stored: set[str]) -> list[tuple[str, str]] | None:
    """Schemas and names. None for a view's hidden text, or where a stored function is called."""
    sqlglot = import_extra("sqlglot", "sql", "Using a database")
    try:
        tree = sqlglot.parse_one(statement or "", dialect="mysql")
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None
    calls = {call.name.casefold() for call in tree.find_all(sqlglot.exp.Anonymous)}
    if calls & stored or not isinstance(tree, sqlglot.exp.Query):
        return None
    return [(table.db, table.name) for table in tree.find_all(sqlglot.exp.Table)]
