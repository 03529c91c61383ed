"""Spectral embedding of the nearest-neighbour graph.

Ng, Jordan and Weiss, "On spectral clustering: analysis and an algorithm" (2001). The eigenvectors
are found on a graph of small cells and then smoothed over the rows, which needs no sparse solver.
"""

import numpy as np

from covey.arrays import Floats, Ints

_SMOOTHING_STEPS = 6


def spectral_coordinates(neighbours: Ints, cells: Ints, count: int) -> Floats:
    """Rows by the `count` leading eigenvectors of a random walk, the constant one included."""
    size = cells.max() + 1
    pairs = cells[:, None] * size + cells[neighbours]
    links = np.bincount(pairs.ravel(), minlength=size * size).reshape(size, size)
    links = links + links.T
    # A faint link between all cells keeps a handful of outlying rows from taking an eigenvector
    # each.
    degrees = links.sum(axis=1)
    links = links + 1e-3 * np.outer(degrees, degrees) / degrees.sum()
    scale = degrees**-0.5
    eigenvectors = np.linalg.eigh(links * scale * scale[:, None])[1][:, : -count - 1 : -1]
    coordinates = (eigenvectors * scale[:, None]).astype(np.float32)[cells]
    for _ in range(_SMOOTHING_STEPS):
        total = coordinates + sum(coordinates[rows] for rows in neighbours.T)
        coordinates = total / (neighbours.shape[1] + 1)
    return coordinates.astype(np.float64)
