"""What the crow search computes, and what it looks for, by brute force."""

import itertools

import numpy as np
from naive.kmeans import greedy_seeds, inertia, means, nearest


def subset_inertia(points, mask, k, uniforms):
    """The best of k-means from each start, each run until it gains under a thousandth."""
    points, found = points[:, mask], []
    for start in uniforms:
        centres, before = points[greedy_seeds(points, np.ones(len(points)), start[:k])], np.inf
        while True:
            labels = nearest(points, centres)
            centres, now = means(points, labels, k), inertia(points, labels)
            if now >= 0.999 * before:
                break
            before = now
        found.append(now)
    return min(found)


def fittest(fitness, ks, columns):
    """The best k and mask of all."""
    masks = [mask for mask in itertools.product((False, True), repeat=columns) if any(mask)]
    return max(itertools.product(ks, masks), key=lambda pair: fitness(*pair))
