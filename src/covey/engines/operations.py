"""Operations on one whole array, on the CPU. `gpu/operations.py` has the same four.

Algorithms get one module or the other from `dispatch.operations_for`.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.engines.threads import parallel_map, thread_count
from covey.kernels.kmeans_init import seed_greedily
from covey.kernels.kmeans_subsets import fit_subsets
from covey.kernels.pairwise import WIDE, sum_distances
from covey.kernels.simd import LANES
from covey.kernels.tiles import as_tiles

Fitter = Callable[[Ints, Bools], tuple[Floats, Floats]]
"""Takes a k and a mask of features for each fit. Gives the inertias and the smallest sizes."""

EStep = Callable[[Floats], tuple[Floats, float, float]]
"""Takes the coefficients by which each component scores a row's terms. Gives three weighted sums
over the rows: of the terms, by each component's responsibility; of the best scores; and of the logs
of the summed odds against the best. The last two add up to the log-likelihood."""

MIXTURE_ROWS = 2560
"""So few rows' terms stay in the cache between two matrix products."""

_STRIP_BYTES = 100_000  # A strip stays in the cache while every other row streams past it.
_CELLS_IN_FLIGHT = 2**22
_THREADED_FROM = 2**23  # Pairs times columns.


class Operations(Protocol):
    """The functions of this module, and of its GPU counterpart."""

    def choose_seeds(self, points: Floats, weights: Floats, uniforms: Floats) -> Ints: ...

    def subset_fitter(self, points: Floats, uniforms: Floats) -> Fitter: ...

    def e_step(self, terms: Floats, weights: Floats) -> EStep: ...

    def cluster_distances(
        self, points: Floats, weights: Floats, ends: Ints, sizes: Floats
    ) -> tuple[Floats, Floats]: ...


def choose_seeds(points: Floats, weights: Floats, uniforms: Floats) -> Ints:
    """The rows that greedy k-means++ chooses. `uniforms` is seeds by trials."""
    tiles = as_tiles(points)
    padded = len(tiles) * LANES
    chances = np.zeros(padded, np.float32)
    chances[: len(points)] = weights
    k, trials = uniforms.shape
    chosen = np.empty(k, np.int64)
    seed_greedily(
        tiles,
        chances,
        uniforms,
        chosen,
        closest=np.ones(padded, np.float32),
        running=np.empty(len(tiles) + 1),
        trials=np.empty((trials, points.shape[1]), np.float32),
        drawn=np.empty(trials, np.int64),
        potentials=np.empty(trials),
        distances=np.empty((trials, padded), np.float32),
    )
    return chosen


def subset_fitter(points: Floats, uniforms: Floats) -> Fitter:
    """A function that fits k-means to subsets of the columns, and keeps the best start of each.

    `uniforms` is starts by the largest k by trials.
    """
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


def e_step(terms: Floats, weights: Floats) -> EStep:
    """The expectation step of a mixture. `terms` has a column for each row."""
    spans = [slice(at, at + MIXTURE_ROWS) for at in range(0, len(weights), MIXTURE_ROWS)]

    def expect(coefficients: Floats) -> tuple[Floats, float, float]:
        parts = parallel_map(
            lambda span: _mixture_sums(terms[:, span], weights[span], coefficients), spans
        )
        sums, best, log_odds = zip(*parts, strict=True)
        return np.sum(sums, axis=0), sum(best), sum(log_odds)

    return expect


def _mixture_sums(
    terms: Floats, weights: Floats, coefficients: Floats
) -> tuple[Floats, float, float]:
    """Each component's sums of the terms, and the two parts of the log-likelihood."""
    scores = coefficients @ terms
    best = scores.max(axis=0)
    scores -= best
    # Single precision is ample for a probability, and its exponential is much faster.
    odds = np.exp(np.maximum(scores, -60.0, dtype=np.float32))
    total = odds.sum(axis=0, dtype=np.float64)
    sums = (odds * (weights / total)) @ terms.T
    return sums, float(weights @ best), float(weights @ np.log(total))


def cluster_distances(
    points: Floats, weights: Floats, ends: Ints, sizes: Floats
) -> tuple[Floats, Floats]:
    """Each row's summed distance to its own cluster, and its least mean distance to another.

    The rows are sorted by cluster, each padded to a multiple of 16 with rows of no weight. `ends`
    and `sizes` give where each cluster stops and what it weighs.
    """
    total, width = points.shape
    height = LANES * min(max(_STRIP_BYTES // (LANES * points[0].nbytes), 2), 32)
    strips = [
        (cluster, first, min(first + height, end))
        for cluster, end in enumerate(ends)
        for first in range(ends[cluster - 1] if cluster else 0, end, height)
    ]

    def measure(strip: tuple[int, int, int]) -> tuple[Floats, Floats, Floats]:
        cluster, first, stop = strip
        later = points[first:], weights[first:], ends[cluster:] - first, sizes[cluster:]
        return _strip_distances(stop - first, *later)

    own, nearest, to_cluster = np.zeros(total), np.full(total, np.inf), np.zeros(total)
    batch = max(8, _CELLS_IN_FLIGHT // total)
    run = parallel_map if total * total * width >= _THREADED_FROM else map
    for at in range(0, len(strips), batch):
        some = strips[at : at + batch]
        for (cluster, first, stop), sums in zip(some, run(measure, some), strict=True):
            to_own, to_later, across = sums
            end = ends[cluster]
            own[first:stop] += to_own
            np.minimum(nearest[first:stop], to_later, out=nearest[first:stop])
            own[stop:end] += across[stop - first : end - first]
            to_cluster[end:] += across[end - first :]
            if stop == end and sizes[cluster] > 0.0:
                np.minimum(nearest[end:], to_cluster[end:] / sizes[cluster], out=nearest[end:])
                to_cluster[end:] = 0.0
    return own, nearest


def _strip_distances(
    height: int, points: Floats, weights: Floats, ends: Ints, sizes: Floats
) -> tuple[Floats, Floats, Floats]:
    """Run `sum_distances` between the first `height` rows and all of `points`."""
    dtype, width = points.dtype, points.shape[1]
    middle = points[:height].mean(axis=0) * (width >= WIDE)
    centred = points[:height] - middle
    lengths = np.einsum("ij,ij->i", centred, centred)
    strip = as_tiles(centred, dtype.type), middle, lengths, weights[:height]
    (own, nearest, running), across = np.empty((3, height)), np.empty(len(points), dtype)
    scratch = running, np.empty(height, dtype), np.empty((4, width), dtype), np.empty(4, dtype)
    sum_distances(*strip, points, weights, ends, sizes, own, nearest, across, *scratch)
    return own, nearest, across
