"""Rows that are encoded only when they are wanted, so that a table is never held twice."""

from dataclasses import dataclass

import polars as pl

from covey.arrays import Floats, Ints
from covey.search.grouping import SEARCH_ROWS
from covey.space.space import Space

_WORTH_SAVING = 2**21


@dataclass(frozen=True)
class Encoding:
    """Stands for `space.encode(frame)`."""

    space: Space
    frame: pl.DataFrame

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, rows: slice | Ints) -> Floats:
        return self.space.encode(self.frame[rows])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.space.features)


def encoded(space: Space, frame: pl.DataFrame) -> Floats | Encoding:
    """The points themselves if they are few, or if they hold text, which is slow to encode."""
    lazy = Encoding(space, frame[list(dict.fromkeys(space.columns))])
    is_large = len(lazy) > SEARCH_ROWS and len(lazy) * lazy.shape[1] > _WORTH_SAVING
    return lazy if is_large and not space.texts else lazy[:]
