"""Clusters as regions of high density, parted by thin ones.

The hierarchy is that of Campello, Moulavi and Sander, "Density-based clustering based on
hierarchical density estimates" (2013). Its splits are ranked by how deep a valley they cross, so
that it gives a partition for any k, and every row gets a cluster.
"""

import numpy as np

from covey.algorithms.neighbours import Neighbours, components, join
from covey.arrays import Floats, Ints

# A split inside a cluster counts only if it parts this share of the cluster from the rest.
_BRANCH_SHARE = 0.1
# The log of the largest ratio of edge lengths that chance gives: a base, and a slope on the spread
# of core distances. Measured on blobs, rings and bars, for few neighbours and for many.
_CHANCE_WITH_FEW, _CHANCE_WITH_MANY, _FEW = (0.1, 1.2), (0.2, 0.6), 8
# Between two large clusters, the more isolated lends the other some of its margin.
_FEWEST_TO_LEND, _MOST_LENT = 30, 0.6


class DensityTree:
    """The HDBSCAN hierarchy, with each row's core distance to its `count`-th neighbour."""

    def __init__(self, neighbours: Neighbours, count: int) -> None:
        self._edges, lengths = neighbours.spanning_tree(count)
        radii = neighbours.distance[:, :count][:, -1]
        # Repeated rows would be infinitely dense. They count as no closer than the closest others.
        closest = np.quantile(lengths[lengths > 0], 0.02) if lengths.any() else 1.0
        self._levels, self._radii = (np.log(np.maximum(x, closest)) for x in (lengths, radii))
        self._base, self._slope = _CHANCE_WITH_FEW if count < _FEW else _CHANCE_WITH_MANY
        _, sides = join(self._edges, np.c_[np.ones(len(radii)), self._radii])
        sizes, mean_radii = sides[..., 0], sides[..., 1] / sides[..., 0]
        self._branch_sizes = sizes.min(axis=1)
        depths = ((self._levels[:, None] - mean_radii) * np.sqrt(sizes)).min(axis=1)
        self._ranked = np.argsort(-depths, kind="stable")

    def cut(self, k: int) -> Ints:
        """The labels after the `k - 1` most marked splits."""
        return components(self._edges[self._ranked[k - 1 :]], len(self._radii))

    def min_outgoing_edge(self, labels: Ints) -> Floats:
        """For each cluster, the length of the shortest edge that leaves it."""
        ends = labels[self._edges.T]
        crossing = ends[0] != ends[1]
        outer = np.full(labels.max() + 1, np.inf)
        np.minimum.at(outer, ends[:, crossing].ravel(), np.tile(self._levels[crossing], 2))
        return np.exp(outer)

    def isolation(self, labels: Ints) -> Floats:
        """How far each cluster's outgoing edges exceed its inner ones. Chance seldom exceeds 1.

        An edge is measured from both of its ends, so that a sparse cluster beside a dense one
        counts.
        """
        sizes = np.bincount(labels)
        ends = labels[self._edges.T]
        crossing = ends[0] != ends[1]
        inner = np.bincount(labels, self._radii) / sizes
        # Evenly spaced rows leave no chance gaps; random ones do, and most of all along a line.
        unevenness = np.sqrt(np.bincount(labels, (self._radii - inner[labels]) ** 2) / sizes)
        chance = self._base + self._slope * unevenness + 0.5 / np.sqrt(sizes)
        branch = self._branch_sizes >= np.maximum(_BRANCH_SHARE * sizes[ends[0]], 3)
        np.maximum.at(inner, ends[0, branch & ~crossing], self._levels[branch & ~crossing])
        ends = ends[:, crossing]
        sides = (self._levels[crossing] - inner[ends]) / chance[ends]
        large = sizes[ends].min(axis=0) >= max(_FEWEST_TO_LEND, _BRANCH_SHARE * len(labels))
        sides += large * np.clip(sides.mean(axis=0) - sides, 0.0, _MOST_LENT)
        isolation = np.full(len(sizes), np.inf)
        np.minimum.at(isolation, ends.ravel(), sides.ravel())
        return isolation
