"""Write the user's rows with their groups."""

from pathlib import Path

import polars as pl

from covey.table.atomic import atomic_path
from covey.table.table import Table


def write_labels(table: Table, added: pl.DataFrame, target: str | Path) -> None:
    """Write every row as it came, followed by the `added` columns."""
    with atomic_path(target) as temporary:
        table.original.hstack(added).write_csv(temporary)
