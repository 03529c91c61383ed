"""Horizontal bars, each with its figure at the end."""

from collections.abc import Sequence
from typing import NamedTuple

from covey.report.charts.chart import (
    ACCENT,
    OWN_COLOUR,
    TOOLTIP,
    Chart,
    category,
    chart,
    quantity,
)


class Bar(NamedTuple):
    """One bar. Its `label` differs from every other's."""

    label: str
    value: float
    text: str
    colour: str = ACCENT


def bar_chart(key: str, title: str, caption: str, bars: Sequence[Bar], full: float = 0) -> Chart:
    """Bars from zero, on a scale that reaches at least `full`."""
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
