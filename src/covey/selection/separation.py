"""How far clusters stand apart: empty bands around them, and density valleys between them."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.consensus import group_means
from covey.arrays import Bools, Floats, Ints
from covey.engines.threads import parallel_map
from covey.selection.reduction import ReducedSample

# Rows are counted in bins between two centres, and summed in sliding windows. Beyond the centres
# an arc turns square to the line, and its rows would pile up into a false peak.
_BINS, _WINDOW = 16, 4

# Slices of one cloud narrow towards their borders, so even they show a slight valley.
_VOID, _DEEP, _SHALLOW = 0.13, 0.42, 0.7
_SURE = 2.8
_FAINT = 0.55

Pair = tuple[int, int]

# Rows are counted in bins on both sides of the border, out to 1.25 times the centres' distance.
_BINS_PER_UNIT = 24
_SIDE = 30
# Windows as (first bin, end bin), counted outwards from the border.
_PEAKS = np.array([(a, a + w) for w in (2, 4, 8, 16) for a in range(2, _SIDE - w + 1, w // 2)])
_FLOORS = np.array([(a, b) for a in range(0, 13, 2) for b in range(0, 13, 2) if a + b >= 4])
# Only the groups nearest to a border can cut into it.
_RIVALS = 8
# A dip to this share of the peaks is no valley, however many rows confirm it.
TOLERATED = 0.8
# Small tables are split several times, so that the verdict does not hang on one draw.
_ROWS_COUNTED = 8000
_MOST_SPLITS = 4


# How far each group of a candidate stands apart from all the others.
#
# These measures are quick enough for a hundred candidates. They choose among them, and leave the
# question of whether the groups are real to the verdict's held-out test.


@dataclass(frozen=True)
class Gaps:
    """For each group, the least that parts it from another."""

    depth: Floats
    """The lowest density on the way to the other's centre, over the lower of the two peaks."""
    certainty: Floats
    """That shortfall in standard errors."""
    isolation: Floats
    """The width of the empty band around it, of any shape. Chance seldom gives more than 1."""

    @property
    def apart(self) -> Bools:
        return (self.isolation > 1) | ((self.depth < _DEEP) & (self.certainty > _SURE))

    @property
    def banded(self) -> bool:
        """Whether an empty band surrounds every group."""
        return bool(self.isolation.min() > 1)

    @property
    def faintly_banded(self) -> bool:
        """The same, allowing for bands so narrow that chance sometimes leaves one."""
        return bool(self.isolation.min() > _FAINT)

    @property
    def voids(self) -> bool:
        """Whether each group has a band around it, or valleys that are all but empty."""
        return bool(((self.isolation > 1) | (self.depth < _VOID)).all())

    @property
    def dips(self) -> bool:
        """Whether there is a valley around every group, if only a shallow one."""
        return bool(((self.isolation > 1) | (self.depth < _SHALLOW)).all())

    @property
    def sure_dips(self) -> bool:
        """The same, and most of the valleys are beyond chance."""
        sure = self.certainty[self.isolation <= 1] > _SURE
        return self.dips and bool(sure.all() or sure.mean() > 0.5)


def find_gaps(reduced: ReducedSample, labels: Ints) -> Gaps:
    """Measure the gaps around the groups."""
    isolation = np.max([tree.isolation(labels) for tree in reduced.trees], axis=0)
    return Gaps(*_valleys(reduced.blurred, labels), isolation)


