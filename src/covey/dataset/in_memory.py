"""The dataset that is one table in memory, and the return of tables to a pandas caller."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from covey.arrays import Ints
from covey.dataset.base import Dataset, TypedChunk
from covey.engines.executor import Distributed, InProcessExecutor
from covey.io.write import write_labels
from covey.table.table import Table


class InMemoryDataset(Dataset):
    """One chunk, which `schema_sample` holds too."""

    in_memory = True

    @classmethod
    def of(cls, table: Table, engine: str = "memory", pandas_index: Any = None) -> Self:
        """The dataset of a typed table."""
        chunks: Distributed[TypedChunk] = Distributed([TypedChunk(table.data)])
        counts = np.array([len(table.data)])
        return cls(
            InProcessExecutor(), chunks, counts, table, True, engine, pandas_index=pandas_index
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return self.of, (self.schema_sample, self.engine, self.pandas_index)

    def take(self, positions: Ints) -> pl.DataFrame:
        return self.schema_sample.data[positions]

    def take_original(self, positions: Ints) -> pl.DataFrame:
        return self.schema_sample.original[positions]

    def concatenate(self, parts: Iterator[Any]) -> Any:
        (whole,) = parts
        return whole

    def write(
        self, added: tuple[Any, ...], target: str | Path, database_table: str | None, replace: bool
    ) -> None:
        (columns,) = self.executor.map(*added)
        write_labels(self.schema_sample, columns, target, database_table, replace)


def for_caller(frame: pl.DataFrame, dataset: Dataset, by_row: bool = False) -> Any:
    """A table of results: pandas if the source was pandas, and Polars otherwise.

    One that has a row for each row of the dataset, `by_row`, takes the source's index.
    """
    if dataset.pandas_index is None:
        return frame
    import pandas as pd

    def values(column: pl.Series) -> Any:  # Polars' own conversion needs PyArrow.
        if column.has_nulls() and (column.dtype.is_integer() or column.dtype == pl.Boolean):
            return pd.array(column.to_list(), "Int64" if column.dtype.is_integer() else "boolean")
        return column.to_numpy()

    index = dataset.pandas_index if by_row else None
    return pd.DataFrame({column.name: values(column) for column in frame}, index=index)
