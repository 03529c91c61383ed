"""The silhouette plot of Rousseeuw, "Silhouettes: a graphical aid" (1987)."""

import numpy as np

from covey.arrays import Floats
from covey.report.charts.chart import MUTED, OWN_COLOUR, TOOLTIP, Chart, chart, quantity

POINTS = 1200
MOST_NUMBERS = 60
GAP = 0.25
"""The height between groups, all together, where the groups themselves take 1."""


def silhouette_chart(
    groups: list[Floats], shares: Floats, labels: list[str], colours: list[str], mean: float
) -> Chart:
    """`groups` holds the silhouettes of each group's rows. Each is drawn from its quantiles."""
    k = len(groups)
    heights = np.maximum(shares, 0.4 / k)
    tops = np.cumsum(heights + GAP / k) - heights
    steps = np.linspace(0, 1, int(np.clip(POINTS // k, 4, 60)))
    outlines, numbers = [], []
    for group, widths in enumerate(groups):
        if len(widths) == 0:
            continue
        outlines.append(
            {
                "group": group,
                "colour": colours[group],
                "tip": f"{labels[group]}\nMedian silhouette {np.median(widths):.2f}",
                "x": np.quantile(widths, 1 - steps).round(3).tolist(),
                "y": (tops[group] + heights[group] * steps).round(5).tolist(),
            }
        )
        numbers.append({"group": group, "y": tops[group] + heights[group] / 2})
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
                "data": {"values": numbers[:: k // MOST_NUMBERS + 1]},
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
