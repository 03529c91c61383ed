"""Crow search over bit strings that hold a number of clusters and a mask of columns.

After the CSAK-means paper (IIETA, 2024), which joins Askarzadeh's crow search (2016) to k-means.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey import progress
from covey.arrays import Bools, Floats, Ints
from covey.engines.dispatch import operations_for
from covey.engines.operations import Fitter
from covey.kernels.kmeans_subsets import TRIALS
from covey.kernels.tiles import in_unit_range

MOST_ROWS = 2000
STARTS = 3
# These two were set on Wine and on generated tables with planted columns.
_FLOOR = 0.25
_POWER = 0.4

Fitness = Callable[[Ints, Bools], Floats]
"""Takes a k and a mask for each string. Higher is fitter, and -inf is not allowed."""

_LEVY_EXPONENT = 1.5


def seeded_fitter(points: Floats, most: int, seed: int) -> Fitter:
    """A `Fitter` for up to `most` clusters. Every fit draws the same random numbers."""
    uniforms = np.random.default_rng(seed).random((STARTS, most, TRIALS))
    return operations_for(points).subset_fitter(points, uniforms)


class SubsetScores:
    """Two fitness functions of k and a mask of columns, measured on a sample of the rows."""

    def __init__(
        self,
        points: Floats,
        weights: Floats | None,
        owners: Ints,
        make_fitter: Callable[[Floats], Fitter],
        random: np.random.Generator,
        min_share: float = 0.0,
    ) -> None:
        """`owners` gives each feature's bit in a mask: a category's indicators share one."""
        points = points[_scored_rows(len(points), weights, random)]
        points = in_unit_range(points - points.mean(axis=0))
        self._rows, self._owners = len(points), owners
        self._least = max(min_share * len(points), 1.0)
        self._scatter = np.bincount(owners, np.square(points).sum(axis=0))
        orders = np.argsort(random.random((len(points), len(self._scatter))), axis=0)
        self._fit = make_fitter(points)
        self._fit_shuffled = make_fitter(np.take_along_axis(points, orders[:, owners], axis=0))

    def calinski_harabasz(self, ks: Ints, masks: Bools) -> Floats:
        """The paper's fitness, the Calinski-Harabasz index. It favours one column of few values."""
        within, allowed = self._within(self._fit, ks, masks)
        within = np.maximum(within, 1e-6)  # Float32 cannot tell less from none.
        index = (1.0 - within) / within * (self._rows - ks) / np.maximum(ks - 1, 1)
        return np.where(allowed, index, -np.inf)

    def calibrated(self, ks: Ints, masks: Bools) -> Floats:
        """How much tighter the clusters are than those in the same columns, each shuffled.

        The share of scatter within clusters is 1 / (1 + CH (k - 1) / (n - k)), so this sets the
        index against its null. Shuffling keeps each column's values, so a coded column gains
        nothing from having few. The floor keeps two near-copies from outscoring all else. Each
        column adds evidence, a little less than the one before, and each cluster is penalised.
        """
        within, allowed = self._within(self._fit, ks, masks)
        by_chance, _ = self._within(self._fit_shuffled, ks, masks)
        gain = np.log((by_chance + _FLOOR) / (within + _FLOOR))
        # A column with a tenth of the scatter of the widest counts as a tenth of a column.
        scatter = masks * self._scatter
        columns = scatter.sum(axis=1) / np.maximum(scatter.max(axis=1), 1e-300)
        return np.where(allowed, gain * (columns**2 / ks) ** _POWER, -np.inf)

    def _within(self, fit: Fitter, ks: Ints, masks: Bools) -> tuple[Floats, Bools]:
        """The share of the scatter within clusters, and whether all are large enough."""
        inertias, smallest = fit(ks, masks[:, self._owners])
        scatter = np.maximum((masks * self._scatter).sum(axis=1), 1e-300)
        return np.minimum(inertias / scatter, 1.0), smallest >= self._least


def _scored_rows(count: int, weights: Floats | None, random: np.random.Generator) -> Ints:
    """Up to `MOST_ROWS` rows that count equally: a systematic sample by weight."""
    order, size = random.permutation(count), min(count, MOST_ROWS)
    running = np.cumsum(np.ones(count) if weights is None else weights[order])
    return order[running.searchsorted((np.arange(size) + 0.5) * running[-1] / size)]


@dataclass(frozen=True)
class Flight:
    """The crow search's parameters and stopping rule."""

    flock: int = 30
    flight_length: float = 2.0
    awareness: float = 0.1
    """The chance that a crow notices its follower, and leads it to a random place."""
    iterations: int = 100
    patience: int = 15
    """Stop after this many iterations in which the best fitness has not risen."""


@dataclass(frozen=True)
class Encoding:
    """A string is k, in binary and scaled to its range, and then a bit for each column."""

    fewest: int
    most: int
    columns: int
    select: bool = True
    """If not, a string is k alone and every column is kept."""

    @property
    def k_bits(self) -> int:
        return max((self.most - self.fewest).bit_length(), 1)

    @property
    def length(self) -> int:
        return self.k_bits + self.columns * self.select

    def decode(self, strings: Bools) -> tuple[Ints, Bools]:
        """Each string's k and mask."""
        codes = strings[:, : self.k_bits] @ (1 << np.arange(self.k_bits)[::-1])
        ks = self.fewest + (codes * (self.most - self.fewest + 1) >> self.k_bits)
        if self.select:
            return ks, strings[:, self.k_bits :]
        return ks, np.ones((len(strings), self.columns), bool)


