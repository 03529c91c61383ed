"""Local search by single moves: Hartigan's for k-means, those of the W/D ratio, and FasterPAM's."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.kmeans_assign import squared_distance


@kernel
def move_single_rows(
    points: Floats,
    origin: Floats,
    weights: Floats,
    labels: Ints,
    shortlists: Ints,
    centres: Floats,
    sizes: Floats,
) -> int:
    """Offer each row to each cluster on its shortlist, once, and return how many moved.

    Unlike Lloyd's rule this counts how both centres follow the row, so it leaves many of Lloyd's
    fixed points (Telgarsky and Vattani, "Hartigan's method", 2010). `centres` must be the means
    of their clusters and `sizes` their weights; `points` may be only some of the rows.
    """
    moved = 0
    for i in range(points.shape[0]):
        own, weight = labels[i], weights[i]
        if weight <= 0.0 or weight >= sizes[own] * (1.0 - 1e-9):
            continue
        saving = squared_distance(points, i, origin, centres, own) * sizes[own]
        best, lowest = own, saving / (sizes[own] - weight) * (1.0 - 1e-9)
        for c in shortlists[i]:
            if c == own:
                continue
            cost = squared_distance(points, i, origin, centres, c) * sizes[c] / (sizes[c] + weight)
            if cost < lowest:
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


@inline
def _distances_from(columns: Floats, row: int, distances: Floats) -> None:
    for i in range(columns.shape[1]):
        distances[i] = 0.0
    for j in range(columns.shape[0]):
        value = columns[j, row]
        for i in range(columns.shape[1]):
            distances[i] += (columns[j, i] - value) ** 2
    for i in range(columns.shape[1]):
        distances[i] = np.sqrt(distances[i])


@kernel
def add_distances(
    columns: Floats, weights: Floats, members: Ints, sums: Floats, scratch: Floats
) -> None:
    """Add to `sums` every row's weighted distances to the `members`. `columns` is transposed."""
    for member in members:
        _distances_from(columns, member, scratch)
        for i in range(sums.shape[0]):
            sums[i] += weights[member] * scratch[i]


@kernel
def move_by_ratio(
    columns: Floats,
    weights: Floats,
    labels: Ints,
    centres: Floats,
    sizes: Floats,
    errors: Floats,
    table: Floats,
    between: float,
    least: float,
    scratch: Floats,
) -> int:
    """Offer each row to every other cluster, once, and move it where W/D falls most.

    `errors` are the clusters' parts of W, and `between` is D. For plain distances, `table` holds
    each cluster's summed distance to each row. If it is empty, distances are squared, and that sum
    is the cluster's error plus its size times the squared distance to its centre. No cluster falls
    below the size `least`. Returns how many rows moved.
    """
    k, plain = centres.shape[0], table.shape[0] > 0
    squared, reach = np.empty(k), np.empty(k)
    within, moved = 0.0, 0
    for c in range(k):
        within += errors[c]
    for i in range(columns.shape[1]):
        own, weight = labels[i], weights[i]
        rest = sizes[own] - weight
        if rest <= 1e-9 * sizes[own] or rest < least:
            continue
        for c in range(k):
            total = 0.0
            for j in range(columns.shape[0]):
                total += (columns[j, i] - centres[c, j]) ** 2
            squared[c] = total
            reach[c] = table[c, i] if plain else errors[c] + sizes[c] * total
        saving = weight * squared[own] * sizes[own] / rest
        best, best_cost, lowest = own, 0.0, within / between * (1.0 - 1e-12) - 1e-300
        for c in range(k):
            cost = weight * squared[c] * sizes[c] / (sizes[c] + weight)
            # D gains the row's distances to its old cluster, and loses those to the new one.
            apart = between + weight * (reach[own] - reach[c])
            if c != own and apart > 0.0 and max(within - saving + cost, 0.0) < lowest * apart:
                best, best_cost, lowest = c, cost, (within - saving + cost) / apart
        if best == own:
            continue
        within += best_cost - saving
        between += weight * (reach[own] - reach[best])
        errors[own], errors[best] = errors[own] - saving, errors[best] + best_cost
        sizes[own], sizes[best] = rest, sizes[best] + weight
        for j in range(columns.shape[0]):
            centres[own, j] -= (columns[j, i] - centres[own, j]) * weight / sizes[own]
            centres[best, j] += (columns[j, i] - centres[best, j]) * weight / sizes[best]
        if plain:
            _distances_from(columns, i, scratch)
            for other in range(columns.shape[1]):
                table[own, other] -= weight * scratch[other]
                table[best, other] += weight * scratch[other]
        labels[i] = best
        moved += 1
    return moved


@inline
def _assign(distances: Floats, medoids: Ints, nearest: Ints, first: Floats, second: Floats) -> None:
    """Find each row's nearest medoid, and its distances to the nearest two."""
    for row in range(len(first)):
        first[row] = second[row] = np.inf
    for slot in range(len(medoids)):
        for row in range(len(first)):
            distance = distances[medoids[slot], row]
            if distance < first[row]:
                nearest[row], first[row], second[row] = slot, distance, first[row]
            elif distance < second[row]:
                second[row] = distance


@kernel
def swap_medoids(
    distances: Floats,
    weights: Floats,
    medoids: Ints,
    least_gain: float,
    nearest: Ints,
    first: Floats,
    second: Floats,
    losses: Floats,
) -> None:
    """Swap rows into `medoids` until no swap lowers the weighted distance by over `least_gain`.

    One pass over the rows prices a candidate against every medoid. `nearest`, `first` and `second`
    (one for each row) and `losses` (one for each medoid) are scratch. This is FasterPAM
    (Schubert and Rousseeuw, "Fast and eager k-medoids clustering", 2021).
    """
    rows = len(weights)
    _assign(distances, medoids, nearest, first, second)
    candidate = untried = rows
    while untried > 0:
        candidate, untried = (candidate + 1) % rows, untried - 1
        gain = 0.0
        for slot in range(len(medoids)):
            losses[slot] = 0.0
        for row in range(rows):
            distance = distances[candidate, row]
            if distance < first[row]:
                gain += weights[row] * (first[row] - distance)
            else:
                fallback = distance if distance < second[row] else second[row]
                losses[nearest[row]] += weights[row] * (fallback - first[row])
        cheapest = 0
        for slot in range(len(medoids)):
            if losses[slot] < losses[cheapest]:
                cheapest = slot
        if gain - losses[cheapest] > least_gain:
            medoids[cheapest] = candidate
            _assign(distances, medoids, nearest, first, second)
            untried = rows - 1
