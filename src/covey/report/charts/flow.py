"""An alluvial chart: the same rows in several partitions, side by side."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.report.charts.chart import INK, OWN_COLOUR, TOOLTIP, Chart, Spec, chart, quantity
from covey.table.messages import counted

GAPS = 0.22
"""The total height of the gaps within a partition, where the rows take 1."""
THINNEST = 0.001
MAX_RIBBONS = 300


class Partition(NamedTuple):
    """One partition of the rows."""

    title: str
    labels: Ints
    """Each row's part; -1 where the row is absent."""
    colour_labels: Ints
    """For each row, the cluster whose colour its ribbon to the next partition takes."""
    numbered: bool = False
    """Whether each part is one cluster, and shows its number."""
    first_colour: int | None = None
    """If its clusters have colours of their own, where those start. Its parts then show them."""


def flow_chart(
    key: str,
    title: str,
    caption: str,
    partitions: Sequence[Partition],
    names: Sequence[str],
    colours: Sequence[str],
) -> Chart:
    """An alluvial chart, with each partition's parts stacked in the order of their labels.

    `names` and `colours` are indexed by `Partition.colour_labels`.
    """
    tops = [_tops(partition.labels) for partition in partitions]
    ribbons = [
        ribbon
        for at, (before, after) in enumerate(pairwise(partitions))
        for ribbon in _ribbons(at, before, after, tops[at : at + 2], names, colours)
    ]
    parts = [
        part for at, each in enumerate(partitions) for part in _parts(at, each, tops[at], colours)
    ]
    headings = [{"x": at, "text": partition.title} for at, partition in enumerate(partitions)]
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
                "mark": {"type": "rule", "strokeWidth": 6},
                "encoding": span | {"color": OWN_COLOUR},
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


def in_order(labels: Ints, positions: Floats) -> Ints:
    """Renumber clusters by their rows' mean position in the last partition, so few bands cross."""
    parts = np.unique(labels, return_inverse=True)[1]
    return np.argsort(np.argsort(np.bincount(parts, positions) / np.bincount(parts)))[parts]


def _tops(labels: Ints) -> Floats:
    heights = np.bincount(labels[labels >= 0], minlength=1) / len(labels)
    steps = heights + GAPS / max(int(np.count_nonzero(heights)) - 1, 1) * (heights > 0)
    return np.cumsum(steps) - steps


def _parts(at: int, partition: Partition, tops: Floats, colours: Sequence[str]) -> list[Spec]:
    start, own = partition.first_colour, partition.colour_labels
    unique = np.unique(partition.labels, return_index=True, return_counts=True)
    return [
        {
            "x": at,
            "y": float(tops[part]),
            "y2": float(tops[part] + size / len(partition.labels)),
            "tip": counted(size, "row"),
            "number": str(own[first] - (start or 0)) if partition.numbered else "",
            "colour": INK if start is None else colours[own[first]],
        }
        for part, first, size in zip(*unique, strict=True)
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
    """A ribbon for each colour that passes from a part of `before` to a part of `after`."""
    present = (before.labels >= 0) & (after.labels >= 0)
    shape = (len(tops[0]), len(tops[1]), len(colours))
    paths = (before.labels[present], after.labels[present], before.colour_labels[present])
    codes, counts = np.unique(np.ravel_multi_index(paths, shape), return_counts=True)
    sources, targets, colour_labels = np.unravel_index(codes, shape)
    heights = counts / len(present)
    starts, ends = _stacked(sources, heights, tops[0]), _stacked(targets, heights, tops[1])
    return [
        {
            "x": [at, at + 0.4, at + 0.6, at + 1],
            "y": np.repeat([starts[one], ends[one]], 2).round(4).tolist(),
            "y2": (np.repeat([starts[one], ends[one]], 2) + heights[one]).round(4).tolist(),
            "colour": colours[colour_labels[one]],
            "tip": f"{names[colour_labels[one]]}\n{counted(counts[one], 'row')}",
        }
        for one in np.argsort(-counts, kind="stable")[:MAX_RIBBONS]
        if heights[one] >= THINNEST
    ]


def _stacked(parts: Ints, heights: Floats, tops: Floats) -> Floats:
    """Where each ribbon meets its part, below those that come before it."""
    reached, starts = tops.copy(), np.empty(len(parts))
    for ribbon, part in enumerate(parts):
        starts[ribbon] = reached[part]
        reached[part] += heights[ribbon]
    return starts
