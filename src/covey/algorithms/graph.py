"""Communities of the nearest-neighbour graph, at every resolution.

Modularity with a resolution is that of Reichardt and Bornholdt, "Statistical mechanics of community
detection" (2006). As the resolution falls, the pair of clusters that first gains by it merges, as
in Bonald and others, "Hierarchical graph clustering using node pair sampling" (2018). Between
merges, rows move to the cluster that suits them best, as in the Louvain method.
"""

from collections.abc import Iterator

import numpy as np

from covey.algorithms.consensus import cluster_means
from covey.arrays import Floats, Ints
from covey.kernels.modularity import add_links, add_neighbours, move_nodes

_RANK_OFFSET = 3
_SWEEPS = 4
# Rows move again once the number of clusters has fallen to this share.
_SHRINKAGE = 0.9
_FAINT = 1e-9


class NeighbourGraph:
    """An undirected graph that links each row to its `neighbours`, which are nearest first.

    A row spends its weight on its edges, in the ratios 1/3, 1/4, 1/5 and so on if `by_rank`, and
    else evenly. They sum to 1. An edge to a row that does not list it in return keeps `one_way` of
    its strength.
    """

    def __init__(
        self, neighbours: Ints, weights: Floats, one_way: float = 1.0, *, by_rank: bool = True
    ) -> None:
        rows, count = neighbours.shape
        mutual = (neighbours[neighbours] == np.arange(rows)[:, None, None]).any(axis=2)
        closeness = np.where(mutual, 1.0, one_way) / (by_rank * np.arange(count) + _RANK_OFFSET)
        strengths = (weights[:, None] * closeness).ravel()
        ends = np.repeat(np.arange(rows), count), neighbours.ravel()
        sources = np.concatenate(ends)
        order = np.argsort(sources, kind="stable")
        starts = np.r_[0, np.cumsum(np.bincount(sources, minlength=rows))]
        strengths = np.tile(strengths / (2 * strengths.sum()), 2)
        self._edges = starts, np.concatenate(ends[::-1])[order], strengths[order]
        self._degrees = np.bincount(sources, strengths, rows)
        self._weights = weights

    def links(self, labels: Ints) -> Floats:
        """Clusters by clusters: the strength of the edges between them. A row sums to a volume."""
        links = np.zeros((labels.max() + 1,) * 2)
        add_links(*self._edges, np.array(labels, np.intp), links)
        return links

    def smoothed(self, points: Floats, steps: int) -> Floats:
        """Each row replaced by the mean of its neighbours, `steps` times over."""
        for _ in range(steps):
            sums = np.zeros(points.shape)
            add_neighbours(*self._edges, np.array(points, float, order="C"), sums)
            points = sums / self._degrees[:, None]
        return points

    def moved(self, labels: Ints, resolution: float) -> Ints:
        """The labels after a few sweeps of local moving, which keep the number of clusters."""
        labels = np.array(labels, np.intp)
        volumes, sizes = np.bincount(labels, self._degrees), np.bincount(labels)
        state = labels, volumes, sizes, np.zeros(len(sizes))
        for _ in range(_SWEEPS):
            if not move_nodes(*self._edges, self._degrees, float(resolution), *state):
                break
        return labels

    def partitions(self, points: Floats, cells: Ints, min_share: float = 0.0) -> dict[int, Ints]:
        """A partition for every k, from the number of `cells` down to 1.

        Single rows, and clusters with less than `min_share` of the weight, merge first. Where no
        edge joins any two clusters, those whose `points` lie nearest merge.
        """
        found, labels = {int(cells.max()) + 1: cells}, cells
        while (k := int(labels.max()) + 1) > 1:
            merges = self._merges(points, labels, min_share)
            for fewer in range(k - 1, max(int(k * _SHRINKAGE), 1) - 1, -1):
                found[fewer], resolution = next(merges)
            labels = found[fewer] = self.moved(found[fewer], resolution)
        return found

    def _merges(
        self, points: Floats, labels: Ints, min_share: float
    ) -> Iterator[tuple[Ints, float]]:
        """The labels after each merge, and the resolution at which it begins to pay."""
        links = self.links(labels)
        volumes, shares = links.sum(axis=1), np.bincount(labels, self._weights)
        links += _FAINT * np.outer(volumes, volumes) * _nearness(points, labels, self._weights)
        least, numbers = min_share * shares.sum(), np.arange(len(links))
        alive, single = np.ones(len(links), bool), np.bincount(labels) == 1
        density = links / np.outer(volumes, volumes)
        np.fill_diagonal(density, -1.0)
        while True:
            small = alive & (single | (shares < least))
            choice = np.where(small[:, None], density, -1.0) if small.any() else density
            a, b = divmod(int(choice.argmax()), len(links))
            resolution = float(density[a, b])
            links[a] = links[:, a] = links[a] + links[b]
            volumes[a], shares[a] = volumes[a] + volumes[b], shares[a] + shares[b]
            alive[b], single[a], numbers[numbers == b] = False, False, a
            density[a] = density[:, a] = np.where(alive, links[a] / volumes / volumes[a], -1.0)
            density[b] = density[:, b] = density[a, a] = -1.0
            yield (np.cumsum(alive) - 1)[numbers][labels], resolution


def _nearness(points: Floats, labels: Ints, weights: Floats) -> Floats:
    """Clusters by clusters: from 1 where their means coincide down to 1/e for the furthest."""
    means = cluster_means(points, labels, weights)
    products = means @ means.T
    squared = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return np.exp(-squared / max(squared.max(), 1e-300))
