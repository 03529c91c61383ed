"""Recognise a table with a line for each entity and item, or for each entity and period."""

from itertools import combinations

from covey.table.detectors.layout import Layout, Shape
from covey.table.detectors.units import find_unit_key, is_unit
from covey.table.messages import all_quoted, quoted

MOST_VALUES = 3
_MOST_PANEL_VALUES = 40


def find_long_table(layout: Layout) -> Shape | None:
    """Advise a pivot for a long table, and tracking for a panel."""
    if not layout.values:
        return None
    for entity in layout.entities[:2]:
        if layout.is_invoice(entity):
            continue
        values = layout.values_within(entity, MOST_VALUES)
        time = next((time for time in layout.times if layout.is_grid(entity, [time])), None)
        if time and len(values) != 1:
            return Shape(
                f"like a panel: each {quoted(entity)} has a row for each {quoted(time)}, so it is "
                "counted many times. To follow it through time",
                ["--id", entity, "--time", time],
                job="track",
            )
        if values and (items := [time] if time else crossing_keys(layout, entity)):
            value = _main_value(layout, entity, values)
            over_time = _over_time(layout, entity, items, value)
            return pivot_advice(layout, entity, items, value)._replace(alternative=over_time)
        if advice := _periods_within_years(layout, entity):
            return advice
    return None if layout.entities else _measures_by_date(layout)


def _main_value(layout: Layout, entity: str, values: list[str]) -> str:
    """The first value that is the line's own, and is not far coarser than another."""
    fixed = [
        name
        for name in values
        for time in layout.times
        if layout.distinct(entity, time, name) == layout.distinct(entity, time) < len(layout.frame)
    ]
    values = [name for name in values if name not in fixed] or values
    finest = max(map(layout.distinct, values))
    return next(name for name in values if layout.distinct(name) >= finest / 4)


def _over_time(layout: Layout, entity: str, items: list[str], value: str) -> Shape | None:
    """Advise tracking too, if the items of a long table were measured in several periods."""
    time = next((time for time in layout.times if layout.varies(time, entity)), None)
    if time is None or time in items:
        return None
    pivot = ["--items", ",".join(_with_units(layout, entity, items)), "--values", value]
    return Shape(
        f"To follow each {quoted(entity)} from one {quoted(time)} to the next instead",
        ["--id", entity, "--time", time, *pivot],
        job="track",
    )


def _periods_within_years(layout: Layout, entity: str) -> Shape | None:
    """Advise on a panel whose time takes two columns, such as year and month."""
    pair = next((p for p in combinations(layout.times, 2) if layout.is_grid(entity, p)), None)
    values = layout.values_within(entity, _MOST_PANEL_VALUES)
    if pair is None:
        return None
    periods = layout.distinct(*pair)
    values = [n for n in values if n in layout.numbers and layout.distinct(*pair, n) > periods]
    if not values:
        return None
    year, part = sorted(pair, key=lambda name: not layout.holds_periods(name))
    return Shape(
        f"like a panel: each {quoted(entity)} has a row for each {all_quoted([year, part])}, so "
        f"it is counted many times. To follow it from one {quoted(year)} to the next",
        ["--id", entity, "--time", year, "--items", part, "--values", ",".join(values)],
        job="track",
    )


def _measures_by_date(layout: Layout) -> Shape | None:
    """Advise a row for each date, where a few series that differ in unit are stacked."""
    for time in layout.times:
        values, keys = layout.values_within(time, MOST_VALUES), layout.dimensions(time)
        if values and keys and layout.is_grid(time, keys[:1]):
            advice = pivot_advice(layout, time, keys[:1], _main_value(layout, time, values))
            if find_unit_key(layout, time, advice.value):
                return advice
    return None


def crossing_keys(layout: Layout, entity: str) -> list[str]:
    """The fewest columns that, perhaps with a time, tell an entity's lines apart."""
    dimensions = layout.dimensions(entity)[:6]
    for size in range(1, 5):
        for keys in map(list, combinations(dimensions, size)):
            if any(layout.is_grid(entity, [*keys, *time]) for time in [[], *zip(layout.times)]):
                return keys
    return []


def pivot_advice(layout: Layout, entity: str, items: list[str], value: str) -> Shape:
    """Advise a pivot in which no column holds two units."""
    items = _with_units(layout, entity, items)
    return Shape(
        f"long: each {quoted(entity)} has lines for several {all_quoted(items)}, so a line is "
        f"not one {quoted(entity)}. To group each {quoted(entity)}",
        ["--rows", entity, "--items", ",".join(items), "--values", value],
        entity,
        value=value,
    )


def _with_units(layout: Layout, entity: str, items: list[str]) -> list[str]:
    units = [name for name in layout.dimensions(entity) if is_unit(layout.frame[name])]
    return list(dict.fromkeys([*items, *units]))
