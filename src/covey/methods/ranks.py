"""Sort whole numbers that lie in many blocks, without bringing them together.

Each block is sorted where it lies. The value at any rank of the whole then follows by bisection
on counts, and a row's rank from the counts of the blocks before its own.
"""

from typing import NamedTuple

import numpy as np

from covey.arrays import Ints
from covey.engines.pool import Each, Kept, Pool


class Ties(NamedTuple):
    """Rising values, and for one block the rank of its first row with each."""

    values: Ints
    first_ranks: Ints


def values_at(pool: Pool, runs: Kept[Ints], ranks: Ints, most: int) -> Ints:
    """The values at these ranks, from 0, among sorted `runs` of numbers from 0 to `most`."""
    low, high = np.zeros(len(ranks), np.int64), np.full(len(ranks), most, np.int64)
    while (low < high).any():
        middle = low + (high - low) // 2
        enough = sum(pool.map(_count, runs, middle, "right")) > ranks
        low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
    return low


def ties_at(pool: Pool, runs: Kept[Ints], values: Ints) -> Each[Ties]:
    """Where each block's rows with these values stand, if equal rows keep their order."""
    values = np.unique(values)
    below = np.array(list(pool.map(_count, runs, values, "left")))
    equal = np.array(list(pool.map(_count, runs, values, "right"))) - below
    return Each([Ties(values, first) for first in below.sum(axis=0) + equal.cumsum(axis=0) - equal])


def parts_of(numbers: Ints, ends: Ints, highest: Ints, ties: Ties) -> Ints:
    """For a block's rows, which part of the sorted whole holds each.

    The parts stop at the ranks `ends`, with the values `highest`. Only those need a tie broken.
    """
    parts = highest.searchsorted(numbers).astype(np.int32)
    tied = np.flatnonzero(highest[parts] == numbers)
    tied = tied[np.argsort(numbers[tied], kind="stable")]
    values = numbers[tied]
    among_equals = np.arange(len(tied)) - values.searchsorted(values)
    ranks = ties.first_ranks[ties.values.searchsorted(values)] + among_equals
    parts[tied] = ends.searchsorted(ranks, "right")
    return parts


def _count(run: Ints, values: Ints, side: str) -> Ints:
    return run.searchsorted(values, side)  # type: ignore[call-overload]
