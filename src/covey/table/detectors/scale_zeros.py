"""Tell a 0 that means no answer, below a scale that starts at 1, from a scale's lowest step.

One column cannot tell. The evidence is in a battery: several items on the same scale.
"""

from collections import defaultdict

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats
from covey.table.roles.kinds import as_floats, sample_rows

_TOPS = (4, 5, 6, 7, 10)
_USUAL_TOPS = (5, 7)
"""Scales that end here mostly start at 1, for an odd number of steps."""
_FEWEST_ITEMS = 3
_MOST_ITEMS = 300
_FEWEST_ROWS = 5


def zero_coded_items(
    frame: pl.DataFrame, names: list[str], codes: dict[str, list[float]]
) -> list[str]:
    """Those of the named columns in which 0 stands for no answer. `codes` are known already."""
    sample = sample_rows(frame)
    batteries: dict[int, dict[str, Floats]] = defaultdict(dict)
    for name in names:
        if name in codes or sample[name].max() in _TOPS:
            values = as_floats(sample[name])
            values = np.where(np.isin(values, codes.get(name, [])), np.nan, values)
            if top := _top_of_scale(values):
                batteries[top][name] = values
    found = []
    for top, items in batteries.items():
        if _FEWEST_ITEMS <= len(items) <= _MOST_ITEMS:
            answers = np.column_stack(list(items.values()))
            if _is_zero_a_code(answers, top):
                found += [name for name in items if (frame[name] == 0).any()]
    return found


def _top_of_scale(values: Floats) -> int | None:
    """The highest step, if the values are answers on a scale from 0 or 1 and not counts."""
    filled = values[~np.isnan(values)]
    if not len(filled) or filled.min() < 0 or filled.max() not in _TOPS or (filled % 1).any():
        return None
    top = int(filled.max())
    is_spread = (filled == 0).mean() < 0.5 and (filled >= top - 1).mean() >= 0.05
    return top if is_spread and len(np.unique(filled)) >= top - 1 else None


def _is_zero_a_code(answers: Floats, top: int) -> bool:
    is_zero = answers == 0
    has_zero = is_zero.any(axis=0)
    if is_zero.sum() < _FEWEST_ROWS:
        return False
    excess = _excess_over_ones(answers)
    if excess > 4 or excess < -2:
        return excess > 0
    # Items that reach down to 1 in many rows, and never to 0, show where the scale starts.
    starts_at_one = ~has_zero & ((answers == 1).sum(axis=0) >= 2 * _FEWEST_ROWS)
    is_shown = starts_at_one.sum() >= max(2, answers.shape[1] / 4) and top in _USUAL_TOPS
    return bool(is_shown or _is_skipped_whole(is_zero[:, has_zero]))


def _is_skipped_whole(is_zero: Bools) -> bool:
    """Whether rows have a 0 in all of these items or in none, as when a page is skipped."""
    is_whole = is_zero[is_zero.all(axis=1)].sum() >= 0.9 * is_zero.sum()
    return bool(is_whole and is_zero.shape[1] >= _FEWEST_ITEMS)


def _excess_over_ones(answers: Floats) -> float:
    """How much higher the other items predict an answer where it is 0 than where it is 1.

    A z-score. It is negative for a true lowest step, and positive for a code, which says
    nothing of the answer.
    """
    is_given = answers > 0
    centred = np.where(is_given, answers - np.nanmean(np.where(is_given, answers, np.nan), 0), 0)
    weights = centred.T @ centred / len(answers)
    spread = np.sqrt(np.diag(weights)) + 1e-12
    weights /= np.outer(spread, spread)
    # Chance correlations would make the rows with a 1 seem lower than they are.
    weights[np.abs(weights) < 3.5 / np.sqrt(len(answers))] = 0
    np.fill_diagonal(weights, 0)
    support = is_given @ np.abs(weights)
    predicted = (centred / spread) @ weights / np.where(support > 0, support, np.nan)
    usable = ~np.isnan(predicted) & (answers == 0).any(axis=0)
    zeros, ones = (_row_means(predicted, usable & (answers == step)) for step in (0, 1))
    if min(len(zeros), len(ones)) < _FEWEST_ROWS:
        return 0.0
    error = np.sqrt(zeros.var() / len(zeros) + ones.var() / len(ones))
    return float((zeros.mean() - ones.mean()) / (error or 1.0))


def _row_means(values: Floats, chosen: Bools) -> Floats:
    """The mean of the chosen cells of each row that has any. A row's cells are not independent."""
    rows = chosen.any(axis=1)
    return np.where(chosen, values, 0)[rows].sum(axis=1) / chosen[rows].sum(axis=1)
