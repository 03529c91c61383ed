"""Encode a latitude and a longitude so that distances between rows are those on the globe.

Places within a continent's reach are projected on a plane (Lambert's azimuthal equal-area), since
a third coordinate would hold only the Earth's curve, which a mixture takes for structure. Places
further apart are points on the unit sphere, whose chords rank pairs as great circles do.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.features import Feature, Scaling
from covey.preprocessing.numeric import NumberStep
from covey.table.positions import Pair, mean_position, unit_vectors

_FLAT_REACH = 30
"""The degrees from their centre within which a plane bends no distance by more than 3.5%."""
_STRAYS = 0.01
ANTIPODE = 1e-12
"""What keeps the projection finite at the point opposite its centre."""


@dataclass(frozen=True)
class Position:
    """Coordinates east and north of a centre and, on the sphere, up through it."""

    latitude: str
    longitude: str
    centre: tuple[float, float]
    """Its latitude and longitude."""
    numbers: list[NumberStep]
    """The scaling of each coordinate."""

    def __post_init__(self) -> None:
        if len(self.numbers) not in (2, 3):
            raise ValueError(f"The coordinates of {self.latitude} do not match their scales.")
        if not np.isfinite(self.centre).all():
            raise ValueError("A position's centre is no place.")

    @property
    def steps(self) -> list["CoordinateStep"]:
        return [
            CoordinateStep(self, self.longitude, self.latitude, range(1)),
            CoordinateStep(self, self.latitude, self.longitude, range(1, len(self.numbers))),
        ]

    def coordinates(self, frame: pl.DataFrame) -> Floats:
        """Coordinates by rows. Half a position gives the coordinate that mostly follows it."""
        latitudes, longitudes = Pair(self.latitude, self.longitude, "").read(frame)
        north, east = self.centre
        x, y, z = unit_vectors(
            np.nan_to_num(latitudes, nan=north), np.nan_to_num(longitudes - east)
        )
        sine, cosine = np.sin(np.radians(north)), np.cos(np.radians(north))
        turned = np.array([y, cosine * z - sine * x, sine * z + cosine * x])
        if len(self.numbers) == 2:
            turned = turned[:2] * np.sqrt(2 / (1 + ANTIPODE + turned[2]))
        blank = np.isnan([longitudes, latitudes, latitudes + longitudes])
        return np.where(blank[: len(turned)], np.nan, turned)


@dataclass(frozen=True)
class CoordinateStep:
    """The coordinates that stand for one column of a position. It also reads its partner."""

    position: Position
    column: str
    partner: str
    axes: range

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.column, "quantity", self.partner)] * len(self.axes)

    @property
    def blanks(self) -> list[float]:
        return [self.position.numbers[axis].blank for axis in self.axes]

    @property
    def description(self) -> str:
        return "half of a position, compared by distance on the globe"

    def encode(self, frame: pl.DataFrame, out: Floats) -> None:
        """Write each feature into its row of `out`, with NaN for missing values."""
        coordinates = self.position.coordinates(frame)
        for at, axis in enumerate(self.axes):
            self.position.numbers[axis].encode(pl.Series(coordinates[axis]), out[at : at + 1])


def fit_position(
    frame: pl.DataFrame, pair: Pair, weights: Floats, scaling: Scaling
) -> Position | None:
    """A position whose coordinates share a scale, and count as two columns. None for one place."""
    latitudes, longitudes = pair.read(frame)
    known = ~np.isnan(latitudes + longitudes)
    places, weights = np.array([latitudes, longitudes])[:, known], weights[known]
    if not known.any() or not np.ptp(places, axis=1).any():
        return None
    # Rounded, so that a model of few rows gives no row's place away.
    north, east = np.round(mean_position(places[0], places[1], weights), 1).tolist()
    names = pair.longitude, pair.latitude, pair.latitude
    position = Position(*pair[:2], (north, east), [NumberStep(name, "quantity") for name in names])
    if np.quantile(position.coordinates(frame)[2, known], _STRAYS) > np.cos(
        np.radians(_FLAT_REACH)
    ):
        position = replace(position, numbers=position.numbers[:2])
    means, scale = _centre_and_scale(position.coordinates(frame)[:, known], weights)
    numbers = [
        # Distances on raw values need them positive.
        replace(step, centre=-2.0, blank=2 + mean)
        if scaling == "raw"
        else replace(step, centre=mean, scale=scale)
        for step, mean in zip(position.numbers, means, strict=True)
    ]
    return replace(position, numbers=numbers)


def _centre_and_scale(coordinates: Floats, weights: Floats) -> tuple[list[float], float]:
    """The means, and the spread of each of two columns, which a few stray places do not sway."""
    low, high = np.quantile(coordinates, [_STRAYS, 1 - _STRAYS], axis=1, keepdims=True)
    if (reach := (high - low).max()) > 0:
        coordinates = coordinates.clip(low - reach, high + reach)
    means = np.average(coordinates, axis=1, weights=weights)
    variances = np.average((coordinates - means[:, None]) ** 2, axis=1, weights=weights)
    return means.tolist(), max(float(np.sqrt(variances.sum() / 2)), 1e-15)
