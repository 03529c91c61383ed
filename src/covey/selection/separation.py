"""How well clusters are separated: empty bands around them, and density valleys between them.

`measure_separation` is quick enough to compare a hundred candidates. `find_valleys` is the held-out
test on which the verdict rests.

Any convex part of a log-concave distribution, projected on any line, is unimodal (Prékopa, "On
logarithmic concave measures and functions", 1973). So a valley with a peak on either side is
evidence of clusters. The test fits each line on half of the rows and counts the other half along
it, because some line always shows a valley among the rows that chose it.
"""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.consensus import cluster_means
from covey.arrays import Bools, Floats, Ints
from covey.engines.threads import parallel_map
from covey.selection.reduction import ReducedSample

# Rows are counted in bins between two centres, and summed in sliding windows. Beyond the centres
# an arc turns square to the line, and its rows would pile up into a false peak.
_BINS, _WINDOW = 16, 4

# Arbitrary splits of unimodal data narrow towards their borders, so even they show a slight valley.
_DEEP, _SHALLOW = 0.42, 0.7
_Z_SCORE = 2.8
_WEAK_ISOLATION = 0.55
# The degree of separation rises from 0 to 1 over these isolations, and falls by a factor of e at
# this conductance. A valley counts in full from this z-score.
_ISOLATIONS, _CONDUCTANCE, _FULL_Z_SCORE = (0.45, 1.05), 0.012, 4.0

