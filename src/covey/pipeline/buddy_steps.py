"""The steps in which `--method buddy` differs: it weighs text, and cuts all rows exactly."""

from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from covey import progress
from covey.algorithms.buddy import (
    Cuts,
    Ties,
    WeightRanges,
    add_weights,
    alphanumeric_weight,
    find_cuts,
    leaf_stability,
)
from covey.algorithms.membership import DEFAULT_SHARPNESS, confidence_of
from covey.arrays import Ints
from covey.dataset.base import Dataset, RowSubset
from covey.dataset.opening import open_dataset
from covey.dataset.row_filter import select_rows
from covey.errors import CoveyError
from covey.explain.explanation import Explanation
from covey.features import Feature
from covey.model.model import FlaggedAssignment
from covey.model.outliers import OutlierBounds
from covey.pipeline.clustering import Clustering
from covey.pipeline.fit import Pipeline, usable_rows
from covey.pipeline.labels import ClusterTotals, LabelledRows
from covey.pipeline.options import Options
from covey.pipeline.report_sample import ReportSample
from covey.pipeline.result import Views
from covey.preprocessing.fitting import FeatureSpec
from covey.preprocessing.preprocessor import Preprocessor
from covey.preprocessing.text import WeightStep
from covey.report.buddy_page import range_names, render_tree_page, tree_charts, tree_summary
from covey.selection.base import SearchInput, SearchResult
from covey.table.cell_format import CellFormat
from covey.table.parse import apply_format
from covey.table.roles.kinds import Role, find_kinds
from covey.table.roles.uses import ColumnChoices, Roles, unweighted
from covey.table.table import Table
from covey.validation import Validation

_SCORED_ROWS = 2000
_REASON = (
    "Buddy cuts the sorted weights into parts of equal size, wherever those cuts fall. It looks "
    "for no gaps, so its groups are slices."
)
_CAVEAT = (
    "These are slices of equal size, set mostly by the length of the text. They are not topics: "
    "two texts in one slice need have no word in common."
)


class BuddyPipeline(Pipeline):
    """Buddy clustering. Nothing is sampled but the rows that are scored."""

    views = Views(tree_summary, render_tree_page, tree_charts)
    weighed: list[str]

    def open(self, source: Any) -> AbstractContextManager[Dataset]:
        return open_dataset(source, self.options, verbatim=self._choose_columns)

    def select(self, dataset: Dataset) -> tuple[RowSubset, Roles, FeatureSpec]:
        table = unweighted(dataset.schema_sample)
        dataset = replace(dataset, schema_sample=table)
        rows, roles, _ = select_rows(dataset, replace(self.options, use=None))
        columns = {
            name: Role(role.kind, "describe", "not weighed") if role.use == "cluster" else role
            for name, role in roles.columns.items()
        }
        columns |= dict.fromkeys(self.weighed, Role("text", "cluster", "weighed"))
        roles = replace(roles, columns=columns)
        if not self.options.use and table.data.width > 1:
            roles.notes.append(
                "The column with the longest texts was weighed. --use chooses others."
            )
        return usable_rows(rows, roles), roles, FeatureSpec()

    def cluster(
        self, rows: RowSubset, roles: Roles, spec: FeatureSpec, entity: str | None = None
    ) -> Clustering:
        progress.advance("Weighing the texts")
        names, seed = [n for n in roles.columns if n in self.weighed], self.options.seed
        weights, _ = rows.keep("Weighing the texts", _weigh_chunk, columns=names)
        levels, branches = levels_asked(self.options), self.options.branches or 2
        cuts, ties = find_cuts(rows.executor, weights, levels, branches)
        tree = replace(cuts.tree, width=len(names))
        assigned, parts = rows.executor.keep("Placing the rows", _assign, weights, ties, cuts)
        totals, tied = zip(*parts, strict=True)
        extra = partial(_tree_columns, tree, names)
        labelled = LabelledRows(rows, assigned, list(totals), np.arange(tree.k), extra)

        count = min(rows.height, _SCORED_ROWS)
        scored = np.sort(np.random.default_rng(seed).choice(rows.height, count, replace=False))
        points = weigh(rows.take(scored)[names]).astype(np.float64)[:, None]
        caveats = [_CAVEAT]
        if sum(tied):
            caveats.append(
                f"Rows that weigh the same as a row of an earlier slice: {sum(tied):,}. Their "
                "order in the table decided, and `covey predict` gives such a weight its "
                "first slice."
            )
        return Clustering(
            Preprocessor([], [], weighed=[WeightStep(name) for name in names]),
            SearchInput(points, [Feature("weight", "quantity")], seed=seed, row_indices=scored),
            SearchResult("buddy", tree, labelled.take(scored).labels),
            Validation("continuum", _REASON, leaf_stability(tree.sizes, seed)),
            # A new row is an outlier if its weight lies beyond those of all these rows.
            OutlierBounds(np.zeros(tree.k), np.empty(0, np.intp), *np.empty((2, tree.k, 0))),
            labelled,
            caveats,
        )

    def explain(self, sample: ReportSample, clustering: Clustering, roles: Roles) -> Explanation:
        """Each text gives way to its weight, which a profile can describe."""
        as_weights, rows = partial(_as_weights, self.weighed), sample.profiled
        if sample.picks is not None:
            rows = replace(rows, dataset=rows.dataset.transformed("Weighing the texts", as_weights))
        sample = replace(sample, frame=as_weights(sample.frame), profiled=rows)
        columns = roles.columns | dict.fromkeys(
            self.weighed, Role("quantity", "cluster", "weighed")
        )
        name_column = None if roles.name_column in self.weighed else roles.name_column
        roles = replace(roles, columns=columns, name_column=name_column)
        tree: Any = clustering.search_result.predictor
        explanation = super().explain(sample, clustering, roles)
        return replace(explanation, names=range_names(tree), caveats=[])

    def _choose_columns(self, table: Table) -> list[str]:
        """Those of --use, or else the one column with the longest texts that is not private."""
        choices, kinds = (
            ColumnChoices.of(self.options, table),
            find_kinds(table.data, table.declared),
        )
        chosen = choices.selected
        barred = {name for name, role in kinds.items() if role.is_private} - choices.outright["use"]
        barred |= {*chosen["ignore"], *chosen["describe"], *chosen["id"]}
        free = [name for name in chosen["use"] or table.data.columns if name not in barred]
        if not free:
            raise CoveyError(f"No column of {table.name} is left to weigh. Name one with --use.")

        def wordiness(name: str) -> tuple[bool, int]:
            lengths = apply_format(table.original[name], CellFormat("verbatim")).str.len_bytes()
            return table.data[name].dtype == pl.String, int(lengths.cast(int).sum())

        self.weighed = free if chosen["use"] else [max(free, key=wordiness)]
        return self.weighed


