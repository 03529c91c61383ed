"""Measures, which are columns as numbers that can be averaged, and their sums by cluster."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints, read_only
from covey.explain.circular import cut_between_clusters
from covey.explain.clustered_rows import Sample
from covey.explain.wording import BLANK, number, percent
from covey.kernels.columnwise import rank_clusters, sum_runs
from covey.preprocessing.numeric import to_floats
from covey.table.cycles import PERIODS, Cycle, cycle_of
from covey.table.positions import LONGITUDE, goes_round
from covey.table.ticked_options import MULTI_SELECT, split_answers, ticks

MeasureKind = Literal["quantity", "ordered", "date", "yes/no", "level", "option", "circular"]
COMMON_LEVELS = 10
YEARS = (1700, 2100)


@dataclass(frozen=True)
class Measure:
    """A numeric view of a column. Each main level or option gives one indicator."""

    column: str
    kind: MeasureKind
    level: str | None = None
    steps: tuple[str, ...] = ()
    """The levels of an ordinal scale, which is coded by their positions."""
    years: bool = False
    """Whether its numbers look like years, which take no thousands separator."""
    unit: float = 1.0
    """The unit of its sums: a power of two in which squares neither overflow nor vanish."""
    separator: str = ""
    """What parts the options in a multi-select cell. `level` is then the option."""
    cycle: Cycle | None = None
    cut: float = 0.0
    """The position on `cycle` from which its values are counted on."""

    @property
    def label(self) -> str:
        """The column's name, with the level if there is one."""
        return self.column if self.level is None else f"{self.column}: {self.level}"

    @property
    def is_share(self) -> bool:
        """Whether it is 0 or 1 for a row, and so a share for a cluster."""
        return self.kind in ("yes/no", "level", "option")

    def show(self, value: float, digits: int = 3) -> str:
        """A mean or a quantile, in the column's own terms."""
        if not math.isfinite(value):
            return "varies" if self.cycle and math.isinf(value) else BLANK
        if self.cycle:
            return self.cycle.show(value, digits - 2)
        if self.is_share:
            return percent(value)
        if self.steps:
            return self.steps[min(max(round(value), 0), len(self.steps) - 1)]
        if self.kind == "date":
            return (date(1970, 1, 1) + timedelta(days=math.floor(value))).isoformat()
        return number(value, digits).replace(",", "" if self.years else ",")

    def plain(self, value: float) -> float | str | None:
        """A mean or a quantile for JSON or Excel: a number, or text for dates and ordinals."""
        if not math.isfinite(value):
            return None
        is_worded = self.steps or (self.cycle and (self.cycle.names or self.cycle.is_clock))
        return self.show(value) if is_worded or self.kind == "date" else float(value)


def column_measures(sample: Sample, column: str, kind: str) -> list[Measure]:
    """The measures of a column. Free text and identifiers have none."""
    dtype = sample.frame[column].dtype
    if kind == MULTI_SELECT:
        answers = split_answers(sample.frame[column])
        return [
            Measure(column, "option", o, separator=answers.separator) for o in answers.options()
        ]
    if kind == LONGITUDE and goes_round(sample.frame[column]):
        kind = "angle"  # A plain mean would be wrong across the date line.
    if kind in PERIODS:
        cycle = cycle_of(sample.frame[column], kind)
        cut = cut_between_clusters(cycle.positions(sample.frame[column]), cycle, sample)
        return [Measure(column, "circular", cycle=cycle, cut=cut)]
    if kind == "category":
        return [Measure(column, "level", level) for level in _main_levels(sample, column)]
    if kind == "yes/no" or dtype == pl.Boolean:
        return [Measure(column, "yes/no")]
    if isinstance(dtype, pl.Enum):
        return [Measure(column, "ordered", steps=tuple(dtype.categories))]
    if dtype in (pl.Date, pl.Datetime):
        return [Measure(column, "date")]
    if dtype.is_numeric() and kind not in ("identifier", "name"):
        low, high = _finite_range(sample.frame[column])
        years = YEARS[0] <= low and high <= YEARS[1]
        unit = math.ldexp(0.5, math.frexp(max(-low, high, 0.0))[1])
        measure_kind: MeasureKind = "ordered" if kind == "ordered" else "quantity"
        return [Measure(column, measure_kind, years=years, unit=unit)]
    return []


def _finite_range(cells: pl.Series) -> tuple[float, float]:
    """The least and the greatest value. Of no values, they are infinity and minus infinity."""
    values = read_numbers(cells)
    least, greatest = (
        np.fmin.reduce(values, initial=np.inf),
        np.fmax.reduce(values, initial=-np.inf),
    )
    return float(least), float(greatest)


def read_numbers(cells: pl.Series) -> Floats:
    """A non-categorical column as floats, with NaN for missing and infinite values."""
    if isinstance(cells.dtype, pl.Datetime | pl.Date):
        cells = cells.dt.date().to_physical()
    values = to_floats(cells.to_physical() if isinstance(cells.dtype, pl.Enum) else cells)
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def read_levels(cells: pl.Series, measures: list[Measure]) -> Ints:
    """Each cell's index among the n measures: n for any other level, and n + 1 if missing."""
    levels = pl.Enum([str(measure.level) for measure in measures])
    codes = cells.cast(pl.String).cast(levels, strict=False).to_physical().cast(pl.Int64)
    return codes.fill_null(len(measures)).to_numpy() + cells.is_null().to_numpy()


