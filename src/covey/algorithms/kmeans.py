"""k-means: seeding, Lloyd's loop, and two local searches.

Breathing moves whole centres (Fritzke, "Breathing k-means", 2020). Hartigan's method moves single
rows (Hartigan, "Clustering Algorithms", 1975).
"""

from typing import Literal, NamedTuple

import numpy as np

from covey.algorithms.lloyd import Solution, lloyd
from covey.algorithms.sampling import covering_sample, plain_sample
from covey.algorithms.seeding import Seeder, kmeans_plusplus
from covey.arrays import Floats, Ints, join_fields, read_only
from covey.engines.dispatch import open_rows
from covey.engines.lloyd_state import Centres
from covey.engines.rows import Block, Rows
from covey.kernels.local_search import move_single_rows

Effort = Literal["quick", "full"]

_SEEDING_CELLS = 2**24

# Breathing.
_DEEPEST = 5  # The most centres that are added and dropped at once.
_WORTHWHILE = 1e-4  # A smaller gain than this share of the inertia lowers the depth.
_TOLERANCE = 1e-3
_MOST_COMPARED = 256

# Hartigan's moves.
_ROUNDS = 8
_SWEEPS = 10
_REACH = 4.0  # Moves bring other rows within reach, so rows this many times further are tried too.


def breathe(
    rows: Rows, best: Solution, random: np.random.Generator, enough: float = 0.0
) -> Solution:
    """Add centres where the error is largest, then drop as many where their utility is least.

    Each cycle that fails to help adds one centre fewer, down to none. One that lowers the inertia
    by less than the share `enough`, if that is given, is the last.
    """
    k = len(best.centres)
    depth = min(_DEEPEST, k, rows.n_rows - k) if k > 1 else 0
    current = best
    while depth > 0 and best.inertia > 0.0 and not _well_separated(best):
        wider = lloyd(rows, _breathe_in(current, depth, random), 10, _TOLERANCE)
        current = lloyd(rows, _breathe_out(rows, wider.centres, depth), 50, _TOLERANCE)
        if current.inertia > best.inertia * (1.0 - _WORTHWHILE):
            depth -= 1
        if enough and current.inertia > best.inertia * (1.0 - enough):
            depth = 0
        if current.inertia < best.inertia:
            best = current
    return best


def _well_separated(solution: Solution) -> bool:
    """Whether merging any two clusters would cost well over what splitting one could save."""
    centres, sizes = solution.centres, solution.sizes + 1e-300
    if len(centres) > _MOST_COMPARED:
        return False
    products = centres @ centres.T
    squared = products.diagonal()[:, None] + products.diagonal() - 2.0 * products
    np.fill_diagonal(squared, np.inf)
    return bool((squared / (1 / sizes[:, None] + 1 / sizes)).min() > 1.5 * solution.errors.max())


def _breathe_in(solution: Solution, depth: int, random: np.random.Generator) -> Floats:
    """Add a centre beside each of the `depth` centres with the largest error."""
    worst = np.argsort(-solution.errors, kind="stable")[:depth]
    width = solution.centres.shape[1]
    spread = np.sqrt(solution.inertia / solution.sizes.sum() / width)
    twins = solution.centres[worst] + 0.01 * spread * random.standard_normal((depth, width))
    return np.concatenate([solution.centres, twins])


def _breathe_out(rows: Rows, centres: Floats, depth: int) -> Floats:
    """Drop the `depth` centres of least utility, but spare the nearest neighbour of each."""
    utility = np.sum(rows.map(_utility, Centres(centres)), axis=0)
    dropped: list[int] = []
    spared: set[int] = set()
    for centre in np.argsort(utility, kind="stable").tolist():
        if centre in spared:
            continue
        dropped.append(centre)
        if len(dropped) == depth:
            break
        if len(spared) + depth < len(centres):
            squared = np.square(centres - centres[centre]).sum(axis=1)
            squared[centre] = np.inf
            spared.add(int(squared.argmin()))
    return np.delete(centres, dropped, axis=0)


def _utility(block: Block, centres: Centres) -> Floats:
    """How much the error would rise without each centre."""
    labels, squared, second = block.nearest(centres)
    rise = np.square(second, dtype=np.float64) - squared
    rise = rise if block.weights is None else rise * block.weights
    return np.bincount(labels, rise, len(centres.exact))


