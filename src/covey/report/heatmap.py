"""Profiles as a grid of means, each coloured by how far it lies from the whole table's."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.explain.profiles import Profile
from covey.explain.wording import clip
from covey.report.charts.chart import (
    HEAT,
    HEAT_STEPS,
    OWN_COLOUR,
    WIDTH,
    Chart,
    category,
    chart,
    ink_on,
)

SHOWN = 20
MOST_CELLS = 6000
MOST_ACROSS = 10
MOST_DOWN = 150


class Cell(NamedTuple):
    """A group's mean."""

    text: str
    shade: int
    """A position in `HEAT`."""
    effect: str


class Line(NamedTuple):
    """One measure."""

    label: str
    overall: str
    cells: list[Cell]


@dataclass(frozen=True)
class Heatmap:
    """The measures that part the groups most, and the others, which the reader can unfold."""

    shown: list[Line]
    folded: list[Line]
    omitted: int
    groups_across: bool
    """Whether the groups are the grid's columns. Many groups fit a page only as its rows."""


def heatmap(profiles: list[Profile], k: int) -> Heatmap:
    """The strongest columns come first, and the levels of a category stay together."""
    groups_across = k <= MOST_ACROSS
    count = SHOWN if groups_across else MOST_ACROSS
    if groups_across and len(profiles) <= count + 5:
        count = len(profiles)
    ranked = sorted(profiles, key=lambda profile: -profile.explained * (1 - profile.blank.mean()))
    kept = ranked[: max(MOST_CELLS // min(k, MOST_DOWN), count)]
    shown, folded = _lines(kept[:count]), _lines(kept[count:])
    return Heatmap(shown, folded, len(ranked) - len(kept), groups_across)


def heatmap_chart(grid: Heatmap, labels: list[str]) -> Chart:
    """The shown part as a picture. The page has it as a table, which wraps and scrolls."""
    cells = [
        {
            "measure": line.label,
            "group": label,
            "text": cell.text,
            "colour": HEAT[cell.shade],
            "ink": ink_on(HEAT[cell.shade]),
        }
        for line in grid.shown
        for label, cell in zip(labels, line.cells, strict=False)
    ]
    across, down = ("group", "measure") if grid.groups_across else ("measure", "group")
    columns, rows = (len({cell[field] for cell in cells}) for field in (across, down))
    headings = {"orient": "top", "labelAngle": -30, "labelAlign": "left", "labelLimit": 320}
    return chart(
        "profiles",
        "Means, coloured from far below the whole table (blue) to far above it (orange)",
        "",
        height=24 * rows,
        width=min(80 * columns, WIDTH),
        autosize="pad",
        data={"values": cells},
        encoding={"x": category(across, axis=headings), "y": category(down)},
        layer=[
            {"mark": {"type": "rect", "stroke": "white"}, "encoding": {"color": OWN_COLOUR}},
            {
                "mark": "text",
                "encoding": {"text": {"field": "text"}, "color": OWN_COLOUR | {"field": "ink"}},
            },
        ],
    )


def _lines(ranked: list[Profile]) -> list[Line]:
    by_column = defaultdict(list)
    for profile in ranked:
        by_column[profile.measure.column].append(_line(profile))
    return [line for lines in by_column.values() for line in lines]


def _line(profile: Profile) -> Line:
    column, level, effects = (
        profile.measure.column,
        profile.measure.level,
        profile.effects[:MOST_DOWN],
    )
    shades = np.searchsorted(HEAT_STEPS, effects).tolist()
    cells = [
        Cell(profile.show(mean), shade, f"{effect:+z.1f}")
        for mean, shade, effect in zip(profile.means.tolist(), shades, effects, strict=False)
    ]
    label = clip(column, 140) + ("" if level is None else f": {clip(level, 50)}")
    return Line(label, profile.show(profile.overall), cells)
