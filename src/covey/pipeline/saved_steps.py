"""The steps in which `covey revise` differs: a saved model gives the clusters."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from covey import progress
from covey.dataset.base import Dataset, RowSubset
from covey.dataset.row_filter import select_rows, with_weight
from covey.errors import CoveyError
from covey.model.model import Model
from covey.pipeline.clustering import (
    Clustering,
    EncodedRows,
    assign_clusters,
    encode_rows,
    search_input,
)
from covey.pipeline.constraints import labels_at
from covey.pipeline.fit import Pipeline, source_names
from covey.pipeline.fitted import Fit, running
from covey.pipeline.matrix_steps import MatrixPipeline
from covey.pipeline.options import Options
from covey.pipeline.overriding import fitted_labels
from covey.pipeline.regions import join_regions
from covey.pipeline.remembering import provenance_of, recalled
from covey.pipeline.result import Result
from covey.preprocessing.preprocessor import Preprocessor
from covey.selection.base import SearchResult
from covey.table.column_names import matched_headers, select_columns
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


def saved_pipeline(model: Model, options: Options) -> "SavedPipeline":
    """The pipeline that suits a saved model."""
    is_matrix = model.preprocessor.features[0].kind == "distance"
    return (SavedMatrixPipeline if is_matrix else SavedPipeline)(model, options)


class SavedPipeline(Pipeline):
    """Describes the clusters of a saved model in a table, and searches for none."""

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(options)
        self.model = model

    def run(self, source: Any) -> Result:
        model, earlier = self.model, self.model.provenance
        self.options = recalled(self.options, earlier, source)
        progress.advance("Reading the table")
        with running(self.options), self._opened(source) as (dataset, rows, roles):
            _, outlines = join_regions(rows, roles, self.options)
            clustering = self._placed(rows, roles)
            total = clustering.labelled.totals.weights.sum()
            if model.weights is not None and not np.isclose(total, model.weights.sum(), 1e-9, 0):
                roles = replace(roles, caveats=[_OTHER_ROWS, *roles.caveats])
            provenance = replace(
                provenance_of(source, self.options, roles, clustering, is_panel=False),
                method=earlier.method,
                untested=list(roles.columns) if model.levels else earlier.untested,
                edits=earlier.edits,
                colours=earlier.colours,
            )
            sources = source_names(source, dataset)
            fit = Fit(self, dataset, roles, clustering, sources, "", provenance, outlines)
            fit = replace(fit, decisions=roles.decisions)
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
        result = replace(result, outcome=replace(result.outcome, model=model))
        return super().finish(result, dataset)

    @contextmanager
    def _opened(self, source: Any) -> Iterator[tuple[Dataset, RowSubset, Roles]]:
        with self.model.new_rows(source, self.options) as (dataset, rows):
            yield dataset, *self._select(rows)

    def _recall_columns(self, names: list[str]) -> None:
        """Complete the options that name columns, as far as the table has those."""
        options, model = self.options, self.model
        headers = matched_headers(list(filter(None, [model.together, options.balance])), names)
        if options.balance and options.balance not in headers:
            options = replace(options, min_size=None, max_size=None, equal_size=False)
        self.options = replace(
            options,
            value=options.value or [n for n in model.provenance.value if n in names] or None,
            balance=headers.get(options.balance or ""),
            together=headers.get(model.together or ""),
        )

    def _select(self, rows: RowSubset) -> tuple[RowSubset, Roles]:
        """The rows under the model's names for the columns, and the roles that it remembers."""
        model, dataset, weight = self.model, rows.dataset, self.model.weight_column
        if rows.height < 2:
            raise CoveyError("The source has fewer than two rows to place. Give more rows.")
        frame, own = dataset.schema_sample.data, model.preprocessor.columns
        if model.weight_header(frame) != weight or not set(own) <= set(frame.columns):
            dataset = dataset.transformed("Renaming the columns", model._renamed)
        names = dataset.schema_sample.data.columns
        self._recall_columns(names)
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
        model, options = self.model, self.options
        return RoleOptions(
            ignore=ignored,
            describe=described or None,
            id=self._name_column(names),
            weight=model.weight_column,
            where=options.where,
            keep_codes=options.keep_codes,
            keep_totals=model.keep_totals,
            skip_aggregates=model.skip_aggregates,
        )

    def _name_column(self, names: list[str]) -> str | None:
        """The value of --id: as given, or else as in the model's run, if that is known."""
        earlier = self.model.provenance
        if self.options.id or earlier.described is None:
            return self.options.id
        return earlier.name_column if earlier.name_column in names else "none"

    def _role(self, name: str, inferred: Role) -> Role:
        """The role of a column outside the model: as in the model's run, if that is known."""
        described = self.model.provenance.described
        if described is None:
            return (
                inferred if inferred.use == "ignore" else Role(inferred.kind, "describe", _UNUSED)
            )
        if name in described:
            return Role(described[name], "describe", _UNUSED)
        return inferred if inferred.reason.startswith("named by --") else _hidden(inferred)

    def _encoded(self, rows: RowSubset, weight: str | None) -> EncodedRows:
        """A longer log's customers are placed by shortened histories, and shown as they are."""
        model, dataset = self.model, rows.dataset
        if model.pivot and model.pivot.rollup:
            shortened = dataset.transformed("Comparing the logs", model._completed)
            rows = replace(rows, dataset=shortened)
        return replace(encode_rows(rows, model.preprocessor, weight), shown=dataset)

    def _placed(self, rows: RowSubset, roles: Roles) -> Clustering:
        model, encoded = self.model, self._encoded(rows, roles.weight_column)
        data = search_input(encoded, self.options)
        if (placed := fitted_labels(encoded, model)) is None:
            labels = model.predictor.predict(data.points).labels
        else:
            labels = labels_at(rows, placed, data.row_indices)
        if empty := set(range(model.k)) - set(model.numbers[labels].tolist()):
            raise CoveyError(
                f"No row of {rows.dataset.schema_sample.name} falls in group {min(empty)}. "
                "Give the table that the model was fitted on."
            )
        left_out = {name: _UNUSED for name in roles.clustered_kinds if name not in model.columns}
        found = SearchResult(model.provenance.algorithm, model.predictor, labels, left_out)
        clustering = assign_clusters(encoded, data, found, labels=placed)
        return replace(clustering, labelled=replace(clustering.labelled, numbers=model.numbers))


