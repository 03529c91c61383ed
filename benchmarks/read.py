"""Time reading a clean CSV, beside polars.read_csv. The seed draws its rows and columns."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from timing import fastest, header, log_uniform, row, seeded_parser

from covey.dataset.in_memory import InMemoryDataset
from covey.dataset.row_filter import select_rows
from covey.io.read import read_table
from covey.table.read_options import RoleOptions


def numeric(rows, rng):
    return pl.DataFrame(rng.normal(size=(rows, log_uniform(rng, 8, 40))).round(4))


def mixed(rows, rng):
    words = pl.Series(["north", "south", "east", "west"])
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            **{f"x{j}": rng.lognormal(size=rows).round(4) for j in range(log_uniform(rng, 4, 20))},
            **{f"n{j}": rng.integers(0, 1000, rows) for j in range(log_uniform(rng, 2, 10))},
            **{
                f"c{j}": words.gather(rng.integers(0, 4, rows))
                for j in range(log_uniform(rng, 1, 6))
            },
            "day": pl.Series(rng.integers(15_000, 19_000, rows)).cast(pl.Date),
        }
    )


def main(seed):
    header("Table", "polars.read_csv, s", "Typed table, s", "Ratio", "With roles, s", "Ratio")
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        for make in (numeric, mixed):
            frame = make(log_uniform(rng, 500_000, 2_000_000), rng)
            frame.write_csv(path := Path(folder) / f"{make.__name__}.csv")
            peer = fastest(partial(pl.read_csv, path), 3, 9)[0]
            typed, table = fastest(partial(read_table, path), 3, 9)
            roles = fastest(partial(select_rows, InMemoryDataset.of(table), RoleOptions()))[0]
            times = (f"{each:.2f} | {each / peer:.1f}x" for each in (typed, typed + roles))
            row(f"{frame.height:,} x {frame.width}, {make.__name__}", f"{peer:.2f}", *times)


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
