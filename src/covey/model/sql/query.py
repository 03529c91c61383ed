"""Put a model's preparation and its rule together into a query."""

from typing import Any

import numpy as np

from covey.algorithms.base import NearestCentre, Predictor
from covey.algorithms.mixture import Mixture
from covey.algorithms.pca import Projected
from covey.algorithms.prototypes import NearestPrototype
from covey.algorithms.ratio import LowestRatio
from covey.arrays import Ints
from covey.errors import CoveyError
from covey.model.model import Model
from covey.model.sql.dialects import Dialect, dialect_named
from covey.model.sql.encoding import feature_layers
from covey.model.sql.expressions import Layer, case, least, linear, name, number, refer, text, total


def model_query(model: Model, dialect: str = "postgres", table: str = "data") -> str:
    """A query that returns `cluster` and `cluster_name`, then the columns of `table`.

    The new columns come first, so that they keep their names if the table has such columns too.
    """
    database = dialect_named(dialect)
    _require_plain_preparation(model)
    _require_expressible(model.predictor)
    layers = feature_layers(model.preprocessor, model.formats)
    groups = _add_costs(layers, model.predictor)
    _require_room(layers, database)
    flag, *costs = refer(len(layers) - 1, len(layers[-1]))
    choices = zip(costs, map(str, model.numbers[groups]), strict=True)
    cluster = f"{flag} * {case(choices, subject=least(costs))}"

    source = ".".join(map(name, table.split("."))) + " AS source"
    placed = database.place(layers, cluster, source)
    names = case(
        ((str(n), text(each)) for n, each in enumerate(model.names)), subject=placed.cluster
    )
    return database.translate(
        f'SELECT {placed.cluster} AS "cluster", {names} AS cluster_name, {placed.columns} '
        f"FROM {placed.tables}"
    )


def _require_room(layers: list[Layer], database: Dialect) -> None:
    width = max(map(len, layers))
    if database.most_columns and width > database.most_columns:
        raise CoveyError(
            f"This model's query needs {width:,} columns, and {database.name} allows "
            f"{database.most_columns:,}. Use `covey predict`, which can read and write a database."
        )


def _require_plain_preparation(model: Model) -> None:
    steps = {
        "pivots a long table": model.pivot,
        "removes each period's level": model.levels,
        "reads free text": model.preprocessor.texts,
        "compares rows by mix, trend or embedding": model.preprocessor.shapes,
        "adjusts for other columns": model.preprocessor.adjustment,
    }
    if does := next((what for what, step in steps.items() if step), None):
        raise CoveyError(
            f"This model {does}, which Covey cannot write as SQL. Use `covey predict`."
        )


def _require_expressible(predictor: Predictor) -> None:
    while isinstance(predictor, Projected):
        predictor = predictor.inner
    if not isinstance(predictor, NearestCentre | NearestPrototype | Mixture | LowestRatio):
        raise CoveyError("Only centre and mixture models have a form in SQL. Use `covey predict`.")


def _add_costs(layers: list[Layer], predictor: Any) -> Ints:
    """Add layers that end in costs. A row joins the group returned for its lowest."""
    flag, *point = refer(len(layers) - 1, len(layers[-1]))
    if isinstance(predictor, Projected):
        matrix = predictor.projection.matrix
        shifts = -predictor.projection.mean @ matrix
        layers.append(
            [flag, *(linear(point, *axis) for axis in zip(matrix.T, shifts, strict=True))]
        )
        return _add_costs(layers, predictor.inner)
    if isinstance(predictor, Mixture):
        costs = [
            total(
                [
                    *(f"0.5 * POWER({linear(point, axis, -mean @ axis)}, 2)" for axis in factor.T),
                    number(-offset),
                ]
            )
            for mean, factor, offset in zip(
                predictor.means, predictor.factors, predictor.offsets, strict=True
            )
        ]
    elif isinstance(predictor, LowestRatio):
        squares = total([f"POWER({value}, 2)" for value in point])
        costs = [
            f"{number(s)} * ({squares}) + {linear(point, -2.0 * s * c, s * c @ c + offset)}"
            for c, s, offset in zip(
                predictor.centres, predictor.scales, predictor.offsets, strict=True
            )
        ]
    else:
        centres = (
            predictor.prototypes if isinstance(predictor, NearestPrototype) else predictor.centres
        )
        costs = [linear(point, -2.0 * centre, centre @ centre) for centre in centres]
    layers.append([flag, *costs])
    return predictor.groups if isinstance(predictor, NearestPrototype) else np.arange(predictor.k)
