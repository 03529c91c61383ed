"""Forward selection for linear discriminant analysis, which refits everything at every step."""

import numpy as np


def log_loss(points, labels, weights, ridge):
    classes = range(labels.max() + 1)
    means = np.array([np.average(points[labels == c], 0, weights[labels == c]) for c in classes])
    residuals = points - means[labels]
    covariance = (residuals.T * weights) @ residuals / weights.sum() + ridge * np.eye(len(means.T))
    slopes = np.linalg.solve(covariance, means.T)
    scores = points @ slopes - (means * slopes.T).sum(axis=1) / 2
    odds = np.exp(scores) * np.bincount(labels, weights)
    return -weights @ np.log(odds[np.arange(len(labels)), labels] / odds.sum(axis=1))


def forward_selection(points, labels, weights, blocks, ridge):
    chosen = []
    while left := [block for block in range(len(blocks)) if block not in chosen]:
        widened = (np.concatenate([blocks[each] for each in [*chosen, block]]) for block in left)
        losses = [log_loss(points[:, features], labels, weights, ridge) for features in widened]
        chosen.append(left[int(np.argmin(losses))])
    return chosen
