"""Maps, north up: regions in their clusters' colours, and rows at their places.

Covey projects the coordinates itself (equirectangular, true at the middle latitude), and Vega only
scales them. So a map can run across the date line, or take outlines that are projected already.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from covey.arrays import Floats
from covey.explain.regions import Region
from covey.explain.wording import clip
from covey.io.outlines import Polygon
from covey.report.charts.chart import MUTED, TOOLTIP, WIDTH, Chart, Spec, category, chart, ink_on
from covey.report.charts.scatter import LETTER, LINE, Plane, legend_for, number_layers, point_layer
from covey.report.outlines import signed_area
from covey.table.positions import LATITUDE, LONGITUDE, show_degrees

MAX_LABELLED = 150
MAX_HOVERED = 3500
PALE_BELOW = 0.5
NO_ROWS, _GREY, _PALE = "No rows", "#e4e8ec", 0.5
_UNITS = 9999
"""The length of a map's longer side, in the whole numbers of its specification."""
_HEIGHTS = 280, 560
_AIR = 4
"""The pixels that a region's label keeps free, to left and right together."""
_GRID_STEPS = [
    *(step * 10.0**power for power in range(-5, 1) for step in (1, 2, 5)),
    10,
    20,
    30,
    60,
]
_AT = {"longitude": {"field": "x"}, "latitude": {"field": "y"}}


@dataclass(frozen=True)
class _Frame:
    """The part of the world that a map shows."""

    low: Floats
    high: Floats
    scale: Floats

    @classmethod
    def around(cls, points: Floats, in_degrees: bool, margin: float) -> "_Frame":
        low, high = points.min(axis=0), points.max(axis=0)
        middle = np.radians((low[1] + high[1]) / 2)
        lengths = np.array([max(np.cos(middle), 0.05) if in_degrees else 1.0, 1.0])
        extent = (high - low) * lengths
        longest = extent.max() or 1.0
        room = (margin * longest + (longest / 4 - extent).clip(0) / 2) / lengths
        low, high = low - room, high + room
        return cls(low, high, lengths * _UNITS / ((high - low) * lengths).max())

    def placed(self, points: Floats) -> Floats:
        return np.rint((points - self.low) * self.scale).astype(int)

    @property
    def zoom(self) -> str:
        """The Vega expression for the pixels in a unit."""
        across, up = self.placed(self.high)
        return f"min(width / {across}, height / {up})"

    def chart(self, key: str, title: str, caption: str, layers: list[Spec]) -> Chart:
        (across, up), zoom = self.placed(self.high), self.zoom
        shift = f"[(width - {across} * {zoom}) / 2, (height + {up} * {zoom}) / 2]"
        projection = {"type": "identity", "reflectY": True}
        projection |= {"scale": {"expr": zoom}, "translate": {"expr": shift}}
        height = round(np.clip(WIDTH * up / across, *_HEIGHTS))
        return chart(key, title, caption, height, projection=projection, layer=layers)

    def geometry(self, polygons: list[Polygon]) -> Spec:
        rings = [[self.placed(np.vstack([r, r[:1]])).tolist() for r in each] for each in polygons]
        return {"type": "MultiPolygon", "coordinates": rings}


def region_chart(
    title: str,
    caption: str,
    regions: list[Region],
    *,
    in_degrees: bool,
    tips: list[str],
    labels: list[str],
    colours: list[str],
) -> Chart:
    """A choropleth map. A region is pale if its cluster is no majority there."""
    frame = _Frame.around(corners(regions), in_degrees, margin=0.005)
    if len(regions) > MAX_HOVERED:
        regions, tips = _merged(regions), []
    values = [
        frame.geometry(region.polygons)
        | {"group": region.cluster, "pale": int(_is_pale(region)), "about": about}
        for region, about in zip(regions, tips or [""] * len(regions), strict=True)
    ]
    looks = dict(zip(labels, colours, strict=True))
    if any(region.cluster < 0 for region in regions):
        looks[NO_ROWS] = _GREY
    names = [{"group": c, "label": label} for c, label in [*enumerate(labels), (-1, NO_ROWS)]]
    lookup = {"data": {"values": names}, "key": "group", "fields": ["label"]}
    scale = {"domain": list(looks), "range": list(looks.values())}
    layer = {
        "data": {"values": values},
        "transform": [
            {"lookup": "group", "from": lookup},
            {"calculate": "trim(datum.about + '\\n' + datum.label)", "as": "tip"},
        ],
        "mark": _outlined(len(regions) if tips else MAX_HOVERED),
        "encoding": {
            "color": category("label", scale=scale, legend=legend_for(labels)),
            "fillOpacity": {"condition": {"test": "datum.pale", "value": _PALE}, "value": 1},
            "tooltip": TOOLTIP,
        },
    }
    texts = [_names(frame, regions, colours)] if 0 < len(tips) <= MAX_LABELLED else []
    return frame.chart("map", title, caption, [layer, *texts])


