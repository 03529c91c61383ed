"""A scatter plot of rows, with clusters marked by colour, shape and number."""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Floats, Ints
from covey.explain.measures import safe_divide
from covey.report.charts.chart import (
    COLOURS,
    INK,
    SHAPES,
    TOOLTIP,
    Chart,
    Spec,
    category,
    chart,
    quantity,
)

HEIGHT = 460
LETTER, LINE = 5.8, 11
"""The width of a letter and the height of a line of the texts beside points, in pixels."""
MAX_NUMBERS = 150


@dataclass(frozen=True)
class Plane:
    """Two-dimensional points with their clusters and axis titles."""

    points: Floats
    clusters: Ints
    centres: Floats
    """Where each cluster's number goes."""
    axes: list[str]
    own_units: bool
    """Whether the numbers along the axes mean anything to a reader."""


def scatter_chart(
    title: str,
    caption: str,
    plane: Plane,
    *,
    tips: list[str],
    texts: list[str],
    labels: list[str],
    colours: list[str],
) -> Chart:
    """A scatter plot. `tips` show on hover, and any `texts` are printed where there is room."""
    axis = {"labels": plane.own_units, "ticks": plane.own_units, "tickCount": 6}
    scale = {"zero": False, "nice": False, "padding": 24}
    encoding = {
        field: quantity(field, name, scale=scale, axis=axis)
        for field, name in zip("xy", plane.axes, strict=True)
    }
    layers = [point_layer(plane, tips, labels, colours)]
    if texts:
        layers.append(_texts(plane.points, texts))
    else:
        layers += number_layers(plane.centres)
    return chart("scatter", title, caption, HEIGHT, encoding=encoding, layer=layers)


def legend_for(labels: list[str]) -> Spec | None:
    """A legend, unless clusters share colours."""
    is_clear = len(labels) <= len(COLOURS)
    return {"orient": "bottom", "direction": "vertical", "symbolSize": 90} if is_clear else None


def point_layer(plane: Plane, tips: list[str], labels: list[str], colours: list[str]) -> Spec:
    """The rows, with their coordinates in the fields "x" and "y"."""
    # Columns, not records: the field names would otherwise be repeated for every row.
    x, y = ([float(f"{value:.9g}") for value in axis] for axis in plane.points.T.tolist())
    rows = {"x": x, "y": y, "group": plane.clusters.tolist(), "about": tips}
    names = [{"group": cluster, "label": label} for cluster, label in enumerate(labels)]
    legend = legend_for(labels)
    shapes = [SHAPES[cluster % len(SHAPES)] for cluster in range(len(labels))]

    def by_cluster(looks: list[str]) -> Spec:
        return category("label", scale={"domain": labels, "range": looks}, legend=legend)

    return {
        "data": {"values": [rows]},
        "transform": [
            {"flatten": list(rows)},
            {
                "lookup": "group",
                "from": {"data": {"values": names}, "key": "group", "fields": ["label"]},
            },
            {"calculate": "datum.about + '\\n' + datum.label", "as": "tip"},
        ],
        "mark": {
            "type": "point",
            "filled": True,
            "size": float(np.clip(30_000 / len(x), 24, 90)),
            "opacity": 0.85 if len(x) < 500 else 0.65,
        },
        "encoding": {"color": by_cluster(colours), "shape": by_cluster(shapes), "tooltip": TOOLTIP},
    }


def number_layers(centres: Floats) -> list[Spec]:
    """Each cluster's number on a white halo, for readers who cannot go by colour."""
    numbered = enumerate(centres[:MAX_NUMBERS].tolist())
    values = [{"group": cluster, "x": x, "y": y} for cluster, (x, y) in numbered if np.isfinite(x)]
    layer = {"data": {"values": values}, "encoding": {"text": {"field": "group"}}}
    mark = {"type": "text", "fontWeight": "bold", "fontSize": 16 if len(values) <= 20 else 12}
    halo = {"stroke": "white", "strokeWidth": 4, "strokeJoin": "round"}
    return [layer | {"mark": mark | halo}, layer | {"mark": mark | {"color": INK}}]


def _texts(points: Floats, texts: list[str]) -> Spec:
    """The layer of point labels. Each shows only if the chart is wide enough for no overlap."""
    x, y = safe_divide(points - points.min(axis=0), np.ptp(points, axis=0)).T
    reach = np.array([len(text) for text in texts]) * LETTER / 2
    needs = np.zeros(len(texts))
    for at in range(len(texts)):
        level = abs(y[:at] - y[at]) * (HEIGHT - 48) < LINE
        widths = (reach[:at] + reach[at]) / np.maximum(abs(x[:at] - x[at]), 1e-6) + 48
        # A text that needs even more room than this pair does is hidden while they would touch.
        needs[at] = widths[level & (needs[:at] < np.minimum(widths, 1000))].max(initial=0)
    values = [
        {"x": x, "y": y, "text": text, "needs": round(need)}
        for (x, y), text, need in zip(points.tolist(), texts, needs, strict=True)
    ]
    shown = {"condition": {"test": "datum.needs <= width", "field": "text"}, "value": ""}
    return {
        "data": {"values": values},
        "mark": {"type": "text", "dy": -11, "fontSize": 10},
        "encoding": {"text": shown},
    }
