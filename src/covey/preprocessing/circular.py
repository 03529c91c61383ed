"""Encode a circular column as one feature, by cutting its circle where no cluster lies.

A sine and a cosine would put evenly spread rows on a ring, whose hole passes for a gap between
clusters, and would make each of the two look related to another column.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.features import Feature, Scaling
from covey.preprocessing.numeric import NumberStep, fit_number
from covey.table.cycles import Cycle, cycle_of

CUT_ROWS = 1000
"""How many rows decide where a circle is cut."""
# Kernel widths: a share of the period, and a share of the mean squared distance between rows.
_ARC_WIDTH = 1 / 16
_OTHER_WIDTH = 0.25


@dataclass(frozen=True)
class CircularStep:
    """Positions on a circle, counted on from `cut` and then scaled as numbers."""

    column: str
    cycle: Cycle
    cut: float
    number: NumberStep

    @property
    def features(self) -> list[Feature]:
        return self.number.features

    @property
    def blanks(self) -> list[float]:
        return self.number.blanks

    @property
    def description(self) -> str:
        first = self.cycle.show(self.cut + self.cycle.step / 2, 0)
        return f"goes round, so counted on from {first}; {self.number.description}"

    def encode(self, column: pl.Series, out: Floats) -> None:
        """Write the feature into the one row of `out`, with NaN for missing values."""
        unrolled = self.cycle.unrolled(self.cycle.positions(column), self.cut)
        self.number.encode(pl.Series(unrolled), out)


def row_affinity(points: Floats, weights: Floats) -> Floats:
    """A weighted Gaussian kernel between all rows of `points`, which may have no columns."""
    norms = np.square(points).sum(axis=1)
    squares = norms[:, None] + norms - 2 * points @ points.T
    return np.exp(-squares / (_OTHER_WIDTH * squares.mean() + 1e-12)) * np.outer(weights, weights)


def fit_circular(
    column: pl.Series, kind: str, weights: Floats, scaling: Scaling, rows: slice, affinity: Floats
) -> CircularStep | str:
    """The column's step, or the reason why it has none. `affinity` is that of its `rows`."""
    cycle = cycle_of(column, kind)
    positions = cycle.unrolled(cycle.positions(column), cycle.start)
    cut = _minimum_cut(positions[rows], affinity, cycle)
    # Fitted as a scale, because a position has no tail to compress.
    unrolled = pl.Series(column.name, cycle.unrolled(positions, cut))
    number = fit_number(unrolled, "ordered", weights, scaling)
    if isinstance(number, str):
        return number
    return CircularStep(column.name, cycle, cut, replace(number, kind="quantity"))


def _minimum_cut(positions: Floats, affinity: Floats, cycle: Cycle) -> float:
    """The middle of the gap that parts the fewest rows which are alike, here and elsewhere."""
    known = np.flatnonzero(~np.isnan(positions))
    places, place = np.unique(positions[known], return_inverse=True)
    if len(places) < 2:
        return cycle.start
    # A pair of rows is parted by every cut on the arc from the first, forwards, to the second.
    arcs = (positions[known] - positions[known, None]) % cycle.period
    width = max(_ARC_WIDTH * cycle.period, cycle.step)
    pairs = affinity[np.ix_(known, known)] * np.exp(-0.5 * (arcs / width) ** 2) * (arcs > 0)
    over_the_end = pairs[place[:, None] > place].sum()
    costs = over_the_end + np.cumsum(np.bincount(place, pairs.sum(axis=1) - pairs.sum(axis=0)))
    gaps = np.diff(places, append=places[0] + cycle.period)
    best = np.lexsort((-gaps, np.round(costs / (pairs.sum() + 1e-300), 9)))[0]
    # A round value on the cut itself could fall to either side by rounding.
    return float(places[best] + gaps[best] / 2 + 1e-6 * cycle.period)
