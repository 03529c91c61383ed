"""What differs between databases, beyond what SQLGlot translates.

Each layer must be evaluated once for a row, must not show in the result, and must not be confused
with a column of the table. Databases allow that in different ways.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from covey.errors import CoveyError, import_extra
from covey.model.sql.expressions import Layer, aliases, refer


class QueryParts(NamedTuple):
    """SQL for a row's cluster, for the table's own columns, and for what follows FROM."""

    cluster: str
    columns: str
    tables: str


class Dialect(NamedTuple):
    """How a query is written for one kind of database."""

    name: str
    join_layers: Callable[[list[Layer], str, str], QueryParts]
    """Joins the layers, and the cluster that follows from the last, to the source table."""
    exact_text: str
    """The cell `x` as text that equals only the same characters, in the database's own SQL."""
    max_columns: int | None = None

    def translate(self, query: str) -> str:
        """A query in PostgreSQL's dialect, in this one."""
        sqlglot: Any = import_extra("sqlglot", "sql", "Writing SQL")
        exp, tree = sqlglot.exp, sqlglot.parse_one(query, read="postgres")
        exact = sqlglot.parse_one(self.exact_text, read=self.name)
        for collated in list(tree.find_all(exp.Collate)):
            own = collated.replace(exact.copy())
            cell = next(column for column in own.find_all(exp.Column) if column.name == "x")
            cell.replace(collated.this.this)
        if self.name == "tsql":  # A plain string loses letters outside the database's code page.
            for literal in list(tree.find_all(exp.Literal)):
                if literal.is_string and not literal.this.isascii():
                    literal.replace(exp.National(this=literal.this))
        return tree.sql(self.name, pretty=True, copy=False)


def dialect_named(name: str) -> Dialect:
    """The dialect with this name or alias."""
    name = _OTHER_NAMES.get(name.lower(), name.lower())
    if name not in DIALECTS:
        raise CoveyError(f"There is no dialect {name!r}. Choose from {', '.join(DIALECTS)}.")
    return _DIALECTS[DIALECTS.index(name)]


def _named(depth: int, layer: Layer) -> str:
    names = aliases(depth, len(layer))
    return ", ".join(f"{value} AS {each}" for value, each in zip(layer, names, strict=True))


def _nested(layers: list[Layer], cluster: str) -> str:
    """The layers as nested subqueries. LIMIT keeps the planner from inlining each of them."""
    below = ""
    for depth, layer in enumerate(layers):
        below = f"FROM (SELECT {_named(depth, layer)} {below} LIMIT 1) AS step_{depth}"
    return f"(SELECT {cluster} AS number {below} LIMIT 1)"


def _lateral(layers: list[Layer], cluster: str, source: str) -> QueryParts:
    tables = f"{source} CROSS JOIN LATERAL {_nested(layers, cluster)} AS placed"
    return QueryParts("placed.number", "source.*", tables)


def _applied(layers: list[Layer], cluster: str, source: str) -> QueryParts:
    tables = f"{source} CROSS APPLY {_nested(layers, cluster)} AS placed"
    return QueryParts("placed.number", "source.*", tables)


def _json_each(layers: list[Layer], cluster: str, source: str) -> QueryParts:
    """Join by JSON_EACH, since SQLite has no lateral join but that of a table-valued function."""
    tables = f"{source} CROSS JOIN JSON_EACH(JSON_ARRAY({_nested(layers, cluster)})) AS placed"
    return QueryParts("placed.value", "source.*", tables)


def _json_tables(layers: list[Layer], cluster: str, source: str) -> QueryParts:
    """Join by JSON_TABLE, which alone may refer to the tables before it in MariaDB."""
    for depth, layer in enumerate([*layers, [cluster]]):
        names = aliases(depth, len(layer))
        columns = ", ".join(f"{each} FLOAT8 PATH '$[{at}]'" for at, each in enumerate(names))
        table = f"JSON_TABLE(JSON_ARRAY({', '.join(layer)}), '$' COLUMNS({columns}))"
        source += f" CROSS JOIN {table} AS step_{depth}"
    return QueryParts(f"CAST({refer(depth, 1)[0]} AS INTEGER)", "source.*", source)


def _chained(layers: list[Layer], cluster: str, source: str) -> QueryParts:
    """Join by subqueries with `* EXCEPT`. Of two columns with one name, the first keeps it."""
    star = "*"
    for depth, layer in enumerate([*layers, [cluster]]):
        source = f"(SELECT {_named(depth, layer)}, {star} FROM {source}) AS step_{depth}"
        names = aliases(depth, len(layer))
        star = f"* EXCEPT ({', '.join(names)})"
    return QueryParts(refer(depth, 1)[0], star, source)


_DIALECTS = (
    # A PostgreSQL database's default collation is always deterministic; a column's need not be.
    Dialect("postgres", _lateral, 'CAST(x AS TEXT) COLLATE "default"', 1664),
    Dialect("sqlite", _json_each, "CAST(x AS TEXT) COLLATE BINARY", 2000),
    Dialect(
        "mysql", _json_tables, "CAST(x AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin", 4096
    ),
    Dialect("tsql", _applied, "CAST(x AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2", 4096),
    Dialect("bigquery", _chained, "COLLATE(CAST(x AS STRING), '')", 10_000),
    Dialect("databricks", _chained, "CAST(x AS STRING) COLLATE UTF8_BINARY"),
    Dialect("duckdb", _chained, 'CAST(x AS TEXT) COLLATE "binary"'),
    Dialect("snowflake", _chained, "COLLATE(CAST(x AS VARCHAR), '')"),
)
DIALECTS = tuple(dialect.name for dialect in _DIALECTS)
_OTHER_NAMES = {
    "postgresql": "postgres",
    "mariadb": "mysql",
    "sqlserver": "tsql",
    "mssql": "tsql",
    "spark": "databricks",
}
