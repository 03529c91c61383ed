"""Typed rows as a pool keeps them."""

from typing import Any

import polars as pl

from covey.arrays import Bools


class Typed:
    """A block's typed cells. Plain numbers pickle as arrays, which are mapped and never copied."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame

    def rows(self, mask: Bools) -> pl.DataFrame:
        """The rows that `mask` marks."""
        return self.frame if mask.all() else self.frame.filter(mask)

    def __reduce__(self) -> tuple[Any, ...]:
        columns = {c.name: c.to_numpy() if _is_plain(c) else c for c in self.frame}
        return _rebuilt, (columns,)

    def __sizeof__(self) -> int:
        """By this Dask knows when to spill."""
        return int(self.frame.estimated_size())


def _is_plain(column: pl.Series) -> bool:
    return column.dtype in (pl.Float64, pl.Float32, pl.Int64, pl.Int32) and not column.has_nulls()


def _rebuilt(columns: dict[str, Any]) -> Typed:
    return Typed(pl.DataFrame([pl.Series(name, values) for name, values in columns.items()]))