def place_chart(
    key: str,
    title: str,
    caption: str,
    plane: Plane,
    *,
    land: list[Region],
    tips: list[str],
    labels: list[str],
    colours: list[str],
) -> Chart:
    """Points by longitude and latitude, on lines of degrees and any outlines of `land`."""
    frame = _Frame.around(np.vstack([plane.points, corners(land)]), in_degrees=True, margin=0.06)
    layers = _graticule(frame)
    if land:
        shapes = frame.geometry([polygon for region in land for polygon in region.polygons])
        mark = _outlined(len(land)) | {"fill": _GREY}
        layers.insert(0, {"data": {"values": [shapes]}, "mark": mark})
    plane = replace(plane, points=frame.placed(plane.points))
    centres = np.rint((plane.centres - frame.low) * frame.scale)
    marks = [point_layer(plane, tips, labels, colours), *number_layers(centres)]
    layers += [mark | {"encoding": mark["encoding"] | _AT} for mark in marks]
    return frame.chart(key, title, caption, layers)


def corners(regions: list[Region]) -> Floats:
    """The points of the regions' outer rings."""
    rings = (polygon[0] for region in regions for polygon in region.polygons)
    return np.concatenate([np.empty((0, 2)), *rings])


def _is_pale(region: Region) -> bool:
    return region.rows > 0 and region.share <= PALE_BELOW


def _outlined(count: int) -> Spec:
    width = 0.8 if count <= MAX_LABELLED else 0.25
    return {"type": "geoshape", "stroke": "white", "strokeWidth": width, "strokeJoin": "round"}


def _merged(regions: list[Region]) -> list[Region]:
    """One region for all that look the same."""
    merged: dict[tuple[int, bool], Region] = {}
    for region in regions:
        first = merged.setdefault((region.cluster, _is_pale(region)), region._replace(polygons=[]))
        first.polygons.extend(region.polygons)
    return list(merged.values())


def _names(frame: _Frame, regions: list[Region], colours: list[str]) -> Spec:
    """Each region's cluster number and name, as far as there is room at the map's size."""
    regions = [region for region in regions if region.rows]
    largest = (max(each.polygons, key=lambda p: abs(signed_area(p[0]))) for each in regions)
    spans = np.array([_widest_span(list(map(frame.placed, each))) for each in largest])
    # A code would pass for a cluster's number.
    names = ["" if region.name.isdecimal() else clip(region.name, 18) for region in regions]
    zooms = _least_zooms(spans, [str(region.cluster) for region in regions], names)
    values = [
        {"x": x, "y": y, "numbered": numbered, "named": named, "name": name, "group": each.cluster}
        | {"ink": "#000" if _is_pale(each) else ink_on(colours[each.cluster])}
        for each, name, (x, y, _), (numbered, named) in zip(
            regions, names, spans.tolist(), zooms.round(4).tolist(), strict=True
        )
    ]
    is_named = f"datum.name && {frame.zoom} >= datum.named"
    text = f"{is_named} ? [datum.name, '' + datum.group] : '' + datum.group"
    return {
        "data": {"values": values},
        "transform": [
            {"filter": f"{frame.zoom} >= datum.numbered"},
            {"calculate": text, "as": "text"},
        ],
        "mark": {
            "type": "text",
            "fontSize": 10,
            "lineHeight": LINE,
            "dy": {"expr": "isArray(datum.text) ? -5 : 0"},
            "fill": {"expr": "datum.ink"},
        },
        "encoding": _AT | {"text": {"field": "text"}},
    }


