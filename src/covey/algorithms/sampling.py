"""Samples that stand in for a large table. They depend on the seed and on row numbers alone."""

from typing import NamedTuple

import numpy as np

from covey.algorithms.seeding import kmeans_plusplus
from covey.arrays import Floats, Ints, join_fields
from covey.engines.lloyd_state import Centres
from covey.engines.rows import Block, Rows

_STREAM = 1_000_003
_MOST_DRAWS = 16
_LANDMARKS = 16
_FEWEST_AT_A_LANDMARK = 8
_ORDINARY = 3.0  # Rows within this many times the mean squared distance all have the same chance.


class Sample(NamedTuple):
    """Rising row numbers, and how much of the table's weight each stands for."""

    numbers: Ints
    weights: Floats


def plain_sample(rows: Rows, size: int, seed: int) -> Sample:
    """About `size` rows drawn by weight; where there are no more than that, all with a weight."""
    return _sample(rows, size, seed, None, 0.0)


def covering_sample(rows: Rows, size: int, seed: int) -> Sample:
    """An importance sample: as `plain_sample`, but rows far from a few landmarks are likelier.

    So a small, distant cluster is in the sample, at its true weight. After Bachem, Lucic and
    Krause, "Scalable k-means clustering via lightweight coresets" (2018).
    """
    if size >= rows.n_rows:
        return plain_sample(rows, size, seed)
    first = plain_sample(rows, min(size, 1024), seed)
    random = np.random.default_rng(seed)
    seen = rows.subset(first.numbers)
    offsets = seen.offsets(np.arange(seen.n_rows))
    landmarks = kmeans_plusplus(offsets, _LANDMARKS, first.weights, random)
    # A landmark on the one row of a far cluster that happened to be drawn would hide the rest.
    counts = np.bincount(seen.labels(landmarks), minlength=_LANDMARKS)
    landmarks = landmarks[counts >= min(_FEWEST_AT_A_LANDMARK, counts.max())]
    squared = seen.nearest(landmarks).squared
    reach = _ORDINARY * float(np.average(squared, weights=first.weights))
    return _sample(rows, size, seed, Centres(landmarks), reach)


def _sample(rows: Rows, size: int, seed: int, landmarks: Centres | None, reach: float) -> Sample:
    """A row is drawn at most once, so the rate rises where a few rows hold most of the weight."""
    rate = size / rows.total_weight if size < rows.n_rows else np.inf
    for _ in range(_MOST_DRAWS):
        sample = Sample(*join_fields(rows.map(_draw, seed, rate, landmarks, reach)))
        if rate == np.inf or 2 * len(sample.numbers) >= size:
            break
        rate *= 4.0
    return sample


def row_uniforms(seed: int, start: int, count: int) -> Floats:
    """A uniform number from 0 to 1 for each of `count` rows from number `start` on.

    The stream is not the seed's usual one. A table generated from that may have its clusters chosen
    by the very same numbers, and a sample would then hold one cluster only.
    """
    stream = np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(_STREAM,)))
    return np.random.Generator(stream.advance(start)).random(count)


def _draw(block: Block, seed: int, rate: float, landmarks: Centres | None, reach: float) -> Sample:
    weights = np.ones(len(block)) if block.weights is None else block.weights
    if rate == np.inf:
        kept = np.flatnonzero(weights)
        return Sample(kept + block.start, weights[kept])
    chance = weights * rate
    if landmarks is not None:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            chance *= np.fmax(1.0, block.nearest(landmarks).squared / reach)
    kept = np.flatnonzero(row_uniforms(seed, block.start, len(block)) < chance)
    return Sample(kept + block.start, weights[kept] / np.minimum(chance[kept], 1.0))
