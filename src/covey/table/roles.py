"""Decide what each column and each row is for."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Bools
from covey.table.options import RoleOptions
from covey.table.table import Table

__all__ = ["Role", "RoleOptions", "Roles", "assign_roles"]


@dataclass(frozen=True)
class Role:
    """What a column holds, what it is used for, and why."""

    kind: str
    use: str
    reason: str


@dataclass(frozen=True)
class Roles:
    """The part that each column and row plays."""

    columns: dict[str, Role]
    name_column: str | None
    weight_column: str | None
    kept: Bools
    rows_set_aside: dict[int, str]
    notes: list[str]
    caveats: list[str]


def _role(column: pl.Series) -> Role:
    levels = column.drop_nulls().n_unique()
    if levels < 2:
        return Role("constant", "ignore", "the same in every row")
    if column.dtype.is_numeric():
        return Role("quantity", "cluster", "numbers")
    if levels > len(column) / 2:
        return Role("name", "ignore", "different in most rows")
    return Role("category", "cluster", f"{levels} different values")


def assign_roles(table: Table, options: RoleOptions | None = None) -> Roles:
    """Give each column a role."""
    options = options or RoleOptions()
    columns = {column.name: _role(column) for column in table.data}
    for name in options.ignore or ():
        columns[name] = Role(columns[name].kind, "ignore", "named by --ignore")
    return Roles(columns, options.id, options.weight, np.ones(len(table.data), bool), {}, [], [])
