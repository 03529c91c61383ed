"""Find the few rows that lie far from the rest: small clusters, and outliers.

Both are held back while the rest is searched, because either would draw a centre to itself at some
values of k and be swallowed at others.
"""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Bools, Ints
from covey.selection.reduction import ReducedSample

SMALL_SHARE = 0.02
"""A cluster with less of the weight than this must be separated."""

_MIN_ROWS = 6
_MAX_CUTS = 16
# Far is this many times the spacing of rows on the outskirts of the rest.
_FAR = 2.5


@dataclass(frozen=True)
class SmallClusters:
    """A division of the rows into small clusters, inliers and outliers."""

    small_labels: Ints
    """Each row's small cluster, or -1."""
    inlier_mask: Bools
    """The rows that are neither in a small cluster nor outliers."""

    @property
    def count(self) -> int:
        """The number of small clusters."""
        return int(self.small_labels.max()) + 1

    @property
    def kept(self) -> Bools:
        """All rows but the outliers."""
        return self.inlier_mask | (self.small_labels >= 0)

    def rejoin(self, labels: Ints) -> Ints:
        """Extend labels of the inliers to the kept rows, numbering the small clusters last."""
        joined = self.small_labels + labels.max() + 1
        joined[self.inlier_mask] = labels
        return joined[self.kept]


def find_small_clusters(reduced: ReducedSample, min_share: float, max_count: int) -> SmallClusters:
    """Find outliers, and clusters that are small, far from all else and not very sparse."""
    spacing = reduced.neighbours.distance[:, :4][:, -1]
    far = _FAR * np.quantile(spacing, 0.9)
    small_labels, count, tree = np.full(len(spacing), -1), 0, reduced.trees[0]
    for k in range(2, min(_MAX_CUTS, len(spacing))):
        labels = tree.cut(k)
        shares, min_outgoing_edge = reduced.shares(labels), tree.min_outgoing_edge(labels)
        is_small = (min_share <= shares) & (shares < SMALL_SHARE)
        is_small &= np.bincount(labels) >= _MIN_ROWS
        for cluster in np.flatnonzero(is_small & (min_outgoing_edge > far)):
            rows = labels == cluster
            is_dense = np.median(spacing[rows]) < min(far, min_outgoing_edge[cluster] / _FAR)
            if is_dense and (small_labels[rows] < 0).all() and count < max_count:
                small_labels[rows], count = count, count + 1
    outlier_mask = spacing > max(far, np.quantile(spacing, 1 - SMALL_SHARE))
    return SmallClusters(small_labels, (small_labels < 0) & ~outlier_mask)
