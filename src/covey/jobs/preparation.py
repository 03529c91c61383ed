"""From a table to the points that a search takes."""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints
from covey.errors import CoveyError
from covey.explain.explanation import Explanation, Grouped
from covey.jobs.options import Options
from covey.methods.sampling import row_uniforms
from covey.model.model import has_values
from covey.space.encoding import Encoding, encoded
from covey.space.fit import Recipe
from covey.space.likeness import Likeness, fit_likeness
from covey.space.space import Space
from covey.table.roles import Roles
from covey.table.table import Table

_PREPARATION_ROWS = 50_000


class Whole(Protocol):
    """Speaks for all the clustered rows of a table of which only an excerpt is at hand."""

    @property
    def rows(self) -> int: ...

    @property
    def sizes(self) -> Floats:
        """The weight of each of the placer's groups."""

    def explain(self, grouped: Grouped) -> Explanation: ...


class Prepared(NamedTuple):
    """A table, and its rows to cluster as points."""

    table: Table
    roles: Roles
    frame: pl.DataFrame
    """The rows that `roles` keeps."""
    weights: Floats | None
    space: Space
    points: Floats | Encoding
    whole: Whole | None = None


def require_rows(table: Table, count: int) -> None:
    """Refuse a table with too few rows to cluster."""
    if count < 2:
        raise CoveyError(f"{table.name} has fewer than two rows to cluster. Give more rows.")


def usable_rows(table: Table, roles: Roles) -> Roles:
    """The roles, with rows set aside that are blank in every column to cluster."""
    require_rows(table, int(roles.kept.sum()))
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
    """Fit the space to the rows to cluster."""
    frame = table.data if roles.kept.all() else table.data.filter(roles.kept)
    sample = frame[preparation_sample(len(frame), seed)]
    space = fit_preparation(sample, roles, recipe, likeness or Likeness())
    weights = weights_of(frame, roles.weight_column)
    return Prepared(table, roles, frame, weights, space, encoded(space, frame))


def preparation_sample(rows: int, seed: int) -> Ints | slice:
    """The rows of a table in memory that fit the space."""
    return preparation_rows(0, rows, rows, seed) if rows > _PREPARATION_ROWS else slice(None)


def preparation_rows(start: int, count: int, total: int, seed: int) -> Ints:
    """Which of `count` rows from number `start` on are in the sample that fits the space."""
    return np.flatnonzero(row_uniforms(seed, start, count) < _PREPARATION_ROWS / total) + start


def fit_preparation(
    sample: pl.DataFrame, roles: Roles, recipe: Recipe, likeness: Likeness
) -> Space:
    """The space, from that sample."""
    return fit_likeness(
        sample, _kinds(roles), weights_of(sample, roles.weight_column), recipe, likeness
    )


def weights_of(frame: pl.DataFrame, column: str | None) -> Floats | None:
    """How much each row counts, if they differ."""
    return None if column is None else frame[column].cast(pl.Float64).fill_null(0.0).to_numpy()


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
