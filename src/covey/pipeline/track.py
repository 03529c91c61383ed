"""Find one set of clusters for all periods of a panel, and follow each entity through them."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from covey import progress
from covey.algorithms.consensus import cluster_sums
from covey.arrays import Floats, Ints
from covey.dataset.base import Dataset, RowSubset
from covey.dataset.opening import open_dataset
from covey.dataset.periods import PeriodLevels, fit_levels
from covey.dataset.row_filter import has_values, select_rows, weights_of
from covey.errors import CoveyError
from covey.explain.members import Members, names_per_cluster
from covey.explain.transitions import Paths, find_paths, find_reasons
from covey.explain.wording import cell_text
from covey.model.model import FlaggedAssignment, Model
from covey.pipeline.clustering import Clustering
from covey.pipeline.feature_spec import choose_features
from covey.pipeline.fit import Pipeline, usable_rows
from covey.pipeline.options import TrackOptions
from covey.pipeline.result import Result
from covey.pipeline.tracking import Tracking
from covey.preprocessing.fitting import FeatureSpec
from covey.table.column_names import find_column, select_columns
from covey.table.messages import quoted
from covey.table.roles.kinds import Role
from covey.table.roles.uses import Roles
from covey.table.row_names import as_names
from covey.table.table import Table

_ONE_EACH = "The verdict and the stability rest on one period of each entity, drawn at random."


class TrackingPipeline(Pipeline):
    """Clusters the rows of all periods together, so that a cluster means the same in each.

    On every engine, the entity, period and label of each row are held in memory.
    """

    options: TrackOptions
    entity: str
    time: str
    levels: PeriodLevels | None = None

    def older_model(self) -> Model | None:
        """The model of --align, for rows whose levels --relative has already removed."""
        older = super().older_model()
        return replace(older, levels=None) if older and self.options.relative else older

    def open(self, source: Any) -> AbstractContextManager[Dataset]:
        options = self.options
        if options.relative and options.by == "mix":
            raise CoveyError("A mix has no level for --relative to remove. Leave one of them out.")
        given = [options.rows] if isinstance(options.rows, str) else options.rows or []
        rows = [*given, str(options.id), str(options.time)] if options.items else options.rows
        return open_dataset(source, replace(options, rows=rows))

    def select(self, dataset: Dataset) -> tuple[RowSubset, Roles, FeatureSpec]:
        options, names = self.options, dataset.schema_sample.data.columns
        self.entity = find_column(str(options.id), names, "--id")
        self.time = find_column(str(options.time), names, "--time")
        if self.entity == self.time:
            raise CoveyError(f"--id and --time both name {quoted(self.time)}. Give two columns.")
        rows, roles, sample = select_rows(dataset, options)
        for key in (self.entity, self.time):
            rows = rows.filter(has_values, [key], reason="has no id or no time")
        roles = self._panel_roles(rows, roles)
        if options.relative:
            self.levels = fit_levels(rows, self.entity, self.time, _amounts(sample, roles))
            rows = replace(rows, dataset=self.levels.apply(rows.dataset))
        rows, roles, spec = choose_features(rows, roles, sample, options)
        return usable_rows(rows, roles), roles, spec

    def cluster(
        self, rows: RowSubset, roles: Roles, spec: FeatureSpec, entity: str | None = None
    ) -> Clustering:
        return super().cluster(rows, roles, spec, self.entity)

    def finish(self, result: Result, dataset: Dataset) -> Tracking:
        progress.advance("Following each entity")
        outcome, labelled = result.outcome, result.labelled
        weight = outcome.roles.weight_column
        keys = dataset.all_rows().gather([self.entity, self.time, weight or self.time])
        weights = weights_of(keys, weight)
        paths = find_paths(keys[self.entity], keys[self.time], result.labels, weights, result.k)
        if not len(paths.steps):
            raise CoveyError(
                f"No {quoted(self.entity)} is seen in two periods, so there is nothing to follow. "
                "Check --id and --time, or use `covey cluster`."
            )
        outcome = replace(
            outcome,
            model=replace(result.model, levels=self.levels),
            explanation=replace(outcome.explanation, members=_members(result, paths)),
            time_column=self.time,
            notes=[*outcome.notes, _ONE_EACH],
        )
        as_read = replace(labelled, rows=replace(labelled.rows, dataset=dataset))
        changes = _changes(result, paths)
        return Tracking(outcome, as_read, result.views, paths, changes, fit=result.fit)

    def _panel_roles(self, rows: RowSubset, roles: Roles) -> Roles:
        """Roles in which neither time nor a category fixed for each entity forms clusters."""
        entity, keys = self.entity, rows.gather([self.entity, self.time])
        _require_one_row_each(keys)
        chosen = [
            *select_columns(self.options.use, list(roles.columns), "--use"),
            *select_columns(self.options.category, list(roles.columns), "--category"),
        ]
        count = keys[entity].n_unique()
        columns = roles.columns | {
            name: Role(role.kind, "describe", f"never changes within a {quoted(entity)}")
            for name, role in roles.columns.items()
            if role.use == "cluster"
            and role.kind in ("category", "yes/no", "multi-select")
            and name not in chosen
            if rows.gather([entity, name]).n_unique() == count < rows.height
        }
        columns[self.time] = Role("date", "ignore", "named by --time")
        return replace(roles, columns=columns)


def _require_one_row_each(keys: pl.DataFrame) -> None:
    if len(repeats := keys.filter(keys.is_duplicated())):
        who, when = repeats.row(0)
        raise CoveyError(
            f"{quoted(who)} has several rows for {quoted(when)}. If the table is long, add --items "
            "and --values. If not, give an --id that has one row in each period."
        )


def _amounts(table: Table, roles: Roles) -> list[str]:
    columns = [
        name
        for name, role in roles.columns.items()
        if role.use == "cluster" and role.kind in ("quantity", "ordered")
        if table.data[name].dtype.is_numeric()
    ]
    if not columns:
        raise CoveyError("--relative has no column of numbers to work on. Leave it out.")
    return columns


def _members(result: Result, paths: Paths) -> list[Members]:
    """Each cluster's members as entities, with the periods that they spent in it."""
    distance, found = result.labelled.column("distance"), []
    for cluster, members in enumerate(result.outcome.explanation.members):
        entities = paths.members(cluster, distance)
        named = entities[: names_per_cluster(result.k) if members.names else 0]
        names = as_names(paths.entities.gather(named)).to_list()
        periods = [paths.stays(entity, cluster) for entity in named]
        found.append(replace(members, names=names, periods=periods, entities=len(entities)))
    return found


