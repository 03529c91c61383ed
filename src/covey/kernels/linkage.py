"""Agglomeration: union-find over a list of edges, and Ward's linkage."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel


@inline
def _root(parents: Ints, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def join_edges(edges: Ints, parents: Ints, totals: Floats, sides: Floats) -> None:
    """Join the two ends of each edge in turn, and leave `parents` holding each row's root.

    `totals` (rows by anything) is summed into the roots. `sides[edge]` receives the totals of the
    two sets that the edge joined, and is left as it was if they were one already.
    """
    for edge in range(edges.shape[0]):
        a, b = _root(parents, edges[edge, 0]), _root(parents, edges[edge, 1])
        if a != b:
            parents[b] = a
            for j in range(totals.shape[1]):
                sides[edge, 0, j], sides[edge, 1, j] = totals[a, j], totals[b, j]
                totals[a, j] += totals[b, j]
    for row in range(parents.shape[0]):
        parents[row] = _root(parents, row)


@kernel
def ward_merges(
    centres: Floats,
    sizes: Floats,
    row_numbers: Ints,
    chain: Ints,
    costs: Floats,
    edges: Ints,
    heights: Floats,
) -> None:
    """Write Ward's (1963) merges to `edges` and `heights`, by the nearest-neighbour chain.

    `centres` is columns by rows. Live clusters are kept at the front of `centres`, `sizes` and
    `row_numbers`, which are overwritten. `chain` and `costs` are scratch. See Murtagh, "A survey of
    recent advances in hierarchical clustering algorithms" (1983).
    """
    live, length = centres.shape[1], 0
    while live > 1:
        if length == 0:
            chain[0], length = 0, 1
        a = chain[length - 1]
        for i in range(live):
            costs[i] = 0.0
        for j in range(centres.shape[0]):
            value = centres[j, a]
            for i in range(live):
                costs[i] += (centres[j, i] - value) * (centres[j, i] - value)
        size = sizes[a]
        for i in range(live):
            costs[i] *= sizes[i] * size / (sizes[i] + size)
        # No link of the chain is taken twice, even where rounding breaks the symmetry of a tie.
        for link in range(length):
            if link != length - 2:
                costs[chain[link]] = np.inf
        b = chain[length - 2] if length > 1 else a
        least = costs[b]
        for i in range(live):
            if costs[i] < least:
                b, least = i, costs[i]
        if length == 1 or b != chain[length - 2]:
            chain[length] = b
            length += 1
            continue
        length, live = length - 2, live - 1
        edges[live - 1, 0], edges[live - 1, 1], heights[live - 1] = (
            row_numbers[a],
            row_numbers[b],
            least,
        )
        sizes[a] += sizes[b]
        for j in range(centres.shape[0]):
            centres[j, a] += (centres[j, b] - centres[j, a]) * sizes[b] / sizes[a]
            centres[j, b] = centres[j, live]
        sizes[b], row_numbers[b] = sizes[live], row_numbers[live]
        for link in range(length):
            if chain[link] == live:
                chain[link] = b
