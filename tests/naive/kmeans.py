"""k-means and its parts, written the slow, obvious way."""

import numpy as np


def squared_distances(points, centres):
    points, centres = np.asarray(points, float), np.asarray(centres, float)
    return ((points[:, None, :] - centres[None, :, :]) ** 2).sum(axis=2)


def nearest(points, centres):
    return squared_distances(points, centres).argmin(axis=1)


def means(points, labels, k, weights=None):
    weights = np.ones(len(points)) if weights is None else weights
    points = np.asarray(points, float)
    return np.array([np.average(points[labels == c], 0, weights[labels == c]) for c in range(k)])


def inertia(points, labels, weights=None):
    weights = np.ones(len(points)) if weights is None else weights
    centres = means(points, labels, labels.max() + 1, weights)
    return (weights * ((points - centres[labels]) ** 2).sum(axis=1)).sum()


def lloyd(points, centres, iterations, weights=None):
    for _ in range(iterations):
        centres = means(points, nearest(points, centres), len(centres), weights)
    return centres


def greedy_seeds(points, weights, uniforms):
    """The rows that greedy k-means++ picks, given a uniform number for each trial of each step."""
    chosen, closest = [], np.full(len(points), np.inf)
    for trials in uniforms:
        running = np.cumsum(weights * closest if chosen else weights)
        drawn = np.searchsorted(running, (trials if chosen else trials[:1]) * running[-1], "right")
        after = np.minimum(squared_distances(points[drawn], points), closest)
        best = (after @ weights).argmin()
        chosen.append(drawn[best])
        closest = after[best]
    return chosen


def best_single_move(points, labels):
    """The lowest inertia that moving one row to another cluster gives."""
    lowest = np.inf
    for row in range(len(points)):
        for cluster in range(labels.max() + 1):
            if cluster != labels[row] and (labels == labels[row]).sum() > 1:
                moved = labels.copy()
                moved[row] = cluster
                lowest = min(lowest, inertia(points, moved))
    return lowest


def online_update(centres, counts, batch):
    """Sculley's update: label the batch, then pull each centre towards its rows one at a time."""
    centres, counts = centres.copy(), counts.copy()
    for row, cluster in zip(batch, nearest(batch, centres), strict=True):
        counts[cluster] += 1
        centres[cluster] += (row - centres[cluster]) / counts[cluster]
    return centres, counts
