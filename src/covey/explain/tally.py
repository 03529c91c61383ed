"""Exact weighted sums for each group, which merge across blocks of rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints
from covey.explain.measures import Measure, read_levels, read_numbers


@dataclass(frozen=True)
class Tally:
    """Sums over some rows. The last three fields are measures by groups, in `Measure.unit`."""

    sizes: Ints
    weights: Floats
    filled: Floats
    """The weight of the rows that are not blank."""
    totals: Floats
    squares: Floats
    """Squared deviations from the group's own mean, which keep their digits at any offset."""

    @property
    def means(self) -> Floats:
        """Zero where a group has only blanks."""
        return share_of(self.totals, self.filled)

    def merge(self, other: "Tally") -> "Tally":
        """The tally of both sets of rows, by the update of Chan, Golub and LeVeque (1979)."""
        filled = self.filled + other.filled
        between = (self.means - other.means) ** 2 * share_of(self.filled * other.filled, filled)
        return Tally(
            self.sizes + other.sizes,
            self.weights + other.weights,
            filled,
            self.totals + other.totals,
            self.squares + other.squares + between,
        )


def share_of(part: Floats, whole: Floats | float) -> Floats:
    """`part / whole`, and zero where that is not a number."""
    with np.errstate(all="ignore"):
        ratio = np.divide(part, whole)
    return np.where(np.isfinite(ratio), ratio, 0.0)


def tally(
    frame: pl.DataFrame,
    measures: dict[str, list[Measure]],
    labels: Ints,
    weights: Floats | None,
    k: int,
) -> Tally:
    """Sum one block of rows. Measures keep their order, column after column."""
    labels = labels.astype(np.intp, copy=False)
    group_weights = np.bincount(labels, weights, k).astype(float)
    parts = [np.empty((3, 0, k))]
    runs = _Runs(labels, k)
    in_order = None if weights is None else weights[runs.order]
    for column, readings in measures.items():
        if readings[0].kind == "level":
            codes = read_levels(frame[column], readings)
            parts.append(_level_sums(codes, len(readings), labels, weights, k))
        else:
            values = read_numbers(frame[column]).take(runs.order)
            values /= readings[0].unit
            parts.append(_number_sums(values, runs, in_order, group_weights))
    return Tally(np.bincount(labels, minlength=k), group_weights, *np.concatenate(parts, axis=1))


class _Runs:
    """The rows group by group. Sums over runs are several times as fast as scattered ones."""

    def __init__(self, labels: Ints, k: int) -> None:
        self.order = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable")
        self.sizes = np.bincount(labels, minlength=k)
        self._filled = np.flatnonzero(self.sizes)
        self._starts = (np.cumsum(self.sizes) - self.sizes)[self._filled]

    def sum(self, terms: Floats) -> Floats:
        sums = np.zeros(len(self.sizes))
        sums[self._filled] = np.add.reduceat(terms, self._starts)
        return sums


def _number_sums(values: Floats, runs: _Runs, weights: Floats | None, filled: Floats) -> Floats:
    """`values` and `weights` are in the order of the runs. The values are overwritten."""
    blank = np.isnan(values)
    if blank.any():
        values[blank] = 0.0
        weights = ~blank * (1.0 if weights is None else weights)
        filled = runs.sum(weights)

    def summed(terms: Floats) -> Floats:
        return runs.sum(terms if weights is None else terms * weights)

    with np.errstate(over="ignore", invalid="ignore"):
        totals = summed(values)
        values -= np.repeat(share_of(totals, filled), runs.sizes)
        squares = summed(np.square(values, out=values))
    return np.stack([filled, totals, squares])[:, None, :]


def _level_sums(codes: Ints, count: int, labels: Ints, weights: Floats | None, k: int) -> Floats:
    table = np.bincount(codes * k + labels, weights, (count + 2) * k).reshape(-1, k).astype(float)
    totals = table[:count]
    filled = np.broadcast_to(table[:-1].sum(axis=0), totals.shape)
    return np.stack([filled, totals, totals * (1 - share_of(totals, filled))])
