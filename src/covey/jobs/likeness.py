"""From --by, --adjust-for, --free-text and --embedding to roles and a likeness."""

from dataclasses import replace

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.jobs.options import Options
from covey.space.likeness import Likeness
from covey.space.shapes import By
from covey.table.names import named_outright, select_columns
from covey.table.roles import Role, Roles
from covey.table.table import Table
from covey.table.wording import quoted

_FEWEST_PARTS = {"mix": 2, "trend": 3}


def choose_likeness(table: Table, roles: Roles, options: Options) -> tuple[Roles, Likeness]:
    """The roles as these options change them, and the likeness to fit."""
    adjusters, texts, embedding = (
        select_columns(getattr(options, name), table.data.columns, "--" + name.replace("_", "-"))
        for name in ("adjust_for", "free_text", "embedding")
    )
    columns = dict(roles.columns)
    columns |= dict.fromkeys(texts, Role("text", "cluster", "named by --free-text"))
    columns |= dict.fromkeys(embedding, Role("quantity", "cluster", "named by --embedding"))
    kinds = {name: _adjuster_kind(table.data[name], columns[name]) for name in adjusters}
    columns |= {
        name: Role(kind, "describe", "named by --adjust-for") for name, kind in kinds.items()
    }
    roles = replace(roles, columns=columns)
    if words := [name for name in embedding if not table.data[name].dtype.is_numeric()]:
        raise CoveyError(f"--embedding: {quoted(words[0])} holds no numbers. Give number columns.")
    shapes: list[tuple[By, list[str]]] = [("embedding", embedding)] if embedding else []
    if options.by != "amount":
        by: By = "mix" if options.by == "mix" else "trend"
        series = _series(table, roles, by, embedding)
        shapes += [(by, names) for names in series]
        parts = [name for names in series for name in names]
        roles = _only(roles, {*parts, *texts, *embedding}, options)
        roles = _with_a_shape(table, roles, by, parts)
    return roles, Likeness(shapes, kinds)


def _adjuster_kind(column: pl.Series, role: Role) -> str:
    if role.kind in ("empty", "constant", "text"):
        raise CoveyError(f"--adjust-for: {quoted(column.name)} {role.reason}. Leave it out.")
    if role.kind in ("quantity", "ordered", "yes/no", "category", "date"):
        return role.kind
    return "quantity" if column.dtype.is_numeric() else "category"


def _series(table: Table, roles: Roles, by: By, embedding: list[str]) -> list[list[str]]:
    """The runs of columns that each make one mix or one trend."""
    # In a trend, neighbouring periods are often so alike that one passes for a copy.
    numeric = [
        name
        for name, role in roles.columns.items()
        if table.data[name].dtype.is_numeric() and name not in embedding
        if role.kind == "copy" or (role.use == "cluster" and role.kind != "category")
    ]
    runs = [numeric]
    if (pivot := table.pivot) is not None:
        by_value = [
            [n for n in numeric if pivot.columns.get(n) == at] for at in {*pivot.columns.values()}
        ]
        runs = by_value if by == "mix" else pivot.series
    chosen = set(numeric)
    runs = [[name for name in run if name in chosen] for run in runs]
    if not (runs := [run for run in runs if len(run) >= _FEWEST_PARTS[by]]):
        raise CoveyError(
            f"--by {by} needs {_FEWEST_PARTS[by]} or more columns of numbers in one unit. Choose "
            "them with --use, or pivot a long table with --rows, --items and --values."
        )
    return runs


def _only(roles: Roles, compared: set[str], options: Options) -> Roles:
    """Other columns only describe the groups, unless --use spells them out."""
    insisted = named_outright(options.use, list(roles.columns))
    columns = dict(roles.columns)
    for name, role in roles.columns.items():
        if name in compared and role.kind != "text":
            columns[name] = Role("quantity", "cluster", f"is part of the {options.by}")
        elif role.use == "cluster" and name not in compared | insisted:
            columns[name] = Role(role.kind, "describe", f"is no part of the {options.by}")
    return replace(roles, columns=columns)


def _with_a_shape(table: Table, roles: Roles, by: By, parts: list[str]) -> Roles:
    """Set aside the rows that have no mix, or no trend."""
    frame = table.data[parts]
    if by == "mix":
        for column in frame:
            if (column.filter(roles.kept) < 0).any():
                raise CoveyError(
                    f"--by mix: {quoted(column.name)} has negative values, which are no share of "
                    "anything. Leave it out with --ignore, or those rows with --where."
                )
        has, reason = pl.sum_horizontal(pl.all()) > 0, "has a total of zero, and so no mix"
    else:
        has, reason = pl.sum_horizontal(pl.all().is_not_null()) > 1, "has too few periods"
    shaped = frame.select(has).to_series().to_numpy()
    lost = dict.fromkeys(np.flatnonzero(roles.kept & ~shaped).tolist(), reason)
    return replace(roles, kept=roles.kept & shaped, rows_set_aside=roles.rows_set_aside | lost)