def _least_zooms(spans: Floats, numbers: list[str], names: list[str]) -> Floats:
    """The zoom from which each region shows its number, and that from which it shows its name.

    A label must fit its region's span, and touch no other. The narrower region gives way.
    """
    rooms, apart = spans[:, 2].clip(1), abs(spans[:, None, :2] - spans[:, :2]).clip(1)
    apart[np.diag_indices(len(spans))] = np.inf
    ranks = rooms.argsort().argsort()
    yields = ranks[:, None] < ranks
    short = np.array([[len(number) * LETTER + _AIR, LINE + 2] for number in numbers])
    long = np.maximum(short, [[len(name) * LETTER + _AIR, 2 * LINE + 2] for name in names])

    def clear_of(own: Floats, others: Floats) -> Floats:
        return ((own[:, None] + others) / 2 / apart).min(axis=2)

    numbered = np.maximum(short[:, 0] / rooms, (clear_of(short, short) * yields).max(axis=1))
    neighbours = np.where(yields, clear_of(long, long), clear_of(long, short))
    return np.column_stack([numbered, np.maximum(long[:, 0] / rooms, neighbours.max(axis=1))])


def _widest_span(polygon: Polygon) -> tuple[float, float, float]:
    """The middle and the length of a long level line inside a polygon, near half its height."""
    starts = np.concatenate(polygon)
    ends = np.concatenate([np.roll(ring, -1, axis=0) for ring in polygon])
    low, high = starts[:, 1].min(), starts[:, 1].max()
    spans = [(0.0, float(starts[0, 0]), float(low), 0.0)]
    for part in (0.3, 0.4, 0.5, 0.6, 0.7):
        y = round(low + part * (high - low)) + 0.5
        a, b = (each[(starts[:, 1] < y) != (ends[:, 1] < y)] for each in (starts, ends))
        crossings = np.sort(a[:, 0] + (b - a)[:, 0] * (y - a[:, 1]) / (b - a)[:, 1])
        for west, east in crossings.reshape(-1, 2).round().tolist():
            spans.append(
                ((east - west) * (1 - 2 * abs(part - 0.5)), (west + east) / 2, y, east - west)
            )
    return max(spans)[1:]


def _graticule(frame: _Frame) -> list[Spec]:
    """Lines of longitude and latitude, with their degrees along the bottom and the left."""
    wanted = (frame.high - frame.low).max() / 8
    step = next((each for each in _GRID_STEPS if each >= wanted), _GRID_STEPS[-1])
    digits = max(-int(np.floor(np.log10(step) + 1e-9)), 0)
    lines: list[Any] = []
    layers = []
    for axis, kind in enumerate((LONGITUDE, LATITUDE)):
        ticks = step * np.arange(np.ceil(frame.low[axis] / step), frame.high[axis] / step)
        texts = []
        for tick in ticks[abs(ticks) <= (90 if axis else np.inf)].tolist():
            ends = np.array([frame.low, frame.high])
            ends[:, axis] = tick
            lines.append(frame.placed(ends).tolist())
            x, y = lines[-1][0]
            if x + y > _UNITS / 15:  # In the corner, two texts would meet.
                texts.append({"x": x, "y": y, "text": show_degrees(tick, kind, digits)})
        mark = {"type": "text", "color": MUTED, "fontSize": 10, "baseline": "bottom"}
        mark |= {"align": "left", "dx": 2, "dy": -1}
        encoding = _AT | {"text": {"field": "text"}}
        layers.append({"data": {"values": texts}, "mark": mark, "encoding": encoding})
    grid = {"type": "MultiLineString", "coordinates": lines}
    mark = {"type": "geoshape", "filled": False, "stroke": "#d5dbe1", "strokeWidth": 0.6}
    return [{"data": {"values": [grid]}, "mark": mark}, *layers]
