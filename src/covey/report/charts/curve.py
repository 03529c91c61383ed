"""A score as a line, with some points called out."""

import math

from covey.explain.wording import listing, number
from covey.report.charts.chart import ACCENT, TOOLTIP, Chart, chart, quantity
from covey.search.finding import Curve

MARKED = "#d55e00"
MOST_DOTS = 40


def curve_chart(key: str, curve: Curve) -> Chart:
    """Points that are not finite are left out."""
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
    x_axis = {"format": "d", "tickMinStep": 1, "grid": False}
    dots = {"color": ACCENT, "size": 30 if len(values) <= MOST_DOTS else 0}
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
