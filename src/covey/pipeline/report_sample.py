"""The rows that a result holds for its report: all of them or, of a large chunked table, a sample.

The sample has the searched rows, some rows of every cluster, and each cluster's notable members.
Sizes, means and totals are still summed over every chunk.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.dataset.base import RowSubset
from covey.dataset.row_filter import weights_of
from covey.engines.executor import PerChunk, reported
from covey.explain.clustered_rows import (
    ClusteredRows,
    Sample,
    draw_ranks,
    split_by_cluster,
    weighted_sample,
)
from covey.explain.explanation import Explanation, explain, explain_from_sums, sum_blocks
from covey.explain.inference import with_weighted_errors
from covey.explain.measures import ClusterSums, Measure, safe_divide
from covey.explain.members import names_per_cluster, notable_rows
from covey.model.model import FlaggedAssignment
from covey.pipeline.labels import ClusterTotals, LabelledRows
from covey.selection.base import SearchInput
from covey.table.roles.uses import Roles
from covey.table.table import Table

_FIRST_ROWS = 1000  # From these the report tells names from codes.


@dataclass(frozen=True)
class ReportSample:
    """Rows of the dataset, as a table of their own. Positions count the rows of that table."""

    table: Table
    kept: Bools
    """Which of them were clustered. `frame`, `assigned` and `weights` have only those."""
    frame: pl.DataFrame
    assigned: FlaggedAssignment
    searched: Ints
    """The position of each row that the search saw."""
    set_aside: dict[int, str]
    weight_column: str | None
    labelled: LabelledRows
    profiled: RowSubset
    """All clustered rows, with the columns to profile."""
    picks: list[Ints] | None
    """Each cluster's random sample, among the rows of `frame`. None where that has every row."""

    @property
    def weights(self) -> Floats | None:
        return weights_of(self.frame, self.weight_column)

    def spread_weights(self) -> Floats | None:
        """A weight for each row of `table`; 0 for one set aside."""
        weights = weights_of(self.table.data, self.weight_column)
        return None if weights is None else np.where(self.kept, weights, 0.0)

    def explain(self, rows: ClusteredRows) -> Explanation:
        """As `explain`, with the sizes, means, totals and members of all rows."""
        explanation = (
            explain(rows) if self.picks is None else self._explain_chunks(rows, self.picks)
        )
        if (weights := self.weights) is None or not explanation.described:
            return explanation
        measures: dict[str, list[Measure]] = {}
        for profile in explanation.described:
            measures.setdefault(profile.measure.column, []).append(profile.measure)
        scale = float(weights.mean())
        if self.picks is None:
            squared = sum_blocks(rows.frame, rows.labels, (weights / scale) ** 2, rows.k, measures)
        else:
            squared = self._sums(measures, scale)
        described = with_weighted_errors(explanation.described, squared, scale)
        return replace(explanation, described=described)

    def _sums(self, measures: dict[str, list[Measure]], scale: float | None = None) -> ClusterSums:
        """The sums over every chunk. With a `scale`, under the weights `(weight / scale) ** 2`."""
        labelled = self.labelled
        arguments = labelled.assigned, labelled.numbers, measures, self.weight_column, scale
        parts = self.profiled.map(_chunk_sums, *arguments)
        told = reported("Describing the groups", parts, len(labelled.assigned))
        return reduce(ClusterSums.merge, filter(None, told))

    def _explain_chunks(self, rows: ClusteredRows, picks: list[Ints]) -> Explanation:
        totals = self.labelled.totals
        sample = weighted_sample(rows, picks, totals.rows)

        def summed(measures: dict[str, list[Measure]]) -> ClusterSums:
            if not measures.keys() <= set(self.table.data.columns):
                return _scaled_sums(sample, measures, totals)
            return self._sums(measures)

        found = explain_from_sums(rows, sample, summed, split_by_cluster(rows.labels, sample.k))
        means = safe_divide(totals.confidence, totals.weights)
        members = [
            replace(each, outliers=int(outliers), confidence=float(mean))
            for each, outliers, mean in zip(found.members, totals.outliers, means, strict=True)
        ]
        return replace(found, members=members)


