"""Time reading a clean CSV, beside polars.read_csv.

Usage: python benchmarks/read.py [ROWS]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from covey.dataset.in_memory import InMemoryDataset
from covey.dataset.row_filter import select_rows
from covey.io.read import read_table
from covey.table.read_options import RoleOptions

REPEATS = 3


def numeric(rows, rng):
    return pl.DataFrame(rng.normal(size=(rows, 20)).round(4))


def mixed(rows, rng):
    words = pl.Series(["north", "south", "east", "west"])
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            **{f"x{j}": rng.lognormal(size=rows).round(4) for j in range(10)},
            **{f"n{j}": rng.integers(0, 1000, rows) for j in range(5)},
            **{f"c{j}": words.gather(rng.integers(0, 4, rows)) for j in range(3)},
            "day": pl.Series(rng.integers(15_000, 19_000, rows)).cast(pl.Date),
        }
    )


def seconds(function, *arguments):
    """The best of a few runs, so that imports and a cold file cache do not count."""
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def main(rows):
    print("| Table | polars.read_csv | Typed table | Ratio | With roles | Ratio |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        for make in (numeric, mixed):
            path = Path(folder) / f"{make.__name__}.csv"
            make(rows, np.random.default_rng(0)).write_csv(path)
            peer = seconds(pl.read_csv, path)
            typed = seconds(read_table, path)
            whole = typed + seconds(
                select_rows, InMemoryDataset.of(read_table(path)), RoleOptions()
            )
            print(
                f"| {rows:,} x 20, {make.__name__} | {peer:.2f} s | {typed:.2f} s "
                f"| {typed / peer:.1f}x | {whole:.2f} s | {whole / peer:.1f}x |"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
