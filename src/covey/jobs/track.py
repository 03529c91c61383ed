"""Find one set of groups for all periods of a panel, and follow each entity through them."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np
import polars as pl

from covey import progress
from covey.arrays import Ints
from covey.errors import CoveyError
from covey.explain.paths import Paths, find_paths, find_reasons
from covey.explain.wording import cell_text
from covey.jobs.cluster import cluster_table, older_model, with_command
from covey.jobs.options import TrackOptions
from covey.jobs.result import Result
from covey.jobs.tracking import Tracking
from covey.model.model import Model
from covey.table.names import find_column, select_columns
from covey.table.periods import PeriodLevels, fit_levels
from covey.table.read import read_table
from covey.table.roles import Role, Roles, assign_roles
from covey.table.table import Table
from covey.table.wording import quoted

_ONE_EACH = "The verdict and the stability rest on one period of each entity, drawn at random."


def track(source: Any, options: TrackOptions) -> Tracking:
    """Cluster the rows of all periods together, so that a group means the same in each."""
    if options.relative and options.by == "mix":
        raise CoveyError("A mix has no level for --relative to remove. Leave one of them out.")
    progress.advance("Reading the table")
    rows = options.rows or ([str(options.id), str(options.time)] if options.items else None)
    table = read_table(source, replace(options, rows=rows))
    entity = find_column(str(options.id), table.data.columns, "--id")
    time = find_column(str(options.time), table.data.columns, "--time")
    roles = _panel_roles(table, assign_roles(table, options), entity, time, options)
    levels = _levels(table, roles, entity, time) if options.relative else None
    compared = levels.apply(table) if levels else table
    result = cluster_table(compared, roles, replace(options, align=_older(options)), entity)

    progress.advance("Following each entity")
    paths = find_paths(
        table.data[entity], table.data[time], result.labels, result.weights, result.k
    )
    if not len(paths.steps):
        raise CoveyError(
            f"No {quoted(entity)} is seen in two periods, so there is nothing to follow. "
            "Check --id and --time, or use `covey cluster`."
        )
    changes = _changes(result, paths)
    members = [replace(m, names=list(dict.fromkeys(m.names))) for m in result.explanation.members]
    result = replace(
        result,
        table=table,
        model=replace(result.model, levels=levels),
        explanation=replace(result.explanation, members=members),
        notes=[*result.notes, _ONE_EACH],
    )
    own = {each.name: getattr(result, each.name) for each in fields(result)}
    tracking = Tracking(**own, followed=paths, changes=changes)
    return with_command(tracking, source, options)


def _older(options: TrackOptions) -> Model | None:
    """The model to align with, which is shown rows whose levels are already removed."""
    older = older_model(options)
    return replace(older, levels=None) if older and options.relative else older


def _panel_roles(
    table: Table, roles: Roles, entity: str, time: str, options: TrackOptions
) -> Roles:
    """Time takes no part, and nor does a category that is fixed for each entity."""
    if entity == time:
        raise CoveyError(f"--id and --time both name {quoted(time)}. Give two columns.")
    keyed = (table.data[entity].is_not_null() & table.data[time].is_not_null()).to_numpy()
    unkeyed = dict.fromkeys(np.flatnonzero(roles.kept & ~keyed).tolist(), "has no id or no time")
    frame = table.data.filter(roles.kept & keyed)
    _require_one_row_each(frame, entity, time)
    chosen, count = select_columns(options.use, frame.columns, "--use"), frame[entity].n_unique()
    columns = roles.columns | {
        name: Role(role.kind, "describe", f"never changes within a {quoted(entity)}")
        for name, role in roles.columns.items()
        if role.use == "cluster" and role.kind in ("category", "yes/no") and name not in chosen
        if frame[[entity, name]].n_unique() == count < len(frame)
    }
    columns[time] = Role("date", "ignore", "named by --time")
    set_aside = roles.rows_set_aside | unkeyed
    return replace(roles, columns=columns, kept=roles.kept & keyed, rows_set_aside=set_aside)


def _require_one_row_each(frame: pl.DataFrame, entity: str, time: str) -> None:
    keys = frame[[entity, time]]
    if len(repeats := keys.filter(keys.is_duplicated())):
        who, when = repeats.row(0)
        raise CoveyError(
            f"{quoted(who)} has several rows for {quoted(when)}. If the table is long, add --items "
            "and --values. If not, give an --id that has one row in each period."
        )


def _levels(table: Table, roles: Roles, entity: str, time: str) -> PeriodLevels:
    columns = [
        name
        for name, role in roles.columns.items()
        if role.use == "cluster" and role.kind in ("quantity", "ordered")
        if table.data[name].dtype.is_numeric()
    ]
    if not columns:
        raise CoveyError("--relative has no column of numbers to work on. Leave it out.")
    return fit_levels(table.data, roles.kept, entity, time, columns)


def _changes(result: Result, paths: Paths) -> list[str]:
    space, frame = result.model.space, result.table.data[paths.rows]
    sources = np.array([feature.source for feature in space.features])
    formed = np.isin(sources, result.columns)
    reasons = find_reasons(paths, space.encode(frame)[:, formed], sources[formed].tolist())
    moves: dict[str, list[int]] = defaultdict(list)
    for at, names in zip(paths.moves.tolist(), reasons, strict=True):
        for name in names:
            moves[name].append(at)
    told = {name: _told(frame[name], np.array(rows)) for name, rows in moves.items()}
    return [
        "; ".join(filter(None, [next(told[name]) for name in names])) or "which cells are blank"
        for names in reasons
    ]


def _told(cells: pl.Series, rows: Ints) -> Iterator[str]:
    """How the cell in each of these rows changes in the next. Nothing, if both are blank."""
    name, text = cells.name, functools.lru_cache(2**16)(cell_text)
    for before, after in zip(cells.gather(rows), cells.gather(rows + 1), strict=True):
        yield "" if before is after is None else f"{name}: {text(before)} → {text(after)}"
