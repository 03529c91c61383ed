"""`Dataset`, a typed table in chunks, and `RowSubset`, some of its rows.

Every step of the pipeline is written against these two. A table in memory is one chunk, whose
steps are called directly; a larger one is many chunks, in scratch files or with Dask's workers.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from covey.arrays import Bools, Ints
from covey.engines.executor import Distributed, Executor, Part, PerChunk
from covey.table.command import Request
from covey.table.table import Table

_MOST_LISTED = 1000


class TypedChunk:
    """A chunk's typed cells. Plain numbers pickle as arrays, which are mapped and never copied."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame

    def rows(self, mask: Bools, columns: list[str] | None = None) -> pl.DataFrame:
        """The rows that `mask` marks, in all columns or in these."""
        frame = self.frame if columns is None else self.frame[list(dict.fromkeys(columns))]
        return frame if mask.all() else frame.filter(mask)

    def __reduce__(self) -> tuple[Any, ...]:
        columns = {c.name: c.to_numpy() if _is_plain(c) else c for c in self.frame}
        return _rebuilt, (columns,)

    def __sizeof__(self) -> int:
        """By this Dask knows when to spill."""
        return int(self.frame.estimated_size())


class Chunked:
    """Rows in chunks, with `counts` of them in each."""

    counts: Ints

    @property
    def height(self) -> int:
        """The number of rows."""
        return int(self.counts.sum())

    @property
    def starts(self) -> PerChunk[int]:
        """How many of the rows come before each chunk."""
        return PerChunk((np.cumsum(self.counts) - self.counts).tolist())

    def split(self, values: Any) -> PerChunk[Any]:
        """An array with an entry for each row, cut at the chunks' ends."""
        return PerChunk(np.split(values, np.cumsum(self.counts)[:-1]))

    def within(self, indices: Ints) -> PerChunk[Ints]:
        """Sorted indices among all the rows, as indices within each chunk."""
        parts = np.split(indices, np.searchsorted(indices, np.cumsum(self.counts)[:-1]))
        return PerChunk([part - at for part, at in zip(parts, self.starts.items, strict=True)])


@dataclass(frozen=True)
class Dataset(Chunked, ABC):
    """A typed table, whose chunks an executor holds. No chunk is empty."""

    in_memory: ClassVar[bool]

    executor: Executor
    chunks: Distributed[TypedChunk]
    counts: Ints
    schema_sample: Table
    """The formats, notes and caveats of the whole table, with all of its rows or a sample."""
    holds_all_rows: bool
    """Whether `schema_sample` has every row, as it has in memory and for any small table."""
    engine: str
    pandas_index: Any = field(default=None, kw_only=True)
    """The index of the source, if that was a pandas object."""
    request: Request = field(default_factory=Request, kw_only=True)
    """The source and options that it was opened with."""

    @abstractmethod
    def take(self, positions: Ints) -> pl.DataFrame:
        """The typed rows at these sorted positions."""

    @abstractmethod
    def take_original(self, positions: Ints) -> pl.DataFrame:
        """The same rows, with the values that the source held."""

    @abstractmethod
    def concatenate(self, parts: Iterator[Any]) -> Any:
        """One array from an array for each chunk."""

    @abstractmethod
    def write(
        self, added: tuple[Any, ...], target: str | Path, database_table: str | None, replace: bool
    ) -> None:
        """Write the source's rows, as `covey.io.write.write_labels` does.

        `added` is a step and its arguments. It gives the columns that follow a chunk's own.
        """

    def row_numbers(self, positions: Any) -> list[int]:
        """The numbers by which the user can find these rows in the source."""
        known = self.schema_sample.row_numbers if self.holds_all_rows else None
        positions = np.asarray(positions, np.intp)
        return (positions + 1 if known is None else known[positions]).tolist()

    def transformed(self, task: str, step: Callable[[pl.DataFrame], pl.DataFrame]) -> Self:
        """The dataset with `step` applied to the typed rows. It must treat each row alone."""
        chunks, _ = self.executor.keep(task, _transform, self.chunks, step)
        sample = self.schema_sample
        data = chunks.handles[0].frame if self.in_memory else step(sample.data)
        return replace(self, chunks=chunks, schema_sample=replace(sample, data=data))

    def all_rows(self) -> "RowSubset":
        """Every row, as a subset that can be narrowed."""
        masks, _ = self.executor.keep("Choosing rows", _all, PerChunk(self.counts.tolist()))
        return RowSubset(self, masks, self.counts)


