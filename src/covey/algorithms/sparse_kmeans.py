"""The steps of k-means that would make sparse rows dense: seeding, local search and mini-batches.

In many columns a row pulls its own centre towards itself, so Lloyd's loop soon stalls. Hartigan's
moves allow for that pull (Slonim, Aharoni and Crammer, "Hartigan's k-means versus Lloyd's", 2013).
"""

import math
from typing import Any

import numpy as np

from covey.algorithms.lloyd import Solution, lloyd
from covey.algorithms.minibatch import OnlineCentres
from covey.arrays import Floats, Ints
from covey.engines.sparse import SparseMeans, SparseRows
from covey.engines.threads import serial_blas
from covey.kernels.sparse_rows import move_sparse_rows

_SAMPLE_SWEEPS, _SAMPLE_TOLERANCE = 10, 1e-4
_CYCLES, _FAILURES = 3, 2
_MOST_COMPARED = 256


def search_sparse(
    rows: SparseRows, k: int, seed: int, max_iterations: int, tolerance: float
) -> Solution:
    """Greedy k-means++, a local search, and Lloyd's loop to finish."""
    centres, sweeps = _search(rows, k, np.random.default_rng(seed), max_iterations, tolerance)
    solution = lloyd(rows, centres, max_iterations, tolerance)
    return solution._replace(iterations=min(sweeps + solution.iterations, max_iterations))


def sparse_start(
    points: Any, k: int, weights: Floats | None, random: np.random.Generator
) -> Floats:
    """A `Seeder` for a sparse sample: greedy k-means++, improved by a local search."""
    rows = SparseRows(points, weights).compacted()
    return rows.widened(_search(rows, k, random, _CYCLES * _SAMPLE_SWEEPS, _SAMPLE_TOLERANCE)[0])


def _search(
    rows: SparseRows, k: int, random: np.random.Generator, max_sweeps: int, tolerance: float
) -> tuple[Floats, int]:
    """The centres after moves of single rows and of whole clusters, and the number of sweeps."""
    found = _Partition(rows, _nearest_seeds(rows, k, random), k)
    sweeps = found.sweep(max_sweeps, tolerance)
    for _ in range(_CYCLES if 2 < k <= _MOST_COMPARED else 0):
        if sweeps == max_sweeps or (labels := _split_and_merged(found, random)) is None:
            break
        found = _Partition(rows, labels, k)
        sweeps += found.sweep(max_sweeps - sweeps, tolerance)
    found.sums.scale(1.0 / np.where(found.sizes > 0.0, found.sizes, np.inf))
    return found.sums.centres(), sweeps


class _Partition:
    """Labelled rows, with each cluster's weighted sum and weight."""

    def __init__(self, rows: SparseRows, labels: Ints, k: int) -> None:
        self.rows, self.labels = rows, labels
        self.sums = SparseMeans.summed(rows.block, labels, k)
        self.sizes: Floats = np.bincount(labels, rows.block.amounts, k)

    def errors(self) -> Floats:
        """Each cluster's inertia about its mean."""
        block = self.rows.block
        squares = np.bincount(self.labels, block.amounts * block.lengths, len(self.sizes))
        return np.maximum(squares - self.sums.lengths / self.sizes.clip(1e-300), 0.0)

    def sweep(self, max_sweeps: int, tolerance: float) -> int:
        """Make sweeps of Hartigan's moves until one gains at most `tolerance` of the inertia."""
        block, clusters = self.rows.block, (self.sums.table, self.sums.lengths, self.sizes)
        given, dots = (*block.arrays, block.lengths, block.amounts), np.empty(len(self.sizes))
        sweeps, gain = 0, np.inf
        while sweeps < max_sweeps and gain > tolerance * self.errors().sum():
            sweeps, gain = sweeps + 1, move_sparse_rows(*given, self.labels, *clusters, dots)
        return sweeps

    def merging_costs(self) -> Floats:
        """For each two clusters, how much their union would add to the inertia (Ward, 1963)."""
        with serial_blas:
            products = self.sums.table.T @ self.sums.table
        inverse = 1.0 / np.maximum(self.sizes, 1e-12 * self.sizes.max())
        products *= np.outer(inverse, inverse)
        squared = products.diagonal()[:, None] + products.diagonal() - 2.0 * products
        np.fill_diagonal(squared, np.inf)
        return squared / (inverse[:, None] + inverse)


