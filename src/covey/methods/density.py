"""Groups as regions of high density, parted by thin ones.

The hierarchy is that of Campello, Moulavi and Sander, "Density-based clustering based on
hierarchical density estimates" (2013). Its splits are ranked by how deep a valley they cross, so
that it gives a partition for any k, and every row gets a group.
"""

import numpy as np

from covey.arrays import Floats, Ints
from covey.methods.forest import components, join
from covey.methods.neighbours import Neighbours

# A split inside a group counts only if it parts this share of the group from the rest.
_BRANCH_SHARE = 0.1


class DensityTree:
    """The hierarchy in which a row's density is judged by its `count`-th nearest neighbour."""

    def __init__(self, neighbours: Neighbours, count: int) -> None:
        self._edges, lengths = neighbours.spanning_tree(count)
        radii = neighbours.distance[:, :count][:, -1]
        # Repeated rows would be infinitely dense. They count as no closer than the closest others.
        closest = np.quantile(lengths[lengths > 0], 0.02) if lengths.any() else 1.0
        self._levels, self._radii = (np.log(np.maximum(x, closest)) for x in (lengths, radii))
        _, sides = join(self._edges, np.c_[np.ones(len(radii)), self._radii])
        sizes, mean_radii = sides[..., 0], sides[..., 1] / sides[..., 0]
        self._branch_sizes = sizes.min(axis=1)
        depths = ((self._levels[:, None] - mean_radii) * np.sqrt(sizes)).min(axis=1)
        self._ranked = np.argsort(-depths, kind="stable")

    def cut(self, k: int) -> Ints:
        """The labels after the `k - 1` most marked splits."""
        return components(self._edges[self._ranked[k - 1 :]], len(self._radii))

    def step_out(self, labels: Ints) -> Floats:
        """For each group, the log of the shortest step that leaves it."""
        ends = labels[self._edges.T]
        crossing = ends[0] != ends[1]
        outer = np.full(labels.max() + 1, np.inf)
        for side in ends:
            np.minimum.at(outer, side[crossing], self._levels[crossing])
        return outer

    def isolation(self, labels: Ints) -> Floats:
        """For each group, the log of the step out of it over the longest step needed within it."""
        sizes = np.bincount(labels)
        a, b = labels[self._edges.T]
        inner = np.bincount(labels, self._radii) / sizes
        within = (a == b) & (self._branch_sizes >= np.maximum(_BRANCH_SHARE * sizes[a], 3))
        np.maximum.at(inner, a[within], self._levels[within])
        return self.step_out(labels) - inner
