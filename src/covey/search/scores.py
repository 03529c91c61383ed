"""One number per source column and row, on which the verdict's tests are made.

A yes/no column, the steps of a rating scale, a pile of zeros and filled blanks all leave gaps or
peaks among the rows, even in a single cloud. They are smoothed away here, so that a valley which
remains comes from the way the columns go together, or from a finely measured column.
"""

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.search.problem import Feature

# A column is coarse if two rows tie more often than on a scale of this many equally used steps.
_COARSE_STEPS = 16


def feature_blocks(features: list[Feature]) -> list[list[int]]:
    """The positions of the features, with a category's indicators together and the rest alone."""
    blocks: dict[str | int, list[int]] = {}
    for position, feature in enumerate(features):
        key = feature.source if feature.kind == "category" else position
        blocks.setdefault(key, []).append(position)
    return list(blocks.values())


def column_scores(points: Floats, blocks: list[list[int]]) -> Floats:
    """Rows by blocks. A category's levels are ordered along the table's first principal axis."""
    scores = points[:, [block[0] for block in blocks]]
    categories = [(column, block) for column, block in enumerate(blocks) if len(block) > 1]
    if not categories:
        return scores
    centred = points - points.mean(axis=0)
    leading = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    for column, block in categories:
        _, levels = np.unique(points[:, block].argmax(axis=1), return_inverse=True)
        means = np.bincount(levels, leading) / np.bincount(levels)
        scores[:, column] = ranks(means)[levels]
        scores[:, column] /= max(scores[:, column].std(), 1.0)
    return scores


def smooth_scores(
    scores: Floats, blank: Bools | None, weights: Floats, rng: np.random.Generator
) -> Floats:
    """The scores with no ties, and with blanks spread like the known values of their column."""
    columns = np.array(scores.T)
    for column, values in enumerate(columns):
        if blank is not None:
            _spread_blanks(values, blank[:, column], rng)
        values[:] = _spread_ties(values, weights, rng)
    return np.ascontiguousarray(columns.T)


def ranks(values: Floats) -> Ints:
    """Each value's place in rising order, from 0."""
    places = np.empty(len(values), dtype=np.intp)
    places[np.argsort(values)] = np.arange(len(values))
    return places


def _spread_blanks(values: Floats, blank: Bools, rng: np.random.Generator) -> None:
    """Give the blanks known values, drawn at random and dealt out in the order of their guesses."""
    rows = rng.permutation(np.flatnonzero(blank))
    if 0 < len(rows) < len(values):
        drawn = np.sort(rng.choice(values[~blank], len(rows)))
        values[rows[np.argsort(values[rows], kind="stable")]] = drawn


def _spread_ties(values: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """Scatter each run of tied values evenly over an interval of its own.

    In a fine column the interval is the step to which the value was rounded. In a coarse one its
    width is the value's share of the rows, so the column comes out flat.
    """
    levels, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(levels) in (1, len(values)):
        return values
    offsets = rng.random(len(values))
    if counts @ (counts - 1) * _COARSE_STEPS > len(values) * (len(values) - 1):
        shares = np.bincount(level, weights) / weights.sum()
        flat = np.cumsum(shares)[level] - offsets * shares[level]
        return flat * values.std() * 12**0.5
    steps = np.diff(levels)
    widths = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])
    return values + (offsets - 0.5) * widths[level]
