"""The mini-batch paper's pipeline: standardise, project, and try each k."""

import numpy as np
from naive.kmeans import greedy_seeds, nearest, online_update, squared_distances


def project(table, components):
    scores = (table - table.mean(axis=0)) / table.std(axis=0)
    return scores @ np.linalg.svd(scores, full_matrices=False)[2][:components].T


def minibatch_labels(points, k, random):
    centres = points[greedy_seeds(points, np.ones(len(points)), random.random((k, 8)))]
    counts = np.zeros(k)
    for _ in range(20):
        centres, counts = online_update(centres, counts, random.permutation(points)[:64])
    return nearest(points, centres)


def mean_silhouette(points, labels):
    members = np.eye(labels.max() + 1)[labels]
    sums, sizes = np.sqrt(squared_distances(points, points)) @ members, members.sum(axis=0)
    own = (sums * members).sum(axis=1) / np.maximum(sizes[labels] - 1, 1)
    other = np.where(members > 0, np.inf, sums / sizes).min(axis=1)
    return np.mean((other - own) / np.maximum(own, other))


def pipeline(table, ks, components=2):
    points, random = project(table, components), np.random.default_rng(0)
    tried = [minibatch_labels(points, k, random) for k in ks]
    return max(tried, key=lambda labels: mean_silhouette(points, labels))
