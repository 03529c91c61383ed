"""k-means: seeding, Lloyd's loop, and two local searches.

Breathing moves whole centres (Fritzke, "Breathing k-means", 2020). Hartigan's method moves single
rows (Hartigan, "Clustering Algorithms", 1975).
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from covey.algorithms.lloyd import Solution, lloyd
from covey.algorithms.sampling import covering_sample, plain_sample
from covey.algorithms.seeding import Seeder, kmeans_plusplus
from covey.arrays import Floats, Ints, join_fields, read_only
from covey.engines.dispatch import open_rows
from covey.engines.lloyd_state import Centres
from covey.engines.rows import Block, Rows
from covey.engines.threads import parallel_map, serial_blas
from covey.kernels.kmeans_sums import move_centres
from covey.kernels.local_search import move_single_rows

Effort = Literal["quick", "full"]

_SEEDING_CELLS = 2**24
_SEEDING_WORK = 2**32  # Rows times columns times k.

# Breathing.
_DEPTH = 5  # The centres that are added and dropped at once, unless this share of them is more.
_DEPTH_SHARE = 0.05
_WORTHWHILE = 3e-3  # A cycle that gains less than this share of the inertia has failed.
_MOST_FAILURES = 5
_STEPS_BEFORE, _STEPS_IN, _STEPS_OUT = 10, 4, 6  # Of Lloyd's loop, which need not converge here.
_TOLERANCE = 1e-3
_MOST_COMPARED = 256

# Hartigan's moves.
_ROUNDS = 8
_WORTH_A_ROUND = 0.03  # A round gains about a tenth of what the one before it did.
_SWEEPS = 10
_REACH = 4.0  # Moves bring other rows within reach, so rows this many times further are tried too.
_SHORTLIST = 8
_SCORED_CELLS = 2**18


def breathe(rows: Rows, best: Solution, random: np.random.Generator, failures: int = 1) -> Solution:
    """Add centres where the error is largest, then drop as many where their utility is least.

    It goes on until so many cycles have failed to gain much. Each failure moves fewer centres.
    """
    k = len(best.centres)
    deepest = min(max(_DEPTH, int(_DEPTH_SHARE * k)), k, rows.n_rows - k) if k > 1 else 0
    # In small clusters any shake gains a little, which Hartigan's moves gain more cheaply.
    worthwhile = max(_WORTHWHILE, 0.5 * k / rows.n_rows)
    current, left = best, min(failures, deepest)
    while left > 0 and best.inertia > 0.0 and not _well_separated(best):
        depth = max(deepest * left // failures, 1)
        added = _breathe_in(current, depth, random)
        wider = lloyd(rows, added, _STEPS_IN, _TOLERANCE, scored=False)
        current = lloyd(rows, _breathe_out(rows, wider.centres, depth), _STEPS_OUT, _TOLERANCE)
        if math.isclose(current.inertia, best.inertia):  # It came back to the very same clusters.
            break
        left -= current.inertia > best.inertia * (1.0 - worthwhile)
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
    halves = 0.5 * np.square(centres).sum(axis=1)
    dropped: list[int] = []
    spared: set[int] = set()
    for centre in np.argsort(utility, kind="stable").tolist():
        if centre in spared:
            continue
        dropped.append(centre)
        if len(dropped) == depth:
            break
        if len(spared) + depth < len(centres):
            scores = halves - np.einsum("ij,j->i", centres, centres[centre])
            scores[centre] = np.inf
            spared.add(int(scores.argmin()))
    return np.delete(centres, dropped, axis=0)


def _utility(block: Block, centres: Centres) -> Floats:
    """How much the error would rise without each centre."""
    labels, squared, second = block.nearest(centres)
    rise = np.square(second, dtype=np.float64) - squared
    rise = rise if block.weights is None else rise * block.weights
    return np.bincount(labels, rise, len(centres.exact))


def hartigan(rows: Rows, solution: Solution, max_iterations: int, tolerance: float) -> Solution:
    """Move the rows near a border one at a time, wherever that lowers the inertia.

    Each round ends with Lloyd's loop. Another follows only if the gain was worth its time.
    """
    for _ in range(_ROUNDS):
        refined = lloyd(rows, _after_single_moves(rows, solution), max_iterations, tolerance)
        iterations = min(solution.iterations + refined.iterations, max_iterations)
        before, solution = solution.inertia, refined._replace(iterations=iterations)
        if solution.inertia >= before * (1.0 - _WORTH_A_ROUND):
            break
    return solution


def _after_single_moves(rows: Rows, solution: Solution) -> Floats:
    """The means of the clusters, after sweeps over their borderline rows."""
    sizes, centres = solution.sizes.copy(), np.empty_like(solution.centres)
    _, empty = move_centres(rows.sum_clusters(solution.centres), solution.centres, centres)
    if empty:
        return centres
    numbers, labels, weights = join_fields(rows.map(_borderline, Centres(solution.centres), sizes))
    points = read_only(rows.take(numbers))
    shortlists = _shortlists(points, rows.origin, centres)
    for _ in range(_SWEEPS):
        if not move_single_rows(points, rows.origin, weights, labels, shortlists, centres, sizes):
            break
    return centres


def _shortlists(points: Floats, origin: Floats, centres: Floats) -> Ints:
    """For each row, a few of the nearest centres."""
    k, count = len(centres), _SHORTLIST
    if k <= count:
        return np.tile(np.arange(k), (len(points), 1))
    scale = 1.0 / max(np.abs(centres).max(), 1e-300)  # So that float32 can multiply them.
    scaled = (scale * centres).astype(np.float32)
    halves = 0.5 * np.square(scaled).sum(axis=1)

    def nearest(part: Floats) -> Ints:
        offsets = np.multiply(part - origin, scale, dtype=np.float64).astype(np.float32)
        return np.argpartition(halves - offsets @ scaled.T, count)[:, :count].copy()

    with serial_blas:
        parts = np.array_split(points, len(points) * k // _SCORED_CELLS + 1)
        return np.concatenate(parallel_map(nearest, parts))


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
    found = lloyd(searched, start, min(max_iterations, _STEPS_BEFORE), _TOLERANCE)
    # Cycles on a sample cost little beside the last loop, so more of them may fail. A deep cycle
    # mends many faults at once, and needs no second try.
    failures = min(rows.n_rows // size + (1 if k * _DEPTH_SHARE > _DEPTH else 2), _MOST_FAILURES)
    found = breathe(searched, found, random, failures)
    if searched is not rows:
        return lloyd(rows, found.centres, max_iterations, tolerance / 10)
    return hartigan(rows, found, max_iterations, tolerance)


def searched_start(
    points: Floats, k: int, weights: Floats | None, random: np.random.Generator
) -> Floats:
    """A `Seeder` that improves k-means++ by breathing, so that no cluster lacks a centre."""
    rows = open_rows(points, weights, origin=np.zeros(points.shape[1]))
    start = kmeans_plusplus(points, k, weights, random)
    return breathe(rows, lloyd(rows, start, _STEPS_BEFORE, _TOLERANCE), random).centres


def seed_centres(rows: Rows, k: int, seeder: Seeder, random: np.random.Generator) -> Floats:
    """Starting centres, from all of the rows or as many as are cheap to hold densely."""
    width = len(rows.origin)
    size = max(4 * k, min(_SEEDING_CELLS // width, _SEEDING_WORK // (k * (width + 8))))
    sample = plain_sample(rows, size, int(random.integers(2**32)))
    return seeder(rows.offsets(sample.numbers), k, sample.weights, random)
