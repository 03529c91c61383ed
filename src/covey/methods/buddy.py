"""Buddy clustering: sort rows by weight, then divide every group evenly, level by level.

Prasad and Thota, "Buddy system based alpha numeric weight based clustering algorithm with user
threshold" (2023).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.errors import CoveyError
from covey.methods.placer import Placement, Placer

USUAL_LEVELS = 3
_RESAMPLES = 20


class Level(NamedTuple):
    """The groups at one level of the tree, by rising weight."""

    sizes: Ints
    lowest: Floats
    highest: Floats


@dataclass(frozen=True)
class WeightRanges(Placer):
    """The tree's leaves. A row's weight is the sum of its features, and it joins the leaf whose
    range holds that weight or lies nearest to it: the first, if several do.
    """

    sizes: Ints
    lowest: Floats
    highest: Floats
    branches: int
    levels: int
    width: int = 1

    def __post_init__(self) -> None:
        if not (self.branches >= 2 and 1 <= self.levels < 64):
            raise ValueError("A tree needs a level, and two branches.")
        leaves = (self.branches**self.levels,)
        if not self.sizes.shape == self.lowest.shape == self.highest.shape == leaves:
            raise ValueError("Each leaf needs a size and a range.")
        if (np.diff(np.column_stack([self.lowest, self.highest]).ravel()) < 0).any():
            raise ValueError("The leaves' ranges must rise.")

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def n_features(self) -> int:
        return self.width

    @property
    def cuts(self) -> Floats:
        """The highest weight that each leaf but the last takes."""
        return (self.highest[:-1] + self.lowest[1:]) / 2

    def place(self, points: Floats) -> Placement:
        """The distance is how far a weight lies outside the range of the whole tree."""
        weights = points.sum(axis=1)
        labels = self.cuts.searchsorted(weights).astype(np.int32)
        beyond = np.abs(weights - weights.clip(self.lowest[0], self.highest[-1]))
        return Placement(labels, self.confidence(weights, labels), beyond)

    def confidence(self, weights: Floats, labels: Ints) -> Floats:
        """0 at a cut, and 1 from half the leaf's width away."""
        edges = np.r_[self.lowest[0], self.cuts, self.highest[-1]]
        below = np.where(labels == 0, np.inf, weights - edges[labels])
        above = np.where(labels == self.k - 1, np.inf, edges[labels + 1] - weights)
        reach = np.maximum(np.diff(edges)[labels] / 2, 0.5)
        return np.clip(np.minimum(below, above) / reach, 0.0, 1.0)

    def level(self, level: int) -> Level:
        """The groups at a level, from 1 to `levels`."""
        span = self.branches ** (self.levels - level)
        sizes = self.sizes.reshape(-1, span).sum(axis=1)
        return Level(sizes, self.lowest[::span], self.highest[span - 1 :: span])

    def ancestors(self, labels: Ints, level: int) -> Ints:
        """The group at `level` of rows in these leaves. -1 stays -1."""
        return labels // self.branches ** (self.levels - level)


def buddy_split(
    weights: Ints, levels: int | None = None, branches: int = 2
) -> tuple[Ints, WeightRanges]:
    """Each row's leaf, and the tree. Rows of equal weight keep their order."""
    sizes, levels = leaf_sizes(len(weights), levels, branches)
    order, ends = _stable_order(weights), np.cumsum(sizes)
    labels = np.empty(len(weights), np.int32)
    labels[order] = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    lowest, highest = (weights[order[at]].astype(np.float64) for at in (ends - sizes, ends - 1))
    return labels, WeightRanges(sizes, lowest, highest, int(branches), levels)


def leaf_sizes(rows: int, levels: int | None, branches: int) -> tuple[Ints, int]:
    """How many of the rows each leaf takes, and the number of levels."""
    levels = _checked_levels(rows, levels, branches)
    sizes = np.array([rows])
    for _ in range(levels):  # The smaller parts come first: of two, the floor and the ceiling.
        sizes = ((sizes[:, None] + np.arange(branches)) // branches).ravel()
    return sizes, int(levels)


def leaf_stability(sizes: Ints, seed: int) -> Floats:
    """Each leaf's mean Jaccard overlap with itself when the rows are resampled.

    Only ranks matter. Under the Bayesian bootstrap (Rubin, 1981) the ranks that a leaf covers next
    time are spaced by gamma variables, so no row need be drawn.
    """
    random, edges = np.random.default_rng(seed), np.r_[0, np.cumsum(sizes)]
    overlaps = np.zeros(len(sizes))
    for _ in range(_RESAMPLES):
        drawn = np.r_[0.0, np.cumsum(random.gamma(sizes))]
        low, high = np.sort([edges, drawn * edges[-1] / drawn[-1]], axis=0)
        overlaps += np.maximum(low[1:] - high[:-1], 0.0) / (high[1:] - low[:-1])
    return overlaps / _RESAMPLES


def _checked_levels(rows: int, levels: int | None, branches: int) -> int:
    most = 0
    while branches ** (most + 1) < rows:
        most += 1
    if not most:
        raise CoveyError(
            f"{rows} rows are too few to split into {branches} branches: there must be more rows "
            "than groups. Give more rows."
        )
    if levels is not None and levels > most:
        raise CoveyError(
            f"{levels} levels are too many for {rows:,} rows: {branches}^levels must be less than "
            f"the number of rows. The largest allowed is {most}."
        )
    return levels or min(USUAL_LEVELS, most)


def _stable_order(weights: Ints) -> Ints:
    bits = len(weights).bit_length()
    if weights.dtype == object or int(weights.max()) >> (63 - bits):
        return np.argsort(weights, kind="stable")
    # With the row's number in its low bits, a plain sort is stable, and several times as fast.
    keys = weights << bits
    keys |= np.arange(len(weights))
    keys.sort()
    keys &= (1 << bits) - 1
    return keys
