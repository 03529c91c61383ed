"""From a table to the points that a search takes."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.errors import CoveyError
from covey.jobs.options import Options
from covey.model.model import has_values
from covey.space.fit import Recipe
from covey.space.likeness import Likeness, fit_likeness
from covey.space.space import Space
from covey.table.roles import Roles
from covey.table.table import Table

_PREPARATION_ROWS = 50_000


class Prepared(NamedTuple):
    """A table, and its rows to cluster as points."""

    table: Table
    roles: Roles
    frame: pl.DataFrame
    """The rows that `roles` keeps."""
    weights: Floats | None
    space: Space
    points: Floats


def usable_rows(table: Table, roles: Roles) -> Roles:
    """The roles, with rows set aside that are blank in every column to cluster."""
    if roles.kept.sum() < 2:
        raise CoveyError(f"{table.name} has fewer than two rows to cluster. Give more rows.")
    if not (columns := list(_kinds(roles))):
        raise CoveyError(
            f"No column of {table.name} can form groups. `covey inspect` gives the reason for "
            "each, and --use chooses them by hand."
        )
    filled = has_values(table.data, columns)
    blank = dict.fromkeys(np.flatnonzero(roles.kept & ~filled).tolist(), "has no value to go by")
    return replace(roles, kept=roles.kept & filled, rows_set_aside=roles.rows_set_aside | blank)


def prepare(
    table: Table, roles: Roles, recipe: Recipe, seed: int, likeness: Likeness | None = None
) -> Prepared:
    """Fit the space, and encode every row to cluster."""
    frame = table.data if roles.kept.all() else table.data.filter(roles.kept)
    weights = None
    if roles.weight_column is not None:
        weights = frame[roles.weight_column].cast(pl.Float64).fill_null(0.0).to_numpy()
    sample: Any = slice(None)
    if len(frame) > _PREPARATION_ROWS:
        chances = np.random.default_rng(seed).random(len(frame))
        sample = np.flatnonzero(chances < _PREPARATION_ROWS / len(frame))
    sample_weights = None if weights is None else weights[sample]
    space = fit_likeness(
        frame[sample], _kinds(roles), sample_weights, recipe, likeness or Likeness()
    )
    return Prepared(table, roles, frame, weights, space, space.encode(frame))


def recipe_of(options: Options) -> Recipe:
    """How the method wants its columns. The published ones take plain z-scores."""
    if options.method == "medoids":
        from covey.search.medoids import recipe_for

        return recipe_for(options.distance or "euclidean")
    return "standard" if options.method in ("minibatch", "crow", "ratio") else "robust"


def _kinds(roles: Roles) -> dict[str, str]:
    """In order of name, so that the order of the columns cannot sway the answer."""
    columns = sorted(roles.columns.items())
    return {name: role.kind for name, role in columns if role.use == "cluster"}
