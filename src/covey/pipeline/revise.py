"""`covey revise`: rebuild a result from a saved model and its source, then edit it."""

import shlex
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from covey import progress
from covey.dataset.base import Dataset, RowSubset
from covey.dataset.row_filter import select_rows, with_weight
from covey.errors import CoveyError
from covey.model.model import Model
from covey.model.together import joint_labels
from covey.option_fields import require_whole
from covey.pipeline.clustering import Clustering, assign_clusters, encode_rows, search_input
from covey.pipeline.editing import cluster_number, require_editable
from covey.pipeline.fit import Pipeline, source_names
from covey.pipeline.fitted import Fit, provenance_of, running
from covey.pipeline.options import Options
from covey.pipeline.output import FOLDER_FILES, check_destinations, deliver, require_replaceable
from covey.pipeline.regions import join_regions
from covey.pipeline.result import Result
from covey.pipeline.revise_options import ReviseOptions, RevisionRun
from covey.preprocessing.preprocessor import Preprocessor
from covey.selection.base import SearchResult
from covey.table.column_names import select_columns
from covey.table.decisions import KEEP_CODES
from covey.table.positions import LATITUDE, LONGITUDE
from covey.table.read_options import RoleOptions
from covey.table.roles.kinds import Role
from covey.table.roles.uses import Roles
from covey.table.ticked_options import MULTI_SELECT

_UNUSED = "took no part in the model"
_OTHER_ROWS = (
    "These are not quite the rows that the model was fitted on, so its groups have other sizes "
    "here. If it was fitted with --where, give that again."
)


def revise(
    given: str | Path | Model,
    source: Any,
    merge: Any,
    split: Any,
    shorten: Any,
    options: ReviseOptions,
) -> Result:
    """Split, then merge, then shorten. Every number is that of a cluster of the given model."""
    run = RevisionRun(**{each.name: getattr(options, each.name) for each in fields(options)})
    check_destinations(run)
    if not isinstance(given, Model) and run.out is not None:
        targets = [Path(run.out).expanduser() / name for name in FOLDER_FILES]
        require_replaceable(targets, [Path(given).expanduser()], overwrite=True)
    model = require_editable(given if isinstance(given, Model) else Model.load(given))
    if model.preprocessor.features[0].kind == "distance":
        raise CoveyError(
            "A saved model of a distance matrix cannot be revised. Cluster again with another -k, "
            "or call merge or split on the result in Python."
        )
    merges, splits = _edits(model, merge, split)
    if shorten is not None:
        require_whole("--shorten", shorten, 1)

    result = SavedPipeline(model, run).run(source)
    for number in splits:
        result = result.split(number)
    for numbers in merges:
        result = result.merge(*(result.names.index(model.names[n]) for n in numbers))
    if shorten is not None:
        result = result.shorten(shorten)

    flags = [word for number in splits for word in ("--split", str(number))]
    flags += [word for numbers in merges for word in ("--merge", ",".join(map(str, numbers)))]
    flags += [] if shorten is None else ["--shorten", str(shorten)]
    file = "model.covey" if isinstance(given, Model) else str(given)
    command = f"{run.command([file, *result.fit.sources])} {shlex.join(flags)}".strip()
    outcome, fit = replace(result.outcome, command=command), replace(result.fit, command=command)
    result = replace(result, outcome=outcome, fit=fit).rename(run.names)
    deliver(result, run)
    return result


def _edits(model: Model, merge: Any, split: Any) -> tuple[list[list[int]], list[int]]:
    """The sets of clusters to merge, and the clusters to split."""

    def numbers(given: Any) -> list[int]:
        if isinstance(given, str) and given not in model.names:
            given = given.split(",")
        many = isinstance(given, Sequence) and not isinstance(given, str)
        return [cluster_number(model, each) for each in (given if many else [given])]

    def as_list(given: Any) -> list[Any]:
        return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]

    merges = [numbers(each) for each in as_list(merge)]
    if merges and all(len(each) == 1 for each in merges):  # As in merge=(0, 2).
        merges = [[each[0] for each in merges]]
    splits = [number for each in as_list(split) for number in numbers(each)]
    named = [*splits, *(number for each in merges for number in each)]
    if twice := [number for number in named if named.count(number) > 1]:
        raise CoveyError(
            f"The edits name group {twice[0]} twice. Name it once, and revise the new model again."
        )
    return merges, splits


