"""Distances and k-medoids, straight from their definitions."""

import math


def cosine(x, y):
    dot = sum(a * b for a, b in zip(x, y, strict=True))
    return 1 - dot / math.hypot(*x) / math.hypot(*y)


def minkowski(x, y, power):
    return sum(abs(a - b) ** power for a, b in zip(x, y, strict=True)) ** (1 / power)


def jensen_shannon(x, y):
    total = 0.0
    for p, q in zip(x / sum(x), y / sum(y), strict=True):
        total += sum(share * math.log(2 * share / (p + q)) for share in (p, q) if share > 0)
    return math.sqrt(max(total / 2, 0))


DISTANCES = {
    "euclidean": lambda x, y: minkowski(x, y, 2),
    "manhattan": lambda x, y: minkowski(x, y, 1),
    "minkowski": lambda x, y: minkowski(x, y, 3),
    "cosine": cosine,
    "correlation": lambda x, y: cosine(x - x.mean(), y - y.mean()),
    "canberra": lambda x, y: sum(abs(x - y) / (abs(x) + abs(y))),
    "bray-curtis": lambda x, y: sum(abs(x - y)) / sum(x + y),
    "jensen-shannon": jensen_shannon,
}


def cost(distances, weights, medoids):
    return sum(w * min(distances[m][row] for m in medoids) for row, w in enumerate(weights))


def cheapest_swap(distances, weights, medoids):
    """The lowest cost that exchanging one medoid for any row can reach."""
    return min(
        cost(distances, weights, [row if m == out else m for m in medoids])
        for out in medoids
        for row in range(len(weights))
    )