def _valleys(points: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """Each group's depth and certainty, as in `Gaps`."""
    running = np.cumsum(_profiles(points, labels), axis=2)
    windows = running[:, :, _WINDOW - 1 :].copy()
    windows[:, :, 1:] -= running[:, :, :-_WINDOW]
    rim = lower_rim(windows)
    depth = ((windows + 1) / (rim + 1)).min(axis=2)
    certainty = (steadied(rim) - steadied(windows)).max(axis=2)
    np.fill_diagonal(depth, 0.0)
    np.fill_diagonal(certainty, np.inf)
    return depth.max(axis=1), certainty.min(axis=1)


def lower_rim(heights: Floats) -> Floats:
    """At each place along the last axis, the lower of the highest points on its two sides."""
    rising = np.maximum.accumulate(heights, axis=-1)
    return np.minimum(rising, np.maximum.accumulate(heights[..., ::-1], axis=-1)[..., ::-1])


def steadied(counts: Floats | Ints) -> Floats:
    """Counts on a scale where the difference of two has a standard error of 1 (Anscombe, 1948)."""
    return np.sqrt(2 * counts + 0.75)


def _profiles(points: Floats, labels: Ints) -> Ints:
    """Groups by groups by bins: the rows of both, counted along Fisher's discriminant."""
    (count, width), sizes = points.shape, np.bincount(labels)
    k, span = len(sizes), _BINS + 2
    centres = group_means(points, labels, np.ones(count))
    residuals = points - centres[labels]
    scatter = residuals.T @ residuals
    precision = np.linalg.inv(scatter + np.eye(width) * (np.trace(scatter) / count + 1e-12))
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


# Look for a valley in the density between neighbouring groups.
#
# Any convex part of a log-concave cloud, seen along any line, has a single peak (Prékopa 1973, "On
# logarithmic concave measures and functions"). So a valley with a peak on either side is evidence of
# groups, whatever the cloud's shape. Each line is learnt on half of the rows and the other half are
# counted along it, because some line always shows a valley among the rows that chose it.


@dataclass(frozen=True)
class Valley:
    """The density at the border between two groups."""

    groups: Pair
    depth: float
    """The density at the border over that at the lower peak: 0 is a void, 1 no valley at all."""
    evidence: float
    """Log-likelihood ratio against a density that falls no lower than the tolerated depth."""


def find_valleys(
    points: Floats,
    weights: Floats,
    chunks: Ints,
    groups: Ints,
    borders: dict[Pair, Pair],
    rng: np.random.Generator,
) -> list[Valley]:
    """The valley between each two groups that meet.

    `chunks` labels the rows with convex parts of their `groups`, and `borders` maps pairs of pieces
    to pairs of groups. Every row is held out once in each of a few splits; counts are averaged.
    """
    members = [np.flatnonzero(chunks == chunk) for chunk in range(chunks.max() + 1)]
    splits = min(max(_ROWS_COUNTED // len(chunks), 1), _MOST_SPLITS)
    halves = [_half(chunks, rng) for _ in range(splits)]

    def count(learn: Bools) -> list[Floats]:
        # A piece with no row in this half can only be located by its others.
        taught = [rows[learn[rows]] if learn[rows].any() else rows for rows in members]
        model, held_out = _Pieces(points, weights, taught), np.flatnonzero(~learn)
        held_points, profiles = points[held_out], []
        for (a, b), pair in borders.items():
            counted, bins = model.bins(a, b, held_points)
            rows = held_out[counted]
            at_home = groups[rows] == np.where(bins < _SIDE, *pair)
            amounts = weights[rows], weights[rows] ** 2, weights[rows] * at_home
            profiles.append(np.array([np.bincount(bins, one, 2 * _SIDE) for one in amounts]))
        return profiles

    profiles = np.sum(parallel_map(count, halves + [~half for half in halves]), axis=0) / splits
    sums: dict[Pair, Floats] = {}
    for pair, profile in zip(borders.values(), profiles, strict=True):
        sums[pair] = sums.get(pair, 0.0) + profile
    return [_valley(pair, *profile) for pair, profile in sums.items()]


def find_borders(
    points: Floats, weights: Floats, chunks: Ints, owners: Ints | None = None
) -> dict[Pair, Pair]:
    """Pieces of different groups with no third centre nearer to both (Toussaint 1980).

    `owners` gives each piece's group. Without it, each piece is a group.
    """
    centres = group_means(points, chunks, weights)
    owners = np.arange(len(centres)) if owners is None else owners
    gaps = np.array([np.linalg.norm(centres - centre, axis=1) for centre in centres])
    detours = np.array([np.maximum(row, gaps).min(axis=1) for row in gaps])
    pairs = np.argwhere((gaps <= detours) & (owners[:, None] < owners))
    return {(a, b): (int(owners[a]), int(owners[b])) for a, b in pairs.tolist()}


def _half(chunks: Ints, rng: np.random.Generator) -> Bools:
    """A random half of each piece's rows."""
    half = np.zeros(len(chunks), dtype=bool)
    half[np.argsort(chunks + rng.random(len(chunks)))[::2]] = True
    return half


class _Pieces:
    """Where each piece lies and how it spreads, by one half of the rows."""

    def __init__(self, points: Floats, weights: Floats, members: list[Ints]) -> None:
        self.rows = [points[rows] for rows in members]
        self.centres = np.array([np.average(points[rows], 0, weights[rows]) for rows in members])
        deviations = [rows - centre for rows, centre in zip(self.rows, self.centres, strict=True)]
        self.scatters = [deviation.T @ deviation for deviation in deviations]

    def bins(self, a: int, b: int, points: Floats) -> tuple[Ints, Ints]:
        """Which of the rows lie on the way from piece a to piece b, and in which bins."""
        step = self.centres[b] - self.centres[a]
        if not step.any():
            return np.zeros(0, np.intp), np.zeros(0, np.intp)
        axis = self._discriminant(a, b, step)
        border = (_edge(self.rows[a] @ axis) - _edge(self.rows[b] @ -axis)) / 2
        along = points @ axis
        bins = (along - border) * _BINS_PER_UNIT + _SIDE
        rows = np.flatnonzero((bins >= 0) & (bins < 2 * _SIDE))
        rows = rows[self._in_corridor(a, b, points[rows], along[rows] - self.centres[a] @ axis)]
        return rows, bins[rows].astype(np.intp)

    def _discriminant(self, a: int, b: int, step: Floats) -> Floats:
        """Fisher's direction, scaled so that the two centres lie one unit apart along it."""
        scatter = self.scatters[a] + self.scatters[b]
        # Few rows in many columns give a wild covariance: shrink it towards a round one.
        shrinkage = len(step) / (len(self.rows[a]) + len(self.rows[b]))
        ridge = shrinkage * np.trace(scatter) / len(step) + 1e-9 * (step @ step)
        axis = np.linalg.solve(scatter + ridge * np.eye(len(step)), step)
        return axis / (axis @ step)

    def _in_corridor(self, a: int, b: int, points: Floats, along: Floats) -> Bools:
        """Rows that, slid to the halfway line, lie nearer to a and b than to any other piece.

        The corridor has the same width throughout. The two pieces' own rows would not do: together
        they narrow at the border, which looks like a valley in a flat cloud.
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
    """The highest value but for a few strays."""
    place = len(values) - 1 - len(values) // 30
    return float(np.partition(values, place)[place])


def _valley(groups: Pair, weights: Floats, squares: Floats, at_home: Floats) -> Valley:
    """The window over the border that falls most surely short of a window on each side of it.

    Only rows `at_home`, on their own group's side, count towards a peak. Otherwise a single peak
    that fell on different sides in different splits would be taken for two.
    """
    # Scaled to the effective number of rows (Kish 1965), so that the weights' unit cancels.
    unit = weights.sum() / max(squares.sum(), 1e-300)
    counts, sides = weights * unit, _outwards(at_home * unit)
    left, right = _outwards(counts)
    floor = left[_FLOORS[:, :1]] + right[_FLOORS[:, 1:]]
    floor_width, peak_width = _FLOORS.sum(axis=1, keepdims=True), _PEAKS[:, 1] - _PEAKS[:, 0]
    evidence, heights = [], []
    for running, floor_end in zip(sides, _FLOORS.T, strict=True):
        peak = running[_PEAKS[:, 1]] - running[_PEAKS[:, 0]]
        ratios = _log_ratio(floor, TOLERATED * floor_width, peak, peak_width)
        ratios[_PEAKS[:, 0] < floor_end[:, None]] = -np.inf
        evidence.append(ratios.max(axis=1))
        heights.append((peak / peak_width)[ratios.argmax(axis=1)])
    best = int(np.minimum(*evidence).argmax())
    height = min(side[best] for side in heights)
    # A wide window could hide a peak that the border cuts in two.
    density = max(floor[best, 0] / floor_width[best, 0], counts[_SIDE - 2 : _SIDE + 2].mean())
    depth = density / height if height > 0 else 1.0
    return Valley(groups, min(depth, 1.0), max(min(side[best] for side in evidence), 0.0))


def _outwards(counts: Floats) -> list[Floats]:
    """For each side of the border, the running count away from it."""
    return [np.append(0, side.cumsum()) for side in (counts[:_SIDE][::-1], counts[_SIDE:])]


def _log_ratio(floor: Floats, floor_width: Floats, peak: Floats, peak_width: Ints) -> Floats:
    """Binomial log-likelihood ratio against equal densities; negative if the floor is higher."""
    rate = (floor + peak) / (floor_width + peak_width) + 1e-12
    ratio = floor * np.log(floor / floor_width / rate + 1e-12)
    ratio += peak * np.log(peak / peak_width / rate + 1e-12)
    return np.where(floor / floor_width < rate, ratio, -ratio)
