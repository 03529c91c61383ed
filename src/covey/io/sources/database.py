"""Read a database's table or query, and write a table, with every value exact."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from covey.errors import CoveyError
from covey.io.sources import lineage
from covey.io.sources.connection import MYSQL, connected, hide_password, sqlalchemy
from covey.table.column_names import unique_names
from covey.table.messages import all_quoted, quoted, suggestion
from covey.table.read_options import ReadOptions
from covey.table.table import Cells, Relation, series_of, text_of

DOUBLE_DIGITS = 15
"""A decimal of this many digits survives being stored as a double."""
_BATCH = 10_000
# With these limits, the decimals of all batches fit one type of 38 digits.
_WHOLE_DIGITS, _PLACES = 20, 18
_MYSQL_PLACES = 30


def sqlite_url(path: Path) -> str:
    """The URL of a SQLite file."""
    return str(sqlalchemy().URL.create("sqlite", database=path.resolve().as_posix()))


def read_database(url: str, options: ReadOptions) -> Cells:
    """Read a table or the result of a query, in a transaction that cannot write."""
    (cells,) = read_batches(url, options, None)
    return cells


def read_batches(url: str, options: ReadOptions, most_cells: int | None) -> Iterator[Cells]:
    """Stream a table or query in at least one batch of up to `most_cells` cells (None: all)."""
    if options.table and options.query:
        raise CoveyError("Give either --table or --query, not both.")
    with connected(url, writing=False) as connection:
        file = lineage.sqlite_file(connection)
        what, statement = (
            ("a query", options.query) if options.query else _select(connection, options.table)
        )
        result, read = lineage.execute_traced(connection, statement, most_cells is not None)
        source, names = f"{what} in {hide_password(url)}", unique_names(result.keys())
        paths = (file,) if file else ()
        batches = (
            iter([result.fetchall()])
            if most_cells is None
            else result.partitions(max(most_cells // len(names), 1))
        )
        first: list[Any] = next(batches, [])
        for rows in chain([first], batches):
            columns = [_column(name, [row[j] for row in rows]) for j, name in enumerate(names)]
            yield Cells(pl.DataFrame(columns), source, paths=paths, relations=frozenset(read))


def _select(connection: Any, asked: str | None) -> tuple[str, str]:
    """A table's name, and the statement that reads it."""
    sql = sqlalchemy()
    inspector = sql.inspect(connection)
    known = [*inspector.get_table_names(), *inspector.get_view_names()]
    if asked is None and len(known) != 1:
        tables = f"Its tables are {all_quoted(known, 12)}." if known else "It has no tables."
        raise CoveyError(f"Say what to read from the database with --table or --query. {tables}")
    name = asked or known[0]
    schema, _, bare = ("", "", name) if name in known else name.rpartition(".")
    try:
        # Without an order, a database may return the rows differently each time.
        key = inspector.get_pk_constraint(bare, schema or None)["constrained_columns"]
    except sql.exc.NoSuchTableError:
        advice = suggestion(name, known)
        raise CoveyError(f"--table: there is no table {quoted(name)}. {advice}") from None
    everything = sql.select(sql.text("*")).select_from(sql.table(bare, schema=schema or None))
    # With named parameters, a percent sign in a name is not doubled.
    dialect = type(connection.dialect)(paramstyle="named")
    return name, str(everything.order_by(*map(sql.column, key)).compile(dialect=dialect))


