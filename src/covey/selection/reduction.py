"""The sample on which candidates are formed, in few dimensions, and the user's limits on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from covey.algorithms.base import NearestCentre
from covey.algorithms.consensus import cluster_means
from covey.algorithms.density import DensityTree
from covey.algorithms.graph import NeighbourGraph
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

_MIN_COMPONENTS, _MAX_COMPONENTS = 16, 50
# A mixture's cost, and the rows that it needs, grow with the square of its width.
_MAX_MIXTURE_DIMENSIONS, _ROWS_PER_DIMENSION = 16, 15
# Thin lines show with few neighbours, shallow valleys with many.
_NEIGHBOUR_COUNTS = (4, 15)
_ROWS_FOR_TIES = 2000
_CELLS = 24
# Among finely measured columns, a mixture must not prefer the steps of a coarse one. Where every
# column is coarse, their steps are all that there is to find.
_FINE, _REG_COVAR_FACTORS = 0.05, (0.25, 3.0)

MAX_K = 100
"""The most clusters that the default finds unasked."""


@dataclass(frozen=True)
class ReducedSample:
    """Rows in the coordinates of `projection`, which takes all of the input's features."""

    points: Floats
    weights: Floats
    """Positive."""
    projection: Projection
    quantisation_cov: Floats
    """The covariance of the quantisation noise, which arises because columns move in steps."""
    reg_covar: Floats
    """What a mixture adds to each of its covariances."""
    seed: int
    one_hot: Floats
    """An indicator for each level of each column. It has no columns if any column is numeric."""
    total_variance: float
    """Of the columns used, before the projection."""

    def take(self, rows: Ints | Bools) -> "ReducedSample":
        """The subset with these rows."""
        return replace(
            self, points=self.points[rows], weights=self.weights[rows], one_hot=self.one_hot[rows]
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
            quantisation_cov=self.quantisation_cov[:count, :count],
            reg_covar=self.reg_covar[:count, :count],
        )

    def shares(self, labels: Ints) -> Floats:
        """Each cluster's part of the weight."""
        return np.bincount(labels, self.weights) / self.weights.sum()

    def fitter(self, shape: Shape) -> MixtureFitter:
        """A fitter of Gaussian mixtures with this type of covariance."""
        return MixtureFitter(self.points, self.weights, shape, self.reg_covar)

    def nearest_rows(self, points: Floats) -> Ints:
        """For rows with all of the input's features, the nearest of these rows."""
        return NearestCentre(self.points).predict(self.projection.apply(points)).labels

    def explained_variance(self, labels: Ints) -> float:
        """The share of the variance that lies between the clusters."""
        shares, means = self.shares(labels), cluster_means(self.points, labels, self.weights)
        return float(shares @ ((means - shares @ means) ** 2).sum(axis=1)) / self._variance

    @cached_property
    def _variance(self) -> float:
        centred = self.points - np.average(self.points, 0, self.weights)
        return float(np.average((centred**2).sum(axis=1), 0, self.weights)) + 1e-300

    @property
    def mixture_dimensions(self) -> int:
        """How many coordinates a mixture of these rows can use."""
        by_rows = max(len(self.points) // _ROWS_PER_DIMENSION, 3)
        return min(self.points.shape[1], _MAX_MIXTURE_DIMENSIONS, by_rows)

    @property
    def unmodelled_share(self) -> float:
        """The share of the table's variance that lies outside the coordinates of a mixture."""
        modelled = self.points[:, : self.mixture_dimensions].var(axis=0).sum()
        return max(1.0 - float(modelled) / max(self.total_variance, 1e-300), 0.0)

    @cached_property
    def jittered(self) -> Floats:
        """The rows plus quantisation noise, which fills the gaps between a column's steps.

        It only breaks ties, so every seed gets the same noise.
        """
        noise = np.random.default_rng(0).standard_normal(self.points.shape)
        return self.points + noise @ np.linalg.cholesky(self.quantisation_cov).T

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.jittered, max(_NEIGHBOUR_COUNTS))

    @cached_property
    def graph(self) -> NeighbourGraph:
        return NeighbourGraph(self.neighbours.index, self.weights)

    @cached_property
    def trees(self) -> list[DensityTree]:
        """The density hierarchies, for few neighbours and for many."""
        return parallel_map(partial(DensityTree, self.neighbours), _NEIGHBOUR_COUNTS)


