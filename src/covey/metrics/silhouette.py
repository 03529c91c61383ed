"""Silhouettes (Rousseeuw, "Silhouettes", 1987), exact, in memory linear in the rows."""

from typing import Any, NamedTuple

import numpy as np

from covey.arrays import Floats, Ints, join_fields, without_repeats
from covey.engines.dispatch import operations_for, to_host, using
from covey.engines.rows import choose_origin, origin_rows
from covey.kernels.simd import LANES
from covey.kernels.tiles import in_unit_range
from covey.metrics.inputs import Partition, as_partition, is_sparse, partition_of

_CHUNK_MEGABYTES = 64


class Estimate(NamedTuple):
    """A value estimated from a sample, and its standard error."""

    value: float
    standard_error: float


def silhouette_samples(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    sample_weight: Any = None,
    engine: str | None = None,
    **kwds: Any,
) -> Floats:
    """Each row's silhouette coefficient.

    It is (b - a) / max(a, b), where a is the row's mean distance to the rest of its cluster, and b
    its mean distance to the nearest other cluster.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows, or the distances between them if `metric` is "precomputed".
    labels : array-like of shape (n_samples,)
        The cluster of each row.
    metric : str or callable, default="euclidean"
        "precomputed", or any metric of `sklearn.metrics.pairwise_distances`.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative. A whole number counts as repeating the row.
    engine : {"auto", "memory", "gpu"}, default=None
        Where Euclidean distances between dense rows are computed. None is the CPU, unless called
        within a job on the GPU.
    **kwds : dict
        The parameters of the metric.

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
    return _measured(_checked(X, labels, sample_weight, metric, engine), metric, kwds, engine)


def silhouette_score(
    X: Any,
    labels: Any,
    *,
    metric: Any = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    sample_weight: Any = None,
    engine: str | None = None,
    **kwds: Any,
) -> float:
    """The weighted mean of `silhouette_samples`.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows, or the distances between them if `metric` is "precomputed".
    labels : array-like of shape (n_samples,)
        The cluster of each row.
    metric : str or callable, default="euclidean"
        "precomputed", or any metric of `sklearn.metrics.pairwise_distances`.
    sample_size : int, default=None
        Score only so many random rows, the ones that scikit-learn would draw.
    random_state : int, RandomState or None, default=None
        The seed of that sample.
    sample_weight : array-like of shape (n_samples,), default=None
        Weights, none negative. A whole number counts as repeating the row.
    engine : {"auto", "memory", "gpu"}, default=None
        Where Euclidean distances between dense rows are computed. None is the CPU, unless called
        within a job on the GPU.
    **kwds : dict
        The parameters of the metric.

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
    partition = _checked(X, labels, sample_weight, metric, engine)
    if sample_size is not None:
        partition = _sample(partition, metric, sample_size, random_state)
    return float(np.average(_measured(partition, metric, kwds, engine), weights=partition.weights))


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


def _checked(X: Any, labels: Any, weights: Any, metric: Any, engine: str | None) -> Partition:
    with using(engine):
        X, labels, weights = to_host(X), to_host(labels), to_host(weights)
    if metric == "euclidean" and is_sparse(X):
        from covey.engines.sparse import is_nearly_dense

        X = X.toarray() if is_nearly_dense(X) else X
    if metric == "euclidean" and not is_sparse(X):
        return as_partition(X, labels, weights)
    from sklearn.utils import check_array

    X = check_array(X, accept_sparse="csr")
    X = without_repeats(X) if is_sparse(X) else X
    if metric == "precomputed":
        if X.shape[0] != X.shape[1]:
            raise ValueError(f"Precomputed distances must be square, got shape {X.shape}.")
        rounding = 100 * np.finfo(X.dtype).eps if X.dtype.kind == "f" else 0
        if (np.abs(X.diagonal()) > rounding).any():
            raise ValueError(
                "The matrix of distances contains non-zero values on its diagonal. "
                "Clear them with np.fill_diagonal(X, 0)."
            )
    return partition_of(X, labels, weights)


def _sample(partition: Partition, metric: Any, size: int, random_state: Any) -> Partition:
    from sklearn.utils import check_random_state

    if size < 1:
        raise ValueError(f"sample_size must be at least 1, got {size}.")
    rows = check_random_state(random_state).permutation(len(partition.codes))[:size]
    points = partition.points[rows]
    points = points[:, rows] if metric == "precomputed" else points
    return partition_of(points, partition.codes[rows], partition.weights[rows])


def _measured(partition: Partition, metric: Any, kwds: Any, engine: str | None) -> Floats:
    if metric == "euclidean" and not is_sparse(partition.points) and not kwds:
        with using(engine):
            return _silhouettes(partition, engine)
    values, scale = _coefficients(partition, *_metric_distances(partition, metric, kwds))
    if np.isnan(scale).all():
        raise ValueError(
            f"Some distances by metric={metric!r} are undefined, as a constant row or column can "
            "make them. Leave those out, or choose another metric."
        )
    return values


def _silhouettes(partition: Partition, engine: str | None = None) -> Floats:
    points, codes, weights, _ = partition
    # Numbered by their first rows, so that the clusters' names cannot change the rounding.
    _, firsts, codes = np.unique(codes, return_index=True, return_inverse=True)
    codes = np.argsort(np.argsort(firsts))[codes]
    origin = choose_origin(points[origin_rows(len(points))])
    points = in_unit_range(np.subtract(points, origin, dtype=np.float64))
    for dtype in (np.float32, np.float64):
        distances = _distances(points, codes, weights / weights.max(), dtype, engine)
        values, scale = _coefficients(partition, *distances)
        # Float32 will do unless some clusters are tiny beside their distance from the origin.
        if (scale > np.maximum(0.01 * np.sqrt(np.einsum("ij,ij->i", points, points)), 1e-12)).all():
            break
    return values


def _coefficients(partition: Partition, own: Floats, nearest: Floats) -> tuple[Floats, Floats]:
    """The silhouettes and their denominators, from distances as `_distances` gives them."""
    _, codes, weights, sizes = partition
    others = sizes[codes] - np.minimum(weights, 1.0)
    alone = others <= 1e-12 * sizes[codes]
    own = own * (weights.max() / np.where(alone, np.inf, others))
    scale = np.maximum(own, nearest)
    undefined = alone | (scale == 0.0) | ~np.isfinite(scale)
    with np.errstate(invalid="ignore"):
        return np.where(undefined, 0.0, (nearest - own) / scale), scale


def _metric_distances(partition: Partition, metric: Any, kwds: Any) -> tuple[Floats, Floats]:
    """As `_distances`, by any of scikit-learn's metrics, on dense or sparse rows."""
    from scipy.sparse import csr_array
    from sklearn.metrics import pairwise_distances_chunked

    points, codes, weights, sizes = partition
    members = csr_array((weights, (np.arange(len(codes)), codes)))

    def by_cluster(distances: Any, start: int) -> tuple[Floats, Floats]:
        sums = distances @ members
        sums = sums.toarray() if is_sparse(sums) else sums
        cells = np.arange(len(sums)), codes[start : start + len(sums)]
        means = np.divide(sums, sizes, out=np.full(sums.shape, np.inf), where=sizes > 0.0)
        means[cells] = np.inf
        return sums[cells] / weights.max(), means.min(axis=1)

    options = {"working_memory": _CHUNK_MEGABYTES} | kwds
    chunks = pairwise_distances_chunked(points, reduce_func=by_cluster, metric=metric, **options)
    own, nearest = join_fields(chunks)
    return own, nearest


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
