"""Silhouettes from the whole matrix of distances."""

import numpy as np


def silhouettes(points, labels):
    points = np.asarray(points, float)
    distances = np.sqrt(((points[:, None] - points[None]) ** 2).sum(axis=2))
    values = np.zeros(len(points))
    for row, own in enumerate(labels):
        if (labels == own).sum() > 1:
            a = distances[row, labels == own].sum() / ((labels == own).sum() - 1)
            b = min(distances[row, labels == other].mean() for other in set(labels) - {own})
            values[row] = (b - a) / max(a, b) if max(a, b) else 0.0
    return values
