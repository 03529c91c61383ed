"""Breathing k-means (Fritzke, "Breathing k-means", 2020): a local search over where centres sit."""

import numpy as np

from covey.arrays import Floats
from covey.engines.block import Block
from covey.engines.centres import Centres
from covey.engines.rows import Rows
from covey.methods.lloyd import Solution, lloyd

_DEEPEST = 5
_WORTHWHILE = 1e-4  # A smaller gain than this share of the inertia makes the next breath shallower.
_TOLERANCE = 1e-3
_MOST_COMPARED = 256


def breathe(
    rows: Rows, best: Solution, random: np.random.Generator, enough: float = 0.0
) -> Solution:
    """Add centres where the error is largest, then drop as many where they are least missed.

    Each breath that fails to help makes the next one shallower, down to none. One that lowers the
    inertia by less than the share `enough`, if that is given, is the last.
    """
    k = len(best.centres)
    depth = min(_DEEPEST, k, rows.n_rows - k) if k > 1 else 0
    current = best
    while depth > 0 and best.inertia > 0.0 and not _stand_apart(best):
        wider = lloyd(rows, _breathe_in(current, depth, random), 10, _TOLERANCE)
        current = lloyd(rows, _breathe_out(rows, wider.centres, depth), 50, _TOLERANCE)
        if current.inertia > best.inertia * (1.0 - _WORTHWHILE):
            depth -= 1
        if enough and current.inertia > best.inertia * (1.0 - enough):
            depth = 0
        if current.inertia < best.inertia:
            best = current
    return best


def _stand_apart(solution: Solution) -> bool:
    """Whether merging any two clusters would cost well over what splitting one could save."""
    centres, sizes = solution.centres, solution.sizes + 1e-300
    if len(centres) > _MOST_COMPARED:
        return False
    products = centres @ centres.T
    squared = products.diagonal()[:, None] + products.diagonal() - 2.0 * products
    np.fill_diagonal(squared, np.inf)
    return bool((squared / (1 / sizes[:, None] + 1 / sizes)).min() > 1.5 * solution.errors.max())


def _breathe_in(solution: Solution, depth: int, random: np.random.Generator) -> Floats:
    worst = np.argsort(-solution.errors, kind="stable")[:depth]
    width = solution.centres.shape[1]
    spread = np.sqrt(solution.inertia / solution.sizes.sum() / width)
    twins = solution.centres[worst] + 0.01 * spread * random.standard_normal((depth, width))
    return np.concatenate([solution.centres, twins])


def _breathe_out(rows: Rows, centres: Floats, depth: int) -> Floats:
    """Each of two close centres looks needless beside the other, so only one of them may go."""
    utility = np.sum(rows.map(_utility, Centres(centres)), axis=0)
    dropped: list[int] = []
    spared: set[int] = set()
    for centre in np.argsort(utility, kind="stable").tolist():
        if centre in spared:
            continue
        dropped.append(centre)
        if len(dropped) == depth:
            break
        if len(spared) + depth < len(centres):
            gaps = np.square(centres - centres[centre]).sum(axis=1)
            gaps[centre] = np.inf
            spared.add(int(gaps.argmin()))
    return np.delete(centres, dropped, axis=0)


def _utility(block: Block, centres: Centres) -> Floats:
    """How much the error would rise without each centre."""
    labels, squared, second = block.nearest(centres)
    rise = np.square(second, dtype=np.float64) - squared
    rise = rise if block.weights is None else rise * block.weights
    return np.bincount(labels, rise, len(centres.exact))
