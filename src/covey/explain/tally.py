"""Exact weighted sums for each group, which merge across blocks of rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints, read_only
from covey.explain.measures import Measure, read_levels, read_numbers
from covey.kernels.groups import sum_runs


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
    sizes, parts = np.bincount(labels, minlength=k), [np.empty((3, 0, k))]
    # Sums over runs of one group are several times as fast as scattered ones.
    order, ends = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable"), np.cumsum(sizes)
    in_order = np.ones(len(labels)) if weights is None else weights[order].astype(float)
    taken = np.empty(len(labels))
    for column, readings in measures.items():
        cells = frame.get_column(column)
        if readings[0].kind == "level":
            parts.append(
                _level_sums(read_levels(cells, readings), len(readings), labels, weights, k)
            )
        else:
            values, sums = read_only(np.ascontiguousarray(read_numbers(cells))), np.empty((3, k))
            sum_runs(values, readings[0].unit, order, ends, in_order, taken, sums)
            parts.append(sums[:, None])
    return Tally(sizes, group_weights, *np.concatenate(parts, axis=1))


def _level_sums(codes: Ints, count: int, labels: Ints, weights: Floats | None, k: int) -> Floats:
    table = np.bincount(codes * k + labels, weights, (count + 2) * k).reshape(-1, k).astype(float)
    totals = table[:count]
    filled = np.broadcast_to(table[:-1].sum(axis=0), totals.shape)
    return np.stack([filled, totals, totals * (1 - share_of(totals, filled))])
