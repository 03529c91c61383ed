"""The `Chart` type, the palettes and the style that all charts share.

Users' text goes into a specification only as a data value or a title. Vega-Lite builds expressions
from field names and tooltip titles, so those are always Covey's own.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey.arrays import Floats

# Okabe and Ito's palette, with four of Paul Tol's muted colours in place of its yellow and black,
# and a violet and a brown.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#999933", "#882255", "#8c5fe0", "#5c3a1e", "#8c96a3"),
)
SHAPES = ("circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left")
HEAT = (
    *("#2f6fae", "#6ba3d0", "#abcde6", "#dfecf5"),
    "#fbfbfa",
    *("#fdebd5", "#fbc990", "#f09d4b", "#b85400"),
)
"""The heatmap's diverging palette, from far below the overall mean to far above it."""
HEAT_STEPS = (-1.6, -1.0, -0.5, -0.2, 0.2, 0.5, 1.0, 1.6)
"""The effect sizes at which one of those colours gives way to the next."""

Spec = dict[str, Any]

WIDTH = 720
INK = "#1d2733"
MUTED = "#5b6775"
ACCENT = "#2a6fb0"
TOOLTIP = {"field": "tip"}
OWN_COLOUR = {"field": "colour", "type": "nominal", "scale": None}

# XML cannot hold these, and vl-convert aborts the whole process when it measures one.
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_CONFIG = {
    "aria": False,  # The figure carries the description.
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelColor": MUTED,
        "labelFontSize": 12,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "gridColor": "#e9edf1",
        "domainColor": "#c5ccd4",
        "tickColor": "#c5ccd4",
    },
    "axisYBand": {"labelLimit": 340, "labelColor": INK, "ticks": False, "labelPadding": 6},
    "legend": {"labelFontSize": 12, "labelLimit": 340, "labelColor": INK, "symbolOpacity": 1},
    "text": {"color": INK, "fontSize": 12},
    "title": {"anchor": "start", "color": INK, "fontSize": 15, "offset": 12},
}


def cluster_colours(centres: Floats) -> list[str]:
    """A colour for each cluster. Where they run out, clusters that share one lie far apart."""
    chosen = list(range(min(len(centres), len(COLOURS))))
    for cluster in range(len(chosen), len(centres)):
        nearest = np.full(len(COLOURS), np.inf)
        np.minimum.at(nearest, chosen, np.hypot(*(centres[:cluster] - centres[cluster]).T))
        chosen.append(int(nearest.argmax()))
    return [COLOURS[at] for at in chosen]


def ink_on(colour: str) -> str:
    """Black or white, whichever reads better on this colour."""
    light = (np.array(list(bytes.fromhex(colour[1:]))) / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    return "#000" if light > 0.2 else "#fff"


@dataclass(frozen=True)
class Chart:
    """A Vega-Lite specification with its title and caption."""

    key: str
    """Its name on the page, and that of its file when exported."""
    title: str
    caption: str
    spec: Spec


def chart(key: str, title: str, caption: str, height: int, **body: Any) -> Chart:
    """A chart in the report's style, from the data, marks and encodings in `body`."""
    frame = {
        "width": WIDTH,
        "height": height,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "background": "white",
        "config": _CONFIG,
    }
    return Chart(key, _xml_safe(title), caption, frame | _xml_safe(body))


def quantity(field: str, title: str | None = None, **more: Any) -> Spec:
    """The Vega-Lite encoding of a quantitative field."""
    return {"field": field, "type": "quantitative", "title": title, **more}


def category(field: str, **more: Any) -> Spec:
    """The Vega-Lite encoding of a nominal field, in the order of the data."""
    return {"field": field, "type": "nominal", "title": None, "sort": None, **more}


def _xml_safe(part: Any) -> Any:
    if isinstance(part, str):
        return _NOT_XML.sub("\ufffd", part)
    if isinstance(part, dict):
        return {key: _xml_safe(each) for key, each in part.items()}
    return [_xml_safe(each) for each in part] if isinstance(part, list | tuple) else part
