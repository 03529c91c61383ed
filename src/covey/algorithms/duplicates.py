"""Tell copies of rows from the ties that coarse columns give by chance.

A copy is no new observation, so the search and the verdict leave it out. A chance tie is one.
Where ties come by chance, so do near ties: rows that are a step or two apart. Copies have none.
"""

from typing import NamedTuple

import numpy as np

from covey.arrays import Bools, Floats, Ints

# Up to this many distinct rows, each may well be a kind of thing, and so a cluster.
_FEW_DISTINCT = 12
# Repeats can sway a search if they are this share of the rows, or if one row comes this often.
_MIN_SHARE, _MIN_PILE = 0.2, 5
# Two rows nearly tie if the smallest box around one that reaches the other has no more cells of
# the columns' grid than this: a step in each of two columns, or four steps in one.
_NEAR_CELLS = 10
# Chance repeats this share of the rows only on a full grid, where each has another one step away.
_SATURATED, _ADJACENT_CELLS = 0.75, 3.5
# On a full grid, most steps are within this factor of the next, even on a logarithmic scale.
_EVEN_STEPS = 1.5
_PROBES = 32
_MIN_ISOLATED = 0.6
# A value is common if this share of the distinct rows has it, and at least this many.
_COMMON_SHARE, _COMMON_ROWS = 0.05, 4
# If this share of the distinct rows is repeated, the table was copied wholesale.
_WHOLESALE = 0.5
# A pile stands out from wholesale copies if it is this many times as large as their median.
_OUTSTANDING = 5
_Z_SCORE = 3.0


class Originals(NamedTuple):
    """The rows that are no copies."""

    rows: Ints
    """Their rising indices."""
    inverse: Ints
    """For each row of the table, the position in `rows` of itself or of its original."""


def find_originals(points: Floats, missing: Bools | None, indicators: Bools) -> Originals:
    """The rows less their copies. `indicators` marks the columns that encode categories."""
    spans = np.ptp(points, axis=0)
    direction = np.random.default_rng(0).random(len(spans)) / np.where(spans > 0, spans, np.inf)
    keys = np.round(points @ direction, 11)
    _, first, pile, counts = np.unique(keys, True, True, True)
    repeats = 1 - len(first) / len(points)
    if len(first) <= _FEW_DISTINCT or (repeats < _MIN_SHARE and counts.max() < _MIN_PILE):
        return Originals(np.arange(len(points)), np.arange(len(points)))
    # Chance does not make every count a multiple of one number, however coarse the columns.
    kept = counts // np.gcd.reduce(counts)
    if kept.max() > 1:
        known = np.ones((len(first), len(spans)), bool) if missing is None else ~missing[first]
        kept[_copied(points[first], known, indicators, kept)] = 1
    order, starts = np.argsort(pile, kind="stable"), (np.cumsum(counts) - counts)[pile]
    original = order[starts + (np.argsort(order) - starts) % kept[pile]]
    return Originals(*np.unique(original, return_inverse=True))


def _copied(distinct: Floats, known: Bools, indicators: Bools, counts: Ints) -> Bools:
    """Which of the distinct rows owe their counts to copying."""
    ranks = np.array([_ranks(*column) for column in zip(distinct.T, known.T, strict=True)])
    sharing = np.array([np.bincount(column)[column] for column in ranks])
    suspects = counts > 1
    if _may_be_chance(ranks, sharing, suspects):
        return np.zeros(len(counts), bool)
    reach = _ADJACENT_CELLS if suspects.mean() >= _SATURATED else _NEAR_CELLS
    # All zeros, or the same answer to every question, is a real pile even with nothing near.
    common = sharing >= max(_COMMON_SHARE * len(counts), _COMMON_ROWS)
    extreme = (ranks == 0) | (ranks == ranks.max(axis=1, keepdims=True))
    real = (common | extreme | ~known.T).all(axis=0)
    if suspects.mean() >= _WHOLESALE:
        real &= counts > _OUTSTANDING * np.median(counts[suspects])
    suspects &= ~real
    if not suspects.any():
        return suspects
    surplus = np.repeat(np.arange(len(counts)), (counts - 1) * suspects)
    probes = surplus[np.linspace(0, len(surplus) - 1, _PROBES).astype(np.intp)]
    return suspects & (_is_isolated(ranks, indicators, probes, reach).mean() >= _MIN_ISOLATED)


def _ranks(values: Floats, known: Bools) -> Ints:
    """Each value's place on the column's grid, which neither scaling nor imputing changes.

    Values at uneven steps have unused places between them.
    """
    values = np.round(values / (np.ptp(values) or 1.0), 9)
    levels = np.unique(values[known])
    changes = np.abs(np.diff(np.log(np.diff(levels))))
    uneven = len(levels) > _FEW_DISTINCT and np.median(changes) > np.log(_EVEN_STEPS)
    return np.searchsorted(levels, values) * (2 if uneven else 1)


def _grids(ranks: Ints) -> list[int]:
    """One column of each set in the same or the reverse order, such as age and year of birth."""
    orders = (min(one.tobytes(), (one.max() - one).tobytes()) for one in ranks)
    return list({order: column for column, order in enumerate(orders)}.values())


def _may_be_chance(ranks: Ints, sharing: Ints, repeated: Bools) -> bool:
    """Whether the repeats favour common values, as those of ratios of small counts do.

    Copying takes no heed of values. `sharing` counts the distinct rows that have each cell's value.
    """
    if len(_grids(ranks)) == 1:  # No two rows share a value, so nothing can be compared.
        return bool(repeated.mean() < _SATURATED)
    commonness = np.log(sharing).sum(axis=0)
    excess = (commonness - commonness.mean()) @ repeated
    error = commonness.std() * repeated.std() * np.sqrt(len(repeated))
    return bool(excess > _Z_SCORE * error + 1e-6)


def _is_isolated(ranks: Ints, indicators: Bools, probes: Ints, reach: float) -> Bools:
    """For each probed row, whether no other nearly ties with it. `ranks` is columns by rows."""
    probe, other = np.nonzero(probes[:, None] != np.arange(ranks.shape[1]))
    cells = np.ones(len(probe))
    for column in _grids(ranks):
        sides = 2 * np.abs(ranks[column, probes[probe]] - ranks[column, other]) + 1
        cells *= np.sqrt(sides) if indicators[column] else sides  # A new level moves two.
        near = cells <= reach
        probe, other, cells = probe[near], other[near], cells[near]
    return np.bincount(probe, minlength=len(probes)) == 0
