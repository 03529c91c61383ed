"""Ward's agglomerative clustering.

Ward, "Hierarchical grouping to optimize an objective function" (1963), by the chain of nearest
neighbours in Murtagh, "A survey of recent advances in hierarchical clustering algorithms" (1983).
"""

import numpy as np

from covey.algorithms.neighbours import components
from covey.arrays import Floats, Ints
from covey.kernels.linkage import ward_merges
from covey.kernels.tiles import in_unit_range


class WardTree:
    """Every partition from one cluster to single rows. Weights must be positive."""

    def __init__(self, points: Floats, weights: Floats) -> None:
        count = len(points)
        edges, heights = np.empty((count - 1, 2), np.intp), np.empty(count - 1, np.float32)
        ward_merges(
            np.array(in_unit_range(points - points.mean(axis=0)).T, np.float32, order="C"),
            np.maximum(weights / weights.mean(), 1e-12).astype(np.float32),
            np.arange(count),
            np.empty(count, np.intp),
            np.empty(count, np.float32),
            edges,
            heights,
        )
        self._edges = edges[::-1][np.argsort(heights[::-1], kind="stable")]

    def cut(self, k: int) -> Ints:
        """The labels of the partition into `k` clusters."""
        count = len(self._edges) + 1
        return components(self._edges[: max(count - k, 0)], count)
