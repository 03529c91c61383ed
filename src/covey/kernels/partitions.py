"""Sums over the cells that two partitions share."""

from covey.arrays import Floats, Ints
from covey.kernels.compile import kernel


@kernel
def pairs_together(partitions: Ints, weights: Floats, cells: Floats, out: Floats) -> None:
    """For each two partitions, the sum of the squared cells of their contingency table.

    `partitions` has the labels of one in each row. `cells` is scratch: zeros, clusters by clusters.
    """
    for a in range(partitions.shape[0]):
        for b in range(a + 1):
            for row in range(partitions.shape[1]):
                cells[partitions[a, row], partitions[b, row]] += weights[row]
            total = 0.0
            for row in range(partitions.shape[1]):
                total += cells[partitions[a, row], partitions[b, row]] ** 2
                cells[partitions[a, row], partitions[b, row]] = 0.0
            out[a, b] = out[b, a] = total
