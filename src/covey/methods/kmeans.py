"""k-means: seeding, Lloyd's loop and a local search, put together."""

from typing import Literal, NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.choice import open_rows
from covey.engines.rows import Rows
from covey.methods.breathing import breathe
from covey.methods.hartigan import polish
from covey.methods.lloyd import Solution, lloyd
from covey.methods.sampling import covering_sample, plain_sample
from covey.methods.seeding import Seeder, kmeans_plusplus

Effort = Literal["quick", "full"]

_SEEDING_CELLS = 2**24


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
    return polish(rows, lloyd(rows, found.centres, max_iterations))


def searched_start(
    points: Floats, k: int, weights: Floats | None, random: np.random.Generator
) -> Floats:
    """A `Seeder` that breathes among its few points, so that no group starts without a centre."""
    rows = open_rows(points, weights, origin=np.zeros(points.shape[1]))
    start = kmeans_plusplus(points, k, weights, random)
    return breathe(rows, lloyd(rows, start, 10, 1e-3), random, enough=0.005).centres


def seed_centres(rows: Rows, k: int, seeder: Seeder, random: np.random.Generator) -> Floats:
    """Starting centres, from all of the rows or as many as are cheap to hold densely."""
    size = max(4 * k, _SEEDING_CELLS // len(rows.origin))
    sample = plain_sample(rows, size, int(random.integers(2**32)))
    return seeder(rows.offsets(sample.numbers), k, sample.weights, random)
