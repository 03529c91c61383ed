"""A survey's lines, pivoted to regions: their weights, and the households behind each region."""

import re
from functools import reduce

import numpy as np
import polars as pl

from covey.arrays import Ints
from covey.dataset.base import RowSubset
from covey.errors import CoveyError
from covey.table.column_names import find_column
from covey.table.hints import suggests_measure, suggests_serial, words_of
from covey.table.messages import all_quoted, listed, quoted
from covey.table.table import Pivot

FEW_HOUSEHOLDS = 10

_JUDGED = 50_000
_RESPONDENT = re.compile(
    r"(?:household|hh|hhold|family|m[eé]nage|hogar|domic[ií]lio|haushalt|person|participant"
    r"|respondent|resp|case)(?: ?(?:id|no|nr|num|number|code|key))?"
    r"|id ?(?:hh|household|m[eé]nage|hogar)|(?:\w+ )?hhid"
)


def line_weight(lines: RowSubset, rows: list[str], given: str | None) -> str | None:
    """The column of --weight, if it varies within an entity. Otherwise it weighs whole rows."""
    frame = lines.dataset.schema_sample.data
    if given is None:
        return None
    try:
        name = find_column(given, frame.columns, "--weight")
    except CoveyError:
        return None  # It may name an item, which is a column only once the table is pivoted.
    if name in rows:
        return None
    weights = _some_of_each(lines, rows, name, 3)
    if weights.drop_nulls().select(pl.col("entity").is_duplicated().any()).item():
        return name
    if weights["entity"].is_duplicated().any():
        raise CoveyError(
            f"--weight: {quoted(name)} is blank on only some lines of a row. Fill it in on all "
            "of them, or leave those lines out with --lines."
        )
    return None


def thin_rows(lines: RowSubset, pivot: Pivot, keys: pl.DataFrame, depths: Ints) -> list[str]:
    """A caveat on the entities that rest on few households, if their lines are a survey's.

    `keys` has the entities, and `depths` the most lines that each has for any one item.
    """
    if unit := _unit(lines, pivot):
        units = _some_of_each(lines, pivot.rows, unit, FEW_HOUSEHOLDS).drop_nulls()
        sizes = dict(units["entity"].value_counts().iter_rows())
        counts = np.array([sizes.get(each, FEW_HOUSEHOLDS) for each in keys.hash_rows()])
        evidence = f"values of {quoted(unit)}"
    elif pivot.weight:
        counts, evidence = depths, "lines for any item"
    else:
        return []
    if not len(thin := np.flatnonzero(counts < FEW_HOUSEHOLDS)):
        return []
    fewest = thin[np.argsort(counts[thin], kind="stable")][:FEW_HOUSEHOLDS].tolist()
    named = (f"{quoted(', '.join(map(str, keys.row(at))))} ({counts[at]})" for at in fewest)
    return [
        f"{len(thin):,} of the {len(keys):,} values of {all_quoted(pivot.rows)} "
        f"{'rest' if len(thin) > 1 else 'rests'} on few households or people (under "
        f"{FEW_HOUSEHOLDS} {evidence}), so chance can decide the group: "
        f"{listed(named, FEW_HOUSEHOLDS, len(thin))}. Join such places to their neighbours, or "
        "leave them out with --where."
    ]


def _unit(lines: RowSubset, pivot: Pivot) -> str | None:
    """The column that tells an entity's households apart, if there is one."""
    if not pivot.weight and any(_RESPONDENT.fullmatch(words_of(name)) for name in pivot.rows):
        return None
    others = [n for n in lines.dataset.schema_sample.data.columns if n not in pivot.sources]
    named = [name for name in others if _RESPONDENT.fullmatch(words_of(name))]
    if pivot.weight and not named:
        named = [name for name in others if suggests_serial(name) and not suggests_measure(name)]
    if not named:
        return None
    first = lines.take(np.arange(min(lines.height, _JUDGED)))
    entities = first[pivot.rows].n_unique()
    counts = {name: first[[*pivot.rows, name]].n_unique() for name in named}
    # A household has several lines, and a number for each line is none of its own.
    units = [name for name in named if entities < counts[name] < len(first)]
    return max(units, key=counts.__getitem__, default=None)


def _some_of_each(lines: RowSubset, rows: list[str], column: str, most: int) -> pl.DataFrame:
    """Up to `most` distinct values of a column for each entity, which is given by its hash."""
    parts = lines.map(_pairs, rows, column, most, columns=[*rows, column])
    return reduce(lambda seen, more: _capped(pl.concat([seen, more]), most), parts)


def _pairs(frame: pl.DataFrame, rows: list[str], column: str, most: int) -> pl.DataFrame:
    return _capped(pl.DataFrame({"entity": frame[rows].hash_rows(), "value": frame[column]}), most)


def _capped(pairs: pl.DataFrame, most: int) -> pl.DataFrame:
    return pairs.unique().sort("value", nulls_last=True).group_by("entity").head(most)
