"""Read the outlines of regions from GeoJSON (RFC 7946) or TopoJSON."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from covey.arrays import Floats
from covey.errors import CoveyError
from covey.io.sources.connection import hide_password

MOST_BYTES = 200 * 10**6
MOST_POINTS = 20 * 10**6

Polygon = list[Floats]
"""An outer ring and then its holes, each of shape (n, 2). They may wind either way."""

_REMEDY = "Give GeoJSON or TopoJSON with a polygon for each region. QGIS converts other formats."
_MOST_PIXELS = 5000


class Outline(NamedTuple):
    """One region of the file."""

    properties: dict[str, str]
    """Those that are text or numbers, and its `id`."""
    polygons: list[Polygon]


def read_outlines(source: Any) -> list[list[Outline]]:
    """The regions in a file, a parsed mapping or a `__geo_interface__`, by layer.

    GeoJSON has one layer, and TopoJSON one for each of its objects.
    """
    is_path = isinstance(source, str | Path)
    name = hide_password(str(source)) if is_path else "the value given"
    try:
        document = _parsed(source) if is_path else getattr(source, "__geo_interface__", source)
        if document["type"] == "Topology":
            ring, parts = _ArcReader(document), list(document["objects"].values())
            layers = [_layer(part, ring) for part in parts]
        else:
            layers = [_layer(document, _points)]
    except CoveyError:
        raise
    except OSError as error:
        raise CoveyError(f"--regions: cannot read {name}: {error.strerror}. {_REMEDY}") from error
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        raise CoveyError(f"--regions: {name} is not valid GeoJSON or TopoJSON. {_REMEDY}") from e
    if not any(layers):
        raise CoveyError(f"--regions: {name} holds no polygons. {_REMEDY}")
    return list(filter(None, layers))


def are_degrees(points: Floats) -> bool:
    """Whether these can be longitudes and latitudes. If not, they are projected already."""
    return bool((abs(points).max(axis=0) <= (361, 91)).all())


def _parsed(path: str | Path) -> Any:
    with Path(path).expanduser().open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise _too_large(f"{MOST_BYTES // 10**6} MB")
    return parse_json(content)


def parse_json(content: bytes) -> Any:
    """The document in the bytes of a file of outlines."""
    try:
        return json.loads(content)
    except UnicodeDecodeError:  # As older converters of shapefiles write it.
        return json.loads(content.decode("cp1252"))


def _too_large(limit: str) -> CoveyError:
    return CoveyError(
        f"--regions: the outlines are past the limit of {limit}. Simplify them, as QGIS or "
        "mapshaper can, or keep only the regions that you need."
    )


def _layer(part: Mapping[str, Any], ring: Callable[[Any], Floats]) -> list[Outline]:
    members = part.get("features", part.get("geometries", [part]))
    outlines = []
    for member in members:
        given = {"id": member.get("id")} | dict(member.get("properties") or {})
        properties = {str(k): str(v) for k, v in given.items() if isinstance(v, str | int | float)}
        rings = ([*map(ring, each)] for each in _polygons(member.get("geometry", member)))
        polygons = [[r for r in each if len(r) > 2] for each in rings if each and len(each[0]) > 2]
        if polygons:
            outlines.append(Outline(properties, polygons))
    return outlines


def _polygons(geometry: Mapping[str, Any] | None) -> Iterator[Any]:
    """Each polygon's rings, as the file gives them. Points and lines are passed over."""
    if not geometry:
        return
    rings = geometry.get("coordinates", geometry.get("arcs"))
    if geometry.get("type") == "Polygon":
        yield rings
    elif geometry.get("type") == "MultiPolygon":
        yield from rings
    for inner in geometry.get("geometries", ()):
        yield from _polygons(inner)


def _points(positions: Any) -> Floats:
    """Positions as an array of shape (n, 2), without any heights."""
    points = np.array([[each[axis] for each in positions] for axis in (0, 1)], float).T
    if not (abs(points) < 1e12).all():
        raise ValueError("A coordinate is no finite number.")
    return points


class _ArcReader:
    """Joins a topology's arcs into rings."""

    def __init__(self, topology: Mapping[str, Any]) -> None:
        self._arcs, self._count = list(map(_points, topology["arcs"])), 0
        if transform := topology.get("transform"):
            scale, shift = _points([transform["scale"], transform["translate"]])
            self._arcs = [arc.cumsum(axis=0) * scale + shift for arc in self._arcs]
        every = np.concatenate([np.zeros((1, 2)), *self._arcs])
        if not are_degrees(every) and abs(every).max() < _MOST_PIXELS:
            self._arcs = [arc * (1, -1) for arc in self._arcs]  # A screen's y runs downwards.

    def __call__(self, indices: list[int]) -> Floats:
        arcs = [self._arcs[at] if at >= 0 else self._arcs[~at][::-1] for at in indices]
        self._count += sum(map(len, arcs))  # A small file can repeat a long arc many times.
        if self._count > MOST_POINTS:
            raise _too_large(f"{MOST_POINTS:,} points")
        return np.concatenate([np.empty((0, 2)), *(arc[1:] for arc in arcs)])
