"""The heatmap of cluster means, coloured by effect size."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.explain.profiles import Profile
from covey.explain.wording import clip
from covey.model.outcome import Outcome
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
MAX_CELLS = 6000
MAX_ACROSS = 10
MAX_DOWN = 150
MAX_PERIODS = 60
MAX_PERIODS_ACROSS = 12


class Cell(NamedTuple):
    """One cluster's mean of one measure."""

    text: str
    shade: int
    """A position in `HEAT`."""
    effect: str


class Line(NamedTuple):
    """The cells of one measure."""

    label: str
    overall: str
    cells: list[Cell]
    key: str
    """The measure's whole label."""


@dataclass(frozen=True)
class Heatmap:
    """The measures that separate the clusters most, and the others, which are collapsed."""

    shown: list[Line]
    folded: list[Line]
    omitted: int
    clusters_across: bool
    """Whether the clusters are the grid's columns. Many clusters fit a page only as its rows."""
    in_time_order: bool = False


def main_heatmap(outcome: Outcome) -> Heatmap:
    """The heatmap of the columns that formed the clusters. The periods of a trend keep their order.

    Of more periods than fit, it shows some at even steps.
    """
    profiles, k = outcome.explanation.profiles, len(outcome.explanation.names)
    if not any(shape.by == "trend" for shape in outcome.model.preprocessor.shapes):
        return heatmap(profiles, k)
    derived = {cells.name for cells in outcome.explanation.derived}
    periods = [profile for profile in profiles if profile.measure.column in derived]
    most = MAX_PERIODS if k <= MAX_ACROSS else MAX_PERIODS_ACROSS
    kept = periods[:: -(-len(periods) // most) or 1]
    kept += [profile for profile in profiles if profile.measure.column not in derived][:MAX_ACROSS]
    return Heatmap(_lines(kept), [], len(profiles) - len(kept), k <= MAX_ACROSS, True)


def heatmap(profiles: list[Profile], k: int) -> Heatmap:
    """Lay out the profiles, the strongest first, with the levels of a category together."""
    clusters_across = k <= MAX_ACROSS
    count = SHOWN if clusters_across else MAX_ACROSS
    if clusters_across and len(profiles) <= count + 5:
        count = len(profiles)
    ranked = sorted(profiles, key=lambda profile: -profile.explained * (1 - profile.blank.mean()))
    kept = ranked[: max(MAX_CELLS // min(k, MAX_DOWN), count)]
    shown, folded = _lines(kept[:count]), _lines(kept[count:])
    return Heatmap(shown, folded, len(ranked) - len(kept), clusters_across)


def heatmap_chart(grid: Heatmap, labels: list[str]) -> Chart:
    """The shown part of the heatmap as a chart, for export. The page has it as a table."""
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
    across, down = ("group", "measure") if grid.clusters_across else ("measure", "group")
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
        by_column[profile.measure.column].append(heat_line(profile))
    return [line for lines in by_column.values() for line in lines]


def heat_line(profile: Profile) -> Line:
    """One measure's cells."""
    column, level = profile.measure.column, profile.measure.level
    effects = profile.effects[:MAX_DOWN]
    shades = np.searchsorted(HEAT_STEPS, effects).tolist()
    cells = [
        Cell(profile.show(mean), shade, f"{effect:+z.1f}")
        for mean, shade, effect in zip(profile.means.tolist(), shades, effects, strict=False)
    ]
    label = clip(column, 140) + ("" if level is None else f": {clip(level, 50)}")
    return Line(label, profile.show(profile.overall), cells, profile.measure.label)
