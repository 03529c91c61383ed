"""The sample on which candidates are formed, in few dimensions, and the user's limits on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from covey.algorithms.base import NearestCentre
from covey.algorithms.density import DensityTree
from covey.algorithms.kmeans import kmeans
from covey.algorithms.mixture import MixtureFitter, Shape
from covey.algorithms.neighbours import Neighbours
from covey.algorithms.pca import Projection, principal_components
from covey.algorithms.sampling import plain_sample
from covey.arrays import Bools, Floats, Ints
from covey.engines.memory import MemoryRows
from covey.engines.threads import parallel_map
from covey.errors import CoveyError
from covey.selection.base import SearchInput

_MAPPABLE = 3
_FEWEST_COMPONENTS, _MOST_COMPONENTS = 16, 30
# A mixture's cost, and its hunger for rows, grow with the square of its width.
_MOST_MIXED, _ROWS_PER_MIXED = 16, 15
# Thin lines show with few neighbours, shallow valleys with many.
_NEIGHBOUR_COUNTS = (4, 15)
_TIES_JUDGED_ON = 2000
_CELLS = 24
# Among finely measured columns, a mixture must not prefer the steps of a coarse one. Where every
# column is coarse, their steps are all that there is to find.
_FINE, _FLOOR_IN_GRAINS = 0.05, (0.25, 3.0)

_MOST_GROUPS = 100


@dataclass(frozen=True)
class ReducedSample:
    """Rows in the coordinates of `projection`, which takes all of the problem's features."""

    points: Floats
    weights: Floats
    """Positive."""
    projection: Projection
    grain: Floats
    """The covariance below which a spread means nothing, because columns move in steps."""
    floor: Floats
    """What a mixture adds to each of its covariances."""
    seed: int
    answers: Floats
    """An indicator for each level of each column, if none is numeric. Else it has no columns."""

    def take(self, rows: Ints | Bools) -> "ReducedSample":
        return replace(
            self, points=self.points[rows], weights=self.weights[rows], answers=self.answers[rows]
        )

    def sample(self, size: int) -> "ReducedSample":
        """About `size` rows drawn by weight, and every row that lies far from the bulk.

        The bulk is drawn evenly, because uneven chances would bend the density.
        """
        if len(self.points) <= size:
            return self
        rows, weights = plain_sample(MemoryRows(self.points, self.weights), size, self.seed)
        cells = kmeans(self.points[rows], _CELLS, weights=weights, seed=self.seed, effort="quick")
        populous = np.bincount(cells.labels, minlength=_CELLS) >= len(rows) / _CELLS / 4
        distance = NearestCentre(cells.centres[populous]).predict(self.points).distance
        far = distance > max(2 * np.quantile(distance, 0.9), np.sort(distance)[-size // 8])
        chosen = np.where(far, self.weights, np.bincount(rows, weights, len(far)))
        return replace(self, weights=chosen).take(chosen > 0)

    def leading(self, count: int) -> "ReducedSample":
        """The same rows in their first `count` coordinates."""
        matrix = np.ascontiguousarray(self.projection.matrix[:, :count])
        return replace(
            self,
            points=np.ascontiguousarray(self.points[:, :count]),
            projection=Projection(self.projection.mean, matrix),
            grain=self.grain[:count, :count],
            floor=self.floor[:count, :count],
        )

    def shares(self, labels: Ints) -> Floats:
        """Each group's part of the weight."""
        return np.bincount(labels, self.weights) / self.weights.sum()

    def fitter(self, shape: Shape) -> MixtureFitter:
        return MixtureFitter(self.points, self.weights, shape, self.floor)

    def nearest_rows(self, points: Floats) -> Ints:
        """For rows with all of the problem's features, the nearest of these rows."""
        return NearestCentre(self.points).predict(self.projection.apply(points)).labels

    @property
    def mappable(self) -> bool:
        """Whether there are so few dimensions that the rows show the density everywhere."""
        return self.points.shape[1] <= _MAPPABLE

    @property
    def mixed_width(self) -> int:
        """How many coordinates a mixture of these rows can use."""
        return min(self.points.shape[1], _MOST_MIXED, max(len(self.points) // _ROWS_PER_MIXED, 3))

    @cached_property
    def blurred(self) -> Floats:
        """The rows, shaken just enough to close the gaps between the steps of a coarse column."""
        noise = np.random.default_rng(self.seed).standard_normal(self.points.shape)
        return self.points + noise @ np.linalg.cholesky(self.grain).T

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.blurred, max(_NEIGHBOUR_COUNTS))

    @cached_property
    def trees(self) -> list[DensityTree]:
        return parallel_map(partial(DensityTree, self.neighbours), _NEIGHBOUR_COUNTS)


def reduce_dimensions(
    data: SearchInput, left_out: dict[str, str], rotate: bool = True
) -> ReducedSample:
    """All rows that have weight, without the columns left out.

    Without `rotate`, a table that is narrow enough keeps its own axes.
    """
    weights = np.ones(len(data.points)) if data.weights is None else data.weights
    used = np.array([feature.source not in left_out for feature in data.features])
    points, weights = (
        data.points[np.ix_(weights > 0, used)],
        weights[weights > 0] / weights.max(),
    )
    # An order that looks random but follows from these columns alone, so that one which was left
    # out cannot sway the answer.
    order = np.argsort(np.round((points * (points + 1)).sum(axis=1) * 1e3 % 1.0, 6), kind="stable")
    points, weights = points[order], weights[order]
    few = slice(None, None, -(-len(points) // _TIES_JUDGED_ON))
    if rotate or points.shape[1] > _MOST_COMPONENTS:
        inner = _components(points, weights)
    else:
        inner = Projection(points.mean(axis=0), np.eye(points.shape[1]))
    mean, matrix = np.zeros(len(used)), np.zeros((len(used), inner.matrix.shape[1]))
    mean[used], matrix[used] = inner.mean, inner.matrix
    indicator = np.array([feature.kind == "category" for feature in data.features])[used]
    variances, coarseness = points.var(axis=0), _coarseness(points[few])
    # A change of level moves two indicators, so its step is longer than either of them shows.
    own_grain = variances * coarseness * (1 + indicator)
    grain = (inner.matrix.T * own_grain) @ inner.matrix + 1e-9 * np.eye(matrix.shape[1])
    fine = variances @ (coarseness < _FINE) / max(variances.sum(), 1e-300)
    floor = grain * np.interp(fine, (0, 1), _FLOOR_IN_GRAINS)
    answers = _answers(points, [f.kind for f in data.features if f.source not in left_out])
    projection = Projection(mean, matrix)
    return ReducedSample(inner.apply(points), weights, projection, grain, floor, data.seed, answers)


def _answers(points: Floats, kinds: Sequence[str]) -> Floats:
    """Indicators from 0 to 1, with a second one for each "no". A blank lies in between."""
    if not set(kinds) <= {"category", "yes/no"}:
        return np.empty((len(points), 0))
    ones = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-300)
    return np.hstack([ones, 1.0 - ones[:, np.equal(kinds, "yes/no")]])


def _components(points: Floats, weights: Floats) -> Projection:
    """The leading components: of a wide table, those that stand above the rest as noise cannot.

    The largest variance that noise gives is that of Marchenko and Pastur (1967).
    """
    projection, variances = principal_components(points, weights, _MOST_COMPONENTS)
    variances = variances[: max(np.count_nonzero(variances > 1e-10 * variances[0]), 1)]
    edge = np.median(variances) * (1 + np.sqrt(len(variances) / len(points))) ** 2
    count = min(max(np.count_nonzero(variances > edge), _FEWEST_COMPONENTS), len(variances))
    return Projection(projection.mean, np.ascontiguousarray(projection.matrix[:, :count]))


def _coarseness(points: Floats) -> Floats:
    """The share of each column's variance at which a Gaussian gains nothing by sitting on a tie.

    On a scale of m equally used steps, two rows tie with chance 1/m. A Gaussian is then as high as
    the flat density if it has 6/π, or about 2, times 1/m² of the column's variance.
    """
    counts = [np.unique(column, return_counts=True)[1] for column in points.T]
    ties = np.array([count @ (count - 1) for count in counts]) / len(points) ** 2
    return 2 * ties**2 + 1e-6


@dataclass(frozen=True)
class Limits:
    """From `fewest` to `most` groups, none with less than `least_share` of the weight."""

    fewest: int
    most: int
    least_share: float

    def admit(self, labels: Ints, weights: Floats | None, k: int = 0) -> bool:
        """Whether this partition will do. Given `k`, it must use every label below that."""
        sizes = np.bincount(labels, weights, k)
        least = sizes.min() / sizes.sum()
        return self.fewest <= len(sizes) <= self.most and least > 0 and least >= self.least_share

    def unmet(self) -> CoveyError:
        """The error for a search that found nothing within these limits."""
        if self.least_share:
            return CoveyError(
                f"Found no {self.fewest} or more groups that each hold {self.least_share:.1%} of "
                "the rows. Lower --min-size, or ask for fewer groups."
            )
        remedy = "Ask for fewer" if self.fewest > 2 else "Try --method kmeans"
        return CoveyError(f"The rows do not fall into {self.fewest} groups. {remedy}.")


def limits_of(data: SearchInput, reduced: ReducedSample) -> Limits:
    """The problem's limits, narrowed to what the rows allow."""
    fewest, most = data.k or (2, _MOST_GROUPS)
    distinct = len(
        np.unique(reduced.points @ np.random.default_rng(0).random(reduced.points.shape[1]))
    )
    if distinct < fewest:
        raise CoveyError(
            f"Only {distinct} of the rows differ, which is too few for {fewest} groups. "
            "Ask for fewer groups, or use more columns."
        )
    least_share = data.min_share or 0.0
    limits = Limits(
        fewest, min(most, distinct, int(1 / max(least_share, 1e-9) + 1e-9)), least_share
    )
    if limits.most < fewest:
        raise limits.unmet()
    return limits
