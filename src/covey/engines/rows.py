"""The seam between algorithms and the place where a table's rows live."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from covey.arrays import Floats, Ints, join_fields
from covey.engines.block import Block, Nearest
from covey.engines.centres import Centres

Part = TypeVar("Part")


def block_bounds(n_rows: int, n_columns: int, at_least: int = 8) -> list[tuple[int, int]]:
    """Where each block starts and stops. The shape alone decides, never the thread count.

    There are `at_least` so many, for threads to share, if the rows are enough.
    """
    # On fewer rows than this, a thread costs more than it saves.
    fewest = max(256, min(8192, 2**17 // n_columns))
    most = max(256, min(65536, 2**22 // n_columns))
    count = max(-(-n_rows // most), min(at_least, n_rows // fewest), 1)
    count += count > 1 and count % 2
    return list(pairwise(n_rows * block // count for block in range(count + 1)))


def origin_rows(n_rows: int) -> Ints:
    """The rows from which `choose_origin` works."""
    return np.arange(0, n_rows, n_rows // 32 + 1)


def choose_origin(points: Floats) -> Floats:
    """A central value of each column, which sums and centres are taken relative to.

    Being one of the column's own values, it shifts exactly as the column does.
    """
    return np.sort(points, axis=0)[len(points) // 2].copy()


class Rows(ABC):
    """A numeric table in blocks. Centres passed to it and from it are relative to `origin`."""

    n_rows: int
    origin: Floats
    total_weight: float
    concurrent = False
    """Whether several threads may make passes at once, and gain by it."""

    @abstractmethod
    def map(self, step: Callable[..., Part], *arguments: Any) -> list[Part]:
        """`step(block, *arguments)` for every block, in block order. `step` must pickle."""

    @abstractmethod
    def subset(self, numbers: Ints, weights: Floats | None = None) -> "Rows":
        """The rows with these rising numbers, in memory, with new weights and the same origin."""

    def take(self, numbers: Ints) -> Floats:
        """The rows with these rising numbers, as a dense array."""
        return np.concatenate(self.map(_take, numbers))

    def offsets(self, numbers: Ints) -> Floats:
        """The rows with these rising numbers, in float64, relative to the origin."""
        return np.subtract(self.take(numbers), self.origin, dtype=np.float64)

    def sum_clusters(self, centres: Floats) -> Floats:
        """For the rows nearest to each centre: their sum, their weight, their summed squares."""
        first, *rest = self.map(_sum_clusters, Centres(centres))
        sums = first.copy()
        for part in rest:
            sums += part
        return sums

    def labels(self, centres: Floats) -> Ints:
        """The number of each row's nearest centre."""
        return np.concatenate(self.map(_labels, Centres(centres)))

    def nearest(self, centres: Floats) -> Nearest:
        """Each row's nearest centre, and how near it and the next one are."""
        parts = self.map(_nearest, Centres(centres))
        return Nearest(*join_fields(parts))


def _take(block: Block, numbers: Ints) -> Floats:
    first, last = np.searchsorted(numbers, (block.start, block.start + len(block)))
    return block.take(numbers[first:last] - block.start)


def _sum_clusters(block: Block, centres: Centres) -> Floats:
    return block.sum_clusters(centres)


def _labels(block: Block, centres: Centres) -> Ints:
    return block.labels(centres)


def _nearest(block: Block, centres: Centres) -> Nearest:
    return block.nearest(centres)
