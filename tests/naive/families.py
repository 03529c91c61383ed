"""Slow, obvious versions of neighbours, the spanning tree, Ward's merges and a mixture's step."""

from itertools import combinations

import numpy as np


def distances(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


def spanning_lengths(points, count):
    """The sorted edges of the minimum spanning tree under mutual reachability, by Prim's rule."""
    apart = distances(points)
    radii = np.sort(apart)[:, count]
    reach = np.maximum(apart, np.maximum(radii, radii[:, None]))
    inside, lengths = np.arange(len(points)) == 0, []
    while not inside.all():
        steps = np.where(inside, np.inf, reach[inside].min(axis=0))
        inside[steps.argmin()] = True
        lengths.append(steps.min())
    return np.sort(lengths)


def ward(points, weights, k):
    """Merge the two groups that add least to the sum of squares, until k are left."""

    def squares(rows):
        centre = np.average(points[rows], 0, weights[rows])
        return weights[rows] @ ((points[rows] - centre) ** 2).sum(axis=1)

    groups = [[row] for row in range(len(points))]
    while len(groups) > k:
        a, b = min(
            combinations(groups, 2),
            key=lambda p: squares(p[0] + p[1]) - squares(p[0]) - squares(p[1]),
        )
        groups = [group for group in groups if group not in (a, b)] + [a + b]
    labels = np.empty(len(points), int)
    for label, rows in enumerate(groups):
        labels[rows] = label
    return labels


def mixture_densities(points, labels, shape, floor):
    """Rows by components: share times density, for the Gaussians of a partition."""
    count, width = points.shape
    groups = [points[labels == label] for label in range(labels.max() + 1)]
    scatters = [np.cov(group.T, bias=True) * len(group) for group in groups]
    if shape == "diagonal":
        scatters = [np.diag(np.diag(scatter)) for scatter in scatters]
    if shape == "spherical":
        scatters = [np.eye(width) * np.trace(scatter) / width for scatter in scatters]
    pooled, prior = sum(scatters) / count, width + 2 if shape == "full" else 2
    columns = []
    for group, scatter in zip(groups, scatters, strict=True):
        own = (scatter + prior * pooled) / (len(group) + prior)
        covariance = (pooled if shape == "tied" else own) + floor * np.eye(width)
        offsets = points - group.mean(axis=0)
        squared = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1)
        volume = np.sqrt(np.linalg.det(2 * np.pi * covariance))
        columns.append(len(group) / count * np.exp(-squared / 2) / volume)
    return np.array(columns).T
