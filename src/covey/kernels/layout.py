"""Stochastic gradient descent for a neighbour embedding in the plane.

Neighbours attract and rows drawn at random repel, under the kernel 1 / (1 + distance²), as in Tang
and others, "Visualizing large-scale and high-dimensional data" (2016).
"""

from covey.arrays import Floats, Ints
from covey.kernels.compile import kernel

_LONGEST_STEP = 2.0
_SOFTENING = 0.01


@kernel
def descend(plane: Floats, neighbours: Ints, others: Ints, pulls: Floats, rate: float) -> None:
    """One pass over the rows of `plane`, which are moved in place.

    Each is drawn to its `neighbours`, as strongly as `pulls` says for their rank, and pushed away
    from its `others`.
    """
    for row in range(plane.shape[0]):
        for rank in range(neighbours.shape[1]):
            other = neighbours[row, rank]
            dx, dy = plane[other, 0] - plane[row, 0], plane[other, 1] - plane[row, 1]
            share = rate * pulls[rank] / (1.0 + dx * dx + dy * dy)
            plane[row, 0] += share * dx
            plane[row, 1] += share * dy
            plane[other, 0] -= share * dx
            plane[other, 1] -= share * dy
        for draw in range(others.shape[1]):
            other = others[row, draw]
            dx, dy = plane[row, 0] - plane[other, 0], plane[row, 1] - plane[other, 1]
            squared = dx * dx + dy * dy
            push = 1.0 / ((_SOFTENING + squared) * (1.0 + squared))
            plane[row, 0] += rate * max(-_LONGEST_STEP, min(push * dx, _LONGEST_STEP))
            plane[row, 1] += rate * max(-_LONGEST_STEP, min(push * dy, _LONGEST_STEP))
