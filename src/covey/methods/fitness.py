"""How good a number of groups and a subset of the columns are, for the crow search."""

from collections.abc import Callable

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.engines.choice import on_gpu
from covey.engines.threads import parallel_map, thread_count
from covey.kernels.simd import LANES
from covey.kernels.subsets import TRIALS, fit_subsets
from covey.kernels.tiles import as_tiles, in_unit_range

MOST_ROWS = 2000
STARTS = 3
# These two were set on Wine and on generated tables with planted columns.
_FLOOR = 0.25
_POWER = 0.4

Fitter = Callable[[Ints, Bools], tuple[Floats, Floats]]
"""Takes a k and a mask of features for each fit. Gives the inertias and the smallest sizes."""


def tiled_fitter(points: Floats, most: int, seed: int) -> Fitter:
    """k-means in one kernel call a thread. Every fit draws the same random numbers."""
    uniforms = np.random.default_rng(seed).random((STARTS, most, TRIALS))
    if on_gpu(points):
        from covey.engines.gpu.steps import subset_fitter

        return subset_fitter(points, uniforms)
    tiles = as_tiles(points)
    weights = (np.arange(len(tiles) * LANES) < len(points)).astype(np.float32)

    def fit(ks: Ints, masks: Bools) -> tuple[Floats, Floats]:
        found, masks = np.empty((len(ks), 2)), np.ascontiguousarray(masks)
        step = -(-len(ks) // thread_count())
        parallel_map(
            lambda at: fit_subsets(tiles, weights, masks[at], ks[at], uniforms, found[at]),
            [slice(start, start + step) for start in range(0, len(ks), step)],
        )
        return found[:, 0], found[:, 1]

    return fit


class SubsetScores:
    """Two fitnesses, each a function of k and the mask alone."""

    def __init__(
        self,
        points: Floats,
        weights: Floats | None,
        owners: Ints,
        make_fitter: Callable[[Floats], Fitter],
        random: np.random.Generator,
        min_share: float = 0.0,
    ) -> None:
        """`owners` gives each feature's bit in a mask: a category's indicators share one."""
        points = points[_scored_rows(len(points), weights, random)]
        points = in_unit_range(points - points.mean(axis=0))
        self._rows, self._owners = len(points), owners
        self._least = max(min_share * len(points), 1.0)
        self._scatter = np.bincount(owners, np.square(points).sum(axis=0))
        orders = np.argsort(random.random((len(points), len(self._scatter))), axis=0)
        self._fit = make_fitter(points)
        self._fit_shuffled = make_fitter(np.take_along_axis(points, orders[:, owners], axis=0))

    def calinski_harabasz(self, ks: Ints, masks: Bools) -> Floats:
        """The paper's fitness. It is highest for one column that holds few values."""
        within, allowed = self._within(self._fit, ks, masks)
        within = np.maximum(within, 1e-6)  # Float32 cannot tell less from none.
        index = (1.0 - within) / within * (self._rows - ks) / np.maximum(ks - 1, 1)
        return np.where(allowed, index, -np.inf)

    def calibrated(self, ks: Ints, masks: Bools) -> Floats:
        """How much tighter the groups are than those in the same columns, each shuffled.

        The share of scatter within groups is 1 / (1 + CH (k - 1) / (n - k)), so this sets the index
        against its null. Shuffling keeps each column's own values, and so a coded column gains
        nothing from having few. The floor keeps two near-copies from outscoring all else. Each
        column adds evidence, a little less than the one before, and each group has a price.
        """
        within, allowed = self._within(self._fit, ks, masks)
        by_chance, _ = self._within(self._fit_shuffled, ks, masks)
        gain = np.log((by_chance + _FLOOR) / (within + _FLOOR))
        # A column with a tenth of the scatter of the widest counts as a tenth of a column.
        scatter = masks * self._scatter
        columns = scatter.sum(axis=1) / np.maximum(scatter.max(axis=1), 1e-300)
        return np.where(allowed, gain * (columns**2 / ks) ** _POWER, -np.inf)

    def _within(self, fit: Fitter, ks: Ints, masks: Bools) -> tuple[Floats, Bools]:
        """The share of the scatter that stays within groups, and whether all are large enough."""
        inertias, smallest = fit(ks, masks[:, self._owners])
        scatter = np.maximum((masks * self._scatter).sum(axis=1), 1e-300)
        return np.minimum(inertias / scatter, 1.0), smallest >= self._least


def _scored_rows(count: int, weights: Floats | None, random: np.random.Generator) -> Ints:
    """Up to `MOST_ROWS` rows that count equally: a systematic sample by weight."""
    order, size = random.permutation(count), min(count, MOST_ROWS)
    running = np.cumsum(np.ones(count) if weights is None else weights[order])
    return order[running.searchsorted((np.arange(size) + 0.5) * running[-1] / size)]