def weigh(texts: pl.DataFrame) -> Ints:
    """Each row's weight over all these columns."""
    return add_weights(alphanumeric_weight(column.fill_null("")) for column in texts)


def levels_asked(options: Options) -> int | None:
    """The levels that --levels or -k asks for."""
    levels, branches = options.levels, options.branches or 2
    if ends := options.k_range():
        fitting = [n for n in range(1, 11) if ends[0] <= branches**n <= ends[1]]
        if not fitting or levels not in (None, *fitting):
            raise CoveyError(
                f"Buddy makes {branches}^levels groups, and -k does not fit that. "
                "Give --levels and --branches without -k."
            )
        levels = levels or fitting[-1]
    return levels


def _weigh_chunk(texts: pl.DataFrame) -> tuple[Ints, None]:
    return weigh(texts), None


def _as_weights(names: list[str], frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.Series(n, weigh(frame[[n]]).astype(np.float64)) for n in names)


def _assign(
    exact: Ints, ties: Ties, cuts: Cuts
) -> tuple[FlaggedAssignment, tuple[ClusterTotals, int]]:
    """Also counts the rows that weigh the same as a row of an earlier leaf.

    The distance is from the leaf's median weight, by which typical rows are chosen.
    """
    tree, labels, weights = cuts.tree, cuts.labels(exact, ties), exact.astype(np.float64)
    distance, outlier = np.abs(weights - cuts.medians[labels]), np.zeros(len(labels), bool)
    confidence = confidence_of(tree.margin(weights, labels), DEFAULT_SHARPNESS)
    assigned = FlaggedAssignment(labels, confidence, distance, outlier)
    tied = np.count_nonzero((labels > 0) & (weights == tree.highest[labels - 1]))
    return assigned, (ClusterTotals.of(assigned, None, tree.k), int(tied))


def _tree_columns(
    tree: WeightRanges, names: list[str], frame: pl.DataFrame, labels: Ints
) -> pl.DataFrame:
    """Each row's `text_weight`, and its clusters from `level_1` on."""
    weights = weigh(frame[names])
    more = {"text_weight": weights.astype(str) if weights.dtype == object else weights}
    for level in range(1, tree.levels + 1):
        more[f"level_{level}"] = tree.ancestors(labels, level).astype(np.int64)
    return pl.DataFrame(more).select(pl.when(pl.col("level_1") >= 0).then(pl.all()))
