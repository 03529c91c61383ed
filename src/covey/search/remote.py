"""The few rows that lie far from the rest: small groups of their own, and strays.

Both are held back while the rest is searched, because either would draw a centre to itself at
some values of k and be swallowed at others.
"""

from typing import NamedTuple

import numpy as np

from covey.arrays import Bools, Ints
from covey.search.stage import Stage

SMALL_SHARE = 0.02
"""A group with less of the weight than this must stand clearly apart."""

_FEWEST_ROWS = 6
_MOST_CUTS = 16
_FAR = 2.5


class Remote(NamedTuple):
    """Each row's island, or -1, and the rows that belong neither to an island nor far out."""

    islands: Ints
    mainland: Bools


def find_remote(stage: Stage, least_share: float, most_islands: int) -> Remote:
    """Islands are small, no sparser than the mainland's outskirts, and far from all else."""
    radii = stage.neighbours.distance[:, :4][:, -1]
    outskirts = np.quantile(radii, 0.9)
    islands = np.full(len(radii), -1)
    tree = stage.trees[0]
    for k in range(2, min(_MOST_CUTS, len(radii))):
        labels = tree.cut(k)
        shares, sizes = stage.shares(labels), np.bincount(labels)
        found = (least_share <= shares) & (shares < SMALL_SHARE) & (sizes >= _FEWEST_ROWS)
        for group in np.flatnonzero(found & (tree.isolation(labels) > np.log(_FAR))):
            rows = labels == group
            new = (islands[rows] < 0).all() and islands.max() + 1 < most_islands
            if (
                new
                and np.median(radii[rows]) < _FAR * outskirts
                and tree.step_out(labels)[group] > np.log(_FAR * outskirts)
            ):
                islands[rows] = islands.max() + 1
    strays = radii > max(_FAR * outskirts, np.quantile(radii, 1 - SMALL_SHARE))
    return Remote(islands, (islands < 0) & ~strays)
