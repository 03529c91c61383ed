"""Every row with its cluster: what `Result` and `Prediction` have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.dataset.base import RowSubset, TypedChunk
from covey.dataset.in_memory import for_caller
from covey.engines.executor import Distributed
from covey.model.model import FlaggedAssignment

ExtraColumns = Callable[[pl.DataFrame, Ints], pl.DataFrame]
"""From a chunk's typed rows and their labels, the columns that a method adds to the usual ones."""


class ClusterTotals(NamedTuple):
    """Sums for each cluster, which add up over chunks."""

    rows: Ints
    weights: Floats
    outliers: Ints
    confidence: Floats

    @classmethod
    def of(cls, assigned: FlaggedAssignment, weights: Floats | None, k: int) -> "ClusterTotals":
        labels = assigned.labels.astype(np.intp)
        rows = np.bincount(labels, minlength=k)
        sure = assigned.confidence if weights is None else assigned.confidence * weights
        return cls(
            rows,
            (rows if weights is None else np.bincount(labels, weights, k)).astype(float),
            np.bincount(labels[assigned.outlier], minlength=k),
            np.bincount(labels, sure, k).astype(float),
        )

    @classmethod
    def summed(cls, parts: list["ClusterTotals"]) -> "ClusterTotals":
        return cls(*(np.sum(field, axis=0) for field in zip(*parts, strict=True)))


@dataclass(frozen=True)
class LabelledRows:
    """The rows of a subset in their clusters. The chunks stay with the executor until this goes."""

    rows: RowSubset
    assigned: Distributed[FlaggedAssignment]
    """Under the predictor's own numbers, as is `chunk_totals`."""
    chunk_totals: list[ClusterTotals]
    numbers: Ints
    """The number by which users know each of the predictor's clusters."""
    extra_columns: ExtraColumns | None = None

    @property
    def totals(self) -> ClusterTotals:
        """By the users' numbers."""
        order = np.argsort(self.numbers)
        return ClusterTotals(*(field[order] for field in ClusterTotals.summed(self.chunk_totals)))

    def take(self, indices: Ints | None) -> FlaggedAssignment:
        """The assignment of the rows at these sorted indices, or of all, by users' numbers."""
        within = slice(None) if indices is None else self.rows.within(indices)
        parts = self.rows.executor.map(FlaggedAssignment.take, self.assigned, within)
        return FlaggedAssignment.joined(list(parts)).renumbered(self.numbers)

    def column(self, field: str) -> Any:
        """A field of `FlaggedAssignment`, for every row of the dataset."""
        rows = self.rows
        parts = rows.executor.map(_field, rows.masks, self.assigned, self.numbers, field)
        return rows.dataset.concatenate(parts)

    def added_columns_step(self, names: list[str]) -> tuple[Any, ...]:
        """The step that gives each chunk's label columns, and its arguments."""
        extra = self.extra_columns
        chunks = extra and self.rows.dataset.chunks, self.rows.masks, self.assigned
        return _added_columns, *chunks, self.numbers, names, extra


class Labelled(ABC):
    """The arrays and label columns of a `Result` or a `Prediction`, made when first asked for."""

    labelled: LabelledRows

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The clusters' names, by number."""

    @cached_property
    def labels(self) -> Ints:
        """The cluster of each row of the source, or -1 for a row set aside."""
        return self.labelled.column("labels")

    @cached_property
    def confidence(self) -> Floats:
        """From 0 to 1, how clearly each row belongs to its cluster. NaN for a row set aside."""
        return self.labelled.column("confidence")

    @cached_property
    def outlier(self) -> Bools:
        """Whether each row is unlike the rows on which its cluster was fitted."""
        return self.labelled.column("outlier")

    def added_columns(self) -> Any:
        """The columns that Covey adds to the source's own.

        Returns
        -------
        pandas.DataFrame or polars.DataFrame
            Each row's `cluster`, `cluster_name`, `confidence` and `outlier`, which are empty for a
            row set aside. For a pandas source it is pandas, with the source's index, so
            ``df.join(result.added_columns())`` is right. Otherwise it is Polars.
        """
        dataset = self.labelled.rows.dataset
        parts = dataset.executor.map(*self.labelled.added_columns_step(self.names))
        return for_caller(pl.concat(parts), dataset, by_row=True)

    def write_labels(
        self, target: str | Path, database_table: str | None = None, overwrite: bool = False
    ) -> None:
        """Write the source's rows, followed by the added columns.

        Parameters
        ----------
        target : str or Path
            A CSV, TSV, Parquet or Excel file, a database URL, or "-" for standard output.
        database_table : str, optional
            The table to write, if `target` is a database.
        overwrite : bool, default=False
            Replace that table if it exists. A table that was read is never replaced.
        """
        added = self.labelled.added_columns_step(self.names)
        self.labelled.rows.dataset.write(added, target, database_table, overwrite)


def _field(mask: Bools, assigned: FlaggedAssignment, numbers: Ints, field: str) -> Any:
    return getattr(assigned.renumbered(numbers).spread(mask), field)


def _added_columns(
    chunk: TypedChunk,
    mask: Bools,
    assigned: FlaggedAssignment,
    numbers: Ints,
    names: list[str],
    extra: ExtraColumns | None,
) -> pl.DataFrame:
    labels, confidence, _, outlier = assigned.renumbered(numbers).spread(mask)
    added = pl.DataFrame(
        {
            "cluster": labels.astype(np.int64),
            "cluster_name": pl.Series(names).gather(np.maximum(labels, 0)),
            "confidence": np.round(confidence, 4),
            "outlier": outlier,
        }
    ).select(pl.when(pl.col("cluster") >= 0).then(pl.all()))
    return added if extra is None else added.hstack(extra(chunk.frame, labels))