class SavedPipeline(Pipeline):
    """Describes the clusters of a saved model in a table, and searches for none."""

    def __init__(self, model: Model, options: Options) -> None:
        earlier = model.provenance
        remembered = {"where": earlier.where, "lines": earlier.lines, "as_of": earlier.as_of}
        unset = {name: value for name, value in remembered.items() if not getattr(options, name)}
        super().__init__(replace(options, seed=earlier.seed, **unset))  # type: ignore[arg-type]
        self.model = model

    def run(self, source: Any) -> Result:
        model, earlier = self.model, self.model.provenance
        progress.advance("Reading the table")
        with running(self.options), model.new_rows(source, self.options) as (dataset, rows):
            rows, roles = self._select(rows)
            _, outlines = join_regions(rows, roles, self.options)
            clustering = self._placed(rows, roles)
            total = clustering.labelled.totals.weights.sum()
            if model.weights is not None and not np.isclose(total, model.weights.sum(), 1e-9, 0):
                roles = replace(roles, caveats=[_OTHER_ROWS, *roles.caveats])
            provenance = replace(
                provenance_of(self.options, roles, clustering, is_panel=False),
                method=earlier.method,
                untested=list(roles.columns) if model.levels else earlier.untested,
                edits=earlier.edits,
                colours=earlier.colours,
            )
            sources = source_names(source, dataset)
            fit = Fit(
                self,
                dataset,
                roles,
                clustering,
                sources,
                "",
                provenance,
                outlines,
                None,
                roles.decisions,
            )
            return self.conclude(fit, dict(enumerate(model.names)))

    def finish(self, result: Result, dataset: Dataset) -> Result:
        """The new model reads rows as the saved one does."""
        saved, columns = self.model, result.model.preprocessor.columns
        model = replace(
            result.model,
            formats={name: each for name, each in saved.formats.items() if name in columns},
            keep_totals=saved.keep_totals,
            skip_aggregates=saved.skip_aggregates,
            pivot=saved.pivot,
            levels=saved.levels,
            together=saved.together,
        )
        return replace(result, outcome=replace(result.outcome, model=model))

    def _select(self, rows: RowSubset) -> tuple[RowSubset, Roles]:
        """The rows under the model's names for the columns, and the roles that it remembers."""
        model, dataset, weight = self.model, rows.dataset, self.model.weight_column
        if rows.height < 2:
            raise CoveyError("The source has fewer than two rows to place. Give more rows.")
        frame, own = dataset.schema_sample.data, model.preprocessor.columns
        if model.weight_header(frame) != weight or not set(own) <= set(frame.columns):
            dataset = dataset.transformed("Renaming the columns", model._completed)
        names = dataset.schema_sample.data.columns
        if not self.options.value:
            value = [name for name in model.provenance.value if name in names]
            self.options = replace(self.options, value=value or None)
        asked, ignored = (
            [
                n
                for n in select_columns(getattr(self.options, use), names, f"--{use}")
                if n not in own
            ]
            for use in ("describe", "ignore")
        )
        # The model's columns are ignored at first, so that no detector changes their cells.
        typed, roles, _ = select_rows(dataset, self._choices(names, asked, [*ignored, *own]))
        columns = {
            name: role if name in asked or name in ignored else self._role(name, role)
            for name, role in roles.columns.items()
        }
        decisions = [each for each in roles.decisions if each.undo == KEEP_CODES]
        roles = replace(
            roles, columns=columns | _own_roles(model.preprocessor), decisions=decisions
        )
        rows = replace(rows, dataset=typed.dataset)
        return with_weight(rows, weight) if weight else rows, replace(roles, weight_column=weight)

    def _choices(self, names: list[str], described: list[str], ignored: list[str]) -> RoleOptions:
        model, earlier, options = self.model, self.model.provenance, self.options
        name_column = earlier.name_column if earlier.name_column in names else "none"
        return RoleOptions(
            ignore=ignored,
            describe=described or None,
            id=options.id or (None if earlier.described is None else name_column),
            weight=model.weight_column,
            where=options.where,
            keep_codes=options.keep_codes,
            keep_totals=model.keep_totals,
            skip_aggregates=model.skip_aggregates,
        )

    def _role(self, name: str, inferred: Role) -> Role:
        """The role of a column outside the model: as in the model's run, if that is known."""
        described = self.model.provenance.described
        if described is None:
            return (
                inferred if inferred.use == "ignore" else Role(inferred.kind, "describe", _UNUSED)
            )
        if name in described:
            return Role(described[name], "describe", _UNUSED)
        if inferred.reason.startswith("named by --"):
            return inferred
        # The user may have kept it out of the report with --ignore.
        return Role(inferred.kind, "ignore", _UNUSED, is_private=True)

    def _placed(self, rows: RowSubset, roles: Roles) -> Clustering:
        model = self.model
        encoded = encode_rows(rows, model.preprocessor, roles.weight_column)
        data = search_input(encoded, self.options)
        labels, placed = model.predictor.predict(data.points).labels, None
        if (joint := joint_labels(rows, model.together, model.encode, model.predictor)) is not None:
            labels, placed = joint[data.row_indices], rows.executor.hold(rows.split(joint).items)
        if empty := set(range(model.k)) - set(model.numbers[labels].tolist()):
            raise CoveyError(
                f"No row of {rows.dataset.schema_sample.name} falls in group {min(empty)}. "
                "Give the table that the model was fitted on."
            )
        left_out = {name: _UNUSED for name in roles.clustered_kinds if name not in model.columns}
        found = SearchResult(model.provenance.algorithm, model.predictor, labels, left_out)
        clustering = assign_clusters(encoded, data, found, labels=placed)
        return replace(clustering, labelled=replace(clustering.labelled, numbers=model.numbers))


def _own_roles(preprocessor: Preprocessor) -> dict[str, Role]:
    """The role of each column that the preprocessor reads."""
    roles = {
        n: Role(kind, "cluster", "is in the model") for n, kind in _kinds(preprocessor).items()
    }
    if adjustment := preprocessor.adjustment:
        kinds = _kinds(Preprocessor(adjustment.numbers, adjustment.categories))
        roles |= {n: Role(kind, "describe", "named by --adjust-for") for n, kind in kinds.items()}
    return roles


def _kinds(preprocessor: Preprocessor) -> dict[str, str]:
    """The kind of each column that gives features."""
    kinds: dict[str, str] = {step.column: "text" for step in preprocessor.steps}
    kinds |= {s.column: "quantity" if s.kind == "text" else s.kind for s in preprocessor.numbers}
    kinds |= {step.column: step.cycle.kind for step in preprocessor.circular}
    kinds |= {step.column: MULTI_SELECT for step in preprocessor.multi_select}
    for position in preprocessor.positions:
        kinds |= {position.latitude: LATITUDE, position.longitude: LONGITUDE}
    return kinds | {step.column: "category" for step in preprocessor.categories}
