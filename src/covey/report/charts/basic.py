"""Bar charts, curves, nested pies and the silhouette plot."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats
from covey.explain.wording import listing, number
from covey.report.charts.chart import (
    ACCENT,
    MUTED,
    OWN_COLOUR,
    TOOLTIP,
    Chart,
    category,
    chart,
    ink_on,
    quantity,
)
from covey.selection.base import Curve

# Curves
MARKED = "#d55e00"
MAX_DOTS = 40

# Nested pies
_RADIUS = 165
_HOLE = 0.2
_ROOM_FOR_A_LABEL = 26  # Pixels along the ring.

# Silhouette plots
POINTS = 1200
MAX_NUMBERS = 60
GAP = 0.25
"""The total height of the gaps between clusters, where the clusters take 1."""


class Bar(NamedTuple):
    """One bar. Its `label` differs from every other's."""

    label: str
    value: float
    text: str
    colour: str = ACCENT


def bar_chart(key: str, title: str, caption: str, bars: Sequence[Bar], full: float = 0) -> Chart:
    """A horizontal bar chart from zero, on a scale that reaches at least `full`."""
    values = [bar._asdict() | {"tip": f"{bar.label}\n{bar.text}"} for bar in bars]
    reach = max(full, *(bar.value for bar in bars)) or 1.0
    return chart(
        key,
        title,
        caption,
        height=len(bars) * (24 if len(bars) <= 20 else 16),
        padding={"left": 2, "top": 4, "right": 24, "bottom": 4},
        data={"values": values},
        encoding={
            "y": category("label", scale={"paddingInner": 0.25}, axis={"domain": False}),
            # Stacking would use the labels as keys of an object, and fail on "constructor".
            "x": quantity(
                "value", axis=None, stack=None, scale={"domain": [0, reach], "nice": False}
            ),
            "tooltip": TOOLTIP,
        },
        layer=[
            {"mark": {"type": "bar", "cornerRadiusEnd": 2}, "encoding": {"color": OWN_COLOUR}},
            {
                "mark": {"type": "text", "align": "left", "dx": 5},
                "encoding": {"text": {"field": "text"}},
            },
        ],
    )


def curve_chart(key: str, curve: Curve) -> Chart:
    """A line chart with its marked points labelled. Points that are not finite are left out."""
    values = [
        {
            "x": int(x),
            "y": float(y),
            "call": listing([name for name, at in curve.marks.items() if at == x]),
            "tip": f"{curve.x_label}: {x}\n{curve.y_label}: {number(y)}",
        }
        for x, y in zip(curve.x, curve.y, strict=True)
        if math.isfinite(y)
    ]
    called = [{"filter": "datum.call != ''"}]
    # Vega's own "tickMinStep" lets halves through on a short axis.
    x_axis = {"format": "d", "tickCount": min(max(len(values) - 1, 1), 10), "grid": False}
    dots = {"color": ACCENT, "size": 30 if len(values) <= MAX_DOTS else 0}
    return chart(
        key,
        curve.title,
        "",
        height=190,
        data={"values": values},
        encoding={
            "x": quantity(
                "x", curve.x_label, axis=x_axis, scale={"zero": False, "nice": False, "padding": 16}
            ),
            "y": quantity(
                "y", curve.y_label, axis={"tickCount": 5}, scale={"zero": False, "padding": 22}
            ),
            "tooltip": TOOLTIP,
        },
        layer=[
            {"mark": {"type": "line", "color": ACCENT, "point": dots}},
            {"transform": called, "mark": {"type": "point", "color": MARKED, "size": 160}},
            {
                "transform": called,
                "mark": {"type": "text", "dy": -16, "color": MARKED, "fontWeight": "bold"},
                "encoding": {"text": {"field": "call"}},
            },
        ],
    )


class Slice(NamedTuple):
    """One part of a ring."""

    size: int
    label: str
    tip: str
    colour: str


