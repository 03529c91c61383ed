"""Coordinates in which the rows of a well-connected part of the neighbour graph lie together.

Ng, Jordan and Weiss, "On spectral clustering: analysis and an algorithm" (2001). The eigenvectors
are found on a graph of small cells and then smoothed over the rows, which needs no sparse solver.
"""

import numpy as np

from covey.arrays import Floats, Ints

_SMOOTHING_STEPS = 6


def spectral_coordinates(neighbours: Ints, cells: Ints, count: int) -> Floats:
    """Rows by the `count` slowest modes of a walk along `neighbours`, the constant one included."""
    size = cells.max() + 1
    pairs = cells[:, None] * size + cells[neighbours]
    links = np.bincount(pairs.ravel(), minlength=size * size).reshape(size, size)
    links = links + links.T
    # A faint link between all cells keeps a handful of stray rows from taking a mode each.
    degrees = links.sum(axis=1)
    links = links + 1e-3 * np.outer(degrees, degrees) / degrees.sum()
    scale = degrees**-0.5
    modes = np.linalg.eigh(links * scale * scale[:, None])[1][:, : -count - 1 : -1]
    coordinates = (modes * scale[:, None]).astype(np.float32)[cells]
    for _ in range(_SMOOTHING_STEPS):
        coordinates = (coordinates + sum(coordinates[rows] for rows in neighbours.T)) / (
            neighbours.shape[1] + 1
        )
    return coordinates.astype(np.float64)
