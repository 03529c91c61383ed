"""Encode a circular column: cut its circle where no cluster lies, or else keep it as a ring.

A cut is preferred. On a ring, the hole among evenly spread rows can pass for a gap between
clusters, and the sine and cosine each look related to another column.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.features import Feature, Scaling
from covey.preprocessing.numeric import NumberStep, fit_number
from covey.selection.column_scores import smooth_scores
from covey.selection.separation import anscombe, lower_peak
from covey.table.cycles import Cycle, cycle_of

CUT_ROWS = 1000
"""How many rows decide where a circle is cut."""
# Kernel widths: a share of the period, and a share of the mean squared distance between rows.
_ARC_WIDTH = 1 / 16
_OTHER_WIDTH = 0.25
# A cut is clean if it costs at most this share of what a cut beside a typical row would.
_CLEAN = 0.15
# The share of another feature's variance that the position must explain, beyond chance.
_RELATED = 0.2
# The depth of a valley in its histogram, in standard errors.
_VALLEY = 3.5


@dataclass(frozen=True)
class CircularStep:
    """Positions on a circle, counted on from `cut` or, without one, as a cosine and a sine."""

    column: str
    cycle: Cycle
    cut: float | None
    numbers: list[NumberStep]
    """The scaling of each coordinate."""

    def __post_init__(self) -> None:
        if len(self.numbers) != (2 if self.cut is None else 1):
            raise ValueError(f"The coordinates of {self.column} do not match their scales.")

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.column, "quantity")] * len(self.numbers)

    @property
    def blanks(self) -> list[float]:
        return [number.blank for number in self.numbers]

    @property
    def description(self) -> str:
        if self.cut is None:
            return "goes round, so placed on a circle"
        first = self.cycle.show(self.cut + self.cycle.step / 2, 0)
        return f"goes round, so counted on from {first}; {self.numbers[0].description}"

    def encode(self, column: pl.Series, out: Floats) -> None:
        """Write each feature into its row of `out`, with NaN for missing values."""
        positions = self.cycle.positions(column)
        for at, values in enumerate(_coordinates(positions, self.cycle, self.cut)):
            self.numbers[at].encode(pl.Series(values), out[at : at + 1])


def _coordinates(positions: Floats, cycle: Cycle, cut: float | None) -> Floats:
    if cut is not None:
        return cycle.unrolled(positions, cut)[None]
    angles = positions * (2 * np.pi / cycle.period)
    return np.array([np.cos(angles), np.sin(angles)])


class OtherColumns(NamedTuple):
    """Some rows, as the columns that do not go round encode them."""

    rows: slice
    points: Floats
    affinity: Floats
    """A weighted Gaussian kernel between the rows."""

    @classmethod
    def of(cls, rows: slice, points: Floats, weights: Floats) -> "OtherColumns":
        """From the points and weights of `rows`. The points may have no columns."""
        norms = np.square(points).sum(axis=1)
        squares = norms[:, None] + norms - 2 * points @ points.T
        kernel = np.exp(-squares / (_OTHER_WIDTH * squares.mean() + 1e-12))
        return cls(rows, points, kernel * np.outer(weights, weights))


def fit_circular(
    column: pl.Series, kind: str, weights: Floats, scaling: Scaling, others: OtherColumns
) -> CircularStep | str:
    """The column's step, or the reason why it has none."""
    cycle = cycle_of(column, kind)
    positions = cycle.unrolled(cycle.positions(column), cycle.start)
    known = np.flatnonzero(~np.isnan(positions[others.rows]))
    sample = positions[others.rows][known]
    cut, cost = _minimum_cut(sample, others.affinity[np.ix_(known, known)], cycle)
    if cost > _CLEAN and _has_clusters(_coordinates(sample, cycle, None), others.points[known]):
        ring = _coordinates(positions, cycle, None)
        return CircularStep(column.name, cycle, None, _ring_scaling(column.name, ring, scaling))
    # Fitted as a scale, because a position has no tail to compress.
    unrolled = pl.Series(column.name, cycle.unrolled(positions, cut))
    number = fit_number(unrolled, "ordered", weights, scaling)
    if isinstance(number, str):
        return number
    return CircularStep(column.name, cycle, cut, [replace(number, kind="quantity")])


def _ring_scaling(name: str, ring: Floats, scaling: Scaling) -> list[NumberStep]:
    """One scale for both coordinates, which together count as one column. Raw ones start at 0."""
    means, scale = np.nanmean(ring, axis=1).tolist(), float(np.nanvar(ring, axis=1).sum() ** 0.5)
    if scaling == "raw":
        return [NumberStep(name, "quantity", -1.0, blank=1 + mean) for mean in means]
    return [NumberStep(name, "quantity", mean, scale) for mean in means]


def _has_clusters(ring: Floats, points: Floats) -> bool:
    """Whether clusters lie round the ring, as opposed to a smooth cycle or nothing.

    Some feature must have a valley, and a clear circular-linear correlation (Mardia, 1976).
    """
    basis = np.linalg.qr(ring.T - ring.mean(axis=1))[0]
    centred = points - points.mean(axis=0)
    shares = np.square(basis.T @ centred).sum(axis=0) / np.square(centred).sum(axis=0).clip(1e-12)
    related = points[:, shares > _RELATED + 15 / len(points)]
    if not related.size:
        return False
    untied = smooth_scores(related, None, np.ones(len(points)), np.random.default_rng(0))
    histograms = (anscombe(np.histogram(values, 13)[0]) for values in untied.T)
    return any((lower_peak(heights) - heights).max() > _VALLEY for heights in histograms)


def _minimum_cut(positions: Floats, affinity: Floats, cycle: Cycle) -> tuple[float, float]:
    """The middle of the gap that parts the fewest rows which are alike, here and elsewhere.

    With it comes its cost, as a share of that of a cut beside a typical row.
    """
    places, place = np.unique(positions, return_inverse=True)
    if len(places) < 2:
        return cycle.start, 0.0
    # A pair of rows is parted by every cut on the arc from the first, forwards, to the second.
    arcs = (positions - positions[:, None]) % cycle.period
    width = max(_ARC_WIDTH * cycle.period, cycle.step)
    pairs = affinity * np.exp(-0.5 * (arcs / width) ** 2) * (arcs > 0)
    over_the_end = pairs[place[:, None] > place].sum()
    costs = over_the_end + np.cumsum(np.bincount(place, pairs.sum(axis=1) - pairs.sum(axis=0)))
    costs = np.round(costs / (costs[place].mean() + 1e-300), 9)
    gaps = np.diff(places, append=places[0] + cycle.period)
    best = np.lexsort((-gaps, costs))[0]
    # A round value on the cut itself could fall to either side by rounding.
    return float(places[best] + gaps[best] / 2 + 1e-6 * cycle.period), float(costs[best])
