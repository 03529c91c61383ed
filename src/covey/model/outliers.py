"""Which rows are unlike the rest of their group."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.base import Assignment
from covey.arrays import Bools, Floats, Ints, read_only
from covey.kernels.columnwise import flag_outliers

_FEWEST_ROWS = 20  # A smaller group says too little about its own spread.


@dataclass(frozen=True)
class OutlierBounds:
    """A row is an outlier if it is too far from its group as a whole, or in any one quantity.

    Both fences stand about 4 standard deviations out for Gaussian groups. The second is there
    because one wild value hardly moves a distance over many columns.
    """

    distance: Floats
    """For each group."""
    features: Ints
    """The quantities that formed the groups."""
    low: Floats
    """Groups by `features`, as is `high`."""
    high: Floats

    def __post_init__(self) -> None:
        shape = self.distance.shape + self.features.shape
        if len(shape) != 2 or not self.low.shape == self.high.shape == shape:
            raise ValueError("The fences differ in shape.")

    def outside(self, points: Floats, placed: Assignment) -> Bools:
        """Whether each row is an outlier."""
        low, high = np.full((2, len(self.distance), points.shape[1]), [[[-np.inf]], [[np.inf]]])
        low[:, self.features], high[:, self.features] = self.low, self.high
        outside = placed.distance > self.distance.take(placed.labels)
        labels = placed.labels.astype(np.int32)
        flag_outliers(
            read_only(np.ascontiguousarray(points, np.float64)), labels, low, high, outside
        )
        return outside


def fit_outlier_bounds(points: Floats, placed: Assignment, features: Ints, k: int) -> OutlierBounds:
    """Fences around each of the `k` groups of these rows."""
    values = points[:, features]
    bottom, top = _bulk(values)
    margin = 0.5 * np.maximum(top - bottom, 4.0 * values.std(axis=0))
    common = _far(placed.distance)
    distance = np.full(k, common)
    low, high = np.tile(bottom, (k, 1)), np.tile(top, (k, 1))
    for group in range(k):
        members = placed.labels == group
        if members.any():
            low[group], high[group] = _bulk(values[members])
        if members.sum() >= _FEWEST_ROWS:
            distance[group] = max(_far(placed.distance[members]), 0.5 * common)
        elif members.any():
            distance[group] = max(common, 2.0 * np.median(placed.distance[members]))
    return OutlierBounds(distance, features, low - margin, high + margin)


def _bulk(values: Floats) -> tuple[Floats, Floats]:
    """The range of each column without its outermost 1%, or at least a row, at either end."""
    ordered = values.T.copy()
    ordered.sort()
    trim = min(len(values) // 100 + 1, (len(values) - 1) // 4)
    return ordered[:, trim], ordered[:, -1 - trim]


def _far(distances: Floats) -> float:
    middle, high = np.quantile(distances, (0.5, 0.9))
    return float(max(middle + 3.0 * (high - middle), 1.5 * middle) + 1e-9)
