"""A neighbour embedding: a layout in the plane that keeps each row near its nearest neighbours."""

import numpy as np

from covey.algorithms.consensus import cluster_means
from covey.algorithms.neighbours import components
from covey.arrays import Floats, Ints
from covey.kernels.layout import descend

_PASSES = 200
_REPELLED = 20
_RANK_OFFSET = 3
# Early on, neighbours pull harder, so that the parts of a cluster gather before they settle.
_EARLY_PASSES, _EXAGGERATION = 50, 3.0
_START_SPREAD = 3.0
_PARTING, _SHAKE = 4.0, 0.3


def embed(neighbours: Ints, start: Floats) -> Floats:
    """Lay out rows with these `neighbours`, nearest first, from the plane `start`.

    It sees no labels, and the same input gives the same layout.
    """
    rng, count = np.random.default_rng(0), len(start)
    plane = _parted(neighbours, start / (start.std() or 1.0), rng)
    plane = plane * (_START_SPREAD / (plane.std() or 1.0)) + rng.normal(0.0, 0.01, start.shape)
    plane, neighbours = np.ascontiguousarray(plane), np.array(neighbours, np.intp, order="C")
    pulls = _RANK_OFFSET / (np.arange(neighbours.shape[1]) + _RANK_OFFSET)
    for done in range(_PASSES):
        others = rng.integers(count, size=(count, _REPELLED), dtype=np.intp)
        strength = _EXAGGERATION if done < _EARLY_PASSES else 1.0
        descend(plane, neighbours, others, pulls * strength, 1.0 - done / _PASSES)
    return plane


def _parted(neighbours: Ints, start: Floats, rng: np.random.Generator) -> Floats:
    """Move unconnected parts of the graph apart. Where they began crossed, they would tear."""
    rows = np.repeat(np.arange(len(start)), neighbours.shape[1])
    parts = components(np.c_[rows, neighbours.ravel()], len(start))
    places = cluster_means(start, parts, np.ones(len(start)))
    places += rng.normal(0.0, _SHAKE, places.shape)
    return start + _PARTING * (places - places.mean(axis=0))[parts]
