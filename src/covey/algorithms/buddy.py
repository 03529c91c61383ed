"""Buddy clustering: sort rows by weight, then divide every cluster evenly, level by level.

Prasad and Thota, "Buddy system based alpha numeric weight based clustering algorithm with user
threshold" (2023).
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from covey.algorithms.base import Assignment, Predictor
from covey.arrays import Floats, Ints
from covey.engines.executor import Distributed, Executor, InProcessExecutor, PerChunk
from covey.errors import CoveyError
from covey.kernels.columnwise import weigh_texts

_CHUNK = 2048  # Texts that are joined at a time, so that their buffer stays in the cache.
_SAFE_LENGTH = 4_000_000  # So many of the highest code point weigh just under 2**63.

USUAL_LEVELS = 3
_RESAMPLES = 20


def alphanumeric_weight(strings: Any) -> Any:
    """Compute the alphanumeric weight of text, by which buddy clustering sorts rows.

    A string's weight is the sum of each character's Unicode code point times its position from the
    end, so "AB" weighs 65 * 2 + 66 * 1 = 196 (Prasad and Thota, 2023).

    Parameters
    ----------
    strings : str or iterable of str
        One string, or several: a list, an array or a pandas or Polars series, for example.

    Returns
    -------
    weights : int or ndarray of shape (n_strings,)
        An int for one string. Weights are exact: the array holds 64-bit integers or, if a weight
        is too large for that, Python integers.

    Raises
    ------
    CoveyError
        If an element is not a string.

    See Also
    --------
    BuddyClustering : Divide texts into clusters of equal size by this weight.

    Examples
    --------
    >>> import covey
    >>> covey.alphanumeric_weight("AB")
    196
    >>> covey.alphanumeric_weight(["AB", "BA", ""]).tolist()
    [196, 197, 0]
    """
    if isinstance(strings, str):
        return int(_weigh([strings])[0])
    if not (isinstance(strings, list | tuple) or hasattr(strings, "__array__")):
        strings = list(strings)
    chunks = (strings[start : start + _CHUNK] for start in range(0, len(strings), _CHUNK))
    return np.concatenate([np.empty(0, np.int64), *map(_weigh, chunks)])


def add_weights(columns: Iterable[Ints]) -> Ints:
    """Each row's weight over several columns, without overflow."""
    total, *others = columns
    for weights in others:
        if int(total.max(initial=0)) + int(weights.max(initial=0)) >= 2**63:
            total = total.astype(object)
        total = total + weights
    return total


def _weigh(texts: Any) -> Ints:
    if not isinstance(texts, list | tuple):
        texts = np.asarray(texts).tolist()
    try:
        joined = "".join(texts)
    except TypeError as error:
        invalid = next(text for text in texts if not isinstance(text, str))
        raise CoveyError(
            f"Only strings have a weight, and {invalid!r:.40} is none. Convert or remove it."
        ) from error
    if joined.isascii():
        codes = np.frombuffer(joined.encode("ascii"), np.uint8)
    else:
        codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    weights = np.empty(len(texts), np.int64)
    weigh_texts(codes, lengths, weights)
    for row in np.flatnonzero(lengths > _SAFE_LENGTH):
        exact = sum(itertools.accumulate(map(ord, texts[row])))
        weights = weights.astype(object) if exact >= 2**63 else weights
        weights[row] = exact
    return weights


class Ties(NamedTuple):
    """Rising values, and for one chunk the overall rank of its first row with each."""

    values: Ints
    first_ranks: Ints


def _values_at(executor: Executor, runs: Distributed[Ints], ranks: Ints, most: int) -> Ints:
    """The values at these ranks, from 0, among sorted `runs` of numbers from 0 to `most`."""
    dtype = np.int64 if most < 2**63 else object
    low, high = np.zeros(len(ranks), dtype), np.full(len(ranks), most, dtype)
    while (low < high).any():
        middle = low + (high - low) // 2
        enough = sum(executor.map(_count, runs, middle, "right")) > ranks
        low, high = np.where(enough, low, middle + 1), np.where(enough, middle, high)
    return low


