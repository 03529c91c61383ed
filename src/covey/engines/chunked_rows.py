"""`Rows` whose blocks an executor keeps, on disk or on Dask workers."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.executor import Executor, PerChunk
from covey.engines.memory import MemoryRows, Source, SourcedBlock
from covey.engines.rows import Part, Rows, block_bounds, choose_origin, origin_rows

_CACHED_ROWS = 2**15


class Points(NamedTuple):
    """One block's rows. There may be none."""

    points: Source
    weights: Floats | None


class Blocks(NamedTuple):
    """How to get each block's rows: `open(*arguments)`, as a step of the executor."""

    open: Callable[..., Points]
    arguments: tuple[Any, ...]


class ChunkedRows(Rows):
    """Rows that are encoded afresh for each pass, so that memory does not grow with the table."""

    def __init__(
        self, executor: Executor, blocks: Blocks, counts: Sequence[int], total_weight: float
    ) -> None:
        self._executor, self._blocks = executor, blocks
        self._starts = PerChunk((np.cumsum(counts) - counts).tolist())
        self.n_rows, self.total_weight = int(sum(counts)), total_weight
        self.origin = choose_origin(self.take(origin_rows(self.n_rows)))

    def map(self, step: Callable[..., Part], *arguments: Any) -> list[Part]:
        shared = step, arguments, self.origin, self._blocks.open
        parts = self._executor.map(_on_block, *shared, self._starts, *self._blocks.arguments)
        return [part for some in parts for part in some]

    def take(self, numbers: Ints) -> Floats:
        """Each chunk is asked once, and not block by block."""
        starts = self._starts.items
        own = np.split(numbers, np.searchsorted(numbers, starts[1:]))
        within = PerChunk([part - start for part, start in zip(own, starts, strict=True)])
        parts = self._executor.map(_take, self._blocks.open, within, *self._blocks.arguments)
        return np.concatenate([part for part in parts if part is not None])

    def subset(self, numbers: Ints, weights: Floats | None = None) -> Rows:
        return MemoryRows(self.take(numbers), weights, self.origin)


def _take(open: Callable[..., Points], rows: Ints, *own: Any) -> Floats | None:
    return open(*own).points[rows] if len(rows) else None


def _on_block(
    step: Callable[..., Any],
    arguments: tuple[Any, ...],
    origin: Floats,
    open: Callable[..., Points],
    start: int,
    *own: Any,
) -> list[Any]:
    """Run `step` on one chunk, in blocks small enough for the processor's cache."""
    points, weights = open(*own)
    count, width = points.shape
    bounds = block_bounds(count, width, at_least=count // _CACHED_ROWS) if count else ()
    return [
        step(SourcedBlock(points, range(first, stop), origin, weights, start + first), *arguments)
        for first, stop in bounds
    ]
