"""Slow, obvious versions of the neighbour graph, modularity, local moving and merging."""

from itertools import combinations

import numpy as np


def adjacency(neighbours, weights, one_way=1.0):
    matrix = np.zeros((len(weights), len(weights)))
    for row, others in enumerate(neighbours):
        for rank, other in enumerate(others):
            kept = 1.0 if row in neighbours[other] else one_way
            matrix[row, other] += kept * weights[row] / (rank + 3)
    return (matrix + matrix.T) / (2 * matrix.sum())


def modularity(matrix, labels, resolution):
    degrees = matrix.sum(axis=1)
    return (matrix - resolution * np.outer(degrees, degrees))[labels[:, None] == labels].sum()


def moved(matrix, labels, resolution, sweeps=4):
    """Each row in turn takes the adjacent cluster with the best modularity, unless it is alone."""
    rows = np.arange(len(labels))
    for row in np.tile(rows, sweeps):
        if (labels == labels[row]).sum() > 1:
            options = [labels[row], *set(labels[matrix[row] > 0])]
            trials = [np.where(rows == row, option, labels) for option in options]
            labels = max(trials, key=lambda trial: modularity(matrix, trial, resolution))
    return labels


def merged(matrix, labels):
    """The labels after the merge that pays at the highest resolution, and that resolution."""

    def resolution(pair):
        a, b = (labels == cluster for cluster in pair)
        return matrix[np.ix_(a, b)].sum() / matrix[a].sum() / matrix[b].sum()

    a, b = max(combinations(np.unique(labels), 2), key=resolution)
    return np.where(labels == b, a, labels), resolution((a, b))