class SavedMatrixPipeline(SavedPipeline, MatrixPipeline):
    """The same for a model of distances, which needs the matrix that it was fitted on."""

    def __init__(self, model: Model, options: Options) -> None:
        # Its own `columns` may be only the medoids'.
        super().__init__(replace(model, columns=model.preprocessor.columns), options)

    @contextmanager
    def _opened(self, source: Any) -> Iterator[tuple[Dataset, RowSubset, Roles]]:
        model = self.model
        with self.open(source) as dataset:
            self._recall_columns(names := dataset.schema_sample.data.columns)
            described = [name for name in model.provenance.described or () if name in names]
            described += select_columns(self.options.describe, names, "--describe")
            ignored = select_columns(self.options.ignore, names, "--ignore")
            described = [name for name in described if name not in ignored]
            self.options = replace(
                self.options,
                describe=described or None,
                weight=model.weight_column,
                id=self._name_column(names),
            )
            rows, roles, _ = self.select(dataset)
            if self.own_columns != model.columns:
                raise CoveyError(
                    "A model of distances is revised on the matrix that it was fitted on, with "
                    "the same rows in the same order. Give that, with any --where."
                )
            columns = {
                name: role if role.use != "describe" or name in described else _hidden(role)
                for name, role in roles.columns.items()
            }
            yield dataset, rows, replace(roles, columns=columns)


def _hidden(role: Role) -> Role:
    """The role of a column that the user may have kept out of the report with --ignore."""
    return Role(role.kind, "ignore", _UNUSED, is_private=True)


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
