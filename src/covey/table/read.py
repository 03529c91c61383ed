"""Turn any source into a typed table."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from covey.table.formats import CellFormat
from covey.table.options import ReadOptions
from covey.table.table import Table

__all__ = ["ReadOptions", "read_table"]


def read_table(
    source: Any, options: ReadOptions | None = None, formats: dict[str, CellFormat] | None = None
) -> Table:
    """Read a path, an array or a data frame."""
    name = "table"
    if isinstance(source, str | Path):
        name = Path(source).name
        if name.endswith(".parquet"):
            frame = pl.read_parquet(source)
        else:
            frame = pl.read_csv(source, infer_schema_length=None)
    elif isinstance(source, np.ndarray):
        frame = pl.from_numpy(source, [f"x{j}" for j in range(source.shape[1])], orient="row")
    else:
        frame = pl.DataFrame(source)
    return Table(frame.fill_nan(None), frame, name)
