"""Greedy k-means++ seeding (Arthur and Vassilvitskii, "k-means++", 2007)."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.simd import LANES, load, minimum, splat, store, total
from covey.kernels.tiles import squared_distances


@inline
def _draw(weights: Floats, closest: Floats, running: Floats, uniform: float) -> int:
    """Draw a row with probability proportional to its weight times `closest`."""
    target = uniform * running[running.shape[0] - 1]
    low, high = 0, running.shape[0] - 2
    while low < high:
        middle = (low + high) // 2
        if running[middle + 1] > target:
            high = middle
        else:
            low = middle + 1
    target -= running[low]
    drawn = 0
    for i in range(low * LANES, (low + 1) * LANES):
        chance = weights[i] * closest[i]
        if chance > 0.0 and target >= 0.0:
            drawn = i
        target -= chance
    return drawn


@kernel
def seed_greedily(
    tiles: Floats,
    weights: Floats,
    uniforms: Floats,
    chosen: Ints,
    closest: Floats,
    running: Floats,
    trials: Floats,
    drawn: Ints,
    potentials: Floats,
    distances: Floats,
) -> None:
    """Choose a row for each row of `uniforms`: of the trials drawn, the one that lowers the
    summed squared distance to the nearest chosen row the most. The first is drawn by weight.

    The number of trials is a multiple of 4. `closest` comes in as ones. `running` (one more than
    the tiles) and the rest (a row for each trial) are scratch.
    """
    for step in range(uniforms.shape[0]):
        running[0] = 0.0
        for tile in range(tiles.shape[0]):
            mass = total(load(weights, tile * LANES) * load(closest, tile * LANES))
            running[tile + 1] = running[tile] + mass
        for trial in range(trials.shape[0]):
            row = _draw(weights, closest, running, uniforms[step, trial if step else 0])
            drawn[trial], potentials[trial] = row, 0.0
            for j in range(tiles.shape[1]):
                trials[trial, j] = tiles[row // LANES, j, row % LANES]
        for tile in range(tiles.shape[0]):
            at = tile * LANES
            weight = load(weights, at)
            so_far = load(closest, at) if step else splat(tiles, np.inf)
            for first in range(0, trials.shape[0], 4):
                squared = squared_distances(tiles, tile, trials, first)
                for offset in range(4):
                    nearest = minimum(squared[offset], so_far)
                    store(distances, (first + offset) * distances.shape[1] + at, nearest)
                    potentials[first + offset] += total(nearest * weight)
        best = 0
        for trial in range(trials.shape[0]):
            if potentials[trial] < potentials[best]:
                best = trial
        chosen[step] = drawn[best]
        for i in range(closest.shape[0]):
            closest[i] = distances[best, i]
