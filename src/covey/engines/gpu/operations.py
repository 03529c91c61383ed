"""Steps of seeding, mixtures, silhouettes and crow search, each on an array of its own."""

from collections.abc import Callable

import numpy as np

from covey import progress
from covey.arrays import Bools, Floats, Ints
from covey.engines.gpu.launches import Table, compute, per_team, total
from covey.engines.gpu.storage import store
from covey.kernels.cuda.reductions import sum_shares, to_clusters, to_trials
from covey.kernels.cuda.subsets import MOST_ROWS, fit_subsets
from covey.kernels.cuda.tasks import THREADS

# Enough to fill the card. A launch that takes seconds is stopped on one that drives a display.
_RUN_ROWS = 1024 * THREADS


def hold(points: Floats, weights: Floats | None = None) -> Table:
    """Put `points`, which lie around zero, on the card."""
    stored_weights = None if weights is None else store(weights)
    return Table(store(points), len(points), np.zeros(points.shape[1]), stored_weights)


def squared_distances(table: Table, trials: Floats) -> Floats:
    """From each trial to each row."""
    k, rows = len(trials), table.rows
    return compute(to_trials, table, trials, k, k * rows, rows).reshape(k, rows)


def mixture_sums(table: Table, coefficients: Floats) -> tuple[Floats, float, float]:
    """For components that score a row by `coefficients @ row`, three weighted sums over the rows.

    They are: the rows, by each component's share of them; the best scores; and the logs of the
    summed odds against the best.
    """
    sums = total(sum_shares, table, coefficients, coefficients.size + 2)
    return sums[:-2].reshape(coefficients.shape), float(sums[-2]), float(sums[-1])


def cluster_distances(table: Table, ends: Ints, sizes: Floats) -> tuple[Floats, Floats]:
    """Each row's summed distance to its own cluster, and its least mean distance to another.

    The rows are sorted by cluster, each padded to a multiple of 16 with rows of no weight. `ends`
    and `sizes` give where each stops and what it weighs.
    """
    clusters, runs = np.column_stack([ends, sizes]).ravel(), []
    for first in range(0, table.rows, _RUN_ROWS):
        if first:
            progress.advance("Measuring silhouettes", first, table.rows)
        rows = min(_RUN_ROWS, table.rows - first)
        given = np.append(first, clusters)
        runs.append(compute(to_clusters, table, given, len(ends), 2 * rows, rows))
    own, nearest = np.concatenate(runs).reshape(-1, 2).T
    return own, nearest


def subset_fitter(
    points: Floats, uniforms: Floats
) -> Callable[[Ints, Bools], tuple[Floats, Floats]]:
    """Fits k-means for each k and mask of columns, from every start, in one launch.

    `uniforms` is starts by the largest k by trials. Each fit gives its least inertia, and the size
    of that run's smallest cluster.
    """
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
