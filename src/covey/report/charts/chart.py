"""What every chart has in common.

Users' text goes into a specification only as a data value or a title. Vega-Lite builds expressions
from field names and tooltip titles, so those are always Covey's own.
"""

import re
from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True)
class Chart:
    """A specification and the words that go with it."""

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
    return Chart(key, _drawable(title), caption, frame | _drawable(body))


def quantity(field: str, title: str | None = None, **more: Any) -> Spec:
    """The encoding of a number."""
    return {"field": field, "type": "quantitative", "title": title, **more}


def category(field: str, **more: Any) -> Spec:
    """The encoding of a label, in the order of the data."""
    return {"field": field, "type": "nominal", "title": None, "sort": None, **more}


def _drawable(part: Any) -> Any:
    if isinstance(part, str):
        return _NOT_XML.sub("\ufffd", part)
    if isinstance(part, dict):
        return {key: _drawable(each) for key, each in part.items()}
    return [_drawable(each) for each in part] if isinstance(part, list | tuple) else part
