"""Single-row moves that lower the within-cluster sum of squares."""

from covey.arrays import Floats, Ints
from covey.kernels.assign import squared_distance
from covey.kernels.compile import kernel


@kernel
def move_single_rows(
    points: Floats, origin: Floats, weights: Floats, labels: Ints, centres: Floats, sizes: Floats
) -> int:
    """Offer each row to every other cluster, once, and return how many moved.

    Unlike Lloyd's rule this counts how both centres follow the row, so it leaves many of Lloyd's
    resting points (Telgarsky and Vattani, "Hartigan's method", 2010). `centres` must be the means
    of their clusters and `sizes` their weights; `points` may be only some of the rows.
    """
    moved = 0
    for i in range(points.shape[0]):
        own, weight = labels[i], weights[i]
        if weight <= 0.0 or weight >= sizes[own] * (1.0 - 1e-9):
            continue
        saving = squared_distance(points, i, origin, centres, own) * sizes[own]
        best, lowest = own, saving / (sizes[own] - weight) * (1.0 - 1e-9)
        for c in range(centres.shape[0]):
            cost = squared_distance(points, i, origin, centres, c) * sizes[c] / (sizes[c] + weight)
            if c != own and cost < lowest:
                best, lowest = c, cost
        if best != own:
            sizes[own] -= weight
            sizes[best] += weight
            for j in range(points.shape[1]):
                value = points[i, j] - origin[j]
                centres[own, j] -= (value - centres[own, j]) * weight / sizes[own]
                centres[best, j] += (value - centres[best, j]) * weight / sizes[best]
            labels[i] = best
            moved += 1
    return moved
