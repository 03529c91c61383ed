"""Minimising W/D, with both measured from scratch for every move that is considered."""

import numpy as np
from naive.kmeans import inertia, nearest, squared_distances


def between(points, labels, weights, plain):
    distances = squared_distances(points, points) ** (0.5 if plain else 1.0)
    return (np.outer(weights, weights) * distances)[labels[:, None] < labels].sum()


def ratio(points, labels, weights, plain):
    return inertia(points, labels, weights) / between(points, labels, weights, plain)


def descend(points, start, weights, plain=False, hold_d=False):
    """The final labels, and the objective after every single move."""

    def objective(labels):
        return inertia(points, labels, weights) if hold_d else ratio(points, labels, weights, plain)

    labels, rows = nearest(points, start), np.arange(len(points))
    path, before = [objective(labels)], 0
    while len(path) > before:
        before = len(path)
        for row in rows:
            if (labels == labels[row]).sum() > 1:
                best = min(
                    (np.where(rows == row, c, labels) for c in range(len(start))), key=objective
                )
                if best[row] != labels[row]:
                    labels = best
                    path.append(objective(labels))
    return labels, path
