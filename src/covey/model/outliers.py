"""Per-cluster bounds beyond which a row is flagged as an outlier."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.base import Assignment
from covey.arrays import Bools, Floats, Ints, read_only
from covey.kernels.columnwise import flag_outliers

_MIN_ROWS = 20  # A smaller cluster says too little about its own spread.


@dataclass(frozen=True)
class OutlierBounds:
    """Limits on a row's distance from its cluster, and on each of its numeric features.

    Both lie about 4 standard deviations out for Gaussian clusters. The second kind is needed
    because one extreme value hardly moves a distance over many features.
    """

    distance: Floats
    """The largest distance of an inlier, for each cluster."""
    features: Ints
    """The indices of the bounded features."""
    low: Floats
    """The lower bounds, of shape (k, len(features)), as is `high`."""
    high: Floats

    def __post_init__(self) -> None:
        shape = self.distance.shape + self.features.shape
        if len(shape) != 2 or not self.low.shape == self.high.shape == shape:
            raise ValueError("The outlier bounds differ in shape.")

    def outside(self, points: Floats, assignment: Assignment) -> Bools:
        """Whether each row is an outlier."""
        low, high = np.full((2, len(self.distance), points.shape[1]), [[[-np.inf]], [[np.inf]]])
        low[:, self.features], high[:, self.features] = self.low, self.high
        outside = assignment.distance > self.distance.take(assignment.labels)
        labels = assignment.labels.astype(np.int32)
        flag_outliers(
            read_only(np.ascontiguousarray(points, np.float64)), labels, low, high, outside
        )
        return outside


def fit_outlier_bounds(
    points: Floats, assignment: Assignment, features: Ints, k: int
) -> OutlierBounds:
    """Estimate the bounds of each of the `k` clusters from robust statistics of its rows."""
    values = points[:, features]
    bottom, top = _trimmed_range(values)
    margin = 0.5 * np.maximum(top - bottom, 4.0 * values.std(axis=0))
    common = _distance_bound(assignment.distance)
    distance = np.full(k, common)
    low, high = np.tile(bottom, (k, 1)), np.tile(top, (k, 1))
    for cluster in range(k):
        members = assignment.labels == cluster
        if members.any():
            low[cluster], high[cluster] = _trimmed_range(values[members])
        if members.sum() >= _MIN_ROWS:
            distance[cluster] = max(_distance_bound(assignment.distance[members]), 0.5 * common)
        elif members.any():
            distance[cluster] = max(common, 2.0 * np.median(assignment.distance[members]))
    # A few rows have a narrow range, and each of many features is a chance for a false alarm.
    reach = min(np.log(len(features) or 1), 4.5) * values.std(axis=0)
    margins = np.maximum(margin, reach - (high - low) / 2)
    return OutlierBounds(distance, features, low - margins, high + margins)


def _trimmed_range(values: Floats) -> tuple[Floats, Floats]:
    """The range of each column without its outermost 1%, or at least a row, at either end."""
    ordered = values.T.copy()
    ordered.sort()
    trim = min(len(values) // 100 + 1, (len(values) - 1) // 4)
    return ordered[:, trim], ordered[:, -1 - trim]


def _distance_bound(distances: Floats) -> float:
    middle, high = np.quantile(distances, (0.5, 0.9))
    return float(max(middle + 3.0 * (high - middle), 1.5 * middle) + 1e-9)
