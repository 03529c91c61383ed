"""Undo the rounding of a measurement, so that its valleys show and its favourite values do not.

People round some answers to fives and tens (heaping), and a cap piles rows on the last value. With
few columns, such spikes would pass for the peaks of clusters.
"""

import numpy as np

from covey.arrays import Bools, Floats

# In a wider table no line between two clusters follows a single column.
_FEW_COLUMNS = 4
# With fewer values than this, or this share of the rows on one, a column is a scale or a count.
_MIN_LEVELS, _MAX_SHARE = 12, 0.2
# An end of the column is a floor or a cap if it holds this share of the rows.
_END_SHARE = 0.05
# A step this many times as long as the one beside it skips unused values.
_SKIP = 2.0
# No spike is spread over more than this share of the column's range.
_WIDEST = 0.25


def dequantise(scores: Floats, weights: Floats, ordered: Bools, rng: np.random.Generator) -> Floats:
    """The scores of a narrow table, with each rounded measurement scattered over its steps."""
    if scores.shape[1] > _FEW_COLUMNS:
        return scores
    scores = scores.copy()
    for column in np.flatnonzero(ordered):
        levels, level = np.unique(scores[:, column], return_inverse=True)
        shares = np.bincount(level, weights) / weights.sum()
        if _MIN_LEVELS <= len(levels) <= len(level) / 2 and _is_measurement(levels, shares):
            starts, widths = _intervals(levels, shares)
            spread = starts[level] + widths[level] * rng.random(len(level))
            scores[:, column] = (spread - spread.mean()) / spread.std()
    return scores


def _is_measurement(levels: Floats, shares: Floats) -> bool:
    """Whether no value dominates, and no pile, such as one of zeros, lies detached at an end."""
    steps = np.diff(levels)
    detached = steps[[0, -1]] > _SKIP * np.median(steps)
    return shares.max() <= _MAX_SHARE and not (detached & (shares[[0, -1]] > _END_SHARE)).any()


def _intervals(levels: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Where each value's interval starts, and its width.

    A value that is denser than both of its neighbours is widened until it is level with the denser.
    """
    steps = np.pad(np.diff(levels), 1, mode="edge")
    below = np.minimum(steps[:-1], _SKIP * steps[1:]) / 2
    widths = below + np.minimum(steps[1:], _SKIP * steps[:-1]) / 2
    density = np.pad(shares / widths, 1)
    level_widths = shares / np.maximum(density[:-2], density[2:])
    extra = np.clip(level_widths - widths, 0.0, _WIDEST * np.ptp(levels))
    return levels - below + np.cumsum(extra) - extra, widths + extra
