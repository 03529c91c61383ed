"""Detect long-format and panel tables, and suggest the command that suits them."""

import shlex
from collections.abc import Callable
from itertools import combinations

import polars as pl

from covey.table import hints
from covey.table.messages import all_quoted, quoted
from covey.table.roles.uses import Roles
from covey.table.table import Table

SHAPE_ROWS = 20_000
"""How many of the first rows show a table's shape."""
_MOST_KEYS = 8
_FEWEST_ENTITIES = 8
_MOST_VALUES = 3
_NEARLY_ALL = 0.98
# Keys that tell the rows apart by chance leave nearly all of their combinations unused.
_FILLED = 0.3


def shape_advice(table: Table, roles: Roles, first_rows: Callable[[], pl.DataFrame]) -> str | None:
    """A caveat with the right command, if the table looks long or is a panel."""
    if table.pivot is not None:
        return None
    keys = [
        name
        for name, role in roles.columns.items()
        if role.kind in ("category", "identifier", "name", "date")
        or (role.kind in ("ordered", "quantity") and hints.tells_time(table.data[name]))
        or (role.kind in ("ordered", "quantity") and hints.suggests_serial(name))
    ][:_MOST_KEYS]
    values = [
        name
        for name, role in roles.columns.items()
        if role.kind in ("quantity", "ordered") and name not in keys
    ]
    if len(keys) < 2 or not values:
        return None
    source = str(table.paths[0]) if len(table.paths) == 1 else table.name
    return _advice(first_rows()[keys], values, source)


def _advice(frame: pl.DataFrame, values: list[str], source: str) -> str | None:
    levels = {column.name: column.n_unique() for column in frame}
    keys = [name for name, count in levels.items() if 1 < count <= len(frame) / 2]
    times = [name for name in keys if hints.tells_time(frame[name])]
    others = [name for name in keys if name not in times]
    entities = [name for name in others if levels[name] >= _FEWEST_ENTITIES]
    entities.sort(key=lambda name: (not hints.suggests_entity(name), -levels[name]))
    for entity in entities[:2]:
        for time in times:
            if _is_grid(frame, [entity], [time]):
                track = ["covey", "track", source, "--id", entity, "--time", time]
                return (
                    f"This is a panel: each {quoted(entity)} has a row for each {quoted(time)}, so "
                    f"it is counted many times. To follow it through time: {shlex.join(track)}"
                )
        if len(values) <= _MOST_VALUES and (items := _items(frame, entity, others, times, levels)):
            pivot = ["--rows", entity, "--items", ",".join(items), "--values", values[0]]
            return (
                f"This table looks long: each {quoted(entity)} has lines for several "
                f"{all_quoted(items)}, and lines are what is grouped. To group each "
                f"{quoted(entity)}: {shlex.join(['covey', 'cluster', source, *pivot])}"
            )
    return None


def _items(
    frame: pl.DataFrame, entity: str, others: list[str], times: list[str], levels: dict[str, int]
) -> list[str]:
    """The fewest columns that say what each of an entity's lines is about."""
    varying = [name for name in others if _distinct(frame, [entity, name]) > 1.1 * levels[entity]]
    varying.sort(key=lambda name: -levels[name])
    for size in range(1, 4):
        for items in map(list, combinations(varying, size)):
            if any(_is_grid(frame, [entity], [*items, *time]) for time in [[], *zip(times)]):
                return [*items, *(n for n in varying if hints.suggests_unit(n) and n not in items)]
    # Diaries and receipts repeat their pairs, so there only the names can tell.
    named = [name for name in varying if hints.suggests_item(name)]
    return named[:1] if hints.suggests_entity(entity) else []


def _is_grid(frame: pl.DataFrame, one: list[str], other: list[str]) -> bool:
    """Whether the two sets of keys cross: most pairs occur, and hardly any twice."""
    if _distinct(frame, [*one, *other]) < _NEARLY_ALL * len(frame):
        return False
    return len(frame) >= _FILLED * _distinct(frame, one) * _distinct(frame, other)


def _distinct(frame: pl.DataFrame, columns: list[str]) -> int:
    return frame[list(dict.fromkeys(columns))].hash_rows().n_unique()
