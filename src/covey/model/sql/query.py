"""Put a model's preparation and its rule together into a query."""

from typing import Any

import numpy as np

from covey.arrays import Ints
from covey.errors import CoveyError, import_extra
from covey.methods.centres import NearestCentre
from covey.methods.mixture import Mixture
from covey.methods.pca import Projected
from covey.methods.placer import Placer
from covey.methods.prototypes import NearestPrototype
from covey.methods.ratio import LowestRatio
from covey.model.model import Model
from covey.model.sql.features import feature_layers
from covey.model.sql.terms import Layer, case, least, linear, name, number, refer, text, total

# Steps must be worked out once each, and must not show in the result. These dialects can drop
# columns from a star; the others can nest subqueries that refer to the outer row.
_DROPS_COLUMNS = ("bigquery", "databricks", "duckdb", "snowflake")
DIALECTS = ("postgres", "sqlite", "mysql", "tsql", *_DROPS_COLUMNS)
_OTHER_NAMES = {
    "postgresql": "postgres",
    "sqlserver": "tsql",
    "mssql": "tsql",
    "spark": "databricks",
}


def model_query(model: Model, dialect: str = "postgres", table: str = "data") -> str:
    """A query that returns every row of `table`, followed by `cluster` and `cluster_name`."""
    dialect = _OTHER_NAMES.get(dialect.lower(), dialect.lower())
    if dialect not in DIALECTS:
        raise CoveyError(f"There is no dialect {dialect!r}. Choose from {', '.join(DIALECTS)}.")
    sqlglot: Any = import_extra("sqlglot", "sql", "Writing SQL")
    _require_plain_preparation(model)
    _require_expressible(model.placer)
    layers = feature_layers(model.space, model.formats)
    groups = _add_costs(layers, model.placer)
    flag, *costs = refer(len(layers) - 1, len(layers[-1]))
    choices = zip(costs, map(str, model.numbers[groups]), strict=True)
    cluster = f"{flag} * {case(choices, subject=least(costs))}"

    source = ".".join(map(name, table.split("."))) + " AS source"
    placed = (_chained if dialect in _DROPS_COLUMNS else _nested)(layers, cluster, source)
    names = case(
        ((str(n), text(each)) for n, each in enumerate(model.names)), subject='placed."cluster"'
    )
    query = f"SELECT placed.*, {names} AS cluster_name FROM ({placed}) AS placed"
    tree = sqlglot.parse_one(query, read="postgres")
    if dialect == "tsql":
        _keep_unicode(tree, sqlglot.exp)
    return tree.sql(dialect, pretty=True, copy=False)


def _keep_unicode(tree: Any, exp: Any) -> None:
    """In SQL Server, a plain string turns letters outside the database's code page into "?"."""
    for kind in list(tree.find_all(exp.DataType)):
        if kind.is_type("text"):
            kind.replace(exp.DataType.build("NVARCHAR(MAX)", dialect="tsql"))
    for literal in list(tree.find_all(exp.Literal)):
        if literal.is_string and not literal.this.isascii():
            literal.replace(exp.National(this=literal.this))


def _require_plain_preparation(model: Model) -> None:
    steps = {
        "pivots a long table": model.pivot,
        "removes each period's level": model.levels,
        "reads free text": model.space.texts,
        "compares rows by mix, trend or embedding": model.space.shapes,
        "adjusts for other columns": model.space.adjustment,
    }
    if does := next((what for what, step in steps.items() if step), None):
        raise CoveyError(
            f"This model {does}, which Covey cannot write as SQL. Use `covey predict`."
        )


def _require_expressible(placer: Placer) -> None:
    while isinstance(placer, Projected):
        placer = placer.inner
    if not isinstance(placer, NearestCentre | NearestPrototype | Mixture | LowestRatio):
        raise CoveyError("Only centre and mixture models have a form in SQL. Use `covey predict`.")


def _add_costs(layers: list[Layer], placer: Any) -> Ints:
    """Add layers that end in costs. A row joins the group returned for its lowest."""
    flag, *point = refer(len(layers) - 1, len(layers[-1]))
    if isinstance(placer, Projected):
        matrix = placer.projection.matrix
        shifts = -placer.projection.mean @ matrix
        layers.append(
            [flag, *(linear(point, *axis) for axis in zip(matrix.T, shifts, strict=True))]
        )
        return _add_costs(layers, placer.inner)
    if isinstance(placer, Mixture):
        costs = [
            total(
                [
                    *(f"0.5 * POWER({linear(point, axis, -mean @ axis)}, 2)" for axis in factor.T),
                    number(-offset),
                ]
            )
            for mean, factor, offset in zip(
                placer.means, placer.factors, placer.offsets, strict=True
            )
        ]
    elif isinstance(placer, LowestRatio):
        squares = total([f"POWER({value}, 2)" for value in point])
        costs = [
            f"{number(s)} * ({squares}) + {linear(point, -2.0 * s * c, s * c @ c + offset)}"
            for c, s, offset in zip(placer.centres, placer.scales, placer.offsets, strict=True)
        ]
    else:
        centres = placer.prototypes if isinstance(placer, NearestPrototype) else placer.centres
        costs = [linear(point, -2.0 * centre, centre @ centre) for centre in centres]
    layers.append([flag, *costs])
    return placer.groups if isinstance(placer, NearestPrototype) else np.arange(placer.k)


def _named(depth: int, layer: Layer) -> str:
    names = refer(depth, len(layer))
    return ", ".join(f"{value} AS {each}" for value, each in zip(layer, names, strict=True))


def _nested(layers: list[Layer], cluster: str, source: str) -> str:
    """LIMIT keeps the planner from pasting each step into every place that uses it."""
    below = ""
    for depth, layer in enumerate(layers):
        below = f"FROM (SELECT {_named(depth, layer)} {below} LIMIT 1) AS step_{depth}"
    return f'SELECT source.*, (SELECT {cluster} {below} LIMIT 1) AS "cluster" FROM {source}'


def _chained(layers: list[Layer], cluster: str, source: str) -> str:
    star = "*"
    for depth, layer in enumerate(layers):
        source = f"(SELECT {star}, {_named(depth, layer)} FROM {source}) AS step_{depth}"
        star = f"* EXCEPT ({', '.join(refer(depth, len(layer)))})"
    return f'SELECT {star}, {cluster} AS "cluster" FROM {source}'