def hartigan(rows: Rows, solution: Solution) -> Solution:
    """Move the rows near a border one at a time, wherever that lowers the inertia."""
    at_zero = np.zeros(len(rows.origin))
    for _ in range(_ROUNDS):
        if solution.sizes.min() <= 0.0:
            break
        parts = rows.map(_borderline, Centres(solution.centres), solution.sizes)
        numbers, labels, weights = join_fields(parts)
        points = read_only(rows.offsets(numbers))
        centres, sizes = solution.centres.copy(), solution.sizes.copy()
        sweeps = 0
        while sweeps < _SWEEPS and move_single_rows(
            points, at_zero, weights, labels, centres, sizes
        ):
            sweeps += 1
        if not sweeps:
            break
        refined = lloyd(rows, centres)
        if refined.inertia >= solution.inertia:
            break
        solution = refined._replace(iterations=solution.iterations)
    return solution


def _borderline(block: Block, centres: Centres, sizes: Floats) -> tuple[Ints, Ints, Floats]:
    """The numbers, labels and weights of the rows that might gain by a move."""
    labels, squared, second = block.nearest(centres)
    weights = np.ones(len(block)) if block.weights is None else block.weights
    pull = 1.0 + _REACH * weights * (1.0 / sizes[labels] + 1.0 / sizes.min())
    rows = np.flatnonzero(np.square(second, dtype=np.float64) < squared * pull)
    return rows + block.start, labels[rows], weights[rows]


class KMeansFit(NamedTuple):
    """Centres in the units of the points, and each point's nearest."""

    centres: Floats
    labels: Ints
    inertia: float
    iterations: int


def kmeans(
    points: Floats,
    k: int,
    *,
    weights: Floats | None = None,
    seed: int = 0,
    effort: Effort = "full",
    start: Floats | None = None,
) -> KMeansFit:
    """k-means of an array. Given `start`, it is Lloyd's loop alone."""
    rows = open_rows(points, weights)
    if start is None:
        solution = search_centres(rows, k, seed, effort)
    else:
        solution = lloyd(rows, start - rows.origin, tolerance=1e-4)
    labels = rows.labels(solution.centres)
    return KMeansFit(solution.centres + rows.origin, labels, solution.inertia, solution.iterations)


def search_centres(
    rows: Rows,
    k: int,
    seed: int,
    effort: Effort = "full",
    max_iterations: int = 300,
    tolerance: float = 1e-4,
) -> Solution:
    """Seed and run Lloyd's loop; at full effort, also breathe and move single rows.

    A large table is searched through a sample, and only the last loop reads all of its rows.
    """
    random = np.random.default_rng(seed)
    size = max(4096, 64 * k)
    searched = rows
    if rows.n_rows > 2 * size:
        searched = rows.subset(*covering_sample(rows, size, seed))
    start = seed_centres(searched, k, kmeans_plusplus, random)
    if effort == "quick":
        return lloyd(rows, start, max_iterations, tolerance)
    found = breathe(searched, lloyd(searched, start, max_iterations, 1e-3), random)
    if searched is not rows:
        return lloyd(rows, found.centres, max_iterations, tolerance / 10)
    return hartigan(rows, lloyd(rows, found.centres, max_iterations))


def searched_start(
    points: Floats, k: int, weights: Floats | None, random: np.random.Generator
) -> Floats:
    """A `Seeder` that improves k-means++ by breathing, so that no cluster lacks a centre."""
    rows = open_rows(points, weights, origin=np.zeros(points.shape[1]))
    start = kmeans_plusplus(points, k, weights, random)
    return breathe(rows, lloyd(rows, start, 10, 1e-3), random, enough=0.005).centres


def seed_centres(rows: Rows, k: int, seeder: Seeder, random: np.random.Generator) -> Floats:
    """Starting centres, from all of the rows or as many as are cheap to hold densely."""
    size = max(4 * k, _SEEDING_CELLS // len(rows.origin))
    sample = plain_sample(rows, size, int(random.integers(2**32)))
    return seeder(rows.offsets(sample.numbers), k, sample.weights, random)
