"""Read a table as a matrix of distances between its own rows, and check that it is one."""

from typing import NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats
from covey.errors import CoveyError
from covey.table.messages import all_quoted, counted, quoted
from covey.table.table import Table

MOST_ROWS = 5000
_ASYMMETRY = 0.05
_ROUNDING = 1e-6
_NEEDS = "--distance precomputed needs"


class DistanceMatrix(NamedTuple):
    """The distances, complete and symmetric."""

    columns: list[str]
    """The column that stands for each row."""
    name_column: str | None
    distances: Floats
    notes: list[str]


def read_matrix(table: Table, others: set[str]) -> DistanceMatrix:
    """The matrix in `table`, whose `others` columns are known to be no part of it."""
    name_column, columns = _matched_by_name(table) or _matched_by_position(table, others)
    cells = table.data[columns]
    if words := [column.name for column in cells if not _may_be_distances(column)]:
        raise CoveyError(
            f"{_NEEDS} numbers, but {quoted(words[0])} holds other things. Correct it, or give "
            "the spelling of a blank with --missing."
        )
    distances = cells.cast(pl.Float64).to_numpy(order="c", writable=True)
    return DistanceMatrix(columns, name_column, *_completed(distances, columns))


def _may_be_distances(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or not column.count()


def _key(name: object) -> str:
    """A name without what programs change in a header: "New York" matches "new.york"."""
    return "".join(filter(str.isalnum, str(name).casefold()))


def _matched_by_name(table: Table) -> tuple[str, list[str]] | None:
    """The column of names and each row's own column, if most rows are named in the header."""
    data = table.data
    exact = {name: name for name in data.columns}
    headers = {_key(name): name for name in data.columns}
    labels = [c.name for at, c in enumerate(data) if not at or not _may_be_distances(c)]
    for label in labels:
        names = [str(cell) for cell in table.original[label]]
        columns = [exact.get(name) or headers.get(_key(name), "") for name in names]
        if len(set(columns) - {"", label}) <= len(names) / 2:
            continue
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise CoveyError(f"{_NEEDS} one row for each name, but {quoted(repeated)} has several.")
        if absent := [name for name, column in zip(names, columns, strict=True) if not column]:
            raise CoveyError(
                f"{_NEEDS} a column for each row, but {all_quoted(absent)} has none. Spell each "
                "name alike in the header and in its row, and give the first and last ones both."
            )
        return label, columns
    return None


def _matched_by_position(table: Table, others: set[str]) -> tuple[str | None, list[str]]:
    data = table.data.drop(others)
    columns = [column.name for column in data if _may_be_distances(column)]
    if len(columns) == len(data) + 1 and data[columns[0]].is_sorted():  # It numbers the rows.
        columns = columns[1:]
    if len(columns) != len(data):
        raise CoveyError(
            f"{_NEEDS} a square table, with a column for each row, but {table.name} has "
            f"{counted(len(data), 'row')} and {counted(len(columns), 'column')} of numbers. Give "
            "other columns to --describe or, if these are measurements, leave --distance out."
        )
    return None, columns


def _completed(distances: Floats, names: list[str]) -> tuple[Floats, list[str]]:
    """The matrix with an empty half filled in and its two halves averaged, and notes on that."""

    def refuse(wrong: Bools, need: str, remedy: str) -> None:
        for a, b in np.argwhere(wrong)[:1]:
            there, back = (
                "blank" if np.isnan(x) else f"{x:g}" for x in (distances[a, b], distances[b, a])
            )
            found = f"{quoted(names[a])} to {quoted(names[b])} is {there}"
            found += "" if there == back else f" and the way back is {back}"
            raise CoveyError(f"{_NEEDS} {need}, but {found}. {remedy}.")

    own, notes = np.eye(len(names), dtype=bool), []
    refuse(np.isinf(distances), "finite distances", "Give a large number instead")
    rounding = _ROUNDING * np.nanmax(np.abs(distances), initial=0.0)
    refuse(
        own & (np.abs(distances) > rounding),
        "each row to be at 0 from itself",
        "If these are similarities, such as correlations, subtract them from their highest value",
    )
    refuse(distances < -rounding, "distances of 0 or more", "Correct it")
    below = np.tri(len(names), k=-1, dtype=bool)
    for half in (below, below.T):
        if not np.nan_to_num(distances[half]).any():
            distances[half] = distances.T[half]
            notes = ["The matrix has one triangle, and the other was taken to mirror it."]
    distances = np.where(own, 0.0, np.where(np.isnan(distances), distances.T, distances))
    refuse(np.isnan(distances), "the distance of every pair", "Fill it in, or remove one of them")
    means, gaps = ((distances + distances.T) / 2).clip(0.0), np.abs(distances - distances.T)
    refuse(
        gaps > _ASYMMETRY * means + rounding,
        "the same distance both ways",
        "Average the two, or leave one triangle blank",
    )
    if gaps.max() > rounding:
        notes.append(
            "Some distances differ slightly between the two directions, and were averaged."
        )
    return means, notes