def draw_report_sample(labelled: LabelledRows, data: SearchInput, roles: Roles) -> ReportSample:
    """The rows that the explanation and the report read."""
    rows, dataset = labelled.rows, labelled.rows.dataset
    table, set_aside, searched = dataset.schema_sample, rows.set_aside, data.row_indices
    indices = picks = None
    if dataset.holds_all_rows:
        kept = rows.mask()
    else:
        picks, first = (
            _cluster_samples(labelled, data.seed),
            np.arange(min(_FIRST_ROWS, rows.height)),
        )
        indices = np.unique(np.concatenate([searched, first, _notable(labelled, roles), *picks]))
        picks, searched = (
            [indices.searchsorted(each) for each in picks],
            indices.searchsorted(searched),
        )
        clustered = rows.positions(indices)
        positions = np.union1d(clustered, np.array(list(set_aside), np.intp))
        frame, kept = dataset.take(positions), np.isin(positions, clustered)
        table = replace(table, data=frame, original=frame, sample_of=(positions, dataset.height))
        set_aside = {int(positions.searchsorted(row)): why for row, why in set_aside.items()}
    return ReportSample(
        table=table,
        kept=kept,
        frame=table.data if kept.all() else table.data.filter(kept),
        assigned=labelled.take(indices),
        searched=np.flatnonzero(kept)[searched],
        set_aside=dict(sorted(set_aside.items())),
        weight_column=roles.weight_column,
        labelled=labelled,
        profiled=rows,
        picks=picks,
    )


def _scaled_sums(
    sample: Sample, measures: dict[str, list[Measure]], totals: ClusterTotals
) -> ClusterSums:
    """Derived columns, such as shares and words, exist only in the sample, which is scaled up."""
    sampled = np.bincount(sample.labels, sample.weights, sample.k).astype(float)
    weights = sample.weights * safe_divide(totals.weights, sampled)[sample.labels]
    sums = sum_blocks(sample.frame, sample.labels, weights, sample.k, measures)
    return replace(sums, sizes=totals.rows)


def _cluster_samples(labelled: LabelledRows, seed: int) -> list[Ints]:
    """The same rows that `explain` would draw from a table in memory, by the users' numbers."""
    rows, drawn = labelled.rows, draw_ranks(labelled.totals.rows, seed)
    sizes = np.array([totals.rows for totals in labelled.chunk_totals])
    before = PerChunk(list(np.cumsum(sizes, axis=0) - sizes))
    ranks = [np.sort(drawn[number]) for number in labelled.numbers]
    parts = rows.executor.map(_ranked, labelled.assigned, rows.starts, before, ranks)
    found = [np.concatenate(cluster) for cluster in zip(*parts, strict=True)]
    pairs = zip(np.argsort(labelled.numbers), drawn, strict=True)
    return [found[own][np.argsort(np.argsort(each))] for own, each in pairs]


def _ranked(assigned: FlaggedAssignment, start: int, before: Ints, ranks: list[Ints]) -> list[Ints]:
    clusters = zip(split_by_cluster(assigned.labels, len(ranks)), ranks, before, strict=True)
    return [
        rows[own[slice(*own.searchsorted((first, first + len(rows))))] - first] + start
        for rows, own, first in clusters
    ]


def _notable(labelled: LabelledRows, roles: Roles) -> Ints:
    """The notable rows of the whole are the notable ones among those of its chunks."""
    rows, k = labelled.rows, len(labelled.numbers)
    names = names_per_cluster(k) if roles.name_column else 0
    indices, best = np.empty(0, np.intp), list[FlaggedAssignment]()
    for own, part in rows.executor.map(_candidates, labelled.assigned, rows.starts, k, names):
        at, kept = _candidates(FlaggedAssignment.joined([*best, part]), 0, k, names)
        indices, best = np.concatenate([indices, own])[at], [kept]
    return indices


def _candidates(
    assigned: FlaggedAssignment, start: int, k: int, names: int
) -> tuple[Ints, FlaggedAssignment]:
    found = (
        notable_rows(rows, *assigned[1:], names) for rows in split_by_cluster(assigned.labels, k)
    )
    rows = np.unique(np.concatenate([each for kinds in found for each in kinds]))
    return rows + start, assigned.take(rows)


def _chunk_sums(
    frame: pl.DataFrame,
    assigned: FlaggedAssignment,
    numbers: Ints,
    measures: dict[str, list[Measure]],
    weight_column: str | None,
    scale: float | None,
) -> ClusterSums | None:
    if frame.is_empty():
        return None
    labels, weights = numbers[assigned.labels], weights_of(frame, weight_column)
    if weights is not None and scale is not None:
        weights = (weights / scale) ** 2
    return sum_blocks(frame, labels, weights, len(numbers), measures)
