"""Recognise a statistical table with a row for each entity and measure, and periods in columns."""

import re

from covey.table.detectors.layout import PERIOD, Layout, Shape, condition
from covey.table.detectors.long_table import crossing_keys
from covey.table.messages import all_quoted, quoted

_LAST_YEAR = r"^\D+(?:19|20)\d\d\W?$"
"""A year after a word: year_2020, Jahr 2020."""


def find_stacked_series(layout: Layout) -> Shape | None:
    """Advise choosing one measure: the one that most rows have."""
    periods = [name for name in layout.numbers if re.search(f"{PERIOD}|{_LAST_YEAR}", name)]
    if len(periods) < max(2, len(layout.numbers) / 2):
        return None
    for entity in layout.entities[:2]:
        keys = crossing_keys(layout, entity)
        if keys and not any(layout.roles[name].is_private for name in keys):
            measures = layout.frame[keys].drop_nulls().to_struct()
            if measures.is_empty():
                continue
            distinct = measures.unique(maintain_order=True)
            chosen = distinct[
                int(measures.struct.unnest().hash_rows().unique_counts().arg_max() or 0)
            ]
            tests = " and ".join(condition(name, "=", chosen[name]) for name in keys)
            return Shape(
                f"like several tables in one: each {quoted(entity)} has a row for each "
                f"{all_quoted(keys)}. To group each {quoted(entity)} on one of them",
                ["--where", tests, "--id", entity],
                entity,
            )
    return None
