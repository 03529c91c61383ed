"""k-medoids, in which each cluster's centre is one of its rows.

After Schubert and Rousseeuw, "Fast and eager k-medoids clustering" (2021).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covey.algorithms.base import Assignment, Predictor, assign_nearest
from covey.algorithms.pca import principal_components
from covey.arrays import Floats, Ints
from covey.errors import CoveyError
from covey.kernels.local_search import swap_medoids

_SCIPY_NAMES = {
    "euclidean": "euclidean",
    "manhattan": "cityblock",
    "cosine": "cosine",
    "correlation": "correlation",
    "mahalanobis": "euclidean",
    "canberra": "canberra",
    "bray-curtis": "braycurtis",
    "minkowski": "minkowski",
    "jensen-shannon": "jensenshannon",
    "gower": "cityblock",
}
DISTANCES = tuple(_SCIPY_NAMES)
FOR_AMOUNTS = ("bray-curtis", "jensen-shannon")
# With fewer columns, every row has one of only two patterns, or all have the same.
_MIN_COLUMNS = {"cosine": 2, "jensen-shannon": 2, "correlation": 3}

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Distance:
    """A metric between rows, with the parameters that it fitted to the table."""

    name: str
    power: float = 3.0
    """Of the Minkowski distance."""
    scales: Floats | None = None
    """Gower's factor for each column."""
    whitening: Floats | None = None
    """The matrix after which Mahalanobis' distance is Euclidean."""

    def __post_init__(self) -> None:
        if self.name not in DISTANCES or not self.power >= 1:
            raise ValueError("The distance is unknown, or its power is under 1.")
        for array, axes in ((self.scales, 1), (self.whitening, 2)):
            if array is not None and (array.ndim != axes or not np.isfinite(array).all()):
                raise ValueError("The distance's factors are malformed.")

    def fits(self, width: int) -> bool:
        """Whether it can measure rows of this many columns."""
        return all(array is None or len(array) == width for array in (self.scales, self.whitening))

    def between(self, rows: Floats, others: Floats) -> Floats:
        """The distance from each of `rows` to each of `others`."""
        from scipy.spatial.distance import cdist

        rows, others = self._transformed(rows), self._transformed(others)
        options = {"p": self.power} if self.name == "minkowski" else {}
        distances = cdist(rows, others, _SCIPY_NAMES[self.name], **options)
        # SciPy gives NaN for a row with no direction, and for some pairs of equal rows.
        first, second = np.nonzero(~np.isfinite(distances))
        if self.name in ("cosine", "correlation"):
            distances[first, second] = (
                self._has_no_direction(rows)[first] != self._has_no_direction(others)[second]
            )
        elif self.name in FOR_AMOUNTS:
            distances[first, second] = 0.0
        elif len(first):
            raise CoveyError(f"The {self.name} distance overflows. Lower --power, or rescale.")
        return distances

    def _has_no_direction(self, rows: Floats) -> Floats:
        return (np.ptp(rows, axis=1) if self.name == "correlation" else rows.any(axis=1)) == 0

    def _transformed(self, rows: Floats) -> Floats:
        if self.name in FOR_AMOUNTS and (rows < 0).any():
            raise CoveyError(
                f"The {self.name} distance compares amounts, but a row holds a negative number. "
                "Correct or remove that row."
            )
        if self.name == "jensen-shannon":  # A row of zeros favours no column.
            return np.where(rows.any(axis=1, keepdims=True), rows, 1.0)
        if self.whitening is not None:
            return rows @ self.whitening
        return rows if self.scales is None else rows * self.scales


def distance_name(name: str) -> str:
    """The name as `DISTANCES` spells it, whatever its case and punctuation."""
    letters = "".join(filter(str.isalpha, name.lower()))
    for known in DISTANCES:
        if letters == known.replace("-", ""):
            return known
    choices = ", ".join([*DISTANCES, "precomputed"])
    raise CoveyError(f"There is no distance {name!r}. Choose one of: {choices}.")


