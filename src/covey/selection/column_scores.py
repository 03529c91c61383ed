"""One number per source column and row, on which the verdict's tests are made.

A yes/no column, the steps of a rating scale, a pile of zeros and filled missing values all leave
gaps or peaks among the rows, even in unimodal data. They are smoothed away here, so that a valley
which remains comes from the way the columns go together, or from a finely measured column.
"""

import numpy as np

from covey.algorithms.pca import principal_components
from covey.arrays import Bools, Floats, Ints
from covey.features import Feature

# A column is coarse if two rows tie more often than on a scale of this many equally used steps.
_COARSE_STEPS = 16
# With up to this many columns, coarse ones are scattered over two more steps.
_FEW_COLUMNS = 3


def feature_blocks(features: list[Feature]) -> list[list[int]]:
    """The positions of the features, with a category's indicators together and the rest alone."""
    blocks: dict[str | int, list[int]] = {}
    for position, feature in enumerate(features):
        key = feature.source if feature.kind == "category" else position
        blocks.setdefault(key, []).append(position)
    return list(blocks.values())


def column_scores(points: Floats, blocks: list[list[int]]) -> Floats:
    """Rows by blocks, standardised. Categories are ordered along the first principal axis."""
    scores = points.take([block[0] for block in blocks], axis=1)
    categories = [(column, block) for column, block in enumerate(blocks) if len(block) > 1]
    if categories:
        leading = principal_components(points, count=1)[0].apply(points)[:, 0]
        for column, block in categories:
            levels = np.unique(points[:, block].argmax(axis=1), return_inverse=True)[1]
            means = np.bincount(levels, leading) / np.bincount(levels)
            scores[:, column] = np.argsort(np.argsort(means))[levels]
    scores -= scores.mean(axis=0)
    spreads = np.sqrt(np.einsum("ij,ij->j", scores, scores) / len(scores))
    scores /= np.where((scores != scores[0]).any(axis=0), spreads, 1.0)
    return scores


def sample_missing(scores: Floats, missing: Bools | None, rng: np.random.Generator) -> Floats:
    """Replace missing values by draws from their column, in the order of their imputed values."""
    if missing is None:
        return scores
    scores = scores.copy()
    for column in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)):
        rows = rng.permutation(np.flatnonzero(missing[:, column]))
        drawn = np.sort(rng.choice(scores[~missing[:, column], column], len(rows)))
        scores[rows[np.argsort(scores[rows, column], kind="stable")], column] = drawn
    return scores


def smooth_scores(
    scores: Floats,
    missing: Bools | None,
    weights: Floats,
    rng: np.random.Generator,
    ordered: Bools | bool = False,
) -> Floats:
    """The scores with missing values sampled, and each run of ties jittered over an interval.

    A few correlated scales make a chain of cells that touch only at their corners, with a valley at
    each. So in a narrow table the columns marked as `ordered` are scattered further.
    """
    columns = np.array(sample_missing(scores, missing, rng).T, order="C")
    jitters = np.full(len(columns), min(1.0, (_FEW_COLUMNS / len(columns)) ** 2)) * ordered
    for values, jitter in zip(columns, jitters, strict=True):
        values[:] = _untie(values, weights, jitter, rng)
    return np.ascontiguousarray(columns.T)


def _tie_rate(counts: Ints) -> float:
    """The chance that two rows have the same value."""
    rows = int(counts.sum())
    return float(counts @ (counts - 1)) / max(rows * (rows - 1), 1)


def _untie(values: Floats, weights: Floats, jitter: float, rng: np.random.Generator) -> Floats:
    """Scatter each run of tied values evenly over an interval of its own.

    In a fine column the interval is the step to which the value was rounded. In a coarse one its
    width is the value's share of the rows, so the column comes out flat but for its breaks. Rows
    then move up to `jitter` such widths further.
    """
    if np.count_nonzero(np.diff(np.sort(values))) in (0, len(values) - 1):
        return values
    levels, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    offsets, steps = rng.random(len(values)), np.diff(levels)
    if _tie_rate(counts) < 1 / _COARSE_STEPS:
        widths = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])
        return values + (offsets - 0.5) * widths[level]
    shares = np.bincount(level, weights) / weights.sum()
    ends = np.cumsum(shares + np.r_[0.0, _breaks(steps, shares)])
    flat = ends[level] - (offsets + jitter * rng.uniform(-1, 1, len(values))) * shares[level]
    return (flat - flat.mean()) * (values.std() / flat.std())


def _breaks(steps: Floats, shares: Floats) -> Floats:
    """The room to leave at each step of a coarse column: none, unless it skips unused values.

    A break needs several values and a fair share of the rows on each side, so neither a pile of
    zeros nor a thin tail makes one.
    """
    beside = np.maximum(np.r_[np.inf, steps[:-1]], np.r_[steps[1:], np.inf])
    below = np.cumsum(shares)[:-1]
    broken = (steps > 2.5 * beside) & (np.minimum(below, 1 - below) >= 0.1)
    return np.where(broken, steps / steps.sum(), 0.0)
