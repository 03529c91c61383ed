"""Ward's agglomerative clustering.

Ward, "Hierarchical grouping to optimize an objective function" (1963), by the chain of nearest
neighbours in Murtagh, "A survey of recent advances in hierarchical clustering algorithms" (1983).
"""

from dataclasses import dataclass, replace

import numpy as np

from covey.algorithms.neighbours import components
from covey.arrays import Floats, Ints
from covey.kernels.linkage import ward_merges
from covey.kernels.tiles import in_unit_range


@dataclass(frozen=True)
class Dendrogram:
    """The top of a hierarchy. Each leaf is a row, or a branch of rows."""

    leaves: Ints
    """The leaf of each row."""
    shares: Floats
    """Each leaf's share of the weight."""
    merges: Ints
    """For each merge, lowest first, a leaf from either side."""
    heights: Floats

    def cut(self, k: int) -> Ints:
        """Each row's label among `k` clusters, which may be as many as the leaves."""
        return Hierarchy(self.merges, self.heights).cut(k)[self.leaves]

    def of_rows(self, rows: Ints) -> "Dendrogram":
        """The same tree, with the leaves of these rows."""
        return replace(self, leaves=self.leaves[rows])


class Hierarchy:
    """Every partition from one cluster to single rows.

    Each of `edges`, lowest first, joins the clusters of two rows. Its height is the root of twice
    the rise in the sum of squares, as in SciPy and in R's ward.D2, with weights that average 1.
    """

    def __init__(self, edges: Ints, heights: Floats) -> None:
        order = np.argsort(heights, kind="stable")
        self.edges, self.heights = edges[order], heights[order]

    def cut(self, k: int) -> Ints:
        """The labels of the partition into `k` clusters."""
        count = len(self.edges) + 1
        return components(self.edges[: max(count - k, 0)], count)

    def top(self, count: int, weights: Floats) -> Dendrogram:
        """The dendrogram down to at most `count` leaves."""
        leaves, last = self.cut(count), slice(1 - count, None)
        shares = np.bincount(leaves, weights) / weights.sum()
        return Dendrogram(leaves, shares, leaves[self.edges[last]], self.heights[last])


class WardTree(Hierarchy):
    """Ward's hierarchy of points. Weights must be positive."""

    def __init__(self, points: Floats, weights: Floats) -> None:
        count, centred = len(points), points - points.mean(axis=0)
        scaled = in_unit_range(centred)
        edges, costs = np.empty((count - 1, 2), np.intp), np.empty(count - 1, np.float32)
        ward_merges(
            np.array(scaled.T, np.float32, order="C"),
            np.maximum(weights / weights.mean(), 1e-12).astype(np.float32),
            np.arange(count),
            np.empty(count, np.intp),
            np.empty(count, np.float32),
            edges,
            costs,
        )
        unit = centred.max() / (scaled.max() or 1.0)
        super().__init__(edges[::-1], np.sqrt(2.0 * costs[::-1], dtype=float) * (unit or 1.0))


def ward_from_distances(distances: Floats, weights: Floats) -> Hierarchy:
    """Ward's hierarchy from a symmetric matrix, by the recurrence of Lance and Williams (1967)."""
    sizes, count = weights / weights.mean(), len(weights)
    costs = distances**2 / np.add.outer(1 / sizes, 1 / sizes)
    np.fill_diagonal(costs, np.inf)
    edges, merged, chain = list[tuple[int, int]](), list[float](), [0]
    while len(edges) < count - 1:
        a = chain[-1]
        b = int(costs[a].argmin())
        if len(chain) == 1 or costs[a, b] < costs[a, chain[-2]]:
            chain.append(b)
            continue
        b, chain = chain[-2], chain[:-2] or [a]
        edges.append((a, b))
        merged.append(costs[a, b])
        joined = (sizes[a] + sizes) * costs[a] + (sizes[b] + sizes) * costs[b] - sizes * costs[a, b]
        sizes[a] += sizes[b]
        costs[a] = costs[:, a] = joined / (sizes[a] + sizes)
        costs[b] = costs[:, b] = np.inf
    return Hierarchy(np.array(edges, np.intp).reshape(-1, 2), np.sqrt(2 * np.array(merged)))
