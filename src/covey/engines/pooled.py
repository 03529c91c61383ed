"""Numeric rows whose blocks a pool keeps."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.block import Block
from covey.engines.memory import MemoryRows
from covey.engines.pool import Each, Kept, Pool
from covey.engines.rows import Part, Rows, choose_origin, origin_rows


class Points(NamedTuple):
    """One block's rows. There may be none."""

    points: Floats
    weights: Floats | None


class PooledRows(Rows):
    """A block is made afresh for every pass, so nothing that it remembers grows with the table."""

    def __init__(
        self, pool: Pool, blocks: Kept[Points], counts: Sequence[int], total_weight: float
    ) -> None:
        filled = np.flatnonzero(counts)
        self._pool = pool
        self._blocks = blocks.only(filled)
        self._starts = Each(np.r_[0, np.cumsum(counts)][filled].tolist())
        self.n_rows, self.total_weight = int(sum(counts)), total_weight
        self.origin = np.empty(0)  # Taking rows needs none.
        self.origin = choose_origin(self.take(origin_rows(self.n_rows)))

    def map(self, step: Callable[..., Part], *arguments: Any) -> list[Part]:
        parts = self._pool.map(_on_block, self._blocks, self._starts, self.origin, step, arguments)
        return list(parts)

    def subset(self, numbers: Ints, weights: Floats | None = None) -> Rows:
        return MemoryRows(self.take(numbers), weights, self.origin)


def _on_block(
    rows: Points, start: int, origin: Floats, step: Callable[..., Part], arguments: tuple[Any, ...]
) -> Part:
    # Kernels are compiled for weights that can be written to.
    weights = None if rows.weights is None else rows.weights.copy()
    block = Block(rows.points, origin, weights, start)
    block.lasting = False
    return step(block, *arguments)