# For the held-out test, rows are counted in bins on both sides of the border, out to 1.25 times the
# centres' distance.
_BINS_PER_UNIT = 24
_SIDE = 30
# Windows as (first bin, end bin), counted outwards from the border.
_PEAKS = np.array([(a, a + w) for w in (2, 4, 8, 16) for a in range(2, _SIDE - w + 1, w // 2)])
_TROUGHS = np.array([(a, b) for a in range(0, 13, 2) for b in range(0, 13, 2) if a + b >= 4])
# Only the clusters nearest to a border can cut into it.
_RIVALS = 8
# A dip to this share of the peaks is no valley, however many rows confirm it.
MAX_VALLEY_DEPTH = 0.8
# Small tables are split several times, so that the verdict does not hang on one draw.
_ROWS_COUNTED = 8000
_MAX_SPLITS = 4

Pair = tuple[int, int]


@dataclass(frozen=True)
class Separation:
    """Each cluster's separation from the cluster that it is least separated from."""

    depth: Floats
    """The lowest density on the way to the other's centre, over the lower of the two peaks."""
    z_score: Floats
    """That shortfall in standard errors."""
    isolation: Floats
    """The width of the empty band around it, of any shape. Chance seldom gives more than 1."""

    @property
    def separated(self) -> Bools:
        """For each cluster, whether an empty band or deep, significant valleys surround it."""
        return (self.isolation > 1) | ((self.depth < _DEEP) & (self.z_score > _Z_SCORE))

    @property
    def isolated(self) -> bool:
        """Whether an empty band surrounds every cluster."""
        return bool(self.isolation.min() > 1)

    @property
    def weakly_isolated(self) -> bool:
        """Whether every cluster has a band, if only one so narrow that chance can leave it."""
        return bool(self.isolation.min() > _WEAK_ISOLATION)

    @property
    def has_significant_valleys(self) -> bool:
        """Whether there is a valley around every cluster, and most are significant."""
        significant = self.z_score[self.isolation <= 1] > _Z_SCORE
        valleys = ((self.isolation > 1) | (self.depth < _SHALLOW)).all()
        return bool(valleys and (significant.all() or significant.mean() > 0.5))

    def degree(self, conductance: Floats) -> Floats:
        """Each cluster's separation from 0 to 1: by its band, its valleys or its few graph edges.

        Bands show in few dimensions, valleys between convex clusters, and a low conductance
        between curved ones in many dimensions. The clearest of the three counts.
        """
        band = np.interp(self.isolation, _ISOLATIONS, (0.0, 1.0))
        valley = (1 - self.depth) * np.clip(self.z_score / _FULL_Z_SCORE, 0.0, 1.0)
        return np.max([band, valley, np.exp(-conductance / _CONDUCTANCE)], axis=0)


def measure_separation(reduced: ReducedSample, labels: Ints) -> Separation:
    """Measure the separation of each cluster of a partition."""
    isolation = np.max([tree.isolation(labels) for tree in reduced.trees], axis=0)
    return Separation(*_valley_depths(reduced.jittered, labels), isolation)


def _valley_depths(points: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Each cluster's `depth` and `z_score`, as in `Separation`."""
    running = np.cumsum(_profiles(points, labels), axis=2)
    windows = running[:, :, _WINDOW - 1 :].copy()
    windows[:, :, 1:] -= running[:, :, :-_WINDOW]
    peak = lower_peak(windows)
    depth = ((windows + 1) / (peak + 1)).min(axis=2)
    z_score = (anscombe(peak) - anscombe(windows)).max(axis=2)
    np.fill_diagonal(depth, 0.0)
    np.fill_diagonal(z_score, np.inf)
    return depth.max(axis=1), z_score.min(axis=1)


def lower_peak(heights: Floats) -> Floats:
    """At each position along the last axis, the lower of the maxima on its two sides."""
    rising = np.maximum.accumulate(heights, axis=-1)
    return np.minimum(rising, np.maximum.accumulate(heights[..., ::-1], axis=-1)[..., ::-1])


def anscombe(counts: Floats | Ints) -> Floats:
    """Counts on a scale where the difference of two has a standard error of 1 (Anscombe, 1948)."""
    return np.sqrt(2 * counts + 0.75)


def _fisher_direction(scatter: Floats, n_rows: int, steps: Floats, min_ridge: float) -> Floats:
    """Fisher's (1936) discriminant for each column of `steps`, a difference between two means.

    Few rows in many columns give a noisy scatter matrix, so it is shrunk towards a spherical one.
    """
    ridge = np.trace(scatter) / n_rows + min_ridge
    return np.linalg.solve(scatter + ridge * np.eye(len(scatter)), steps)


def _profiles(points: Floats, labels: Ints) -> Ints:
    """Clusters by clusters by bins: the rows of both, counted along Fisher's discriminant."""
    (count, width), sizes = points.shape, np.bincount(labels)
    k, span = len(sizes), _BINS + 2
    centres = cluster_means(points, labels, np.ones(count))
    residuals = points - centres[labels]
    precision = _fisher_direction(residuals.T @ residuals, count, np.eye(width), 1e-12)
    products = centres @ precision @ centres.T
    squared = products.diagonal()[:, None] + products.diagonal() - 2 * products
    whitened = residuals @ precision
    along = whitened @ centres.T
    # A row draws its own centre towards itself, which in many dimensions would fake a valley.
    own_pull = np.einsum("ij,ij->i", whitened, residuals) / sizes[labels]
    along -= (along[np.arange(count), labels] - own_pull)[:, None]
    along *= (_BINS / np.maximum(squared, 1e-12))[labels]
    # The first and last bins catch the rows beyond the centres.
    bins = np.clip(along + 1, 0, span - 1).astype(np.intp)
    bins += (labels[:, None] * k + np.arange(k)) * span
    counts = np.bincount(bins.ravel(), minlength=k * k * span).reshape(k, k, span)[:, :, 1:-1]
    return counts + counts.transpose(1, 0, 2)[:, :, ::-1]


@dataclass(frozen=True)
class Valley:
    """The density at the border between two clusters."""

    clusters: Pair
    depth: float
    """The density at the border over that at the lower peak: 0 is empty, 1 no valley at all."""
    evidence: float
    """Log-likelihood ratio against a density that falls no lower than the tolerated depth."""


def find_valleys(
    points: Floats,
    weights: Floats,
    subclusters: Ints,
    clusters: Ints,
    borders: dict[Pair, Pair],
    rng: np.random.Generator,
) -> list[Valley]:
    """The valley between each two clusters that meet.

    `subclusters` labels the rows with convex parts of their `clusters`, and `borders` maps pairs of
    subclusters to pairs of clusters. Every row is held out once in each of a few splits; counts are
    averaged.
    """
    members = [np.flatnonzero(subclusters == one) for one in range(subclusters.max() + 1)]
    splits = min(max(_ROWS_COUNTED // len(subclusters), 1), _MAX_SPLITS)
    halves = [_half(subclusters, rng) for _ in range(splits)]

    def count(train: Bools) -> list[Floats]:
        # A subcluster with no row in this half can only be located by its others.
        trained = [rows[train[rows]] if train[rows].any() else rows for rows in members]
        model, held_out = _Subclusters(points, weights, trained), np.flatnonzero(~train)
        held_points, profiles = points[held_out], []
        for (a, b), pair in borders.items():
            counted, bins = model.bins(a, b, held_points)
            rows = held_out[counted]
            own_side = clusters[rows] == np.where(bins < _SIDE, *pair)
            amounts = weights[rows], weights[rows] ** 2, weights[rows] * own_side
            profiles.append(np.array([np.bincount(bins, one, 2 * _SIDE) for one in amounts]))
        return profiles

    profiles = np.sum(parallel_map(count, halves + [~half for half in halves]), axis=0) / splits
    sums: dict[Pair, Floats] = {}
    for pair, profile in zip(borders.values(), profiles, strict=True):
        sums[pair] = sums.get(pair, 0.0) + profile
    return [_valley(pair, *profile) for pair, profile in sums.items()]


def find_borders(
    points: Floats, weights: Floats, subclusters: Ints, owners: Ints | None = None
) -> dict[Pair, Pair]:
    """The edges of the relative neighbourhood graph (Toussaint, 1980) that cross clusters.

    Maps pairs of subclusters to pairs of clusters. `owners` gives each subcluster's cluster.
    Without it, each subcluster is a cluster.
    """
    centres = cluster_means(points, subclusters, weights)
    owners = np.arange(len(centres)) if owners is None else owners
    distances = np.array([np.linalg.norm(centres - centre, axis=1) for centre in centres])
    detours = np.array([np.maximum(row, distances).min(axis=1) for row in distances])
    pairs = np.argwhere((distances <= detours) & (owners[:, None] < owners))
    return {(a, b): (int(owners[a]), int(owners[b])) for a, b in pairs.tolist()}


def _half(subclusters: Ints, rng: np.random.Generator) -> Bools:
    """A random half of each subcluster's rows."""
    half = np.zeros(len(subclusters), dtype=bool)
    half[np.argsort(subclusters + rng.random(len(subclusters)))[::2]] = True
    return half


class _Subclusters:
    """The centre and the scatter matrix of each subcluster, from the training half of the rows."""

    def __init__(self, points: Floats, weights: Floats, members: list[Ints]) -> None:
        self.rows = [points[rows] for rows in members]
        self.centres = np.array([np.average(points[rows], 0, weights[rows]) for rows in members])
        deviations = [rows - centre for rows, centre in zip(self.rows, self.centres, strict=True)]
        self.scatters = [deviation.T @ deviation for deviation in deviations]

    def bins(self, a: int, b: int, points: Floats) -> tuple[Ints, Ints]:
        """Which of the rows lie on the way from subcluster a to subcluster b, and in which bins."""
        step = self.centres[b] - self.centres[a]
        if not step.any():
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        scatter, n_rows = self.scatters[a] + self.scatters[b], len(self.rows[a]) + len(self.rows[b])
        axis = _fisher_direction(scatter, n_rows, step, 1e-9 * (step @ step))
        axis /= axis @ step  # The two centres lie one unit apart.
        border = (_edge(self.rows[a] @ axis) - _edge(self.rows[b] @ -axis)) / 2
        along = points @ axis
        bins = (along - border) * _BINS_PER_UNIT + _SIDE
        rows = np.flatnonzero((bins >= 0) & (bins < 2 * _SIDE))
        rows = rows[self._in_corridor(a, b, points[rows], along[rows] - self.centres[a] @ axis)]
        return rows, bins[rows].astype(np.intp)

    def _in_corridor(self, a: int, b: int, points: Floats, along: Floats) -> Bools:
        """Rows that, slid to the halfway line, lie nearer to a and b than to any other subcluster.

        The corridor has the same width throughout. The two subclusters' own rows would not do:
        together they narrow at the border, which looks like a valley in uniform data.
        """
        step = self.centres[b] - self.centres[a]
        middle = self.centres[a] + step / 2
        others = np.delete(self.centres, [a, b], axis=0) - middle
        reaches = (others**2).sum(axis=1)
        nearest = np.argsort(reaches)[:_RIVALS]
        rivals = others[nearest]
        # A third centre very near the halfway point would close the corridor altogether.
        limits = np.maximum(reaches[nearest] - step @ step / 4, reaches[nearest] / 2) / 2
        leaning = rivals @ points.T - np.outer(rivals @ step, along - 0.5)
        return (leaning <= (limits + rivals @ middle)[:, None]).all(axis=0)


def _edge(values: Floats) -> float:
    """The highest value but for a few outliers."""
    position = len(values) - 1 - len(values) // 30
    return float(np.partition(values, position)[position])


def _valley(clusters: Pair, weights: Floats, squares: Floats, own_side: Floats) -> Valley:
    """The window over the border that falls most surely short of a window on each side of it.

    Only rows `own_side`, on their own cluster's side, count towards a peak. Otherwise a single peak
    that fell on different sides in different splits would be taken for two.
    """
    # Scaled to the effective number of rows (Kish 1965), so that the weights' unit cancels.
    unit = weights.sum() / max(squares.sum(), 1e-300)
    counts, sides = weights * unit, _outwards(own_side * unit)
    left, right = _outwards(counts)
    trough = left[_TROUGHS[:, :1]] + right[_TROUGHS[:, 1:]]
    trough_width, peak_width = _TROUGHS.sum(axis=1, keepdims=True), _PEAKS[:, 1] - _PEAKS[:, 0]
    evidence, heights = [], []
    for running, trough_end in zip(sides, _TROUGHS.T, strict=True):
        peak = running[_PEAKS[:, 1]] - running[_PEAKS[:, 0]]
        ratios = _log_ratio(trough, MAX_VALLEY_DEPTH * trough_width, peak, peak_width)
        ratios[_PEAKS[:, 0] < trough_end[:, None]] = -np.inf
        evidence.append(ratios.max(axis=1))
        heights.append((peak / peak_width)[ratios.argmax(axis=1)])
    best = int(np.minimum(*evidence).argmax())
    height = min(side[best] for side in heights)
    # A wide window could hide a peak that the border cuts in two.
    density = max(trough[best, 0] / trough_width[best, 0], counts[_SIDE - 2 : _SIDE + 2].mean())
    depth = density / height if height > 0 else 1.0
    return Valley(clusters, min(depth, 1.0), max(min(side[best] for side in evidence), 0.0))


def _outwards(counts: Floats) -> list[Floats]:
    """For each side of the border, the running count away from it."""
    return [np.append(0, side.cumsum()) for side in (counts[:_SIDE][::-1], counts[_SIDE:])]


def _log_ratio(trough: Floats, trough_width: Floats, peak: Floats, peak_width: Ints) -> Floats:
    """Binomial log-likelihood ratio against equal densities; negative if the floor is higher."""
    rate = (trough + peak) / (trough_width + peak_width) + 1e-12
    ratio = trough * np.log(trough / trough_width / rate + 1e-12)
    ratio += peak * np.log(peak / peak_width / rate + 1e-12)
    return np.where(trough / trough_width < rate, ratio, -ratio)
