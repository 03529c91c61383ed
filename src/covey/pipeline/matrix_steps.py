"""The steps in which `--distance precomputed` differs: the table is a matrix of distances."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from covey.algorithms.constrained import Priced
from covey.algorithms.distance_matrix import BLANK, NearestByDistances
from covey.arrays import Ints
from covey.dataset.base import Dataset, RowSubset
from covey.dataset.row_filter import filter_where, with_weight
from covey.errors import CoveyError
from covey.explain.clustered_rows import split_by_cluster
from covey.explain.explanation import Explanation
from covey.explain.members import EXAMPLES, Members
from covey.explain.wording import clip
from covey.pipeline.clustering import Clustering, encode_rows, fit_clusters
from covey.pipeline.constraints import limit_columns, valued_columns
from covey.pipeline.fit import Pipeline, usable_rows
from covey.pipeline.report_sample import ReportSample
from covey.pipeline.result import Result
from covey.preprocessing.fitting import FeatureSpec
from covey.preprocessing.numeric import NumberStep
from covey.preprocessing.preprocessor import Preprocessor
from covey.table.column_names import unique_names
from covey.table.matrix import MOST_ROWS, read_matrix
from covey.table.roles.kinds import Role, find_kinds
from covey.table.roles.uses import ColumnChoices, Roles, assign_roles
from covey.table.row_names import as_names

_NAME_LENGTH = 50


class MatrixPipeline(Pipeline):
    """Ward or medoids on given distances. No detector runs, since no cell is a measurement."""

    own_columns: list[str]
    """The column that stands for each clustered row."""

    def select(self, dataset: Dataset) -> tuple[RowSubset, Roles, FeatureSpec]:
        options, table = self.options, dataset.schema_sample
        if dataset.height > MOST_ROWS or len(dataset.counts) > 1:
            raise CoveyError(
                f"--distance precomputed takes up to {MOST_ROWS:,} rows, held in memory, and "
                f"{table.name} has {dataset.height:,}. Give fewer, with --engine memory."
            )
        choices, names = ColumnChoices.of(options, table), table.data.columns
        named = {*valued_columns(options, names), limit_columns(options, names)[1]}
        matrix = read_matrix(table, set(names) & named.union(*choices.selected.values()))
        filled = pl.DataFrame(matrix.distances, matrix.columns, orient="row")
        dataset = dataset.transformed("Reading the distances", partial(_with_columns, filled))
        rows, notes = filter_where(dataset.all_rows(), options.where)
        if weight := choices.single("weight"):
            rows = with_weight(rows, weight)
        self.own_columns = np.compress(rows.mask(), matrix.columns).tolist()

        rest = table.data.drop(matrix.columns)
        kinds = find_kinds(rest, table.declared) if rest.width else {}
        if matrix.name_column:
            kinds[matrix.name_column] = Role("name", "ignore", "names the rows")
        roles = assign_roles(rest, kinds, choices)
        if (own := matrix.name_column) and not (options.id or roles.columns[own].is_private):
            roles = replace(roles, name_column=own)
        columns = {
            name: Role(role.kind, "describe", "is no distance") if role.use == "cluster" else role
            for name, role in roles.columns.items()
        }
        columns |= dict.fromkeys(
            matrix.columns, Role("quantity", "ignore", "has its row set aside")
        )
        columns |= dict.fromkeys(self.own_columns, Role("quantity", "cluster", "holds distances"))
        roles = replace(roles, columns={n: columns[n] for n in names}, notes=notes + matrix.notes)
        return usable_rows(rows, roles), roles, FeatureSpec()

    def cluster(
        self, rows: RowSubset, roles: Roles, spec: FeatureSpec, entity: str | None = None
    ) -> Clustering:
        steps = [NumberStep(name, "distance", blank=BLANK) for name in self.own_columns]
        encoded = encode_rows(rows, Preprocessor(steps, []), roles.weight_column)
        return fit_clusters(encoded, self.options)

    def explain(self, sample: ReportSample, clustering: Clustering, roles: Roles) -> Explanation:
        """Each cluster is named after its medoid, and profiled by the distances to the medoids."""
        frame, medoids = sample.frame, self._medoids(sample)
        titles = [f"row {row + 1:,}" for row in np.flatnonzero(sample.kept)[medoids]]
        if roles.name_column:
            cells = as_names(frame[roles.name_column].gather(medoids))
            titles = [clip(a or b, _NAME_LENGTH) for a, b in zip(cells, titles, strict=True)]
        titles = unique_names(titles)
        headers = unique_names([*frame.columns, *(f"distance to {title}" for title in titles)])
        derived = [
            frame[self.own_columns[row]].alias(header)
            for row, header in zip(medoids, headers[frame.width :], strict=True)
        ]
        columns = {name: role for name, role in roles.columns.items() if role.use != "cluster"}
        columns |= {each.name: Role("quantity", "cluster", "holds distances") for each in derived}
        shown = Preprocessor([NumberStep(each.name, "quantity") for each in derived], [])
        to_own = np.column_stack(derived)[np.arange(len(frame)), sample.assigned.labels]
        assigned = sample.assigned._replace(distance=to_own)  # The medoid is the most typical.
        explanation = super().explain(
            replace(sample, frame=frame.hstack(derived), assigned=assigned),
            replace(clustering, preprocessor=shown),
            replace(roles, columns=columns),
        )
        names = [f"Around {title}" for title in titles]
        explanation = replace(
            explanation, members=_from_medoids(explanation, sample, derived, roles)
        )
        return replace(explanation, names=names, derived=derived, strengths={}, caveats=[])

    def finish(self, result: Result, dataset: Dataset) -> Result:
        """New rows need only the columns that the predictor reads, and none is a total."""
        predictor, needed = result.model.predictor, self.own_columns
        predictor = predictor.inner if isinstance(predictor, Priced) else predictor
        if isinstance(predictor, NearestByDistances):
            needed = np.compress(predictor.members.any(axis=1), needed).tolist()
        model = replace(result.model, columns=needed, keep_totals=True)
        return replace(result, outcome=replace(result.outcome, model=model))

    def _medoids(self, sample: ReportSample) -> Ints:
        """Each cluster's row with the least weighted sum of distances to the others."""
        distances, weights = sample.frame[self.own_columns].to_numpy(), sample.weights
        weights = np.ones(len(distances)) if weights is None else weights
        clusters = split_by_cluster(sample.assigned.labels, len(sample.labelled.numbers))
        return np.array(
            [rows[(distances[np.ix_(rows, rows)] @ weights[rows]).argmin()] for rows in clusters]
        )


def _from_medoids(
    explanation: Explanation, sample: ReportSample, distances: list[pl.Series], roles: Roles
) -> list[Members]:
    """The members, of which the most typical are those nearest their cluster's medoid."""
    clusters, found = split_by_cluster(sample.assigned.labels, len(distances)), []
    for members, rows, distance in zip(explanation.members, clusters, distances, strict=True):
        rows = rows[np.argsort(distance.to_numpy()[rows], kind="stable")]
        typical, names = np.flatnonzero(sample.kept)[rows[:EXAMPLES]].tolist(), members.names
        if roles.name_column:
            names = as_names(sample.frame[roles.name_column].gather(rows).drop_nulls()).to_list()
        found.append(replace(members, names=names[: len(members.names)], typical=typical))
    return found


def _with_columns(columns: pl.DataFrame, frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(columns)
