"""k-means with two distances (Gada, arXiv 2511.17823): minimise W/D.

W is the sum of squares within clusters, and D the summed distance between rows of different
clusters. The paper gives no step by which D moves a row. Here a row moves when that lowers W/D.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.algorithms.base import (
    Assignment,
    NearestCentre,
    Predictor,
    assign_nearest,
    squared_distances,
)
from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.kernels.local_search import add_distances, move_by_ratio

DISTANCES = ("squared", "plain")


@dataclass(frozen=True)
class LowestRatio(Predictor):
    """A row joins the cluster with the least `scale * (squared distance to centre) + offset`.

    With r = W/D, the scale is 1 + r n_j and the offset is r W_j. That is the cluster in which a new
    row of slight weight raises W/D least, and it is a fitted row's own cluster.
    """

    centres: Floats
    scales: Floats
    offsets: Floats

    def __post_init__(self) -> None:
        shape = (NearestCentre(self.centres).k,)
        if not self.scales.shape == self.offsets.shape == shape or not (self.scales > 0.0).all():
            raise ValueError("Each centre needs a positive scale and an offset.")

    @property
    def k(self) -> int:
        return self.centres.shape[0]

    @property
    def n_features(self) -> int:
        return self.centres.shape[1]

    def predict(self, points: Floats) -> Assignment:
        labels, margin, _ = assign_nearest(self.distances(points))
        distance = np.linalg.norm(points - self.centres[labels], axis=1)
        return Assignment(labels.astype(np.int32), margin, distance)

    def distances(self, points: Floats) -> Floats:
        costs = squared_distances(points, self.centres) * self.scales
        return np.sqrt(costs + (self.offsets - self.offsets.min()))


class RatioFit(NamedTuple):
    """A partition that no single move improves, unless the sweeps ran out."""

    labels: Ints
    centres: Floats
    within: float
    history: list[float]
    """W/D at the start and after each sweep in which rows moved. Infinite where D is 0."""
    predictor: Predictor


def lower_ratio(
    points: Floats,
    start: Floats,
    weights: Floats | None = None,
    distance: str = "squared",
    min_share: float = 0.0,
    sweeps: int = 300,
) -> RatioFit:
    """Give each row to the nearest of the centres `start`, then move rows while W/D falls.

    With squared distances a move costs O(kd). With plain ones it costs O(nd), after O(n²d) to
    build the table of sums, and new rows go to the nearest centre, since D needs the fitted rows.
    """
    weights = np.ones(len(points)) if weights is None else np.array(weights, np.float64)
    origin = np.average(points, axis=0, weights=weights)
    columns = np.ascontiguousarray((points - origin).T, np.float64)
    labels = NearestCentre(start).predict(points).labels.astype(np.int64)
    centres, scratch = np.array(start - origin, np.float64, order="C"), np.empty(len(points))
    table = _distance_table(columns, weights, labels, len(start) if distance == "plain" else 0)
    least, history = min_share * weights.sum(), list[float]()
    while True:
        # Measured afresh for each sweep, so that rounding cannot build up.
        sizes, errors = _measure(columns, weights, labels, centres)
        between = _between(weights, labels, centres, sizes, errors, table)
        history.append(errors.sum() / between if between > 0.0 else np.inf)
        if len(history) > sweeps or between <= 0.0:
            break
        if not move_by_ratio(
            columns, weights, labels, centres, sizes, errors, table, between, least, scratch
        ):
            break
    centres += origin
    predictor: Predictor = NearestCentre(centres)
    if distance == "squared" and between > 0.0:
        predictor = LowestRatio(centres, 1.0 + history[-1] * sizes, history[-1] * errors)
    labels[weights == 0.0] = predictor.predict(points).labels[weights == 0.0]
    return RatioFit(labels, centres, float(errors.sum()), history, predictor)


def _measure(
    columns: Floats, weights: Floats, labels: Ints, centres: Floats
) -> tuple[Floats, Floats]:
    """Move `centres` to their clusters' means. Returns the sizes and the sums of squares."""
    sizes, squared = np.bincount(labels, weights, len(centres)), np.zeros(len(labels))
    for column, means in zip(columns, centres.T, strict=True):
        np.divide(np.bincount(labels, weights * column, len(sizes)), sizes, means, where=sizes > 0)
        squared += np.square(column - means[labels])
    return sizes, np.bincount(labels, weights * squared, len(sizes))


def _between(
    weights: Floats, labels: Ints, centres: Floats, sizes: Floats, errors: Floats, table: Floats
) -> float:
    """D, in which each pair of rows counts once."""
    if np.count_nonzero(sizes) < 2:
        return 0.0
    if len(table):
        return float((weights * (table.sum(axis=0) - table[labels, range(len(labels))])).sum() / 2)
    total = errors.sum() + (sizes * np.square(centres).sum(axis=1)).sum()
    return float(sizes.sum() * total - (sizes * errors).sum())


def _distance_table(columns: Floats, weights: Floats, labels: Ints, k: int) -> Floats:
    """Each of `k` clusters' summed distance to each row."""
    table = np.zeros((k, len(labels)))

    def fill(cluster: int) -> None:
        members = np.flatnonzero(labels == cluster)
        add_distances(columns, weights, members, table[cluster], np.empty(len(labels)))

    parallel_map(fill, range(k))
    return table