def _ties_at(executor: Executor, runs: Distributed[Ints], values: Ints) -> PerChunk[Ties]:
    """The ranks of each chunk's rows with these values, if equal rows keep their order."""
    values = np.unique(values)
    below = np.array(list(executor.map(_count, runs, values, "left")))
    equal = np.array(list(executor.map(_count, runs, values, "right"))) - below
    return PerChunk(
        [Ties(values, first) for first in below.sum(axis=0) + equal.cumsum(axis=0) - equal]
    )


def _sort(weights: Ints) -> tuple[Ints, tuple[int, int]]:
    return np.sort(weights), (len(weights), int(weights.max(initial=0)))


def _count(run: Ints, values: Ints, side: str) -> Ints:
    return run.searchsorted(values, side)  # type: ignore[call-overload]


class Level(NamedTuple):
    """The clusters at one level of the tree, by rising weight."""

    sizes: Ints
    lowest: Floats
    highest: Floats


@dataclass(frozen=True)
class WeightRanges(Predictor):
    """The leaves of a buddy tree, each a range of weights.

    A row's weight is the sum of its features. It joins the leaf whose range holds that weight or
    lies nearest to it: the first, if several do.
    """

    sizes: Ints
    lowest: Floats
    highest: Floats
    branches: int
    levels: int
    width: int = 1

    def __post_init__(self) -> None:
        if not (self.branches >= 2 and 1 <= self.levels < 64):
            raise ValueError("A tree needs a level, and two branches.")
        leaves = (self.branches**self.levels,)
        if not self.sizes.shape == self.lowest.shape == self.highest.shape == leaves:
            raise ValueError("Each leaf needs a size and a range.")
        if (np.diff(np.column_stack([self.lowest, self.highest]).ravel()) < 0).any():
            raise ValueError("The leaves' ranges must rise.")

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def n_features(self) -> int:
        return self.width

    @property
    def cuts(self) -> Floats:
        """The highest weight that each leaf but the last takes."""
        return (self.highest[:-1] + self.lowest[1:]) / 2

    def predict(self, points: Floats) -> Assignment:
        """Assign rows to leaves. The distance is how far a weight lies outside all of them."""
        weights = points.sum(axis=1)
        labels = self.cuts.searchsorted(weights).astype(np.int32)
        beyond = np.abs(weights - weights.clip(self.lowest[0], self.highest[-1]))
        return Assignment(labels, self.margin(weights, labels), beyond)

    def distances(self, points: Floats) -> Floats:
        """1 for the leaf beyond the nearest cut, and more for those that lie further off."""
        labels, margin, _ = self.predict(points)
        weights, own = points.sum(axis=1)[:, None], (np.arange(len(points)), labels)
        edges = np.r_[-np.inf, self.cuts, np.inf]
        outside = np.maximum(edges[:-1] - weights, weights - edges[1:]) + 0.5
        outside[own] = np.inf
        distances = outside / outside.min(axis=1, keepdims=True)
        distances[own] = 1.0 - margin
        return distances

    def margin(self, weights: Floats, labels: Ints) -> Floats:
        """Each row's margin: 0 at a cut, and 1 from half the leaf's width away."""
        edges = np.r_[self.lowest[0], self.cuts, self.highest[-1]]
        below = np.where(labels == 0, np.inf, weights - edges[labels])
        above = np.where(labels == self.k - 1, np.inf, edges[labels + 1] - weights)
        reach = np.maximum(np.diff(edges)[labels] / 2, 0.5)
        return np.clip(np.minimum(below, above) / reach, 0.0, 1.0)

    def level(self, level: int) -> Level:
        """The clusters at a level, from 1 to `levels`."""
        span = self.branches ** (self.levels - level)
        sizes = self.sizes.reshape(-1, span).sum(axis=1)
        return Level(sizes, self.lowest[::span], self.highest[span - 1 :: span])

    def ancestors(self, labels: Ints, level: int) -> Ints:
        """The cluster at `level` of rows in these leaves. -1 stays -1."""
        return labels // self.branches ** (self.levels - level)


