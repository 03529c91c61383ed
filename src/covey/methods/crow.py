"""Crow search over bit strings that hold a number of groups and a mask of columns.

After the CSAK-means paper (IIETA, 2024), which joins Askarzadeh's crow search (2016) to k-means.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey import progress
from covey.arrays import Bools, Floats, Ints

Fitness = Callable[[Ints, Bools], Floats]
"""Takes a k and a mask for each string. Higher is fitter, and -inf is not allowed."""

_LEVY_EXPONENT = 1.5


@dataclass(frozen=True)
class Flight:
    """How the flock searches, and when it stops."""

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
    """What a string stands for, and how fit that is."""

    k: int
    mask: Bools
    fitness: float


class Search(NamedTuple):
    """What the flock found."""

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
    """The ledger's number for each memory."""


class _Ledger:
    """Scores each solution once, however often and by whatever string it is reached."""

    def __init__(self, encoding: Encoding, fitness: Fitness) -> None:
        self._encoding, self._fitness = encoding, fitness
        self._numbers: dict[tuple[int, bytes], int] = {}
        self.scores = np.empty(0)

    def visit(self, strings: Bools) -> _Crows:
        """New crows at these positions, which are all that they remember."""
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
    ledger = _Ledger(encoding, fitness)
    crows = _fittest(ledger.visit(random.random((flight.flock, encoding.length)) < 0.5), flight)
    history = [float(crows.fitness[0])]
    for iteration in range(flight.iterations):
        progress.advance("Searching columns and k", iteration, flight.iterations)
        moves = (
            follow(crows.positions, crows.memories, flight, random),
            levy_flight(crows.memories, random),
            crossover(crows.memories, random),
        )
        crows = _fittest(_remember(crows, ledger.visit(np.concatenate(moves))), flight)
        history.append(float(crows.fitness[0]))
        if len(history) > flight.patience and history[-1] == history[-1 - flight.patience]:
            break
    best = zip(*encoding.decode(crows.memories), crows.fitness.tolist(), strict=True)
    solutions = [Solution(int(k), mask, merit) for k, mask, merit in best if merit > -np.inf]
    return Search(solutions, history, len(ledger.scores))


def follow(positions: Bools, memories: Bools, flight: Flight, random: np.random.Generator) -> Bools:
    """The paper's equation 1, x + r fl (m - x), for bits: each becomes m's with chance r fl."""
    count = len(positions)
    hoards = memories[random.integers(count, size=count)]
    reach, unaware = random.random((2, count, 1))
    draws = random.random(positions.shape)
    followed = np.where(draws < reach * flight.flight_length, hoards, positions)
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
