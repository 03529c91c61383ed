"""Latitude and longitude: which columns are a pair, and where to cut the globe to lay it flat."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.table.hints import words_of

LATITUDE, LONGITUDE = KINDS = "latitude", "longitude"
"""The kinds of the two columns of a position."""
LIMITS = {LATITUDE: (-90.0, 90.0), LONGITUDE: (-180.0, 360.0)}

_WORDS = {
    LATITUDE: r"latitud(?:ine|e)?|breitengrad|широта|纬度|緯度|위도|lat(?![a-z]{3})",
    LONGITUDE: r"longitud(?:ine|e)?|längengrad|долгота|经度|経度|경도|(?:long?|lng)(?![a-z]{3})",
}
_LEAST_GAP = 30
"""The degrees of empty longitude under which places go all round the globe."""


class Pair(NamedTuple):
    """The two columns of a position."""

    latitude: str
    longitude: str
    subject: str
    """The rest of their names, such as "pickup"."""

    def read(self, frame: pl.DataFrame) -> tuple[Floats, Floats]:
        """The latitudes and the longitudes of these rows."""
        return degrees(frame[self.latitude], LATITUDE), degrees(frame[self.longitude], LONGITUDE)


def named_pairs(names: Iterable[str]) -> list[Pair]:
    """The columns whose names differ only in a word for latitude and one for longitude."""
    found: dict[str, dict[str, str]] = {kind: {} for kind in KINDS}
    for name in sorted(names):
        for kind, word in _WORDS.items():
            rest, count = re.subn(word, " ", words_of(name))
            if count == 1:
                found[kind].setdefault(" ".join(rest.split()), name)
    return [
        Pair(name, found[LONGITUDE][subject], subject)
        for subject, name in found[LATITUDE].items()
        if subject in found[LONGITUDE]
    ]


def pairs_of(kinds: Mapping[str, str]) -> list[Pair]:
    """The positions among columns of known kinds."""
    return named_pairs(name for name, kind in kinds.items() if kind in KINDS)


def degrees(column: pl.Series, kind: str) -> Floats:
    """A column of latitudes or longitudes, with NaN for a blank or an impossible value."""
    values, (low, high) = column.cast(pl.Float64, strict=False).to_numpy(), LIMITS[kind]
    return np.where((low <= values) & (values <= high), values, np.nan)


def goes_round(longitudes: pl.Series) -> bool:
    """Whether these longitudes span over half the globe as numbers, as across the date line."""
    values = degrees(longitudes, LONGITUDE)
    return bool(np.nanmax(values, initial=-180) - np.nanmin(values, initial=360) > 180)


def unit_vectors(latitudes: Floats, longitudes: Floats) -> Floats:
    """Places as points on the unit sphere, of shape (3, n)."""
    north, east = np.radians(latitudes), np.radians(longitudes)
    return np.array([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])


def mean_position(latitudes: Floats, longitudes: Floats, weights: Floats) -> tuple[float, float]:
    """The latitude and longitude of the weighted centre of places, none of which is NaN."""
    x, y, z = unit_vectors(latitudes, longitudes) @ weights
    return float(np.degrees(np.arctan2(z, np.hypot(x, y)))), float(np.degrees(np.arctan2(y, x)))


def western_edge(wests: Floats, easts: Floats) -> float:
    """Where to cut the globe: amid the widest gap between these spans, or else at the date line."""
    starts = np.floor(wests % 360).astype(int) % 360
    ends = starts + np.minimum(np.ceil(easts - wests), 359).astype(int) + 1
    depths = np.cumsum(np.bincount(starts, minlength=720) - np.bincount(ends, minlength=720))
    covered = np.flatnonzero(depths[:360] + depths[360:])
    gaps = np.diff(covered, append=covered[:1] + 360)
    if gaps.max(initial=0) < _LEAST_GAP:
        return -180.0
    return float(covered[gaps.argmax()] + gaps.max() / 2 - 360)


def east_of(edge: float, longitudes: Floats) -> Floats:
    """The same longitudes, as numbers from `edge` up to `edge + 360`."""
    return edge + (longitudes - edge) % 360


def show_degrees(value: float, kind: str, digits: int = 0) -> str:
    """A latitude or longitude as on a map: 41°N, 178.5°W."""
    value = round(value if kind == LATITUDE else (value + 180) % 360 - 180, digits)
    side = "" if value % 180 == 0 else ("NS" if kind == LATITUDE else "EW")[int(value < 0)]
    return f"{abs(value):.{digits}f}°{side}"
