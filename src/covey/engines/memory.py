"""The engine for rows in this process: an array, or a source that makes them for each pass."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from covey.arrays import Floats, Ints, read_only
from covey.engines.rows import Block, Part, Rows, block_bounds, choose_origin, origin_rows
from covey.engines.threads import parallel_map


def as_points(points: Any) -> Floats:
    """A C-ordered float32 or float64 matrix, copied only if it is not one already."""
    points = np.asarray(points)
    if points.ndim != 2 or 0 in points.shape:
        raise ValueError(f"Expected a matrix with rows and columns, got shape {points.shape}.")
    return np.require(points, np.float32 if points.dtype == np.float32 else np.float64, ("C", "A"))


class MemoryRows(Rows):
    """Blocks that are views of one array, worked on by threads. One caller at a time."""

    _block = Block
    _checked = staticmethod(as_points)

    def __init__(
        self, points: Floats, weights: Floats | None = None, origin: Floats | None = None
    ) -> None:
        self.points = points = self._checked(points)
        if origin is None:
            origin = choose_origin(points[origin_rows(len(points))])
        elif origin.shape != points.shape[1:]:
            raise ValueError(f"Expected {len(origin)} columns, got {points.shape[1]}.")
        self._divide(self._block, np.array(origin, points.dtype), weights)

    def _divide(self, block: type[Block], origin: Floats, weights: Floats | None) -> None:
        self.n_rows = self.points.shape[0]
        self.origin = origin
        self.weights = None if weights is None else np.require(weights, np.float64, ("C", "A", "W"))
        if self.weights is not None and self.weights.shape != (self.n_rows,):
            raise ValueError(f"Expected {self.n_rows} weights, got shape {self.weights.shape}.")
        self.total_weight = float(self.n_rows if self.weights is None else self.weights.sum())
        self._blocks = [
            block(self.points[a:b], origin, None if self.weights is None else self.weights[a:b], a)
            for a, b in self._block_bounds()
        ]

    def _block_bounds(self) -> list[tuple[int, int]]:
        return block_bounds(*self.points.shape)

    def map(self, step: Callable[..., Part], *arguments: Any) -> list[Part]:
        if len(self._blocks) == 1:
            return [step(self._blocks[0], *arguments)]
        return parallel_map(lambda block: step(block, *arguments), self._blocks)

    def subset(self, numbers: Ints, weights: Floats | None = None) -> Rows:
        return type(self)(self.points[numbers], weights, self.origin)


class Source(Protocol):
    """Anything that gives its rows on demand as C-ordered float64, such as an array."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> Any: ...

    @property
    def shape(self) -> tuple[int, ...]: ...


class SourcedBlock(Block):
    """A block that asks its source only for the rows that a step needs."""

    keep_packed = False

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
