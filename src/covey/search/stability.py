"""How well each group survives resampling.

After Hennig, "Cluster-wise assessment of cluster stability" (2007).
"""

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.search.refits import Refit

_RESAMPLES = 12
_TRIALS = 2
_ROWS = 1500
_ROWS_PER_GROUP = 60
# A method that recovers the groups this well needs no rival.
_RECOVERED = 0.95


def stability(weights: Floats, labels: Ints, refits: list[Refit], seed: int) -> Floats:
    """Each group's mean Jaccard overlap with its best match over bootstrap refits.

    Rerunning the whole search would cost too much. The groups are refitted by whichever of `refits`
    recovers them best in a few resamples that do not count.
    """

    def bootstrap(refit: Refit, numbers: range) -> Floats:
        def resample(number: int) -> Floats:
            return _resample(weights, labels, refit, np.random.default_rng([seed, number]))

        overlaps = np.array(parallel_map(resample, numbers))
        return np.nansum(overlaps, axis=0) / np.maximum(np.isfinite(overlaps).sum(axis=0), 1)

    chosen, best = refits[0], 0.0
    for refit in refits if len(refits) > 1 else []:
        if (recovered := bootstrap(refit, range(_TRIALS)).mean()) > best:
            chosen, best = refit, recovered
        if best >= _RECOVERED:
            break
    return bootstrap(chosen, range(_TRIALS, _TRIALS + _RESAMPLES))


def best_overlaps(labels: Ints, others: Ints, weights: Floats, k: int) -> Floats:
    """Each group's highest Jaccard index with a group of `others`; NaN for one with no rows."""
    width = int(others.max(initial=0)) + 1
    shared = np.bincount(labels * width + others, weights, k * width).reshape(k, width)
    sizes = shared.sum(axis=1)
    union = sizes[:, None] + shared.sum(axis=0) - shared
    return np.where(sizes > 0, (shared / np.maximum(union, 1e-300)).max(axis=1), np.nan)


def _resample(weights: Floats, labels: Ints, refit: Refit, rng: np.random.Generator) -> Floats:
    """One Poisson bootstrap. Rows keep their weights, so uneven ones count as fewer rows."""
    counts = np.bincount(labels)
    # Large groups are thinned and weighted up, so that small ones keep all their rows.
    rates = np.minimum(1.0, max(_ROWS / len(counts), _ROWS_PER_GROUP) / counts[labels])
    draws = rng.poisson(rates) * (weights > 0)
    rows = np.flatnonzero(draws)
    present, groups = np.unique(labels[rows], return_inverse=True)
    drawn = (draws * weights / rates)[rows]
    if len(present) > 1:
        groups = refit(rows, drawn, groups, int(rng.integers(2**31)))
    return best_overlaps(labels[rows], groups, drawn, len(counts))
