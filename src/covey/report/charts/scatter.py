"""Rows as points, marked by colour, shape and the number of their group."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.report.charts.chart import INK, TOOLTIP, Chart, Spec, category, chart, quantity
from covey.report.charts.palette import COLOURS, SHAPES


def scatter_chart(
    title: str,
    caption: str,
    *,
    points: Floats,
    groups: Ints,
    tips: list[str],
    texts: list[str],
    centres: Floats,
    axes: list[str],
    ticks: bool,
    labels: list[str],
    colours: list[str],
) -> Chart:
    """`tips` show on hover; `texts`, if there are any, are printed beside the points."""
    x, y = ([float(f"{value:.7g}") for value in axis] for axis in points.T.tolist())
    rows = {"x": x, "y": y, "group": groups.tolist(), "about": tips, "text": texts or [""] * len(x)}
    legend: Spec | None = None
    if len(labels) <= len(COLOURS):
        legend = {"orient": "bottom", "direction": "vertical", "symbolSize": 90}
    shapes = [SHAPES[group % len(SHAPES)] for group in range(len(labels))]
    place = {
        field: quantity(
            field,
            title,
            scale={"zero": False, "nice": False, "padding": 24},
            axis={"labels": ticks, "ticks": ticks, "tickCount": 6},
        )
        for field, title in zip("xy", axes, strict=True)
    }
    names = [{"group": group, "label": label} for group, label in enumerate(labels)]
    middles = [{"group": group, "x": x, "y": y} for group, (x, y) in enumerate(centres.tolist())]
    numbers = {"data": {"values": middles}, "encoding": {"text": {"field": "group"}}}
    bold = {"type": "text", "fontWeight": "bold", "fontSize": 16 if legend else 12, "tooltip": None}
    return chart(
        "map",
        title,
        caption,
        height=460,
        # Columns, not records: the field names would otherwise be repeated for every row.
        data={"values": [rows]},
        transform=[
            {"flatten": list(rows)},
            {
                "lookup": "group",
                "from": {"data": {"values": names}, "key": "group", "fields": ["label"]},
            },
            {"calculate": "datum.about + '\\n' + datum.label", "as": "tip"},
        ],
        encoding=place,
        layer=[
            {
                "mark": {
                    "type": "point",
                    "filled": True,
                    "size": float(np.clip(25_000 / len(x), 16, 90)),
                    "opacity": 0.85 if len(x) < 500 else 0.6,
                },
                "encoding": {
                    "color": category(
                        "label", scale={"domain": labels, "range": colours}, legend=legend
                    ),
                    "shape": category(
                        "label", scale={"domain": labels, "range": shapes}, legend=legend
                    ),
                    "tooltip": TOOLTIP,
                },
            },
            {
                "transform": [{"filter": "datum.text != ''"}],
                "mark": {"type": "text", "dy": -11, "fontSize": 10},
                "encoding": {"text": {"field": "text"}},
            },
            numbers | {"mark": bold | {"stroke": "white", "strokeWidth": 4, "strokeJoin": "round"}},
            numbers | {"mark": bold | {"color": INK}},
        ],
    )