def nested_pie(key: str, title: str, caption: str, rings: Sequence[Sequence[Slice]]) -> Chart:
    """A sunburst chart: rings from the centre outward, each clockwise from the top."""
    values, thickness = [], _RADIUS * (1 - _HOLE) / len(rings)
    for depth, ring in enumerate(rings):
        inner, start = _RADIUS * _HOLE + depth * thickness, 0.0
        radii = {"inner": inner, "mid": inner + thickness / 2, "outer": inner + thickness}
        per_row = math.tau / sum(part.size for part in ring)
        for part in ring:
            angle = part.size * per_row
            angles = {"start": start, "centre": start + angle / 2, "end": start + angle}
            label = part.label if angle * radii["mid"] >= _ROOM_FOR_A_LABEL else ""
            looks = {"colour": part.colour, "ink": ink_on(part.colour), "label": label}
            values.append(radii | angles | looks | {"tip": part.tip})
            start += angle

    def raw(field: str) -> dict[str, object]:
        return {"field": field, "type": "quantitative", "scale": None, "stack": None}

    arcs = {"theta": raw("start"), "theta2": {"field": "end"}, "color": OWN_COLOUR}
    arcs |= {"radius": raw("outer"), "radius2": {"field": "inner"}, "tooltip": TOOLTIP}
    texts = {"theta": raw("centre"), "radius": raw("mid"), "text": {"field": "label"}}
    texts["color"] = OWN_COLOUR | {"field": "ink"}
    return chart(
        key,
        title,
        caption,
        height=2 * _RADIUS + 10,
        data={"values": values},
        layer=[
            {"mark": {"type": "arc", "stroke": "white", "strokeWidth": 1}, "encoding": arcs},
            {"mark": {"type": "text", "fontSize": 11}, "encoding": texts},
        ],
    )


def silhouette_chart(
    clusters: list[Floats], shares: Floats, labels: list[str], colours: list[str], mean: float
) -> Chart:
    """The silhouette plot of Rousseeuw, "Silhouettes: a graphical aid" (1987).

    `clusters` holds the silhouettes of each cluster's rows, which are drawn from their quantiles.
    """
    k = len(clusters)
    heights = np.maximum(shares, 0.4 / k)
    tops = np.cumsum(heights + GAP / k) - heights
    steps = np.linspace(0, 1, int(np.clip(POINTS // k, 4, 60)))
    outlines, numbers = [], []
    for cluster, widths in enumerate(clusters):
        if len(widths) == 0:
            continue
        outlines.append(
            {
                "group": cluster,
                "colour": colours[cluster],
                "tip": f"{labels[cluster]}\nMedian silhouette {np.median(widths):.2f}",
                "x": np.quantile(widths, 1 - steps).round(3).tolist(),
                "y": (tops[cluster] + heights[cluster] * steps).round(5).tolist(),
            }
        )
        numbers.append({"group": cluster, "y": tops[cluster] + heights[cluster] / 2})
    x = quantity("x", "Silhouette", stack=None, scale={"domainMax": 1}, axis={"tickCount": 6})
    y = quantity("y", axis=None, scale={"reverse": True, "nice": False})
    return chart(
        "silhouettes",
        "How well each row fits",
        "Rows sorted by silhouette. Near 1, a row is far closer to its own than to any others; "
        "below 0, it is closer to others. The dashed line is the mean.",
        height=int(np.clip(14 * k, 200, 800)),
        layer=[
            {
                "data": {"values": outlines},
                "transform": [{"flatten": ["x", "y"]}],
                "mark": {"type": "area", "orient": "horizontal"},
                "encoding": {
                    "x": x,
                    "y": y,
                    "color": OWN_COLOUR,
                    "detail": {"field": "group"},
                    "tooltip": TOOLTIP,
                },
            },
            {
                "data": {"values": numbers[:: k // MAX_NUMBERS + 1]},
                "mark": {"type": "text", "align": "right", "x": -6, "fontSize": 11},
                "encoding": {"y": y, "text": {"field": "group"}},
            },
            {
                "data": {"values": [{"x": float(np.nan_to_num(mean))}]},
                "mark": {"type": "rule", "color": MUTED, "strokeDash": [4, 3]},
                "encoding": {"x": x},
            },
        ],
    )