def _column(name: str, values: Sequence[Any]) -> pl.Series:
    """A column in which no decimal and no large integer has passed through a float."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {Decimal}:
        return _decimals(name, values)
    if kinds == {int, float} and any(type(v) is int and float(v) != v for v in values):
        return pl.Series(name, map(text_of, values), pl.String)
    return series_of(name, values)


def _decimals(name: str, values: Sequence[Decimal | None]) -> pl.Series:
    """Integers or decimals, or their digits as text if they are too long for those."""
    texts = pl.Series(name, [None if v is None else f"{v:f}" for v in values], pl.String)
    if not texts.str.contains(rf"^-?\d{{1,{_WHOLE_DIGITS}}}(?:\.\d{{1,{_PLACES}}})?$").all():
        return texts
    if places := texts.str.extract(r"\.(\d+)").str.len_bytes().max():
        return texts.cast(pl.Decimal(38, int(places)))  # type: ignore[arg-type]
    integers = texts.cast(pl.Int64, strict=False)
    return integers if integers.null_count() == texts.null_count() else texts


def write_database(
    frame: pl.DataFrame,
    url: str,
    name: str,
    replace: bool,
    more: Iterable[pl.DataFrame] = (),
    read: Iterable[Relation] = (),
) -> None:
    """Write a new table: it appears whole, or nothing changes.

    `more` gives further rows, with the same columns. No table in `read` is ever replaced.
    """
    sql = sqlalchemy()
    with connected(url, writing=True) as connection:
        dialect = connection.dialect.name
        schema, _, bare = name.rpartition(".")
        names = _column_names(frame.columns, dialect)
        types = [_sql_type(dtype, dialect) for dtype in frame.dtypes]
        # Keys keep the user's names out of the statement's placeholders.
        columns = [sql.Column(n, types[j], key=f"c{j}") for j, n in enumerate(names)]
        settings = {f"{dialect}_charset": "utf8mb4"} if dialect in MYSQL else {}
        table = sql.Table(bare, sql.MetaData(), *columns, schema=schema or None, **settings)
        if exists := sql.inspect(connection).has_table(bare, table.schema):
            _require_replaceable(connection, table, replace, read)
        if dialect in MYSQL:
            _write_and_swap(connection, table, chain([frame], more), exists)
        else:
            if exists:
                table.drop(connection)
            _fill(connection, table, chain([frame], more))
        connection.commit()


def _require_replaceable(
    connection: Any, table: Any, replace: bool, read: Iterable[Relation]
) -> None:
    name, lost = quoted(table.fullname), lineage.replaced_with(connection, table)
    if sources := [each for each in read if any(map(each.covers, lost))]:
        is_certain = any(each.name for each in sources)
        raise CoveyError(
            f"The labels {'would' if is_certain else 'might'} replace their source, "
            f"the table {name}. Give --labels-table a new name."
        )
    if table.name in sqlalchemy().inspect(connection).get_view_names(table.schema):
        raise CoveyError(f"{name} is a view, so it is not replaced. Choose another name.")
    if not replace:
        raise CoveyError(f"The table {name} exists. Choose another name, or pass --overwrite.")


def _write_and_swap(
    connection: Any, table: Any, frames: Iterable[pl.DataFrame], exists: bool
) -> None:
    """Fill a temporary table, and rename it into place.

    MySQL cannot roll back CREATE or DROP, but it renames several tables in one step.
    """
    new, old = (
        table.to_metadata(table.metadata, name=f"covey_{secrets.token_hex(8)}") for _ in range(2)
    )

    def rename(*pairs: tuple[Any, Any]) -> None:
        spelt = connection.dialect.identifier_preparer.format_table
        steps = ", ".join(f"{spelt(before)} TO {spelt(after)}" for before, after in pairs)
        connection.exec_driver_sql(f"RENAME TABLE {steps}")

    try:
        _fill(connection, new, frames)
        connection.commit()
        if not exists:
            rename((new, table))
            return
        rename((table, old), (new, table))
        try:
            old.drop(connection)
        except sqlalchemy().exc.DBAPIError:  # A foreign key refers to it, and has followed it.
            rename((table, new), (old, table))
            raise
    finally:
        connection.rollback()
        new.drop(connection, checkfirst=True)


def _fill(connection: Any, table: Any, frames: Iterable[pl.DataFrame]) -> None:
    """Create a table and insert the rows."""
    table.create(connection)
    keys, dialect = table.columns.keys(), connection.dialect.name
    for batch in (batch for frame in frames for batch in frame.iter_slices(_BATCH)):
        columns = [_values(*pair, dialect) for pair in zip(batch, table.columns, strict=True)]
        rows = [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]
        connection.execute(table.insert(), rows)


def _values(cells: pl.Series, column: Any, dialect: str) -> list[Any]:
    """The cells as the driver takes them for their column."""
    if isinstance(column.type, sqlalchemy().Text):
        cells = cells.dt.to_string() if cells.dtype.is_temporal() else cells.cast(pl.String)
    elif isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        cells = cells.dt.convert_time_zone("UTC")  # SQLite and MySQL store no zone.
    elif cells.dtype.is_float() and dialect != "postgresql":
        cells = cells.fill_nan(None)
    return cells.to_list()


def _column_names(names: list[str], dialect: str) -> list[str]:
    """Names that the database tells apart: most ignore case, and PostgreSQL keeps 63 bytes."""
    result: list[str] = []
    taken = set()
    for position, name in enumerate(reversed(names)):
        is_long = dialect != "sqlite" and len(name.encode()) > 63
        short = name.encode()[:56].decode(errors="ignore") if is_long else name
        short = short.rstrip() if dialect in MYSQL else short  # It allows no space at the end.
        if short.casefold() in taken:
            short = f"{short.encode()[:56].decode(errors='ignore')}_{len(names) - position}"
        taken.add(short.casefold())
        result.append(short)
    return result[::-1]


def _sql_type(dtype: pl.DataType, dialect: str) -> Any:
    """A type that holds every value of `dtype` exactly. Text, if the database has no other."""
    sql = sqlalchemy()
    from sqlalchemy.dialects import mysql

    text = sql.Text().with_variant(mysql.LONGTEXT(), *MYSQL)
    if dtype in (pl.UInt64, pl.Int128, pl.UInt128):
        return text if dialect == "sqlite" else sql.Numeric(20 if dtype == pl.UInt64 else 39, 0)
    if isinstance(dtype, pl.Decimal):
        is_held = dtype.precision <= DOUBLE_DIGITS or dialect != "sqlite"
        is_held &= dtype.scale <= _MYSQL_PLACES or dialect not in MYSQL
        return sql.Numeric(dtype.precision, dtype.scale) if is_held else text
    if isinstance(dtype, pl.Datetime):
        moment = sql.DateTime(timezone=dtype.time_zone is not None)
        return moment.with_variant(mysql.DATETIME(fsp=6), *MYSQL)
    if dtype.is_numeric():
        return sql.BigInteger if dtype.is_integer() else sql.Double
    return sql.Boolean if dtype == pl.Boolean else sql.Date if dtype == pl.Date else text