def read_column(cells: pl.Series, measures: list[Measure]) -> Floats:
    """The values of a column's measures, of shape (n_measures, n_rows), NaN if missing."""
    first = measures[0]
    if first.separator:
        return ticks(cells, first.separator, [str(measure.level) for measure in measures])
    if first.cycle:
        return first.cycle.unrolled(first.cycle.positions(cells), first.cut)[None, :]
    if first.kind != "level":
        return read_numbers(cells)[None, :]
    codes = read_levels(cells, measures)
    return np.where(codes > len(measures), np.nan, codes == np.arange(len(measures))[:, None])


def _main_levels(sample: Sample, column: str) -> list[str]:
    """The most frequent levels, and any other that is the majority in some cluster."""
    cells = sample.frame[column].cast(pl.String)
    levels = cells.drop_nulls().unique().sort()
    if levels.is_empty():
        return []
    codes = cells.cast(pl.Enum(levels)).to_physical().cast(pl.Int64).fill_null(len(levels))
    width = len(levels) + 1
    counts = np.bincount(sample.labels * width + codes.to_numpy(), sample.weights, sample.k * width)
    counts = counts.reshape(sample.k, width)[:, :-1]
    marks_a_cluster = (counts > counts.sum(axis=1, keepdims=True) / 2).any(axis=0)
    order = np.argsort(-counts.sum(axis=0), kind="stable").tolist()
    return [
        levels[at] for rank, at in enumerate(order) if rank < COMMON_LEVELS or marks_a_cluster[at]
    ]


@dataclass(frozen=True)
class ClusterSums:
    """Weighted per-cluster sums over some rows, which can be merged with those of others.

    `filled`, `totals` and `squares` have shape (n_measures, k). Values are in `Measure.unit`.
    """

    sizes: Ints
    weights: Floats
    filled: Floats
    """The weight of the rows whose value is not missing."""
    totals: Floats
    squares: Floats
    """The sum of squared deviations from the cluster's mean, which is stable at any offset."""

    @property
    def means(self) -> Floats:
        """The weighted means, zero where all of a cluster's values are missing."""
        return safe_divide(self.totals, self.filled)

    def merge(self, other: "ClusterSums") -> "ClusterSums":
        """The sums over both sets of rows, by the update of Chan, Golub and LeVeque (1979)."""
        filled = self.filled + other.filled
        between = (self.means - other.means) ** 2 * safe_divide(self.filled * other.filled, filled)
        return ClusterSums(
            self.sizes + other.sizes,
            self.weights + other.weights,
            filled,
            self.totals + other.totals,
            self.squares + other.squares + between,
        )


def order_statistics(
    values: Floats, sample: Sample, levels: Floats
) -> tuple[Floats, Floats, Floats]:
    """The quantiles at `levels`, mean midranks and Cliff's deltas, by measure and by cluster.

    `values` has shape (n_measures, n_rows). The quantiles have a last row for the whole sample.
    """
    shape = len(values), sample.k + 1
    sums, passed = np.zeros((*shape, 3)), np.zeros(shape, np.intp)
    quantiles = np.full((*shape, len(levels)), np.nan)
    labels, weights = sample.labels.astype(np.intp), sample.weights / sample.weights.max()
    for own, *out in zip(
        np.require(values, float, ("C", "W")), sums, passed, quantiles, strict=True
    ):
        rank_clusters(own, own.argsort(), labels, weights, levels, *out)
    filled = sums[:, :-1, 0]
    offsets = safe_divide(sums[:, :-1, 1] - filled / 2, filled)
    rest = 1 - safe_divide(filled, sums[:, -1:, 0])
    return quantiles, 0.5 + offsets, np.where(rest > 1e-9, safe_divide(2 * offsets, rest), 0.0)


def safe_divide(part: Floats, whole: Floats | float) -> Floats:
    """`part / whole`, and zero where that is not finite."""
    with np.errstate(all="ignore"):
        ratio = np.divide(part, whole)
    return np.where(np.isfinite(ratio), ratio, 0.0)


def sum_block(
    frame: pl.DataFrame,
    measures: dict[str, list[Measure]],
    labels: Ints,
    weights: Floats | None,
    k: int,
) -> ClusterSums:
    """The per-cluster sums of one block of rows, with the measures in their given order."""
    labels = labels.astype(np.intp, copy=False)
    cluster_weights = np.bincount(labels, weights, k).astype(float)
    sizes, parts = np.bincount(labels, minlength=k), [np.empty((3, 0, k))]
    # Sums over runs of one cluster are several times as fast as scattered ones.
    order, ends = np.argsort(labels.astype(np.min_scalar_type(k)), kind="stable"), np.cumsum(sizes)
    in_order = np.ones(len(labels)) if weights is None else weights[order].astype(float)
    taken = np.empty(len(labels))
    for column, own in measures.items():
        cells = frame.get_column(column)
        if own[0].kind == "level":
            parts.append(_level_sums(read_levels(cells, own), len(own), labels, weights, k))
            continue
        for row in read_column(cells, own):
            values, sums = read_only(np.ascontiguousarray(row)), np.empty((3, k))
            sum_runs(values, own[0].unit, order, ends, in_order, taken, sums)
            parts.append(sums[:, None])
    return ClusterSums(sizes, cluster_weights, *np.concatenate(parts, axis=1))


def _level_sums(codes: Ints, count: int, labels: Ints, weights: Floats | None, k: int) -> Floats:
    table = np.bincount(codes * k + labels, weights, (count + 2) * k).reshape(-1, k).astype(float)
    totals = table[:count]
    filled = np.broadcast_to(table[:-1].sum(axis=0), totals.shape)
    return np.stack([filled, totals, totals * (1 - safe_divide(totals, filled))])
