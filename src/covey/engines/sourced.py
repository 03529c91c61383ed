"""Rows that are made afresh for each pass, from something smaller or that is there anyway."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from covey.arrays import Floats, Ints, read_only
from covey.engines.block import Block
from covey.engines.memory import MemoryRows
from covey.engines.rows import Part, Rows, block_bounds, choose_origin, origin_rows
from covey.engines.threads import parallel_map


class Source(Protocol):
    """Gives any of its rows as C-ordered float64. An array is one."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> Any: ...

    @property
    def shape(self) -> tuple[int, ...]: ...


class SourcedBlock(Block):
    """It asks its source only for the rows that a step needs."""

    lasting = False

    def __init__(
        self, source: Source, span: range, origin: Floats, weights: Floats | None, start: int
    ) -> None:
        self._source, self._span, self._last = source, span, None
        self.origin, self.start = origin, start
        self._points: Floats | None = None
        # Kernels are compiled for weights that can be written to.
        self.weights = None if weights is None else weights[span.start : span.stop].copy()

    def __len__(self) -> int:
        return len(self._span)

    @property
    def points(self) -> Floats:  # type: ignore[override]
        if self._points is None:  # Python 3.11's cached_property would let one thread in at a time.
            self._points = read_only(self._source[self._span.start : self._span.stop])
        return self._points

    def take(self, rows: Ints) -> Floats:
        if not len(rows):
            return np.empty((0, self._source.shape[1]))
        return self._source[rows + self._span.start]


class SourcedRows(Rows):
    """The blocks of one source in this process, worked on by threads."""

    def __init__(self, source: Source, weights: Floats | None) -> None:
        self._source, self._weights, self.n_rows = source, weights, len(source)
        self.total_weight = float(self.n_rows if weights is None else weights.sum())
        self.origin = choose_origin(source[origin_rows(self.n_rows)])

    def map(self, step: Callable[..., Part], *arguments: Any) -> list[Part]:
        def run(bounds: tuple[int, int]) -> Part:
            rows = self._source, range(*bounds), self.origin, self._weights
            return step(SourcedBlock(*rows, bounds[0]), *arguments)

        return parallel_map(run, block_bounds(*self._source.shape))

    def take(self, numbers: Ints) -> Floats:
        return self._source[numbers]

    def subset(self, numbers: Ints, weights: Floats | None = None) -> Rows:
        return MemoryRows(self.take(numbers), weights, self.origin)
