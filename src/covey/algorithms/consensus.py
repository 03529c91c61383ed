"""Consensus clustering, and the agreement between partitions of the same rows."""

import numpy as np

from covey.algorithms.kmeans import kmeans
from covey.arrays import Floats, Ints


def indicators(labels: Ints) -> Floats:
    """Clusters by rows: 1 where the row is in the cluster."""
    return (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)


def cluster_means(points: Floats, labels: Ints, weights: Floats) -> Floats:
    """The weighted mean of each cluster. Every cluster must have some weight."""
    shares = indicators(labels) * weights
    return shares @ points / shares.sum(axis=1, keepdims=True)


def agreements(partitions: list[Ints], weights: Floats) -> Floats:
    """The adjusted Rand index of each two partitions, in its large-sample form."""
    blocks = [indicators(labels) for labels in partitions]
    starts = np.cumsum([0] + [len(block) for block in blocks[:-1]])
    stacked = np.vstack(blocks) * np.sqrt(weights / weights.sum(), dtype=np.float32)
    shared = np.square(stacked @ stacked.T, dtype=np.float64)
    both = np.add.reduceat(np.add.reduceat(shared, starts, axis=0), starts, axis=1)
    own = both.diagonal()
    chance = np.outer(own, own)
    return (both - chance) / np.maximum((own[:, None] + own) / 2 - chance, 1e-12)


def consensus(partitions: list[Ints], weights: Floats) -> Ints:
    """The median partition: k-means of the rows' memberships, from the most central partition.

    Topchy, Jain and Punch, "Clustering ensembles: models of consensus and weak partitions" (2005).
    """
    central = partitions[int(agreements(partitions, weights).sum(axis=1).argmax())]
    memberships = np.ascontiguousarray(np.vstack([indicators(one) for one in partitions]).T, float)
    start = cluster_means(memberships, central, weights)
    return kmeans(memberships, len(start), weights=weights, start=start).labels
