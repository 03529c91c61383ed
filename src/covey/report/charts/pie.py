"""A pie of rings, one for each level of a tree."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from covey.report.charts.chart import OWN_COLOUR, TOOLTIP, Chart, chart
from covey.report.charts.palette import ink_on

_RADIUS = 165
_HOLE = 0.2
_ROOM_FOR_A_LABEL = 26  # Pixels along the ring.


class Slice(NamedTuple):
    """One part of a ring."""

    size: int
    label: str
    tip: str
    colour: str


def nested_pie(key: str, title: str, caption: str, rings: Sequence[Sequence[Slice]]) -> Chart:
    """Rings from the centre outward, each clockwise from the top."""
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
