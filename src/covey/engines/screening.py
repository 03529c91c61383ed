"""A block's state between passes of Lloyd's loop, for wide rows with few to each centre.

Tiles of such rows share no useful bounds. Instead a row tries only the centres that moved, unless
its own moved away from it (Kaukoranta, Fränti and Nevalainen, "A fast exact GLA based on code
vector activity detection", 2000), and it tries them on a projection first. This affects speed
alone.
"""

import math
from typing import NamedTuple

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.engines.lloyd_state import Centres, LloydState, best_pruning
from covey.engines.threads import serial_blas
from covey.kernels.kmeans_assign import own_distances
from covey.kernels.kmeans_packing import TINY
from covey.kernels.kmeans_screen import STRETCH, quantise_centres, screen
from covey.kernels.simd import LANES, SQUARE
from covey.kernels.tiles import aligned, in_unit_range

_FEWEST_COLUMNS, _FEWEST_CENTRES = 24, 192
_SURVIVOR_COST = 12  # Measuring a pair by itself costs so many quantised dot products.
_BASIS_COST = 30  # Finding the components costs so many pairs, for each square of the width.
_SAMPLED_ROWS, _SAMPLED_CENTRES = 64, 4096
_PROJECTED_CELLS = 2**17  # So many numbers stay in the cache while they are projected.


def suits_screening(shape: tuple[int, ...], k: int) -> bool:
    """Whether a block of this shape is wide, and has too many centres for Elkan bounds."""
    is_large = shape[1] >= _FEWEST_COLUMNS and k >= _FEWEST_CENTRES
    return is_large and best_pruning(shape, k) != "elkan"


def project(offsets: Floats, basis: Floats | None) -> Floats:
    """In float32: each row's components along `basis`, then a bound on the length of the rest.

    The last column of `basis` is zero, to make room for that.
    """
    with np.errstate(all="ignore"):
        offsets = offsets.astype(np.float32, copy=False)
        if basis is None:
            return offsets
        projected = offsets @ basis
        projected[:, -1] = np.sqrt(_squares(offsets) * (1 + STRETCH) - _squares(projected) + TINY)
    return projected


def _squares(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def choose_basis(sample: Floats, centres: Floats) -> Floats | None:
    """As many principal axes of the centres as search the `sample` fastest. None if none pay."""
    both = in_unit_range(np.vstack([sample, centres])).astype(np.float32)
    sample, centres = both[: len(sample)], both[len(sample) :]
    axes = np.linalg.eigh(centres.T @ centres)[1][:, ::-1]
    width, lengths = len(axes), _squares(centres)
    second = np.partition(lengths - 2.0 * sample @ centres.T, 1)[:, 1:2]  # The first may be itself.
    best, lowest = None, 0.8
    for share in (1 / 8, 3 / 16, 1 / 4, 1 / 3, 1 / 2):
        basis = axes[:, : 4 * math.ceil(share * width / 4)].copy()
        basis[:, -1] = 0.0
        scores = lengths - 2.0 * project(sample, basis) @ project(centres, basis).T
        survivors = np.mean(scores < second) - 2 / len(centres)
        if (cost := share + _SURVIVOR_COST * survivors) < lowest:
            best, lowest = basis, cost
    return best


class ScreenedCentres(NamedTuple):
    """The centres in each form that `screen` takes."""

    exact: Floats
    rough: Floats
    factors: Floats
    terms: Floats

    @classmethod
    def of(cls, exact: Floats, basis: Floats | None) -> "ScreenedCentres":
        """With a far centre after the last."""
        rough = project(exact, None)
        with serial_blas:
            projected = project(rough, basis)
        factors = np.empty((len(exact) + 1, (projected.shape[1] + 1) // 2), np.float32)
        terms = np.empty((2, len(factors)), np.float32)
        quantise_centres(projected.astype(float), factors, terms)
        return cls(exact, rough, factors, terms)


def _padded(numbers: Ints, count: int, filler: int) -> Ints:
    return np.concatenate([numbers, np.full(count, filler)], dtype=np.int32)


class ScreenedState:
    """Each row's nearest centre. It has the interface of a `LloydState` that keeps its rows."""

    def __init__(self, points: Floats, origin: Floats, centres: Centres) -> None:
        self._points, self._origin, self.centres = points, origin, centres.exact
        self._labels = LloydState(points, origin, centres).labels()
        self._squared = self._own_distances(centres.exact)
        self._projected: Floats | None = None
        self._pays = True

    def labels(self) -> Ints:
        """The labels, in the order of the rows."""
        return self._labels

    def reassign(self, centres: Centres) -> Ints | None:
        """Relabel for new positions of the same centres. Returns as `LloydState.reassign` does."""
        former = self._labels
        if self._pays:
            self._labels = former.copy()
            self._screen(centres)
        else:
            self._labels = LloydState(self._points, self._origin, centres).labels()
        self.centres = centres.exact
        rows = np.flatnonzero(self._labels != former).astype(np.int32)
        if 2 * len(rows) > len(former):
            return None
        return np.column_stack([rows, former[rows], self._labels[rows]])

    def _own_distances(self, centres: Floats) -> Floats:
        squared = np.empty(len(self._points))
        own_distances(self._points, self._origin, centres, self._labels, squared)
        return squared

    def _screen(self, centres: Centres) -> None:
        exact, previous = centres.exact, self.centres
        if self._projected is None:
            with serial_blas:
                self._basis = centres.shared("basis", lambda: self._choose_basis(centres))
                parts = np.array_split(self._points, self._points.size // _PROJECTED_CELLS + 1)
                self._projected = np.vstack([project(x - self._origin, self._basis) for x in parts])
        forms = centres.shared(
            ("forms", id(self._basis)), lambda: ScreenedCentres.of(exact, self._basis)
        )
        moved = centres.shared(
            ("moved", id(previous)), lambda: np.flatnonzero((exact != previous).any(axis=1))
        )
        before, self._squared = self._squared, self._own_distances(exact)
        receded = self._squared > before
        survivors = self._offer(self._projected, receded, forms, np.arange(len(exact)))
        survivors += self._offer(self._projected, ~receded, forms, moved)
        self._pays = _SURVIVOR_COST * survivors < 2 * len(before) * len(exact)

    def _choose_basis(self, centres: Centres) -> Floats | None:
        (count, width), k = self._points.shape, len(centres.exact)
        if centres.n_rows * k < _BASIS_COST * width**2:
            return None
        sample = self._points[:: count // _SAMPLED_ROWS + 1]
        return choose_basis(sample - self._origin, centres.exact[:: k // _SAMPLED_CENTRES + 1])

    def _offer(self, projected: Floats, mask: Bools, centres: ScreenedCentres, order: Ints) -> int:
        rows, width = np.flatnonzero(mask), projected.shape[1]
        if not len(rows) or not len(order):
            return 0
        order = _padded(order, -len(order) % 4, len(centres.exact))
        with np.errstate(over="ignore"):
            found = self._labels, self._squared, self._squared.astype(np.float32)
        workspace = (
            np.zeros(width + SQUARE, np.float32),
            aligned((width + SQUARE, LANES), np.float32),
            aligned(((width + 1) // 2, LANES), np.float32),
            np.empty(LANES, np.float32),
            np.empty(len(order) // 4, np.int64),
        )
        table, listed = (self._points, self._origin, projected), _padded(rows, 3 * LANES, rows[-1])
        return screen(table, listed, len(rows), centres[:], order, found, workspace)
