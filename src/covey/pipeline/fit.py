"""The fit, from a source to a `Result`, on every engine. `Pipeline.run` lists its steps."""

from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from covey import progress
from covey.dataset.base import Dataset, RowSubset
from covey.dataset.opening import open_dataset
from covey.dataset.row_filter import (
    NO_VALUE,
    has_values,
    select_rows,
    with_shape_advice,
    with_valueless_rows,
)
from covey.engines.dispatch import engine_notes
from covey.errors import CoveyError
from covey.explain.clustered_rows import ClusteredRows
from covey.explain.customer_names import with_customer_names
from covey.explain.derived_columns import explain_with_derived_columns
from covey.explain.explanation import Explanation
from covey.io.sources.connection import hide_password
from covey.model.model import Model
from covey.model.outcome import Outcome
from covey.pipeline.clustering import Clustering, fit_clusters, preprocess, scaling_of
from covey.pipeline.constraints import limit_columns, valued_columns, with_limit_roles
from covey.pipeline.editing import overruled_limits
from covey.pipeline.evidence import gather_evidence
from covey.pipeline.feature_spec import choose_features
from covey.pipeline.fitted import Fit, forced_k, running
from covey.pipeline.numbering import align, inherit_names
from covey.pipeline.options import Options
from covey.pipeline.overriding import find_overrides
from covey.pipeline.regions import join_regions, with_regions
from covey.pipeline.remembering import provenance_of
from covey.pipeline.report_sample import ReportSample, draw_report_sample
from covey.pipeline.result import Result, Views
from covey.preprocessing.fitting import FeatureSpec
from covey.table.cell_format import CellFormat
from covey.table.decisions import all_decisions
from covey.table.roles.uses import Roles


class Pipeline:
    """One run of `covey cluster`. Buddy clustering and tracking override some of its steps."""

    views = Views()
    entity: str | None = None
    """The column whose values recur in each period of a panel."""

    def __init__(self, options: Options) -> None:
        self.options = options

    def run(self, source: Any) -> Result:
        """Find the clusters in `source`."""
        options = self.options
        progress.advance("Reading the table")
        older = self.older_model()
        with running(options), self.open(source) as dataset:
            rows, roles, spec = self.select(dataset)
            roles, outlines = join_regions(rows, roles, options)
            clustering = self.cluster(rows, roles, spec)
            labelled, older_names = align(clustering.labelled, older)
            clustering = replace(clustering, labelled=labelled)
            sources = source_names(source, dataset)
            provenance = provenance_of(source, options, roles, clustering, bool(self.entity))
            is_taken = options.solution in (None, len(labelled.numbers))
            own = options if is_taken else replace(options, solution=None, names=None)
            command = own.command(sources)
            fit = Fit(self, dataset, roles, clustering, sources, command, provenance, outlines)
            fit = replace(fit, forced_k=forced_k(clustering, options, self.entity))
            result = self.conclude(fit, older_names)
            if options.solution is not None:
                result = result.solutions.pick(options.solution)
            return result.rename(options.names)

    def conclude(self, fit: Fit, kept_names: dict[int, str]) -> Result:
        """Describe the clusters, of which some keep an earlier name."""
        progress.advance("Describing the groups")
        clustering, roles = fit.clustering, fit.roles
        sample = draw_report_sample(clustering.labelled, clustering.data, roles)
        explanation = self.explain(sample, clustering, roles)
        explanation = explanation.renamed(inherit_names(explanation.names, kept_names))
        outcome = with_regions(
            self._outcome(fit, sample, explanation), clustering.labelled, fit.outlines
        )
        return self.finish(Result(outcome, clustering.labelled, self.views, fit=fit), fit.dataset)

    def older_model(self) -> Model | None:
        """The model of --align."""
        given = self.options.align
        if given is None or isinstance(given, Model):
            return given
        return given.model if isinstance(given, Result) else Model.load(given)

    def open(self, source: Any) -> AbstractContextManager[Dataset]:
        """A context that gives the typed table, on the engine that suits it."""
        return open_dataset(source, self.options)

    def select(self, dataset: Dataset) -> tuple[RowSubset, Roles, FeatureSpec]:
        """The rows to cluster, the role of each column, and how rows are compared."""
        rows, roles, sample = select_rows(dataset, self.options)
        roles = with_limit_roles(with_shape_advice(rows, roles, sample), self.options)
        rows, roles, spec = choose_features(rows, roles, sample, self.options)
        return usable_rows(rows, roles), roles, spec

    def cluster(
        self, rows: RowSubset, roles: Roles, spec: FeatureSpec, entity: str | None = None
    ) -> Clustering:
        """Preprocess the rows, find the clusters, validate them, and assign every row."""
        scaling, seed = scaling_of(self.options), self.options.seed
        encoded = preprocess(rows, roles.clustered_kinds, roles.weight_column, scaling, seed, spec)
        return fit_clusters(encoded, self.options, entity)

    def explain(self, sample: ReportSample, clustering: Clustering, roles: Roles) -> Explanation:
        """The clusters' profiles, names, members and rules."""
        used = dict.fromkeys(_columns_used(clustering, roles))
        clustered = ClusteredRows(
            frame=sample.frame,
            kinds={name: role.kind for name, role in roles.columns.items() if not role.is_private},
            used=list(used),
            **sample.assigned._asdict(),
            rows=np.flatnonzero(sample.kept),
            verdict=clustering.validation.verdict,
            described=[n for n, r in roles.columns.items() if r.use != "ignore" and n not in used],
            value=valued_columns(self.options, sample.frame.columns),
            name_column=roles.name_column,
            weights=sample.weights,
            title=sample.table.name,
            seed=self.options.seed,
        )
        found = explain_with_derived_columns(clustered, clustering.preprocessor, sample.explain)
        rollup = sample.table.pivot and sample.table.pivot.rollup
        return with_customer_names(found, rollup.days if rollup else None)

    def finish(self, result: Result, dataset: Dataset) -> Result:
        """The result, with anything that a subclass adds to it."""
        return result

    def _outcome(self, fit: Fit, sample: ReportSample, explanation: Explanation) -> Outcome:
        clustering, roles = fit.clustering, fit.roles
        options, table, labelled = self.options, sample.table, clustering.labelled
        model = replace(_model(clustering, roles, explanation, options), provenance=fit.provenance)
        labels, confidence, _, outlier = sample.assigned.spread(sample.kept)
        evidence, found = gather_evidence(
            clustering.data, clustering.search_result, sample.searched, labels
        )
        stability = clustering.validation.stability[np.argsort(labelled.numbers)]
        reasons = clustering.preprocessor.set_aside | found.left_out
        preparation = clustering.preprocessor.preparation
        notes = [*roles.without_private(table.notes), *roles.notes, *found.notes]
        notes += found.size_notes
        if explanation.derived and not labelled.rows.dataset.holds_all_rows:
            count = explanation.sampled_rows
            notes.append(f"Means and totals in the profiles rest on a sample of {count:,} rows.")
        decided = all_decisions(table, with_valueless_rows(labelled.rows, roles), found.left_out)
        return Outcome(
            table=table,
            roles=roles,
            model=model,
            labels=labels,
            confidence=confidence,
            outlier=outlier,
            weights=sample.spread_weights(),
            search_result=found,
            validation=replace(clustering.validation, stability=stability),
            evidence=evidence,
            explanation=explanation,
            rows_set_aside=sample.set_aside,
            columns=model.columns,
            columns_set_aside={
                name: reasons.get(name, role.reason)
                for name, role in roles.columns.items()
                if role.use != "cluster" or name in reasons
            },
            preparation={name: preparation[name] for name in model.columns},
            decisions=decided if fit.decisions is None else fit.decisions,
            caveats=[
                *(overruled_limits(fit) if fit.provenance.edits else []),
                *clustering.caveats,
                *roles.without_private(table.caveats),
                *roles.caveats,
                *explanation.caveats,
            ],
            notes=[*notes, *engine_notes(options.engine)],
            method=fit.provenance.method,
            engine=labelled.rows.dataset.engine,
            seed=options.seed,
            command=fit.command,
            shortening=fit.shortening,
            forced_k=None if fit.provenance.edits else fit.forced_k,
        )