def _changes(result: Result, paths: Paths) -> list[str]:
    """For each move, the cells whose change carried it farthest towards its new cluster."""
    model, labelled = result.model, result.labelled
    sums = np.sum(list(labelled.rows.map(_sums, labelled.assigned, model)), axis=0)
    centres = (sums[:, :-1] / sums[:, -1:])[np.argsort(labelled.numbers)]
    ends = np.column_stack([paths.moves, paths.moves + 1]).ravel()
    positions, places = np.unique(paths.rows[ends], return_inverse=True)
    frame = labelled.rows.dataset.take(positions)[places]
    sources = np.array([feature.source for feature in model.preprocessor.features])
    used = np.isin(sources, result.columns)
    points, towards = model.encode(frame)[:][:, used], centres[paths.labels[ends]][:, used]
    pulls = (points[1::2] - points[::2]) * (towards[1::2] - towards[::2])
    reasons = find_reasons(pulls, sources[used].tolist())
    moves: dict[str, list[int]] = defaultdict(list)
    for at, names in enumerate(reasons):
        for name in names:
            moves[name].append(2 * at)
    told = {name: _told(frame[name], np.array(rows)) for name, rows in moves.items()}
    return [
        "; ".join(filter(None, [next(told[name]) for name in names])) or "which cells are blank"
        for names in reasons
    ]


def _sums(frame: pl.DataFrame, assigned: FlaggedAssignment, model: Model) -> Floats:
    return cluster_sums(model.encode(frame)[:], assigned.labels, None, model.k)


def _told(cells: pl.Series, rows: Ints) -> Iterator[str]:
    """How the cell in each of these rows changes in the next. Nothing, if both are blank."""
    name, text = cells.name, functools.lru_cache(2**16)(cell_text)
    for before, after in zip(cells.gather(rows), cells.gather(rows + 1), strict=True):
        yield "" if before is after is None else f"{name}: {text(before)} → {text(after)}"
