"""A neighbour embedding: a layout in the plane that keeps each row near its nearest neighbours."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.layout import descend

_PASSES = 200
_REPELLED = 20
_RANK_OFFSET = 3
# Early on, neighbours pull harder, so that the parts of a cluster gather before they settle.
_EARLY_PASSES, _EXAGGERATION = 50, 3.0
_START_SPREAD = 3.0


def embed(neighbours: Ints, start: Floats) -> Floats:
    """Lay out rows with these `neighbours`, nearest first, from the plane `start`.

    It sees no labels, and the same input gives the same layout.
    """
    rng, count = np.random.default_rng(0), len(start)
    plane = start * (_START_SPREAD / (start.std() or 1.0)) + rng.normal(0.0, 0.01, start.shape)
    plane, neighbours = np.ascontiguousarray(plane), np.array(neighbours, np.intp, order="C")
    pulls = _RANK_OFFSET / (np.arange(neighbours.shape[1]) + _RANK_OFFSET)
    for done in range(_PASSES):
        others = rng.integers(count, size=(count, _REPELLED), dtype=np.intp)
        strength = _EXAGGERATION if done < _EARLY_PASSES else 1.0
        descend(plane, neighbours, others, pulls * strength, 1.0 - done / _PASSES)
    return plane
