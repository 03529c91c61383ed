"""Many small k-means fits in one call, each on its own subset of the columns."""

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.kmeans_init import seed_greedily
from covey.kernels.simd import LANES, largest, load, minimum, splat, store, total, where_less
from covey.kernels.tiles import squared_distances

TRIALS = 4
"""How many rows are tried for each starting centre."""
MOST_ITERATIONS = 100
TOLERANCE = 1e-3  # Lloyd's loop stops when the inertia falls by less than this share.


@inline
def _add_row(
    tiles: Floats, tile: int, lane: int, weight: float, sums: Floats, cluster: int
) -> None:
    """Add a row to a cluster's sums, the last of which is its size."""
    for j in range(tiles.shape[1]):
        sums[np.uintp(cluster), j] += weight * tiles[np.uintp(tile), j, lane]
    sums[np.uintp(cluster), tiles.shape[1]] += weight


@inline
def _assign(
    tiles: Floats,
    weights: Floats,
    centres: Floats,
    labels: Floats,
    new_labels: Floats,
    sums: Floats,
) -> float:
    """Label each row, update `sums` for those that moved, and return the inertia.

    Labels are floats, so that they share the lanes of the distances. -1 is no cluster yet.
    """
    inertia = 0.0
    for tile in range(tiles.shape[0]):
        at = tile * LANES
        lowest, label = splat(tiles, np.inf), splat(tiles, 0.0)
        for first in range(0, centres.shape[0], 4):
            squared = squared_distances(tiles, tile, centres, first)
            for offset in range(4):
                label = where_less(squared[offset], lowest, splat(tiles, first + offset), label)
                lowest = minimum(squared[offset], lowest)
        inertia += total(lowest * load(weights, at))
        change = label - load(labels, at)
        if largest(change * change) > 0.0:
            store(new_labels, 0, label)
            for lane in range(LANES):
                i = np.uintp(at + lane)
                if new_labels[lane] != labels[i]:
                    if labels[i] >= 0.0:
                        _add_row(tiles, tile, lane, -weights[i], sums, int(labels[i]))
                    _add_row(tiles, tile, lane, weights[i], sums, int(new_labels[lane]))
            store(labels, at, label)
    return inertia


@inline
def _lloyd(tiles: Floats, weights: Floats, chosen: Ints, labels: Floats) -> tuple[float, float]:
    """Run Lloyd's loop from the `chosen` rows. Returns the inertia and the smallest size."""
    k, width = chosen.shape[0], tiles.shape[1]
    centres = np.empty(((k + 3) // 4 * 4, width), np.float32)
    sums, new_labels = np.zeros((k, width + 1)), np.empty(LANES, np.float32)
    for c in range(centres.shape[0]):
        for j in range(width):
            centres[c, j] = tiles[chosen[c] // LANES, j, chosen[c] % LANES] if c < k else np.inf
    for i in range(labels.shape[0]):
        labels[i] = -1.0
    before = inertia = smallest = np.inf
    for _ in range(MOST_ITERATIONS):
        inertia, smallest = _assign(tiles, weights, centres, labels, new_labels, sums), np.inf
        for c in range(k):
            size = sums[c, width]
            smallest = min(smallest, size)
            for j in range(width if size > 0.0 else 0):
                mean = sums[c, j] / size
                inertia -= size * (mean - centres[c, j]) ** 2
                centres[c, j] = mean
        if inertia >= before * (1.0 - TOLERANCE):
            break
        before = inertia
    return max(inertia, 0.0), smallest


@inline
def _kept_columns(tiles: Floats, mask: Bools) -> Floats:
    width = 0
    for j in range(mask.shape[0]):
        width += mask[j]
    kept = np.empty((tiles.shape[0], width, LANES), np.float32)
    position = 0
    for j in range(mask.shape[0]):
        if mask[j]:
            for tile in range(tiles.shape[0]):
                column = load(tiles, (tile * mask.shape[0] + j) * LANES)
                store(kept, (tile * width + position) * LANES, column)
            position += 1
    return kept


@kernel
def fit_subsets(
    tiles: Floats, weights: Floats, masks: Bools, ks: Ints, uniforms: Floats, results: Floats
) -> None:
    """For each mask and its k, k-means on the masked columns, from a few k-means++ starts.

    A row of `results` receives the least inertia, and the size of that run's smallest cluster.
    `weights` is 1 for a row and 0 for padding. `uniforms` is starts by the largest k by `TRIALS`.
    """
    padded = weights.shape[0]
    closest, labels = np.empty(padded, np.float32), np.empty(padded, np.float32)
    running, potentials = np.empty(tiles.shape[0] + 1), np.empty(TRIALS)
    drawn, distances = np.empty(TRIALS, np.int64), np.empty((TRIALS, padded), np.float32)
    for fit in range(masks.shape[0]):
        kept = _kept_columns(tiles, masks[fit])
        chosen, trials = np.empty(ks[fit], np.int64), np.empty((TRIALS, kept.shape[1]), np.float32)
        results[fit, 0] = np.inf
        for start in range(uniforms.shape[0]):
            for i in range(padded):
                closest[i] = 1.0
            draws = uniforms[start, : ks[fit]]
            seed_greedily(
                kept, weights, draws, chosen, closest, running, trials, drawn, potentials, distances
            )
            inertia, smallest = _lloyd(kept, weights, chosen, labels)
            if inertia < results[fit, 0]:
                results[fit, 0], results[fit, 1] = inertia, smallest