class Cuts(NamedTuple):
    """Where the sorted weights are cut."""

    tree: WeightRanges
    highest: Ints
    """Each leaf's highest weight, exactly."""
    medians: Floats

    def labels(self, weights: Ints, ties: Ties) -> Ints:
        """The leaf of each row of a chunk. Only a weight that ends a leaf needs its tie broken."""
        labels = self.highest.searchsorted(weights).astype(np.int32)
        tied = np.flatnonzero(self.highest[labels] == weights)
        tied = tied[np.argsort(weights[tied], kind="stable")]
        values = weights[tied]
        among_equals = np.arange(len(tied)) - values.searchsorted(values)
        ranks = ties.first_ranks[ties.values.searchsorted(values)] + among_equals
        labels[tied] = np.cumsum(self.tree.sizes).searchsorted(ranks, "right")
        return labels


def find_cuts(
    executor: Executor, weights: Distributed[Ints], levels: int | None, branches: int
) -> tuple[Cuts, PerChunk[Ties]]:
    """Cut weights that lie in chunks, without bringing them together.

    Each chunk is sorted where it lies. The weight at any overall rank then follows by bisection on
    counts. Rows of equal weight keep their order, which each chunk's `Ties` records.
    """
    runs, parts = executor.keep("Sorting the weights", _sort, weights)
    counts, most = zip(*parts, strict=True)
    sizes, levels = leaf_sizes(sum(counts), levels, branches)
    ends = np.cumsum(sizes)
    ranks = np.concatenate([ends - sizes, ends - 1, ends - 1 - sizes // 2])
    lowest, highest, medians = np.split(_values_at(executor, runs, ranks, max(most)), 3)
    tree = WeightRanges(sizes, lowest.astype(float), highest.astype(float), int(branches), levels)
    return Cuts(tree, highest, medians.astype(float)), _ties_at(executor, runs, highest)


def buddy_split(
    weights: Ints, levels: int | None = None, branches: int = 2
) -> tuple[Ints, WeightRanges]:
    """Each row's leaf, and the tree, for weights in one array."""
    cuts, ties = find_cuts(InProcessExecutor(), Distributed([weights]), levels, branches)
    return cuts.labels(weights, ties.items[0]), cuts.tree


def leaf_sizes(rows: int, levels: int | None, branches: int) -> tuple[Ints, int]:
    """How many of the rows each leaf takes, and the number of levels."""
    levels = _checked_levels(rows, levels, branches)
    sizes = np.array([rows])
    for _ in range(levels):  # The smaller parts come first: of two, the floor and the ceiling.
        sizes = ((sizes[:, None] + np.arange(branches)) // branches).ravel()
    return sizes, int(levels)


def leaf_stability(sizes: Ints, seed: int) -> Floats:
    """Each leaf's mean Jaccard overlap with itself when the rows are resampled.

    Only ranks matter. Under the Bayesian bootstrap (Rubin, 1981) the ranks that a leaf covers next
    time are spaced by gamma variables, so no row need be drawn.
    """
    random, edges = np.random.default_rng(seed), np.r_[0, np.cumsum(sizes)]
    overlaps = np.zeros(len(sizes))
    for _ in range(_RESAMPLES):
        drawn = np.r_[0.0, np.cumsum(random.gamma(sizes))]
        low, high = np.sort([edges, drawn * edges[-1] / drawn[-1]], axis=0)
        overlaps += np.maximum(low[1:] - high[:-1], 0.0) / (high[1:] - low[:-1])
    return overlaps / _RESAMPLES


def _checked_levels(rows: int, levels: int | None, branches: int) -> int:
    most = 0
    while branches ** (most + 1) < rows:
        most += 1
    if not most:
        raise CoveyError(
            f"{rows} rows are too few to split into {branches} branches: there must be more rows "
            "than groups. Give more rows."
        )
    if levels is not None and levels > most:
        raise CoveyError(
            f"{levels} levels are too many for {rows:,} rows: {branches}^levels must be less than "
            f"the number of rows. The largest allowed is {most}."
        )
    return levels or min(USUAL_LEVELS, most)