@dataclass(frozen=True)
class RowSubset(Chunked):
    """Some rows of a dataset. A row's *index* counts only these; its *position* counts all."""

    dataset: Dataset
    masks: Distributed[Bools]
    counts: Ints
    set_aside: dict[int, str] = field(default_factory=dict)
    """Why rows were left out, by position. Of a large chunked table, the first for each reason."""

    @property
    def executor(self) -> Executor:
        return self.dataset.executor

    def mask(self) -> Bools:
        """Whether each row of the dataset is in the subset."""
        return np.concatenate(list(self.executor.map(np.asarray, self.masks)))

    def map(
        self, step: Callable[..., Part], *arguments: Any, columns: list[str] | None = None
    ) -> Iterator[Part]:
        """`step(frame, *arguments)` on each chunk's rows of the subset, which may be none."""
        chunks = self.dataset.chunks
        return self.executor.map(_on_rows, step, chunks, self.masks, columns, *arguments)

    def keep(
        self, task: str, step: Callable[..., Any], *arguments: Any, columns: list[str] | None = None
    ) -> tuple[Distributed[Any], list[Any]]:
        """As `map`, but the first of the step's two results stays with the executor."""
        chunks = self.dataset.chunks
        return self.executor.keep(task, _on_rows, step, chunks, self.masks, columns, *arguments)

    def gather(self, columns: list[str] | None = None) -> pl.DataFrame:
        """Every row of the subset, in memory, in all columns or in these."""
        return pl.concat(self.map(pl.DataFrame.clone, columns=columns), rechunk=False)

    def positions(self, indices: Ints) -> Ints:
        """Where in the dataset the rows with these sorted indices are."""
        if self.height == self.dataset.height:
            return indices
        parts = self.executor.map(_positions, self.masks, self.within(indices), self.dataset.starts)
        return np.concatenate(list(parts))

    def take(self, indices: Ints) -> pl.DataFrame:
        """The typed rows with these distinct indices, in the order given."""
        if (np.diff(indices) > 0).all():
            is_all = len(indices) == self.height
            return self.gather() if is_all else self.dataset.take(self.positions(indices))
        order = np.argsort(indices)
        return self.take(indices[order])[np.argsort(order)]

    def filter(self, test: Callable[..., Any], *arguments: Any, reason: str | None = None) -> Self:
        """The rows that pass `test(frame, *arguments)`, which is given each whole chunk.

        With a `reason`, the others are listed in `set_aside`.
        """
        dataset = self.dataset
        most = 0 if reason is None else None if dataset.holds_all_rows else _MOST_LISTED
        chunks = dataset.chunks, self.masks, dataset.starts
        masks, parts = self.executor.keep("Choosing rows", _filter, test, most, *chunks, *arguments)
        counts, lost = zip(*parts, strict=True)
        listed = dict.fromkeys(np.concatenate(lost)[:most].tolist(), str(reason))
        return type(self)(dataset, masks, np.array(counts), self.set_aside | listed)

    def without(self, reasons: dict[int, str]) -> Self:
        """The subset less the rows at these positions, which must be in it."""
        if not reasons:
            return self
        rows = self.filter(_not_among, self.dataset.within(np.array(sorted(reasons))))
        return replace(rows, set_aside=self.set_aside | reasons)

    def among(self, positions: list[int]) -> list[int]:
        """Those of these sorted positions that are in the subset."""
        if not positions:
            return []
        parts = self.executor.map(np.take, self.masks, self.dataset.within(np.array(positions)))
        return np.compress(np.concatenate(list(parts)), positions).tolist()


def _is_plain(column: pl.Series) -> bool:
    return column.dtype in (pl.Float64, pl.Float32, pl.Int64, pl.Int32) and not column.has_nulls()


def _rebuilt(columns: dict[str, Any]) -> TypedChunk:
    return TypedChunk(pl.DataFrame([pl.Series(name, values) for name, values in columns.items()]))


def _transform(chunk: TypedChunk, step: Callable[..., pl.DataFrame]) -> tuple[TypedChunk, None]:
    return TypedChunk(step(chunk.frame)), None


def _all(count: int) -> tuple[Bools, None]:
    return np.ones(count, bool), None


def _on_rows(
    step: Callable[..., Part], chunk: TypedChunk, mask: Bools, columns: list[str] | None, *rest: Any
) -> Part:
    return step(chunk.rows(mask, columns), *rest)


def _positions(mask: Bools, indices: Ints, start: int) -> Ints:
    return np.flatnonzero(mask)[indices] + start


def _filter(
    test: Callable[..., Any],
    most: int | None,
    chunk: TypedChunk,
    mask: Bools,
    start: int,
    *arguments: Any,
) -> tuple[Bools, tuple[int, Ints]]:
    kept = mask & np.asarray(test(chunk.frame, *arguments))
    return kept, (int(np.count_nonzero(kept)), np.flatnonzero(mask & ~kept)[:most] + start)


def _not_among(frame: pl.DataFrame, rows: Ints) -> Bools:
    return np.bincount(rows, minlength=len(frame)) == 0