def fit_distance(
    name: str,
    points: Floats,
    weights: Floats | None = None,
    power: float = 3.0,
    categories: Sequence[list[int]] = (),
) -> Distance:
    """The named distance for this table. Each of `categories` lists one category's indicators."""
    name = distance_name(name)
    if not 1 <= power < np.inf:
        raise CoveyError(f"--power is {power}. Give a finite number from 1.")
    if points.shape[1] < (fewest := _MIN_COLUMNS.get(name, 1)):
        raise CoveyError(
            f"The {name} distance compares patterns across {fewest} or more columns, and there "
            f"are {points.shape[1]}. Use more columns, or another --distance."
        )
    if name == "mahalanobis":
        projection, variances = principal_components(points, weights)
        real = variances > 1e-10 * variances[0]  # Columns that add up leave axes with no spread.
        return Distance(name, whitening=projection.matrix[:, real] / np.sqrt(variances[real]))
    if name == "gower":
        return Distance(name, scales=_gower_scales(points, categories))
    return Distance(name, power)


def _gower_scales(points: Floats, categories: Sequence[list[int]]) -> Floats:
    """Factors under which each source column adds from 0 to 1 to a mean (Gower 1971)."""
    spans = np.ptp(points, axis=0)
    for indicators in categories:
        spans[indicators] = 2.0  # Two levels differ in two indicators.
    columns = points.shape[1] - sum(len(indicators) - 1 for indicators in categories)
    return 1 / (np.where(spans > 0, spans, np.inf) * columns)


@dataclass(frozen=True)
class NearestMedoid(Predictor):
    """A row joins its nearest medoid."""

    medoids: Floats
    distance: Distance

    def __post_init__(self) -> None:
        if self.medoids.ndim != 2 or not self.medoids.size or not np.isfinite(self.medoids).all():
            raise ValueError("Medoids must be a finite matrix.")
        if not self.distance.fits(self.n_features):
            raise ValueError("The medoids and their distance differ in width.")

    @property
    def k(self) -> int:
        return self.medoids.shape[0]

    @property
    def n_features(self) -> int:
        return self.medoids.shape[1]

    def predict(self, points: Floats) -> Assignment:
        return assign_nearest(self.distances(points))

    def distances(self, points: Floats) -> Floats:
        return self.distance.between(points, self.medoids)


def find_medoids(distances: Floats, weights: Floats, k: int, seed: int, starts: int = 3) -> Ints:
    """The rows that are the best medoids over a few starts, given all distances between rows."""
    rows = len(weights)
    if distances.shape != (rows, rows) or not 1 <= k <= rows:
        raise ValueError(f"Expected a square matrix of {rows} rows, and from 1 to as many medoids.")
    distances = np.require(distances, np.float64, ["C", "A", "W"])
    shares = np.asarray(weights / weights.sum(), np.float64)
    rng = np.random.default_rng(seed)

    def cost(medoids: Ints) -> float:
        return float(distances[medoids].min(axis=0) @ shares)

    def descend(medoids: Ints) -> Ints:
        scratch = np.zeros(rows, np.intp), np.empty(rows), np.empty(rows), np.empty(k)
        swap_medoids(distances, shares, medoids, _ROUNDING * cost(medoids[:1]) + 1e-300, *scratch)
        return np.sort(medoids)

    return min((descend(rng.choice(rows, k, replace=False)) for _ in range(starts)), key=cost)


def silhouette_from_distances(distances: Floats, labels: Ints, weights: Floats) -> float:
    """The weighted mean silhouette (Rousseeuw 1987). A row alone in its cluster scores 0."""
    labels, rows = np.unique(labels, return_inverse=True)[1], np.arange(len(labels))
    if labels.max() == 0:
        return 0.0
    members = np.zeros((len(labels), labels.max() + 1))
    members[rows, labels] = weights
    sums, sizes = distances @ members, members.sum(axis=0)
    alone = np.bincount(labels)[labels] == 1
    own = sums[rows, labels] / np.where(alone, 1.0, np.maximum(sizes[labels] - weights, 1e-300))
    sums[rows, labels] = np.inf
    nearest = (sums / sizes).min(axis=1)
    scores = (nearest - own) / np.maximum(np.maximum(own, nearest), 1e-300)
    return float(np.average(np.where(alone, 0.0, scores), weights=weights))