def reduce_dimensions(
    data: SearchInput, left_out: dict[str, str], rotate: bool = True
) -> ReducedSample:
    """Project the rows of positive weight on their leading principal components.

    The columns in `left_out` take no part. Without `rotate`, a table that is narrow enough keeps
    its own axes.
    """
    weights = np.ones(len(data.points)) if data.weights is None else data.weights
    used = np.array([feature.source not in left_out for feature in data.features])
    points, weights = data.points[np.ix_(weights > 0, used)], weights[weights > 0] / weights.max()
    # An order that looks random but follows from these columns alone, so that one which was left
    # out cannot sway the answer.
    order = np.argsort(np.round((points * (points + 1)).sum(axis=1) * 1e3 % 1.0, 6), kind="stable")
    points, weights = points[order], weights[order]
    few = slice(None, None, -(-len(points) // _ROWS_FOR_TIES))
    if rotate or points.shape[1] > _MAX_COMPONENTS:
        inner = _components(points, weights)
    else:
        inner = Projection(points.mean(axis=0), np.eye(points.shape[1]))
    mean, matrix = np.zeros(len(used)), np.zeros((len(used), inner.matrix.shape[1]))
    mean[used], matrix[used] = inner.mean, inner.matrix
    indicator = np.array([feature.kind == "category" for feature in data.features])[used]
    variances, coarseness = points.var(axis=0), _coarseness(points[few])
    # A change of level moves two indicators, so its step is longer than either of them shows.
    quantisation = variances * coarseness * (1 + indicator)
    noise = (inner.matrix.T * quantisation) @ inner.matrix + 1e-9 * np.eye(matrix.shape[1])
    fine = variances @ (coarseness < _FINE) / max(variances.sum(), 1e-300)
    reg_covar = noise * np.interp(fine, (0, 1), _REG_COVAR_FACTORS)
    one_hot = _one_hot(points, [f.kind for f in data.features if f.source not in left_out])
    projected, projection = inner.apply(points), Projection(mean, matrix)
    total = float(variances.sum())
    return ReducedSample(
        projected, weights, projection, noise, reg_covar, data.seed, one_hot, total
    )


def _one_hot(points: Floats, kinds: Sequence[str]) -> Floats:
    """Indicators from 0 to 1, with a second one for each "no". A missing value lies in between."""
    if not set(kinds) <= {"category", "yes/no"}:
        return np.empty((len(points), 0))
    ones = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-300)
    return np.hstack([ones, 1.0 - ones[:, np.equal(kinds, "yes/no")]])


def _components(points: Floats, weights: Floats) -> Projection:
    """The leading components: of a wide table, those above the noise edge.

    The largest variance that noise gives is that of Marchenko and Pastur (1967).
    """
    projection, variances = principal_components(points, weights, _MAX_COMPONENTS)
    variances = variances[: max(np.count_nonzero(variances > 1e-10 * variances[0]), 1)]
    edge = np.median(variances) * (1 + np.sqrt(len(variances) / len(points))) ** 2
    count = min(max(np.count_nonzero(variances > edge), _MIN_COMPONENTS), len(variances))
    return Projection(projection.mean, np.ascontiguousarray(projection.matrix[:, :count]))


def _coarseness(points: Floats) -> Floats:
    """The share of each column's variance at which a Gaussian gains nothing by sitting on a tie.

    On a scale of m equally used steps, two rows tie with chance 1/m. A Gaussian is then as high as
    the flat density if it has 6/π, or about 2, times 1/m² of the column's variance.
    """
    ordered = points.T.copy()
    ordered.sort()
    repeats, ties = ordered[:, 1:] == ordered[:, :-1], np.zeros(len(ordered))
    for column in np.flatnonzero(repeats.any(axis=1)):
        counts = np.diff(np.flatnonzero(np.r_[True, ~repeats[column], True]))
        ties[column] = counts @ (counts - 1) / len(points) ** 2
    return 2 * ties**2 + 1e-6


@dataclass(frozen=True)
class Limits:
    """Constraints on a partition: the range of k, and each cluster's least share of the weight."""

    min_k: int
    max_k: int
    min_share: float

    def allows(self, labels: Ints, weights: Floats | None, k: int = 0) -> bool:
        """Whether a partition meets the limits. Given `k`, it must use every label below that."""
        sizes = np.bincount(labels, weights, k)
        least = sizes.min() / sizes.sum()
        return self.min_k <= len(sizes) <= self.max_k and least > 0 and least >= self.min_share

    def unmet(self) -> CoveyError:
        """The error for a search that found nothing within these limits."""
        if self.min_share:
            return CoveyError(
                f"Found no {self.min_k} or more groups that each hold {self.min_share:.1%} of "
                "the rows. Lower --min-size, or ask for fewer groups."
            )
        remedy = "Ask for fewer" if self.min_k > 2 else "Try --method kmeans"
        return CoveyError(f"The rows do not fall into {self.min_k} groups. {remedy}.")


def limits_of(data: SearchInput, reduced: ReducedSample) -> Limits:
    """The input's limits, narrowed to what the rows allow."""
    min_k, max_k = data.k or (2, MAX_K)
    direction = np.random.default_rng(0).random(reduced.points.shape[1])
    distinct = len(np.unique(reduced.points @ direction))
    if distinct < min_k:
        raise CoveyError(
            f"Only {distinct} of the rows differ, which is too few for {min_k} groups. "
            "Ask for fewer groups, or use more columns."
        )
    min_share = data.min_share or 0.0
    limits = Limits(min_k, min(max_k, distinct, int(1 / max(min_share, 1e-9) + 1e-9)), min_share)
    if limits.max_k < min_k:
        raise limits.unmet()
    return limits
