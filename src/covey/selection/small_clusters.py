"""The few rows that lie far from the rest: small groups of their own, and strays.

Both are held back while the rest is searched, because either would draw a centre to itself at
some values of k and be swallowed at others.
"""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Bools, Ints
from covey.selection.reduction import ReducedSample

SMALL_SHARE = 0.02
"""A group with less of the weight than this must stand clearly apart."""

_FEWEST_ROWS = 6
_MOST_CUTS = 16
# Far is this many times the spacing of rows on the outskirts of the rest.
_FAR = 2.5


@dataclass(frozen=True)
class Remote:
    """Each row's island, or -1, and the rows that are neither on an island nor strays."""

    islands: Ints
    mainland: Bools

    @property
    def count(self) -> int:
        return int(self.islands.max()) + 1

    @property
    def kept(self) -> Bools:
        """All rows but the strays."""
        return self.mainland | (self.islands >= 0)

    def rejoin(self, labels: Ints) -> Ints:
        """Labels of the mainland as labels of the kept rows, with the islands last."""
        joined = self.islands + labels.max() + 1
        joined[self.mainland] = labels
        return joined[self.kept]


def find_remote(reduced: ReducedSample, least_share: float, most_islands: int) -> Remote:
    """An island is small, far from all else, and not much sparser than the mainland."""
    spacing = reduced.neighbours.distance[:, :4][:, -1]
    far = _FAR * np.quantile(spacing, 0.9)
    islands, count, tree = np.full(len(spacing), -1), 0, reduced.trees[0]
    for k in range(2, min(_MOST_CUTS, len(spacing))):
        labels = tree.cut(k)
        shares, step_out = reduced.shares(labels), tree.step_out(labels)
        small = (
            (least_share <= shares) & (shares < SMALL_SHARE) & (np.bincount(labels) >= _FEWEST_ROWS)
        )
        for group in np.flatnonzero(small & (step_out > far)):
            rows = labels == group
            own = np.median(spacing[rows])
            if (
                own < min(far, step_out[group] / _FAR)
                and (islands[rows] < 0).all()
                and count < most_islands
            ):
                islands[rows], count = count, count + 1
    strays = spacing > max(far, np.quantile(spacing, 1 - SMALL_SHARE))
    return Remote(islands, (islands < 0) & ~strays)