def source_names(source: Any, dataset: Dataset) -> list[str]:
    """The source as a command names it, without any password."""
    given = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(each, str | Path) for each in given):
        return [hide_password(str(each)) for each in given]
    return [dataset.schema_sample.name]


def usable_rows(rows: RowSubset, roles: Roles) -> RowSubset:
    """The rows that have a value in some column to cluster. Too few rows or columns are refused."""
    name, columns = rows.dataset.schema_sample.name, list(roles.clustered_kinds)
    if columns:
        rows = rows.filter(has_values, columns, reason=NO_VALUE)
    if rows.height < 2:
        raise CoveyError(f"{name} has fewer than two rows to cluster. Give more rows.")
    if not columns:
        raise CoveyError(
            f"No column of {name} can form groups. `covey inspect` gives the reason for "
            "each, and --use chooses them by hand."
        )
    return rows


def _columns_used(clustering: Clustering, roles: Roles) -> list[str]:
    encoded = {step.column for step in clustering.preprocessor.steps}
    used = encoded - set(clustering.search_result.left_out)
    return [name for name in roles.columns if name in used]


def _model(clustering: Clustering, roles: Roles, explained: Explanation, options: Options) -> Model:
    labelled, preprocessor = clustering.labelled, clustering.preprocessor
    table, totals = labelled.rows.dataset.schema_sample, labelled.totals
    formats = {name: table.formats[name] for name in preprocessor.columns if name in table.formats}
    # Free text is read as it is, because its format could quote whole cells.
    formats |= {step.column: CellFormat("verbatim") for step in preprocessor.texts}
    # So could that of a multi-select column, with its write-ins.
    for name in formats.keys() & {step.column for step in preprocessor.multi_select}:
        formats[name] = replace(formats[name], levels=[])
    together = limit_columns(options, table.data.columns)[1]
    return Model(
        formats=formats,
        preprocessor=preprocessor,
        predictor=clustering.search_result.predictor,
        outlier_bounds=clustering.outlier_bounds,
        numbers=labelled.numbers,
        names=explained.names,
        shares=totals.rows / totals.rows.sum(),
        weights=totals.weights,
        weight_column=roles.weight_column,
        columns=_columns_used(clustering, roles),
        verdict=clustering.validation.verdict,
        sharpness=clustering.sharpness,
        together=together,
        overrides=None if preprocessor.weighed else find_overrides(clustering, together),
        keep_totals=options.keep_totals,
        skip_aggregates=options.skip_aggregates,
        pivot=table.pivot,
    )