def _split_and_merged(found: _Partition, random: np.random.Generator) -> Ints | None:
    """The labels after splitting the worst clusters, each for a merger that costs less than that
    saves. None if no split is worth one.
    """
    costs, errors, labels = found.merging_costs(), found.errors(), found.labels.copy()
    changed, failures = np.zeros(len(errors), bool), 0
    for worst in np.argsort(-errors, kind="stable"):
        others = np.flatnonzero(~changed & (np.arange(len(errors)) != worst))
        if changed[worst] or len(others) < 2 or not errors[worst]:
            continue
        members = np.flatnonzero(labels == worst)
        rows = found.rows.subset(members, found.rows.block.amounts[members]).compacted()
        halves = _Partition(rows, _nearest_seeds(rows, 2, random), 2)
        halves.sweep(_SAMPLE_SWEEPS, _SAMPLE_TOLERANCE)
        kept, freed = others[list(divmod(costs[np.ix_(others, others)].argmin(), len(others)))]
        if errors[worst] - halves.errors().sum() > costs[kept, freed]:
            labels[labels == freed] = kept
            labels[members[halves.labels == 1]] = freed
            changed[[worst, kept, freed]] = True
        elif (failures := failures + 1) == _FAILURES:
            break
    return labels if changed.any() else None


def _nearest_seeds(rows: SparseRows, k: int, random: np.random.Generator) -> Ints:
    """Choose k rows by greedy k-means++, and give the number of each row's nearest."""
    weights, lengths, columns = rows.block.amounts, rows.block.lengths, rows.points.T.tocsr()
    labels, closest = np.zeros(rows.n_rows, np.int32), np.full(rows.n_rows, np.inf)
    for seed in range(k):
        running = np.cumsum(weights * closest if seed else weights)
        targets = random.random(2 + int(math.log(k)) if seed else 1) * running[-1]
        trials = running.searchsorted(targets, "right") % rows.n_rows  # Row 0 if none has a chance.
        products = (rows.points[trials] @ columns).toarray()
        after = (lengths[trials, None] + lengths - 2.0 * products).clip(0.0, closest)
        best = after[np.einsum("ij,j->i", after, weights).argmin()]
        labels[best < closest], closest = seed, best
    return labels


class SparseOnlineCentres(OnlineCentres):
    """`OnlineCentres` whose step touches only the columns that its batch has values in."""

    @property
    def centres(self) -> Floats:
        return self._means.centres()

    @centres.setter
    def centres(self, centres: Floats) -> None:
        self._means = SparseMeans.of(centres)

    def finish(self, rows: Any) -> Solution:
        self._pull(rows, np.zeros(len(self.counts)))
        solution = self.solution(rows)
        return solution if solution.sizes.all() else super().finish(rows)

    def solution(self, rows: Any) -> Solution:
        labels, squared, _ = self._means.nearest(rows.block)
        weights, k = rows.block.amounts, len(self.counts)
        sizes, errors = np.bincount(labels, weights, k), np.bincount(labels, weights * squared, k)
        return Solution(self.centres, sizes, errors, self.steps)

    def _pull(self, batch: Any, counts: Floats) -> tuple[Floats, float]:
        block = batch.block
        labels, squared, _ = self._means.nearest(block)
        after = counts + np.bincount(labels, block.amounts, len(counts))
        divisors = np.maximum(after, 1e-300)
        self._means.scale(np.where(after > 0.0, counts / divisors, 1.0))
        self._means.add(block, labels, block.amounts / divisors[labels])
        return after, float((block.amounts * squared).sum())

    def _squared_without(self, batch: Any, small: Ints) -> Floats:
        return self._means.nearest(batch.block, without=small).squared

    def _place(self, moved: Ints, batch: Any, rows: Ints) -> None:
        self._means.scale(np.isin(np.arange(len(self.counts)), moved, invert=True))
        self._means.add(batch.subset(rows).block, moved, np.ones(len(moved)))
