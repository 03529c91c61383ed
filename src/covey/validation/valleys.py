"""The evidence that held-out rows thin out at the borders of a partition."""

from dataclasses import replace
from operator import attrgetter

import numpy as np

from covey.algorithms.kmeans import kmeans
from covey.arrays import Floats, Ints
from covey.selection.separation import Valley, find_borders, find_valleys

# Evidence is a log-likelihood ratio. A border in uniform data often shows up to this much of it.
_CHANCE = 1.5
# A gap is a valley in which the density falls to this share of the lower peak.
_GAP = 0.25
_MIN_CLUSTER_ROWS = 4
# Curved clusters are cut into subclusters, which need enough rows to show a peak.
_SUBCLUSTER_ROWS = 25
_MAX_SUBCLUSTERS = 24
EVIDENCE = attrgetter("evidence")


def valley_sets(
    smooth: Floats, weights: Floats, clusters: Ints, rng: np.random.Generator
) -> list[list[Valley]]:
    """The valleys between whole clusters and, as clusters may curve, between subclusters."""
    fine = _subcluster_valleys(smooth, weights, clusters, _SUBCLUSTER_ROWS, rng)
    # Long clusters can meet although other clusters lie nearer to their centres.
    borders = find_borders(smooth, weights, clusters) | {one.clusters: one.clusters for one in fine}
    coarse = find_valleys(smooth, weights, clusters, clusters, borders, rng)
    if all(map(is_gap, coarse)) or all(one.evidence <= _CHANCE for one in fine):
        return [coarse]
    # Subclusters settle on chance clumps, so a valley must also show between subclusters cut
    # otherwise, and pays for chance a second time.
    recut = _subcluster_valleys(smooth, weights, clusters, _SUBCLUSTER_ROWS * 3 // 4, rng)
    again = {one.clusters: one for one in recut}
    fine = [min(one, again.get(one.clusters, one), key=EVIDENCE) for one in fine]
    return [coarse, [replace(one, evidence=max(one.evidence - _CHANCE, 0.0)) for one in fine]]


def is_gap(valley: Valley) -> bool:
    return valley.depth <= _GAP and valley.evidence >= _CHANCE


def _subcluster_valleys(
    smooth: Floats, weights: Floats, clusters: Ints, size: int, rng: np.random.Generator
) -> list[Valley]:
    """The valleys between clusters that are cut into subclusters of at least about `size` rows."""
    k = int(clusters.max()) + 1
    subclusters, owners = np.empty_like(clusters), np.empty(0, np.intp)
    for cluster in range(k):
        labels = _subcluster_labels(smooth[clusters == cluster], _MAX_SUBCLUSTERS // k, size, rng)
        subclusters[clusters == cluster] = labels + len(owners)
        owners = np.append(owners, np.full(labels.max() + 1, cluster))
    if len(owners) == k:
        return []
    # Seen from a few far outliers, a whole cluster is one sharp peak.
    full = np.bincount(subclusters) >= (np.bincount(clusters) / np.bincount(owners))[owners] / 4
    borders = find_borders(smooth, weights, subclusters, owners)
    borders = {(a, b): pair for (a, b), pair in borders.items() if full[a] and full[b]}
    return find_valleys(smooth, weights, subclusters, clusters, borders, rng)


def _subcluster_labels(points: Floats, max_count: int, size: int, rng: np.random.Generator) -> Ints:
    """Labels for up to `max_count` compact subclusters."""
    count = min(max_count, len(points) // size)
    if count < 2:
        return np.zeros(len(points), np.intp)
    labels = kmeans(points, count, seed=int(rng.integers(2**31)), effort="quick").labels
    return np.unique(labels, return_inverse=True)[1]


def total_evidence(valleys: list[Valley], clusters: Ints) -> float:
    """The evidence beyond chance. A cluster too small to split in halves gives none."""
    large = np.bincount(clusters) >= _MIN_CLUSTER_ROWS
    counted = [one for one in valleys if large[list(one.clusters)].all()]
    return sum(max(one.evidence - _CHANCE, 0.0) for one in counted)
