"""Compare the customers of a longer log with those that a model was fitted on.

Tenure, frequency and value grow with the time that a log covers. Taken as they are, a month later
every long-standing customer would be older than any that the model has seen, and so an outlier.
"""

import polars as pl

from covey.table.column_names import unique_names
from covey.table.table import Pivot


def within_span(frame: pl.DataFrame, pivot: Pivot | None) -> pl.DataFrame:
    """The customers, with any history that is longer than the model's log shortened to it.

    They keep their rate of repeat purchases and their value per purchase, and one who came back
    remains one who did. The rows of any other model are left as they are.
    """
    if pivot is None or pivot.rollup is None:
        return frame
    names = unique_names([*pivot.rows, "recency", "frequency", "value", "tenure"])[-4:]
    numeric = {name for name, dtype in frame.schema.items() if dtype.is_numeric()}
    if not numeric >= {names[1], names[3]}:
        return frame
    recency, frequency, value, tenure = map(pl.col, names)
    longest, repeats = pivot.rollup.days - 1, frequency - 1
    purchases = 1 + (repeats * longest / tenure).round().clip(repeats.clip(0, 1))
    worth = value * purchases / frequency
    shortened = recency.clip(None, longest), purchases, worth, pl.lit(longest)
    return frame.with_columns(
        pl.when(tenure > longest).then(new).otherwise(name).alias(name)
        for name, new in zip(names, shortened, strict=True)
        if name in numeric
    )
