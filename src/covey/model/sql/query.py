"""Join a model's preprocessing and its predictor into one query."""

from collections.abc import Callable
from typing import Any

import numpy as np

from covey.algorithms.base import NearestCentre, Predictor
from covey.algorithms.constrained import Priced
from covey.algorithms.edited import Merged, Split
from covey.algorithms.mixture import Mixture
from covey.algorithms.pca import Projected
from covey.algorithms.prototypes import NearestPrototype
from covey.algorithms.ratio import LowestRatio
from covey.arrays import Floats
from covey.errors import CoveyError
from covey.model.model import Model
from covey.model.sql.dialects import Dialect, dialect_named
from covey.model.sql.encoding import feature_layers
from covey.model.sql.expressions import Layer, case, least, linear, name, number, refer, text, total

Choice = Callable[[list[str]], str]
"""From the names of the costs, the expression of the cluster."""


def model_query(model: Model, dialect: str = "postgres", table: str = "data") -> str:
    """A query that returns `cluster` and `cluster_name`, then the columns of `table`.

    The new columns come first, so that they keep their names if the table has such columns too.
    """
    database = dialect_named(dialect)
    _require_plain_preprocessing(model)
    _require_expressible(model.predictor)
    layers = feature_layers(model.preprocessor, model.formats)
    choice = _add_costs(layers, model.predictor, list(map(str, model.numbers)))
    _require_room(layers, database)
    flag, *costs = refer(len(layers) - 1, len(layers[-1]))
    cluster = f"{flag} * {choice(costs)}"

    source = ".".join(map(name, table.split("."))) + " AS source"
    parts = database.join_layers(layers, cluster, source)
    names = case(
        ((str(n), text(each)) for n, each in enumerate(model.names)), subject=parts.cluster
    )
    return database.translate(
        f'SELECT {parts.cluster} AS "cluster", {names} AS cluster_name, {parts.columns} '
        f"FROM {parts.tables}"
    )


def _require_room(layers: list[Layer], database: Dialect) -> None:
    width = max(map(len, layers))
    if database.max_columns and width > database.max_columns:
        raise CoveyError(
            f"This model's query needs {width:,} columns, and {database.name} allows "
            f"{database.max_columns:,}. Use `covey predict`, which can read and write a database."
        )


def _require_plain_preprocessing(model: Model) -> None:
    steps = {
        "pivots a long table": model.pivot,
        "removes each period's level": model.levels,
        "keeps rows together": model.together,
        "reads free text": model.preprocessor.texts,
        "compares rows by mix, trend or embedding": [
            shape for shape in model.preprocessor.shapes if shape.by != "pattern"
        ],
        "adjusts for other columns": model.preprocessor.adjustment,
    }
    if does := next((what for what, step in steps.items() if step), None):
        raise CoveyError(
            f"This model {does}, which Covey cannot write as SQL. Use `covey predict`."
        )


def _require_expressible(predictor: Predictor) -> None:
    while isinstance(predictor, Projected | Priced | Merged | Split):
        if isinstance(predictor, Split):
            _require_expressible(predictor.halves)
        predictor = predictor.inner
    if not isinstance(predictor, NearestCentre | NearestPrototype | Mixture | LowestRatio):
        raise CoveyError("Only centre and mixture models have a form in SQL. Use `covey predict`.")


def _add_costs(layers: list[Layer], predictor: Predictor, answers: list[str]) -> Choice:
    """Append layers that end in costs, and return how those choose among the `answers`.

    The predictor and the halves of each split all read the features, so they share their layers.
    """
    parts = _parts(predictor)
    prices = parts[0].prices if isinstance(parts[0], Priced) else None
    parts = [part.inner if isinstance(part, Priced) else part for part in parts]
    flag, *point = refer(len(layers) - 1, len(layers[-1]))
    inputs = [point] * len(parts)
    while any(isinstance(part, Projected) for part in parts):
        projected = [_projected(part, own) for part, own in zip(parts, inputs, strict=True)]
        layers.append([flag, *(value for own in projected for value in own)])
        flag, *values = refer(len(layers) - 1, len(layers[-1]))
        inputs = _cut(values, projected)
        parts = [part.inner if isinstance(part, Projected) else part for part in parts]
    costs = [_costs(part, own) for part, own in zip(parts, inputs, strict=True)]
    if prices is not None:
        costs[0] = _with_prices(parts[0], costs[0], prices)
    layers.append([flag, *(cost for own in costs for cost in own)])
    return lambda names: _choice(
        predictor, answers, list(zip(parts, _cut(names, costs), strict=True))
    )


def _parts(predictor: Predictor) -> list[Predictor]:
    """The predictor before any edit, then the halves of each split in turn."""
    if not isinstance(predictor, Merged | Split):
        return [predictor]
    return _parts(predictor.inner) + ([predictor.halves] if isinstance(predictor, Split) else [])


def _cut(values: list[str], like: list[list[str]]) -> list[list[str]]:
    rest = iter(values)
    return [[next(rest) for _ in own] for own in like]


def _choice(
    predictor: Predictor, answers: list[str], parts: list[tuple[Predictor, list[str]]]
) -> str:
    """The answer of the row's cluster. `parts` pairs each of `_parts` with its costs."""
    if isinstance(predictor, Merged):
        return _choice(predictor.inner, [answers[at] for at in predictor.groups], parts)
    if isinstance(predictor, Split):
        *answers, second = answers
        at = predictor.parent
        answers[at] = _choice(predictor.halves, [answers[at], second], parts[-1:])
        return _choice(predictor.inner, answers, parts[:-1])
    ((part, costs),) = parts
    if isinstance(part, NearestPrototype):
        costs = [
            least([costs[i] for i in np.flatnonzero(part.groups == at)]) for at in range(part.k)
        ]
    return case(zip(costs, answers, strict=True), subject=least(costs))


def _projected(predictor: Predictor, point: list[str]) -> list[str]:
    if not isinstance(predictor, Projected):
        return point
    matrix = predictor.projection.matrix
    shifts = -predictor.projection.mean @ matrix
    return [linear(point, *axis) for axis in zip(matrix.T, shifts, strict=True)]


def _costs(predictor: Any, point: list[str]) -> list[str]:
    if isinstance(predictor, Mixture):
        components = zip(predictor.means, predictor.factors, predictor.offsets, strict=True)
        costs = [_gaussian_cost(point, *component) for component in components]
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
    return costs


def _with_prices(predictor: Predictor, costs: list[str], prices: Floats) -> list[str]:
    """Prices are added to squared distances, of which a mixture's costs are half."""
    prices = prices[predictor.groups] if isinstance(predictor, NearestPrototype) else prices
    prices = prices / 2 if isinstance(predictor, Mixture) else prices
    return [total([cost, number(price)]) for cost, price in zip(costs, prices, strict=True)]


def _gaussian_cost(point: list[str], mean: Floats, factor: Floats, offset: float) -> str:
    """The negative log of one weighted mixture component's density at `point`."""
    squares = [f"0.5 * POWER({linear(point, axis, -mean @ axis)}, 2)" for axis in factor.T]
    return total([*squares, number(-offset)])
