"""Silhouettes (Rousseeuw, "Silhouettes", 1987), exact, in memory linear in the rows."""

from typing import Any, NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.dispatch import on_gpu, to_host, using
from covey.engines.rows import choose_origin, origin_rows
from covey.engines.threads import parallel_map
from covey.kernels.pairwise import WIDE, sum_distances
from covey.kernels.simd import LANES
from covey.kernels.tiles import as_tiles, in_unit_range
from covey.metrics.inputs import Partition, as_partition

_STRIP_BYTES = 100_000  # A strip stays in the cache while every other row streams past it.
_CELLS_IN_FLIGHT = 2**22
_THREADED_FROM = 2**23  # Pairs times columns.


class Estimate(NamedTuple):
    """A figure from a sample."""

    value: float
    standard_error: float


def silhouette_samples(
    X: Any, labels: Any, *, sample_weight: Any = None, engine: str | None = None
) -> Floats:
    """Each row's silhouette, from -1 to 1, by Euclidean distance. A row alone in its group has 0.

    A whole-number weight counts as repeating the row. `engine="gpu"` measures on the card.
    """
    return _measured(X, labels, sample_weight, engine)[0]


def silhouette_score(
    X: Any, labels: Any, *, sample_weight: Any = None, engine: str | None = None
) -> float:
    """The weighted mean of `silhouette_samples`."""
    values, weights = _measured(X, labels, sample_weight, engine)
    return float(np.average(values, weights=weights))


def sampled_silhouette(
    X: Any, labels: Any, *, sample_weight: Any = None, sample_size: int = 10_000, seed: int = 0
) -> Estimate:
    """The mean silhouette, estimated from about `sample_size` rows, with its standard error.

    Small groups are sampled at a higher rate and weighted down, so that none is missed. The error
    comes from the spread between ten disjoint parts of the sample, since rows scored against the
    same sample are not independent. It is 0 where the sample is the whole table.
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
        return _silhouettes(partition, gpu=engine == "gpu"), partition.weights


def _silhouettes(partition: Partition, gpu: bool = False) -> Floats:
    points, codes, weights, sizes = partition
    origin = choose_origin(points[origin_rows(len(points))])
    points = in_unit_range(np.subtract(points, origin, dtype=np.float64))
    unit = weights.max()
    for dtype in (np.float32, np.float64):
        rows = _SortedRows(points, codes, weights / unit, dtype)
        own, nearest = rows.distances_on_gpu() if gpu or on_gpu(points) else rows.distances()
        others = sizes[codes] - np.minimum(weights, 1.0)
        alone = others <= 1e-12 * sizes[codes]
        own *= unit / np.where(alone, np.inf, others)
        scale = np.maximum(own, nearest)
        # Float32 will do unless some groups are tiny beside their distance from the origin.
        if (scale > np.maximum(0.01 * np.sqrt(np.einsum("ij,ij->i", points, points)), 1e-12)).all():
            break
    undefined = alone | (scale == 0.0) | np.isinf(scale)
    with np.errstate(invalid="ignore"):
        return np.where(undefined, 0.0, (nearest - own) / scale)


class _SortedRows:
    """Rows sorted by group, each group padded to whole tiles with rows of no weight."""

    def __init__(
        self, points: Floats, codes: Ints, weights: Floats, dtype: type[np.floating]
    ) -> None:
        counts = np.bincount(codes)
        padded = -(-counts // LANES) * LANES
        self.ends = np.cumsum(padded)
        self.starts = self.ends - padded
        self.sizes = np.bincount(codes, weights)
        order = np.argsort(codes, kind="stable")
        self.places = np.empty(len(codes), np.intp)
        shifts = self.starts - (np.cumsum(counts) - counts)
        self.places[order] = np.arange(len(codes)) + np.repeat(shifts, counts)
        self.points = np.zeros((self.ends[-1], points.shape[1]), dtype)
        self.points[self.places] = points
        self.weights = np.zeros(self.ends[-1], dtype)
        self.weights[self.places] = weights

    def distances(self) -> tuple[Floats, Floats]:
        """Each row's summed distance to its own group, and its least mean distance to another."""
        total, width = self.points.shape
        height = LANES * min(max(_STRIP_BYTES // (LANES * self.points[0].nbytes), 2), 32)
        strips = [
            (group, first, min(first + height, end))
            for group, (start, end) in enumerate(zip(self.starts, self.ends, strict=True))
            for first in range(start, end, height)
        ]
        own, nearest, to_group = np.zeros(total), np.full(total, np.inf), np.zeros(total)
        batch = max(8, _CELLS_IN_FLIGHT // total)
        run = parallel_map if total * total * width >= _THREADED_FROM else map
        for at in range(0, len(strips), batch):
            some = strips[at : at + batch]
            for (group, first, stop), sums in zip(some, run(self._sum, some), strict=True):
                to_own, to_later, across = sums
                end = self.ends[group]
                own[first:stop] += to_own
                np.minimum(nearest[first:stop], to_later, out=nearest[first:stop])
                own[stop:end] += across[stop - first : end - first]
                to_group[end:] += across[end - first :]
                if stop == end and self.sizes[group] > 0.0:
                    np.minimum(nearest[end:], to_group[end:] / self.sizes[group], out=nearest[end:])
                    to_group[end:] = 0.0
        return own[self.places], nearest[self.places]

    def distances_on_gpu(self) -> tuple[Floats, Floats]:
        """The same, from the card."""
        from covey.engines.gpu.operations import cluster_distances, hold

        own, nearest = cluster_distances(hold(self.points, self.weights), self.ends, self.sizes)
        return own[self.places], nearest[self.places]

    def _sum(self, strip: tuple[int, int, int]) -> tuple[Floats, Floats, Floats]:
        group, first, stop = strip
        middle = self.points[first:stop].mean(axis=0) * (self.points.shape[1] >= WIDE)
        centred = self.points[first:stop] - middle
        own, nearest, running = np.empty((3, stop - first))
        across = np.empty(len(self.points) - first, self.points.dtype)
        sum_distances(
            as_tiles(centred, centred.dtype.type),
            middle,
            np.einsum("ij,ij->i", centred, centred),
            self.weights[first:stop],
            self.points[first:],
            self.weights[first:],
            self.ends[group:] - first,
            self.sizes[group:],
            own,
            nearest,
            across,
            running,
            np.empty(stop - first, centred.dtype),
            np.empty((4, len(middle)), centred.dtype),
            np.empty(4, centred.dtype),
        )
        return own, nearest, across
