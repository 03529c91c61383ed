"""Consensus clustering, and the agreement between partitions of the same rows."""

import numpy as np

from covey.algorithms.kmeans import kmeans
from covey.arrays import Floats, Ints, read_only
from covey.kernels.kmeans_sums import accumulate
from covey.kernels.partitions import pairs_together


def indicators(labels: Ints) -> Floats:
    """Clusters by rows: 1 where the row is in the cluster."""
    return (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)


def cluster_sums(points: Floats, labels: Ints, weights: Floats | None, k: int) -> Floats:
    """For each cluster, the sum of its rows and, in a last column, their weight."""
    width, weights = points.shape[1], np.empty(0) if weights is None else weights
    if labels.min(initial=0) < 0:  # The kernel checks no bounds.
        raise ValueError("Labels must not be negative.")
    sums = np.zeros((max(k, labels.max(initial=-1) + 1), width + 2))
    points, weights = (read_only(np.ascontiguousarray(one, float)) for one in (points, weights))
    accumulate(points, np.zeros(width), weights, np.array(labels, np.int32), sums)
    return sums[:, :-1]


def cluster_means(points: Floats, labels: Ints, weights: Floats) -> Floats:
    """The weighted mean of each cluster. Every cluster must have some weight."""
    sums = cluster_sums(points, labels, weights, 0)
    return sums[:, :-1] / sums[:, -1:]


def agreements(partitions: list[Ints], weights: Floats) -> Floats:
    """The adjusted Rand index of each two partitions, in its large-sample form."""
    labels, both = np.array(partitions, np.intp), np.empty((len(partitions),) * 2)
    pairs_together(labels, weights / weights.sum(), np.zeros((labels.max() + 1,) * 2), both)
    own = both.diagonal()
    chance = np.outer(own, own)
    return (both - chance) / np.maximum((own[:, None] + own) / 2 - chance, 1e-12)


def overlaps(labels: Ints, others: Ints, weights: Floats | None, k: int) -> Floats:
    """The Jaccard index of each of `k` clusters with each of `others`; NaN for one with no rows."""
    width = int(others.max(initial=0)) + 1
    shared = np.bincount(labels * width + others, weights, k * width).reshape(k, width)
    sizes = shared.sum(axis=1, keepdims=True)
    union = sizes + shared.sum(axis=0) - shared
    return np.where(sizes > 0, shared / np.maximum(union, 1e-300), np.nan)


def best_overlaps(labels: Ints, others: Ints, weights: Floats, k: int) -> Floats:
    """Each cluster's highest Jaccard index with a cluster of `others`; NaN for one with no rows."""
    return overlaps(labels, others, weights, k).max(axis=1)


def consensus(partitions: list[Ints], weights: Floats) -> Ints:
    """The median partition: k-means of the rows' memberships, from the most central partition.

    Topchy, Jain and Punch, "Clustering ensembles: models of consensus and weak partitions" (2005).
    """
    central = partitions[int(agreements(partitions, weights).sum(axis=1).argmax())]
    memberships = np.ascontiguousarray(np.vstack([indicators(one) for one in partitions]).T, float)
    start = cluster_means(memberships, central, weights)
    return kmeans(memberships, len(start), weights=weights, start=start).labels
