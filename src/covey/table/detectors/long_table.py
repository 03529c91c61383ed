"""Recognise a table with a line for each entity and item, or for each entity and period."""

from itertools import combinations

from covey.table.detectors.layout import Advice, Layout
from covey.table.detectors.units import is_unit
from covey.table.messages import all_quoted, quoted

MOST_VALUES = 3


def find_long_table(layout: Layout) -> Advice | None:
    """Advise a pivot for a long table, and tracking for a panel."""
    for entity in layout.entities[:2] if layout.values else []:
        if layout.is_invoice(entity):
            continue
        values = layout.values_within(entity, MOST_VALUES)
        time = next((time for time in layout.times if layout.is_grid(entity, [time])), None)
        if time and len(values) != 1:
            return Advice(
                f"like a panel: each {quoted(entity)} has a row for each {quoted(time)}, so it is "
                "counted many times. To follow it through time",
                ["--id", entity, "--time", time],
                job="track",
            )
        if values and (items := [time] if time else crossing_keys(layout, entity)):
            return pivot_advice(layout, entity, items, values[0])
    return None


def crossing_keys(layout: Layout, entity: str) -> list[str]:
    """The fewest columns that, perhaps with a time, tell an entity's lines apart."""
    dimensions = layout.dimensions(entity)[:6]
    for size in range(1, 5):
        for keys in map(list, combinations(dimensions, size)):
            if any(layout.is_grid(entity, [*keys, *time]) for time in [[], *zip(layout.times)]):
                return keys
    return []


def pivot_advice(layout: Layout, entity: str, items: list[str], value: str) -> Advice:
    """Advise a pivot in which no column holds two units."""
    units = [name for name in layout.dimensions(entity) if is_unit(layout.frame[name])]
    items = list(dict.fromkeys([*items, *units]))
    return Advice(
        f"long: each {quoted(entity)} has lines for several {all_quoted(items)}, so a line is "
        f"not one {quoted(entity)}. To group each {quoted(entity)}",
        ["--rows", entity, "--items", ",".join(items), "--values", value],
        entity,
    )
