"""The transportation problem from many rows to a few clusters."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel


@kernel
def cheapest(costs: Floats, prices: Floats, labels: Ints, margins: Floats) -> None:
    """Write each row's cluster of least cost plus price, and how much dearer the next one is."""
    for row in range(costs.shape[0]):
        label, least, second = 0, np.inf, np.inf
        for cluster in range(costs.shape[1]):
            cost = costs[row, cluster] + prices[cluster]
            second = min(second, max(cost, least))
            label = cluster if cost < least else label
            least = min(least, cost)
        labels[row], margins[row] = label, second - least


@inline
def _offer(costs: Floats, row: int, a: int, b: int, tolls: Floats, movers: Ints) -> None:
    """Make `row` the one to move from `a` to `b`, if it is the cheapest yet."""
    toll = costs[b, row] - costs[a, row]
    if toll < tolls[a, b]:
        tolls[a, b], movers[a, b] = toll, row


@inline
def _join(
    costs: Floats, row: int, a: int, members: Ints, counts: Ints, tolls: Floats, movers: Ints
) -> None:
    members[a, counts[a]] = row
    counts[a] += 1
    for b in range(costs.shape[0]):
        _offer(costs, row, a, b, tolls, movers)


@inline
def _leave(
    costs: Floats, row: int, a: int, members: Ints, counts: Ints, tolls: Floats, movers: Ints
) -> None:
    counts[a] -= 1
    for at in range(counts[a]):
        if members[a, at] == row:
            members[a, at] = members[a, counts[a]]
            break
    for b in range(costs.shape[0]):
        if movers[a, b] == row and b != a:
            tolls[a, b] = np.inf
            for at in range(counts[a]):
                _offer(costs, members[a, at], a, b, tolls, movers)


@inline
def _shortest_path(
    source: int,
    tolls: Floats,
    excess: Floats,
    tiny: float,
    step: float,
    prices: Floats,
    lengths: Floats,
    before: Ints,
    reached: Ints,
) -> int:
    """Dijkstra's search for a node that lacks flow, or -1. Prices rise to make the path free."""
    nodes = prices.shape[0]
    for node in range(nodes):
        lengths[node], reached[node] = np.inf, 0
    a, lengths[source] = source, 0.0
    while excess[a] >= -tiny:
        reached[a], nearest, least = 1, -1, np.inf
        for b in range(nodes):
            if not reached[b]:
                length = lengths[a] + max(tolls[a, b] + prices[b] - prices[a], 0.0) + step
                if length < lengths[b]:
                    lengths[b], before[b] = length, a
                if lengths[b] < least:
                    nearest, least = b, lengths[b]
        if nearest < 0:
            return -1
        a = nearest
    for node in range(nodes):
        prices[node] += max(lengths[a] - lengths[node], 0.0)
    return a


@kernel
def route_excess(
    costs: Floats,
    amounts: Floats,
    room: Floats,
    excess: Floats,
    prices: Floats,
    tiny: float,
    step: float,
    members: Ints,
    tolls: Floats,
    movers: Ints,
    lengths: Floats,
    scratch: Ints,
) -> bool:
    """Move `amounts` at the least cost until no node has `excess`. False if that cannot be done.

    `costs` and `amounts` are clusters by rows, and each amount starts in its cheapest cluster under
    `prices`. The nodes are the k clusters and a sink. `room[0]` is how much more each cluster may
    send to the sink, and `room[1]` how much less. An excess of `tiny` is rounding. Each arc costs a
    slight `step` more, or a tied detour could carry the flow a crumb at a time. The other arguments
    are scratch.

    By successive shortest paths (Ahuja, Magnanti and Orlin, "Network flows", 1993) on the clusters
    alone: the arc between two of them stands for the row that is cheapest to move.
    """
    k, counts, before, reached = costs.shape[0], scratch[0], scratch[1], scratch[2]
    for a in range(k):
        for row in range(costs.shape[1]):
            if amounts[a, row] > 0.0:
                _join(costs, row, a, members, counts, tolls, movers)
    for source in range(k + 1):
        while excess[source] > tiny * (k + 1):
            for a in range(k):
                tolls[a, k] = 0.0 if room[0, a] > 0.0 else np.inf
                tolls[k, a] = 0.0 if room[1, a] > 0.0 else np.inf
            end = _shortest_path(
                source, tolls, excess, tiny, step, prices, lengths, before, reached
            )
            if end < 0:
                return False
            flow, b = min(excess[source], -excess[end]), end
            while b != source:
                a = before[b]
                most = room[0, a] if b == k else room[1, b] if a == k else amounts[a, movers[a, b]]
                flow, b = min(flow, most), a
            excess[source] -= flow
            excess[end] += flow
            b = end
            while b != source:
                a = before[b]
                if a == k or b == k:
                    room[0, min(a, b)] += flow if a == k else -flow
                    room[1, min(a, b)] -= flow if a == k else -flow
                else:
                    row = movers[a, b]
                    if amounts[b, row] == 0.0:
                        _join(costs, row, b, members, counts, tolls, movers)
                    amounts[b, row] += flow
                    amounts[a, row] -= flow
                    if amounts[a, row] == 0.0:
                        _leave(costs, row, a, members, counts, tolls, movers)
                b = a
    return True
