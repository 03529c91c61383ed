"""Silhouettes (Rousseeuw, "Silhouettes", 1987), exact, in memory linear in the rows."""

from typing import Any, NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.dispatch import operations_for, to_host, using
from covey.engines.rows import choose_origin, origin_rows
from covey.kernels.simd import LANES
from covey.kernels.tiles import in_unit_range
from covey.metrics.inputs import Partition, as_partition


class Estimate(NamedTuple):
    """A value estimated from a sample, and its standard error."""

    value: float
    standard_error: float


def silhouette_samples(
    X: Any, labels: Any, *, sample_weight: Any = None, engine: str | None = None
) -> Floats:
    """Each row's silhouette coefficient, by Euclidean distance.

    It is (b - a) / max(a, b), where a is the row's mean distance to the rest of its cluster, and b
    its mean distance to the nearest other cluster.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    labels : array-like of shape (n_samples,)
        The cluster of each row.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative. A whole number counts as repeating the row.
    engine : {"auto", "memory", "gpu"}, default=None
        Where distances are computed. None is the CPU, unless called within a job on the GPU.

    Returns
    -------
    ndarray of shape (n_samples,)
        From -1 to 1. A row alone in its cluster has 0.

    References
    ----------
    Rousseeuw, "Silhouettes: a graphical aid to the interpretation and validation of cluster
    analysis", Journal of Computational and Applied Mathematics 20 (1987).

    Examples
    --------
    >>> from covey.metrics import silhouette_samples
    >>> X = [[0.0], [2.0], [10.0], [12.0]]
    >>> silhouette_samples(X, [0, 0, 1, 1]).round(3).tolist()
    [0.818, 0.778, 0.778, 0.818]
    """
    return _measured(X, labels, sample_weight, engine)[0]


def silhouette_score(
    X: Any, labels: Any, *, sample_weight: Any = None, engine: str | None = None
) -> float:
    """The weighted mean of `silhouette_samples`.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    labels : array-like of shape (n_samples,)
        The cluster of each row.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative. A whole number counts as repeating the row.
    engine : {"auto", "memory", "gpu"}, default=None
        Where distances are computed. None is the CPU, unless called within a job on the GPU.

    Returns
    -------
    float
        From -1 to 1. Higher is better.

    References
    ----------
    Rousseeuw, "Silhouettes: a graphical aid to the interpretation and validation of cluster
    analysis", Journal of Computational and Applied Mathematics 20 (1987).

    Examples
    --------
    >>> from covey.metrics import silhouette_score
    >>> X = [[0.0], [2.0], [10.0], [12.0]]
    >>> round(silhouette_score(X, [0, 0, 1, 1]), 3)
    0.798
    """
    values, weights = _measured(X, labels, sample_weight, engine)
    return float(np.average(values, weights=weights))


def sampled_silhouette(
    X: Any, labels: Any, *, sample_weight: Any = None, sample_size: int = 10_000, seed: int = 0
) -> Estimate:
    """The mean silhouette, estimated from a stratified sample, with its standard error.

    Small clusters are sampled at a higher rate and weighted down, so that none is missed. The error
    comes from the spread between ten disjoint parts of the sample, since rows scored against the
    same sample are not independent.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows.
    labels : array-like of shape (n_samples,)
        The cluster of each row.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative.
    sample_size : int, default=10_000
        About how many rows to score.
    seed : int, default=0
        The seed of the sample.

    Returns
    -------
    Estimate
        `value` and `standard_error`. The error is 0 where the sample is the whole table.

    References
    ----------
    Rousseeuw, "Silhouettes: a graphical aid to the interpretation and validation of cluster
    analysis", Journal of Computational and Applied Mathematics 20 (1987).

    Examples
    --------
    >>> from covey.metrics import sampled_silhouette
    >>> X = [[0.0], [2.0], [10.0], [12.0]]
    >>> estimate = sampled_silhouette(X, [0, 0, 1, 1])
    >>> round(estimate.value, 3), estimate.standard_error
    (0.798, 0.0)
    """
    points, codes, weights, _ = whole = as_partition(X, labels, sample_weight)
    if len(points) <= sample_size:
        return Estimate(float(np.average(_silhouettes(whole), weights=weights)), 0.0)
    parts = 10
    counts = np.bincount(codes, weights > 0.0)
    taken = np.minimum(counts, np.maximum(np.round(counts * sample_size / counts.sum()), 3 * parts))
    order = np.random.default_rng(seed).permutation(np.flatnonzero(weights))
    order = order[np.argsort(codes[order], kind="stable")]
    rank = np.arange(len(order)) - (np.cumsum(counts) - counts)[codes[order]]
    sample = order[rank < taken[codes[order]]]

    def score(rows: Ints) -> float:
        chosen = weights[rows] / weights[rows].max()
        sizes = np.bincount(codes[rows], chosen)
        values = _silhouettes(Partition(points[rows], codes[rows], chosen, sizes))
        stand_for = chosen * whole.sizes[codes[rows]] / sizes[codes[rows]]
        return float(np.average(values, weights=stand_for))

    scores = [score(sample[part::parts]) for part in range(min(parts, len(sample) // 2))]
    variance = np.var(scores, ddof=1) / len(scores) * (1.0 - len(sample) / counts.sum())
    return Estimate(score(sample), float(np.sqrt(variance)))


def _measured(X: Any, labels: Any, weights: Any, engine: str | None) -> tuple[Floats, Floats]:
    with using(engine):
        partition = as_partition(to_host(X), to_host(labels), to_host(weights))
        return _silhouettes(partition, engine), partition.weights


def _silhouettes(partition: Partition, engine: str | None = None) -> Floats:
    points, codes, weights, sizes = partition
    origin = choose_origin(points[origin_rows(len(points))])
    points = in_unit_range(np.subtract(points, origin, dtype=np.float64))
    unit = weights.max()
    for dtype in (np.float32, np.float64):
        own, nearest = _distances(points, codes, weights / unit, dtype, engine)
        others = sizes[codes] - np.minimum(weights, 1.0)
        alone = others <= 1e-12 * sizes[codes]
        own *= unit / np.where(alone, np.inf, others)
        scale = np.maximum(own, nearest)
        # Float32 will do unless some clusters are tiny beside their distance from the origin.
        if (scale > np.maximum(0.01 * np.sqrt(np.einsum("ij,ij->i", points, points)), 1e-12)).all():
            break
    undefined = alone | (scale == 0.0) | np.isinf(scale)
    with np.errstate(invalid="ignore"):
        return np.where(undefined, 0.0, (nearest - own) / scale)


def _distances(
    points: Floats, codes: Ints, weights: Floats, dtype: type[np.floating], engine: str | None
) -> tuple[Floats, Floats]:
    """Each row's summed distance to its own cluster, and its least mean distance to another."""
    counts = np.bincount(codes)
    padded = -(-counts // LANES) * LANES
    ends = np.cumsum(padded)
    shifts = np.repeat(ends - padded - (np.cumsum(counts) - counts), counts)
    slots = np.empty(len(codes), np.intp)
    slots[np.argsort(codes, kind="stable")] = np.arange(len(codes)) + shifts
    rows, row_weights = np.zeros((ends[-1], points.shape[1]), dtype), np.zeros(ends[-1], dtype)
    rows[slots], row_weights[slots] = points, weights
    measure = operations_for(points, engine).cluster_distances
    own, nearest = measure(rows, row_weights, ends, np.bincount(codes, weights))
    return own[slots], nearest[slots]