class Solution(NamedTuple):
    """A decoded string and its fitness."""

    k: int
    mask: Bools
    fitness: float


class Search(NamedTuple):
    """The result of a crow search."""

    solutions: list[Solution]
    """The last flock's memories that are allowed, the fittest first."""
    history: list[float]
    """The best fitness at the start, and after each iteration."""
    scored: int
    """How many different solutions were scored."""


class _Crows(NamedTuple):
    positions: Bools
    memories: Bools
    """The best position that each crow has been in."""
    fitness: Floats
    """Of the memories."""
    solutions: Ints
    """The `_ScoreCache`'s number for each memory."""


class _ScoreCache:
    """Scores each solution once, however often and by whatever string it is reached."""

    def __init__(self, encoding: Encoding, fitness: Fitness) -> None:
        self._encoding, self._fitness = encoding, fitness
        self._numbers: dict[tuple[int, bytes], int] = {}
        self.scores = np.empty(0)

    def visit(self, strings: Bools) -> _Crows:
        """Score these strings, and return new crows whose positions and memories they are."""
        ks, masks = self._encoding.decode(strings)
        packed = np.packbits(masks, axis=1)
        keys = zip(ks.tolist(), packed.view(f"V{packed.shape[1]}")[:, 0].tolist(), strict=True)
        numbers = np.array([self._numbers.setdefault(key, len(self._numbers)) for key in keys])
        distinct, first = np.unique(numbers, return_index=True)
        new = first[distinct >= len(self.scores)]
        scores, allowed = np.full(len(new), -np.inf), masks[new].any(axis=1)
        if allowed.any():
            scores[allowed] = self._fitness(ks[new[allowed]], masks[new[allowed]])
        self.scores = np.concatenate([self.scores, scores])
        return _Crows(strings, strings, self.scores[numbers], numbers)


def crow_search(
    encoding: Encoding, fitness: Fitness, flight: Flight, random: np.random.Generator
) -> Search:
    """Move the flock until its iterations are spent, or its best fitness has stopped rising."""
    cache = _ScoreCache(encoding, fitness)
    crows = _fittest(cache.visit(random.random((flight.flock, encoding.length)) < 0.5), flight)
    history = [float(crows.fitness[0])]
    for iteration in range(flight.iterations):
        progress.advance("Searching columns and groups", iteration, flight.iterations)
        moves = (
            follow(crows.positions, crows.memories, flight, random),
            levy_flight(crows.memories, random),
            crossover(crows.memories, random),
        )
        crows = _fittest(_remember(crows, cache.visit(np.concatenate(moves))), flight)
        history.append(float(crows.fitness[0]))
        if len(history) > flight.patience and history[-1] == history[-1 - flight.patience]:
            break
    best = zip(*encoding.decode(crows.memories), crows.fitness.tolist(), strict=True)
    solutions = [Solution(int(k), mask, score) for k, mask, score in best if score > -np.inf]
    return Search(solutions, history, len(cache.scores))


def follow(positions: Bools, memories: Bools, flight: Flight, random: np.random.Generator) -> Bools:
    """The paper's equation 1, x + r fl (m - x), for bits: each becomes m's with chance r fl."""
    count = len(positions)
    targets = memories[random.integers(count, size=count)]
    reach, unaware = random.random((2, count, 1))
    draws = random.random(positions.shape)
    followed = np.where(draws < reach * flight.flight_length, targets, positions)
    return np.where(unaware >= flight.awareness, followed, draws < 0.5)


def levy_flight(strings: Bools, random: np.random.Generator) -> Bools:
    """Flip a heavy-tailed number of bits: mostly one or two, and now and then many."""
    steps = np.minimum(random.pareto(_LEVY_EXPONENT, len(strings)), strings.shape[1] - 1)
    draws = random.random(strings.shape)
    last = np.sort(draws, axis=1)[np.arange(len(strings)), steps.astype(int)]
    return strings ^ (draws <= last[:, None])


def crossover(strings: Bools, random: np.random.Generator) -> Bools:
    """A child of each string and a random mate, with each bit from either."""
    mates = strings[random.integers(len(strings), size=len(strings))]
    return np.where(random.random(strings.shape) < 0.5, strings, mates)


def _remember(parents: _Crows, moved: _Crows) -> _Crows:
    """The paper's equation 2: a crow keeps its parent's memory unless it now stands better."""
    parent = np.arange(len(moved.positions)) % len(parents.positions)
    better = moved.fitness > parents.fitness[parent]
    return _Crows(
        moved.positions,
        np.where(better[:, None], moved.positions, parents.memories[parent]),
        np.where(better, moved.fitness, parents.fitness[parent]),
        np.where(better, moved.solutions, parents.solutions[parent]),
    )


def _fittest(crows: _Crows, flight: Flight) -> _Crows:
    """Selection. Crows that share a memory come last, or one solution would fill the flock."""
    repeated = np.ones(len(crows.fitness), bool)
    repeated[np.unique(crows.solutions, return_index=True)[1]] = False
    order = np.lexsort((-crows.fitness, repeated))[: flight.flock]
    return _Crows(*(field[order] for field in crows))
