"""Local moving on a weighted graph, the first phase of the Louvain method.

Blondel, Guillaume, Lambiotte and Lefebvre, "Fast unfolding of communities in large networks"
(2008). Node i's edges are `starts[i]` to `starts[i + 1]` of `targets` and `strengths`.
"""

from covey.arrays import Floats, Ints
from covey.kernels.compile import kernel


@kernel
def add_links(starts: Ints, targets: Ints, strengths: Floats, labels: Ints, links: Floats) -> None:
    """Add each edge's strength to `links`, which is clusters by clusters."""
    for node in range(labels.shape[0]):
        for edge in range(starts[node], starts[node + 1]):
            links[labels[node], labels[targets[edge]]] += strengths[edge]


@kernel
def move_nodes(
    starts: Ints,
    targets: Ints,
    strengths: Floats,
    degrees: Floats,
    resolution: float,
    labels: Ints,
    volumes: Floats,
    sizes: Ints,
    pull: Floats,
) -> int:
    """Move each node in turn to the adjacent cluster that raises modularity most; count the moves.

    `degrees` sum to 1. The clusters' `volumes` and `sizes` are kept up to date, and no cluster
    loses its last node. `pull` is scratch: a zero for each cluster.
    """
    moves = 0
    for node in range(labels.shape[0]):
        own = labels[node]
        if sizes[own] == 1:
            continue
        for edge in range(starts[node], starts[node + 1]):
            pull[labels[targets[edge]]] += strengths[edge]
        price = resolution * degrees[node]
        # The margin keeps rounding from moving a node to and fro.
        best, most = own, pull[own] - price * (volumes[own] - degrees[node] - 1e-9)
        most += 1e-9 * degrees[node]
        pull[own] = 0.0
        for edge in range(starts[node], starts[node + 1]):
            other = labels[targets[edge]]
            if pull[other] > 0.0:
                gain = pull[other] - price * volumes[other]
                pull[other] = 0.0
                if gain > most:
                    best, most = other, gain
        if best != own:
            volumes[own] -= degrees[node]
            volumes[best] += degrees[node]
            sizes[own] -= 1
            sizes[best] += 1
            labels[node] = best
            moves += 1
    return moves


@kernel
def add_neighbours(
    starts: Ints, targets: Ints, strengths: Floats, points: Floats, sums: Floats
) -> None:
    """Add to each row of `sums` its neighbours' points, each times the strength of its edge."""
    for row in range(sums.shape[0]):
        for edge in range(starts[row], starts[row + 1]):
            target, strength = targets[edge], strengths[edge]
            for column in range(sums.shape[1]):
                sums[row, column] += strength * points[target, column]
