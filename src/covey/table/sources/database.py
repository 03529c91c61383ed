"""Databases, through SQLAlchemy. Nothing here lets a password out."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from covey.errors import CoveyError, import_extra
from covey.table.cells import Cells, series_of
from covey.table.names import unique_names
from covey.table.options import ReadOptions
from covey.table.wording import all_quoted, first_line, quoted, suggestion

_SECRETS = (
    re.compile(r"(?s)^([^:]*://[^:/?]*:)(.*)(?=@)"),
    re.compile(r"(?i)([?&;][\w-]*(?:password|passwd|pwd|secret|token|key|odbc_connect)=)([^&]*)"),
)
_BATCH = 10_000


def is_url(source: object) -> bool:
    """Whether a source or a target is a URL, not a path."""
    return isinstance(source, str) and bool(re.match(r"\s*[A-Za-z][\w+.-]+://", source))


def hide_password(url: str) -> str:
    """A URL that is fit to print or to save. Any other text comes back unchanged."""
    for secret in _SECRETS if is_url(url) else ():
        url = secret.sub(r"\1***", url)
    return url


def sqlite_url(path: Path) -> str:
    """The URL of a SQLite file."""
    sql = import_extra("sqlalchemy", "sql", "Using a database")
    return str(sql.URL.create("sqlite", database=path.resolve().as_posix()))


def table_name(url: str, table: str) -> str:
    """What to call a table of a database."""
    return f"{table} in {hide_password(url)}"


def read_database(url: str, options: ReadOptions) -> Cells:
    """Read a table or the result of a query, in a transaction that cannot write."""
    (cells,) = read_batches(url, options, None)
    return cells


def read_batches(url: str, options: ReadOptions, most_cells: int | None) -> Iterator[Cells]:
    """The same in batches, for which the database keeps the rest waiting. There is at least one."""
    if options.table and options.query:
        raise CoveyError("Give either --table or --query, not both.")
    with _connection(url, writing=False) as (sql, connection):
        fetching = {"stream_results": most_cells is not None}
        if options.query:
            name = "a query"
            # Without this option, drivers take a percent sign in the query for a parameter.
            plain = connection.execution_options(no_parameters=True)
            result = plain.exec_driver_sql(options.query, execution_options=fetching)
        else:
            name, select = _select_table(sql, connection, options.table)
            result = connection.execute(select, execution_options=fetching)
        names, file = unique_names(result.keys()), _sqlite_file(connection.engine.url)
        batches = (
            iter([result.fetchall()])
            if most_cells is None
            else result.partitions(max(most_cells // len(names), 1))
        )
        first: list[Any] = next(batches, [])
        for rows in chain([first], batches):
            columns = [series_of(name, [row[j] for row in rows]) for j, name in enumerate(names)]
            yield Cells(pl.DataFrame(columns), table_name(url, name), paths=(file,) if file else ())


def write_database(
    frame: pl.DataFrame, url: str, name: str, replace: bool, more: Iterable[pl.DataFrame] = ()
) -> None:
    """Write a new table in one transaction: it appears whole, or nothing changes.

    `more` gives further rows, with the same columns.
    """
    with _connection(url, writing=True) as (sql, connection):
        schema, _, bare = name.rpartition(".")
        names = _column_names(frame.columns, connection.dialect.name)
        types = [_sql_type(sql, dtype) for dtype in frame.dtypes]
        # Keys keep the user's names out of the statement's placeholders.
        keys = [f"c{j}" for j in range(frame.width)]
        columns = [sql.Column(n, t, key=k) for n, t, k in zip(names, types, keys, strict=True)]
        table = sql.Table(bare, sql.MetaData(), *columns, schema=schema or None)
        if sql.inspect(connection).has_table(bare, schema or None):
            if not replace:
                raise CoveyError(
                    f"The table {quoted(name)} exists. Choose another name, or pass --overwrite."
                )
            table.drop(connection)
        table.create(connection)
        as_text = pl.col(pl.Duration).dt.to_string()
        parts = (part.with_columns(as_text) for part in chain([frame], more))
        for batch in (batch for part in parts for batch in part.iter_slices(_BATCH)):
            rows = [dict(zip(keys, row, strict=True)) for row in batch.iter_rows()]
            connection.execute(table.insert(), rows)
        connection.commit()


@contextmanager
def _connection(url: str, writing: bool) -> Iterator[tuple[Any, Any]]:
    """SQLAlchemy, and a transaction that is rolled back unless the caller commits it."""
    sql = import_extra("sqlalchemy", "sql", "Using a database")
    try:
        address = _address(sql, url, writing)
        waiting = {"connect_timeout": 10} if address.drivername.startswith("postgresql") else {}
        waiting = {key: value for key, value in waiting.items() if key not in address.query}
        engine = sql.create_engine(address, connect_args=waiting, poolclass=sql.NullPool)
        with engine.connect() as connection:
            if engine.dialect.name == "sqlite":
                # Python's driver would otherwise commit CREATE and DROP at once.
                connection.exec_driver_sql("BEGIN" if writing else "PRAGMA query_only = ON")
            elif engine.dialect.name in ("postgresql", "mysql", "mariadb") and not writing:
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            yield sql, connection
    except CoveyError:
        raise
    except (sql.exc.SQLAlchemyError, ImportError, ValueError, OverflowError) as error:
        reason = _without_secrets(str(getattr(error, "orig", None) or error), url)
        remedy = (
            "Install its driver" if isinstance(error, ImportError) else "Check the URL and names"
        )
        # The driver's own exception may hold the password, so it is not chained.
        raise CoveyError(
            f"Cannot {'write to' if writing else 'read'} {hide_password(url)}: "
            f"{first_line(Exception(reason))}. {remedy}."
        ) from None


def _address(sql: Any, url: str, writing: bool) -> Any:
    address = sql.make_url(re.sub(r"^postgres(?:ql)?://", "postgresql+psycopg://", url.strip()))
    if "@" in (address.host or ""):
        raise CoveyError("The URL's password holds an @. Write it as %40.")
    file = _sqlite_file(address)
    if file and not writing and not file.is_file():
        raise CoveyError(f"There is no database at {file}. Check the path.")
    return address


def _sqlite_file(address: Any) -> Path | None:
    is_file = address.get_backend_name() == "sqlite" and "uri" not in address.query
    return Path(address.database).resolve() if is_file and address.database else None


def _without_secrets(message: str, url: str) -> str:
    for pattern in _SECRETS:
        for _, secret in pattern.findall(url):
            for spelling in filter(None, (secret, unquote(secret), *re.split("[@:/?]", secret))):
                message = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "***", message)
    return message


def _select_table(sql: Any, connection: Any, asked: str | None) -> tuple[str, Any]:
    inspector = sql.inspect(connection)
    known = [*inspector.get_table_names(), *inspector.get_view_names()]
    if asked is None and len(known) != 1:
        tables = f"Its tables are {all_quoted(known, 12)}." if known else "It has no tables."
        raise CoveyError(f"Say what to read from the database with --table or --query. {tables}")
    name = asked or known[0]
    schema, _, bare = ("", "", name) if name in known else name.rpartition(".")
    if not inspector.has_table(bare, schema or None):
        raise CoveyError(f"--table: there is no table {quoted(name)}. {suggestion(name, known)}")
    # Without an order, a database may return the rows differently each time.
    key = inspector.get_pk_constraint(bare, schema or None)["constrained_columns"]
    everything = sql.select(sql.text("*")).select_from(sql.table(bare, schema=schema or None))
    return name, everything.order_by(*map(sql.column, key))


def _column_names(names: list[str], dialect: str) -> list[str]:
    """Names that the database tells apart: most ignore case, and PostgreSQL keeps 63 bytes."""
    result: list[str] = []
    taken = set()
    for position, name in enumerate(reversed(names)):
        is_long = dialect != "sqlite" and len(name.encode()) > 63
        short = name.encode()[:56].decode(errors="ignore") if is_long else name
        if short.casefold() in taken:
            short = f"{short.encode()[:56].decode(errors='ignore')}_{len(names) - position}"
        taken.add(short.casefold())
        result.append(short)
    return result[::-1]


def _sql_type(sql: Any, dtype: pl.DataType) -> Any:
    if dtype.is_integer():
        return sql.BigInteger
    if isinstance(dtype, pl.Datetime):
        return sql.DateTime(timezone=dtype.time_zone is not None)
    if dtype.is_numeric():
        return sql.Numeric if dtype.is_decimal() else sql.Double
    return sql.Boolean if dtype == pl.Boolean else sql.Date if dtype == pl.Date else sql.Text
