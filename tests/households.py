"""Generated tables with known groups, for the tests of whole jobs."""

from pathlib import Path

import numpy as np
import polars as pl

EXAMPLE = Path(__file__).parent.parent / "examples" / "generated_households.csv"
DIETS = np.array([[9, 2, 4, 3], [2, 9, 4, 3], [4, 4, 12, 3.0]])


def households(rows=240, seed=0):
    """A table with an identifier, a constant, four foods and a telling category; and its groups."""
    random = np.random.default_rng(seed)
    truth = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    amounts = np.round(DIETS[truth] + random.normal(0, 0.6, (rows, 4)), 3)
    table = pl.DataFrame(amounts, ["rice", "yam", "fish", "salt"], orient="row").with_columns(
        id=pl.Series([f"H{number:06}" for number in range(rows)]),
        year=2020,
        zone=pl.Series(np.array(["North", "South", "Coast"])[truth]),
    )
    return table, truth
