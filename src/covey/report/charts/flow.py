"""An alluvial chart: the same rows in several partitions, side by side."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.report.charts.chart import INK, OWN_COLOUR, TOOLTIP, Chart, Spec, chart, quantity
from covey.table.messages import counted

GAPS = 0.22
"""The height between the parts of a stage, all together, where the rows take 1."""
THINNEST = 0.001
MOST_RIBBONS = 300


class Partition(NamedTuple):
    """One partition of the rows."""

    title: str
    labels: Ints
    """Each row's part; -1 where the row is absent."""
    tints: Ints
    """Each row's group, whose colour it takes on the way to the next stage."""
    numbered: bool = False
    """Whether each part is one group, and shows its number."""


def flow_chart(
    key: str,
    title: str,
    caption: str,
    stages: Sequence[Partition],
    names: Sequence[str],
    colours: Sequence[str],
) -> Chart:
    """Parts are stacked in the order of their labels. `names` and `colours` go by tint."""
    tops = [_tops(stage.labels) for stage in stages]
    ribbons = [
        ribbon
        for at, (before, after) in enumerate(pairwise(stages))
        for ribbon in _ribbons(at, before, after, tops[at : at + 2], names, colours)
    ]
    parts = [part for at, stage in enumerate(stages) for part in _parts(at, stage, tops[at])]
    headings = [{"x": at, "text": stage.title} for at, stage in enumerate(stages)]
    x = quantity("x", axis=None, scale={"nice": False, "padding": 24, "zero": False})
    span = {
        "x": x,
        "y": quantity("y", axis=None, scale={"reverse": True, "nice": False}),
        "y2": {"field": "y2"},
        "tooltip": TOOLTIP,
    }
    return chart(
        key,
        title,
        caption,
        height=int(np.clip(12 * max(map(len, tops)), 260, 700)),
        layer=[
            {
                "data": {"values": [each | {"id": at} for at, each in enumerate(ribbons)]},
                "transform": [{"flatten": ["x", "y", "y2"]}],
                "mark": {"type": "area", "interpolate": "basis", "opacity": 0.7},
                "encoding": span | {"color": OWN_COLOUR, "detail": {"field": "id"}},
            },
            {
                "data": {"values": parts},
                "mark": {"type": "rule", "strokeWidth": 6, "color": INK},
                "encoding": span,
            },
            {
                "data": {"values": parts},
                "transform": [{"calculate": "(datum.y + datum.y2) / 2", "as": "y"}],
                "mark": {"type": "text", "align": "right", "dx": -7, "fontWeight": "bold"},
                "encoding": {"x": x, "y": span["y"], "text": {"field": "number"}},
            },
            {
                "data": {"values": headings},
                "mark": {"type": "text", "y": -12},
                "encoding": {"x": x, "text": {"field": "text"}},
            },
        ],
    )


def _tops(labels: Ints) -> Floats:
    heights = np.bincount(labels[labels >= 0], minlength=1) / len(labels)
    steps = heights + GAPS / max(int(np.count_nonzero(heights)) - 1, 1) * (heights > 0)
    return np.cumsum(steps) - steps


def _parts(at: int, stage: Partition, tops: Floats) -> list[Spec]:
    found = np.unique(stage.labels, return_index=True, return_counts=True)
    return [
        {
            "x": at,
            "y": float(tops[part]),
            "y2": float(tops[part] + size / len(stage.labels)),
            "tip": counted(size, "row"),
            "number": str(stage.tints[first]) if stage.numbered else "",
        }
        for part, first, size in zip(*found, strict=True)
        if part >= 0
    ]


def _ribbons(
    at: int,
    before: Partition,
    after: Partition,
    tops: list[Floats],
    names: Sequence[str],
    colours: Sequence[str],
) -> list[Spec]:
    """One for each tint that passes from a part of one stage to a part of the next."""
    present = (before.labels >= 0) & (after.labels >= 0)
    shape = (len(tops[0]), len(tops[1]), len(colours))
    paths = (before.labels[present], after.labels[present], before.tints[present])
    codes, counts = np.unique(np.ravel_multi_index(paths, shape), return_counts=True)
    sources, targets, tints = np.unravel_index(codes, shape)
    heights = counts / len(present)
    starts, ends = _stacked(sources, heights, tops[0]), _stacked(targets, heights, tops[1])
    return [
        {
            "x": [at, at + 0.4, at + 0.6, at + 1],
            "y": np.repeat([starts[one], ends[one]], 2).round(4).tolist(),
            "y2": (np.repeat([starts[one], ends[one]], 2) + heights[one]).round(4).tolist(),
            "colour": colours[tints[one]],
            "tip": f"{names[tints[one]]}\n{counted(counts[one], 'row')}",
        }
        for one in np.argsort(-counts, kind="stable")[:MOST_RIBBONS]
        if heights[one] >= THINNEST
    ]


def _stacked(parts: Ints, heights: Floats, tops: Floats) -> Floats:
    """Where each ribbon meets its part, below those that come before it."""
    reached, found = tops.copy(), np.empty(len(parts))
    for ribbon, part in enumerate(parts):
        found[ribbon] = reached[part]
        reached[part] += heights[ribbon]
    return found
