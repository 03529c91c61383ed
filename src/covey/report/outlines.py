"""Make outlines fit to draw: unbroken across the date line, wound one way, and few in points."""

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.io.outlines import Polygon, are_degrees
from covey.table.positions import east_of, western_edge

MOST_REGIONS = 10_000
MOST_POINTS = 45_000
"""At 12 bytes each, these leave the page well under 3 MB."""

_MOST_RINGS = 3000  # Beside each region's largest.
_SPECK = 1 / 1500
"""The size, as a share of the map's, under which an island or a bend cannot be seen."""
_CLOSE_UP = 0.1
"""The share of the outlines' area under which the map closes in on the regions that have rows."""
_FAR = 0.05
"""The gap, as a share of the length of the regions with rows, past which others are left off."""


def drawable(shapes: list[list[Polygon]], has_rows: Bools) -> list[list[Polygon]]:
    """Each region's polygons as a map draws them. A region that is out of sight gets none."""
    if are_degrees(np.concatenate([polygon[0] for shape in shapes for polygon in shape])):
        shapes = _in_one_piece(shapes, has_rows)
    shown = _in_sight(np.array([_box(shape) for shape in shapes]), has_rows)
    shapes = [shape if is_shown else [] for shape, is_shown in zip(shapes, shown, strict=True)]
    low, high = _box([polygon for shape in shapes for polygon in shape])
    least = (_SPECK * (high - low).max()) ** 2
    shapes = _without_specks(shapes, least)
    rings = iter(_simplified([r for shape in shapes for p in shape for r in p], least / 8))
    return [[[_wound(next(rings), at > 0) for at in range(len(p))] for p in s] for s in shapes]


def signed_area(ring: Floats) -> float:
    """The area inside a ring, negative if it runs clockwise."""
    x, y = (ring - ring[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def _wound(ring: Floats, is_hole: bool) -> Floats:
    """An outer ring clockwise and a hole the other way, as Vega has them and RFC 7946 does not."""
    return ring if (signed_area(ring) > 0) == is_hole else ring[::-1]


def _box(polygons: list[Polygon]) -> Floats:
    points = np.concatenate([polygon[0] for polygon in polygons])
    return np.array([points.min(axis=0), points.max(axis=0)])


def _in_one_piece(shapes: list[list[Polygon]], has_rows: Bools) -> list[list[Polygon]]:
    """The shapes with their longitudes counted on from a cut that misses the regions with rows."""
    shapes = [[[_unwrapped(ring) for ring in polygon] for polygon in shape] for shape in shapes]
    wanted = [s for s, is_wanted in zip(shapes, has_rows, strict=True) if is_wanted] or shapes
    spans = np.array([_box([polygon])[:, 0] for shape in wanted for polygon in shape])
    edge = western_edge(spans[:, 0], spans[:, 1])
    return [[_moved(polygon, edge) for polygon in shape] for shape in shapes]


def _unwrapped(ring: Floats) -> Floats:
    """A ring without jumps at the date line. One round a pole is closed through the pole."""
    if np.ptp(ring[:, 0]) <= 180:
        return ring
    closed = np.vstack([ring, ring[:1]])
    longitudes = np.unwrap(closed[:, 0], period=360)
    if not np.ptp(longitudes):  # A band right round the globe, given by its corners.
        return ring
    closed[:, 0] = longitudes
    if abs(longitudes[-1] - longitudes[0]) < 180:
        return closed
    pole = np.copysign(90, ring[:, 1].mean())
    return np.vstack([closed, [[longitudes[-1], pole], [longitudes[0], pole]]])


def _moved(polygon: Polygon, edge: float) -> Polygon:
    """The polygon, moved by whole turns until its middle is east of `edge`."""
    middles = np.array([(ring[:, 0].min() + ring[:, 0].max()) / 2 for ring in polygon])
    turns = np.round((east_of(edge, middles[:1]) - middles) / 360)
    return [ring + np.array([360 * turn, 0]) for ring, turn in zip(polygon, turns, strict=True)]


def _in_sight(boxes: Floats, has_rows: Bools) -> Bools:
    """The regions with rows and those that reach them, neighbour by neighbour.

    If that is far more than has rows, only the near surroundings.
    """
    if not has_rows.any():
        return np.full(len(boxes), len(boxes) <= MOST_REGIONS)
    low, high = frame = _around(boxes[has_rows])
    length = (high - low).max()
    while np.prod(high - low) >= _CLOSE_UP * np.prod(frame[1] - frame[0]):
        gaps = np.maximum(boxes[:, 0] - frame[1], frame[0] - boxes[:, 1]).max(axis=1)
        shown = gaps <= _FAR * length
        if np.array_equal(wider := _around(boxes[shown]), frame):
            break
        frame = wider
    else:
        shown = (np.maximum(low - boxes[:, 0], boxes[:, 1] - high) <= length / 2).all(axis=1)
    return shown if shown.sum() <= MOST_REGIONS else has_rows


def _around(boxes: Floats) -> Floats:
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])


def _without_specks(shapes: list[list[Polygon]], least: float) -> list[list[Polygon]]:
    """The shapes less the smallest islands and holes. Each keeps its largest polygon."""
    areas = [[[abs(signed_area(ring)) for ring in polygon] for polygon in s] for s in shapes]
    lesser = sorted(a for own in areas for a in sorted(a for p in own for a in p)[:-1])
    least = max([least, *lesser[-_MOST_RINGS - 1 : -_MOST_RINGS]])
    return [
        [
            [
                polygon[0],
                *(hole for hole, a in zip(polygon[1:], sizes[1:], strict=True) if a > least),
            ]
            for polygon, sizes in zip(shape, own, strict=True)
            if sizes[0] > least or sizes is largest
        ]
        for shape, own in zip(shapes, areas, strict=True)
        for largest in [max(own, default=None)]
    ]


def _simplified(rings: list[Floats], least: float) -> list[Floats]:
    """Open rings of `MOST_POINTS` in all, without the bends of least area.

    That is the rule of Visvalingam and Whyatt (1993), applied to many points at a time. Only every
    other point may go in one pass, so that no long curve goes at once.
    """
    rings = [ring[:-1] if (ring[0] == ring[-1]).all() else ring for ring in rings]
    points, sizes = np.concatenate(rings), np.array(list(map(len, rings)))
    parity = idle = 0
    while idle < 2:
        ring = np.repeat(np.arange(len(sizes)), sizes)
        place = np.arange(len(points)) - (np.cumsum(sizes) - sizes)[ring]
        areas = np.where(sizes[ring] > 4, _bends(points, sizes), np.inf)
        excess = min(max(len(points) - MOST_POINTS, 0), len(points) // 3)
        most = max(least, np.partition(areas, excess)[excess]) if excess else least
        gone = (areas <= most) & np.isfinite(areas) & (place % 2 == parity)
        gone &= (place > 0) | (sizes[ring] % 2 == 0)
        points, sizes = points[~gone], sizes - np.bincount(ring[gone], minlength=len(sizes))
        parity, idle = 1 - parity, 0 if gone.any() else idle + 1
    return np.split(points, np.cumsum(sizes)[:-1])


def _bends(points: Floats, sizes: Ints) -> Floats:
    """The area of the triangle that each point makes with its neighbours in its ring."""
    before, after = np.roll(points, 1, axis=0), np.roll(points, -1, axis=0)
    lasts = np.cumsum(sizes) - 1
    before[lasts - sizes + 1], after[lasts] = points[lasts], points[lasts - sizes + 1]
    (ax, ay), (bx, by) = (before - points).T, (after - points).T
    return abs(ax * by - ay * bx) / 2
