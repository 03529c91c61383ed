"""The operations of `engines/operations.py`, which documents them, on the GPU."""

import numpy as np

from covey import progress
from covey.arrays import Bools, Floats, Ints
from covey.engines.gpu.launches import Table, compute, per_team, total
from covey.engines.gpu.storage import store
from covey.engines.operations import EStep, Fitter
from covey.kernels.cuda.reductions import sum_shares, to_clusters, to_trials
from covey.kernels.cuda.subsets import MOST_ROWS, fit_subsets
from covey.kernels.cuda.tasks import THREADS

# Enough to fill the device. A launch that takes seconds is stopped on one that drives a display.
_RUN_ROWS = 1024 * THREADS


def hold(points: Floats, weights: Floats | None = None) -> Table:
    """Put `points`, which lie around zero, on the device."""
    stored_weights = None if weights is None else store(weights)
    return Table(store(points), len(points), np.zeros(points.shape[1]), stored_weights)


def squared_distances(table: Table, trials: Floats) -> Floats:
    """The squared distance from each trial to each row."""
    k, rows = len(trials), table.rows
    return compute(to_trials, table, trials, k, k * rows, rows).reshape(k, rows)


def choose_seeds(points: Floats, weights: Floats, uniforms: Floats) -> Ints:
    """Greedy k-means++, with the distances on the device and the draws on the host."""
    table = hold(points.astype(np.float32))
    chosen: list[int] = []
    closest = np.full(len(points), np.inf)
    for trials in uniforms:
        running = np.cumsum(weights * closest if chosen else weights)
        targets = (trials if chosen else trials[:1]) * running[-1]
        drawn = running.searchsorted(targets, "right") % len(points)  # Row 0 if none has a chance.
        after = np.minimum(squared_distances(table, points[drawn]), closest)
        best = (after * weights).sum(axis=1).argmin()
        chosen.append(drawn[best])
        closest = after[best]
    return np.array(chosen)


def e_step(terms: Floats, weights: Floats) -> EStep:
    """The expectation step of a mixture, whose terms stay on the device."""
    table = hold(terms.T, weights)

    def expect(coefficients: Floats) -> tuple[Floats, float, float]:
        sums = total(sum_shares, table, coefficients, coefficients.size + 2)
        return sums[:-2].reshape(coefficients.shape), float(sums[-2]), float(sums[-1])

    return expect


def cluster_distances(
    points: Floats, weights: Floats, ends: Ints, sizes: Floats
) -> tuple[Floats, Floats]:
    """The distances of a silhouette, in one launch for each run of rows."""
    table = hold(points, weights)
    clusters, runs = np.column_stack([ends, sizes]).ravel(), []
    for first in range(0, table.rows, _RUN_ROWS):
        if first:
            progress.advance("Measuring silhouettes", first, table.rows)
        rows = min(_RUN_ROWS, table.rows - first)
        given = np.append(first, clusters)
        runs.append(compute(to_clusters, table, given, len(ends), 2 * rows, rows))
    own, nearest = np.concatenate(runs).reshape(-1, 2).T
    return own, nearest


def subset_fitter(points: Floats, uniforms: Floats) -> Fitter:
    """Fits k-means for every k, mask and start in one launch."""
    (rows, width), (starts, most, _) = points.shape, uniforms.shape
    if rows > MOST_ROWS:
        raise ValueError(f"Expected at most {MOST_ROWS} rows, got {rows}.")
    table = Table(store(points.T.astype(np.float32)), rows, np.zeros(width))

    def fit(ks: Ints, masks: Bools) -> tuple[Floats, Floats]:
        draws = np.tile(uniforms.reshape(starts, -1), (len(ks), 1))
        given = np.column_stack([ks.repeat(starts), masks.repeat(starts, axis=0), draws])
        runs = per_team(fit_subsets, table, given, most, 2, most * width).reshape(-1, starts, 2)
        inertias, smallest = runs[np.arange(len(ks)), runs[:, :, 0].argmin(axis=1)].T
        return inertias, smallest

    return fit
