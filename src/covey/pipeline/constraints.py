"""Enforce --min-size, --max-size, --equal-size, --balance and --together on all rows."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from covey import progress
from covey.algorithms.base import NearestCentre
from covey.algorithms.constrained import Priced
from covey.algorithms.transport import Bounds, Plan, Window, priced_labels
from covey.arrays import Floats, Ints, all_whole
from covey.dataset.base import RowSubset
from covey.dataset.row_filter import weights_of
from covey.engines.chunked_rows import Blocks
from covey.engines.executor import Distributed
from covey.errors import CoveyError
from covey.model.together import Units
from covey.pipeline.options import MAX_CLUSTERS, Options
from covey.pipeline.placement import SizedPoints, place
from covey.pipeline.size_limits import EVEN_ENOUGH, SizeLimits, Tally, figure
from covey.preprocessing.preprocessor import Preprocessor, encoded
from covey.selection.base import Alternative, SearchInput, SearchResult
from covey.selection.bounded import (
    SizedSample,
    bounded,
    needs_new_clusters,
    sweep_bounded,
    unpriced,
)
from covey.table.column_names import find_column, named_outright, select_columns
from covey.table.messages import quoted
from covey.table.roles.uses import Roles

Search = Callable[[Options], tuple[SearchInput, SearchResult]]

_USUAL_MAX_K = 10
_FURTHER_K = 4


@dataclass(frozen=True)
class Constraints:
    """What the options require of the clusters of one table."""

    options: Options
    rows: RowSubset
    weight_column: str | None
    counted: list[str]
    """The columns whose product is a row's size. With none, it is 1."""
    limits: SizeLimits
    sized: SizedPoints
    """The rows or, under --together, the units."""
    units: Units | None

    @classmethod
    def of(
        cls,
        rows: RowSubset,
        preprocessor: Preprocessor,
        weight_column: str | None,
        points: Blocks,
        options: Options,
    ) -> "Constraints | None":
        """The constraints on these encoded rows, or None if the options set none."""
        if not options.has_limits:
            return None
        least, most = options.size_limits()
        balance, together = limit_columns(options, rows.dataset.schema_sample.data.columns)
        counted = _counted_columns(options, balance, weight_column)
        sizes, tallies = rows.keep("Counting sizes", _sizes_and_tally, counted)
        sized = SizedPoints(rows.executor, points, sizes, rows.starts, rows.height)
        measure = f"of {' times '.join(map(quoted, counted))}" if counted else "rows"
        equal = options.equal_size or bool(balance and not (least or most))
        limits, units = SizeLimits(least, most, equal, _summed(tallies, measure), measure), None
        if together:
            units = Units.of(rows, together, partial(encoded, preprocessor))
            each = np.concatenate(list(rows.executor.map(np.asarray, sizes)))
            each = np.bincount(units.of_rows, each)
            sized = SizedPoints.in_memory(units.means, each)
            value = rows.take(np.argmax(units.of_rows == each.argmax(), keepdims=True))[together][0]
            limits = replace(
                limits,
                tally=_summed([_tally(each)], measure),
                units=f"values of {quoted(together)}",
                largest_unit=f"{quoted(together)} = {quoted('' if value is None else value)}",
            )
        return cls(options, rows, weight_column, counted, limits, sized, units)

    def search(self, search: Search) -> tuple[SearchInput, SearchResult]:
        """Run `search` for a number of clusters that the limits allow and that suits them."""
        asked = self.options.k_range()
        first, last = self.limits.possible(*(asked or (2, MAX_CLUSTERS)))
        data, found = self._searched(search, (first, last) if asked else None)
        if not asked:
            last = min(last, max(_USUAL_MAX_K, first + _FURTHER_K, found.predictor.k + _FURTHER_K))
            if not first <= found.predictor.k <= last:
                data, found = self._searched(search, (first, last))
        bounds = {k: Bounds(*self.limits.aim(k)) for k in range(first, last + 1)}
        if first < last and self.options.method in ("auto", "kmeans"):
            sample = self._sample(data)
            if needs_new_clusters(sample, found, bounds[found.predictor.k]):
                found = sweep_bounded(sample, found, bounds)

        def allowed(others: list[Alternative]) -> list[Alternative]:
            return [each for each in others if self.allows(each.k)]

        notes = list(found.notes)
        if asked and asked != (first, last):
            notes.append(f"The limits allow only -k {'..'.join(map(str, sorted({first, last})))}.")
        by_k, runners_up = allowed(found.partitions_by_k), allowed(found.runners_up)
        return data, replace(found, partitions_by_k=by_k, runners_up=runners_up, notes=notes)

    def allows(self, k: int) -> bool:
        """Whether arithmetic permits this many clusters."""
        return self.limits.objection(k) is None

    def are_missed_by(self, totals: Floats) -> bool:
        """Whether clusters of these sizes break the limits, or are not as equal as asked."""
        return bool(Bounds(*self.limits.aim(len(totals), EVEN_ENOUGH)).misses(totals).any())

    def span(self, totals: Floats) -> str:
        """The range of these sizes, as in "12 to 30 rows"."""
        ends = dict.fromkeys([figure(totals.min()), figure(totals.max())])
        return f"{' to '.join(ends)} {self.limits.measure}"

    def enforce(
        self, data: SearchInput, found: SearchResult
    ) -> tuple[SearchResult, Distributed[Ints] | None]:
        """A result with as many clusters that keeps the limits on all rows.

        If it is a new one, the labels of all rows come with it, as its predictor may miss a few.
        """
        k = self.limits.possible(found.predictor.k, found.predictor.k)[0]
        sample, bounds = self._sample(data), Bounds(*self.limits.aim(k))
        if not isinstance(found.predictor, Priced) and self._is_kept(sample, found, bounds):
            return found, None
        progress.advance("Fitting the groups to the limits")
        priced = bounded(sample, found, bounds, self.options.method == "auto")
        plan = place(self.sized, priced, sample.points, self.limits)
        priced = replace(priced, prices=plan.prices)
        placed = self._labels(priced, plan)
        labels = labels_at(self.rows, placed, data.row_indices)
        if len(np.unique(labels)) < k:
            raise CoveyError(f"The limits leave one of {k} groups all but empty. Ask for fewer.")
        is_kmeans = isinstance(getattr(priced.inner, "inner", priced.inner), NearestCentre)
        return replace(
            found,
            method="kmeans" if is_kmeans and self.options.method == "auto" else found.method,
            predictor=priced,
            rivals=[],
            labels=labels,
            partitions_by_k=[
                replace(each, labels=labels) if each.k == k else each
                for each in found.partitions_by_k
            ],
            notes=[*found.notes, *self._together_note()],
            size_notes=self._size_notes(plan),
        ), placed

    def _searched(
        self, search: Search, k: tuple[int, int] | None
    ) -> tuple[SearchInput, SearchResult]:
        """A search that prefers clusters which are large enough by themselves."""
        options = replace(self.options, k=k, min_size=None)
        if self.limits.least and not options.balance:
            with suppress(CoveyError):
                return search(replace(options, min_size=self.options.min_size))
        return search(options)

    def _sample(self, data: SearchInput) -> SizedSample:
        sizes = np.ones(len(data.points))
        if self.counted or self.weight_column:
            frame = self.rows.take(data.row_indices)
            sizes = _sizes(frame, self.counted)
        if len(sizes) < self.rows.height:  # The sample's weights hold each row's chance too.
            sizes = sizes if data.weights is None else sizes * data.weights
            if self.weight_column:
                sizes = sizes / _sizes(frame, [self.weight_column])
            if not sizes.any():
                sizes = np.ones(len(sizes))
            sizes = sizes * (self.limits.tally.total / sizes.sum())
        if self.units is None:
            return SizedSample(data, data.points, sizes)
        return SizedSample(data, self.units.means[self.units.of_rows[data.row_indices]], sizes)

    def _is_kept(self, sample: SizedSample, found: SearchResult, bounds: Bounds) -> bool:
        """Whether the clusters keep the limits as they are."""
        if len(sample.sizes) < self.rows.height:
            plain = unpriced(found)
            totals = self.sized.border(plain, Window(plain.prices, -1.0)).totals
            return self.units is None and not bounds.misses(totals).any()
        if self.units is not None:
            labels = found.labels[np.argsort(sample.data.row_indices)]
            if (self.units.labels(found.predictor) != labels).any():
                return False
        return not bounds.misses(np.bincount(found.labels, sample.sizes)).any()

    def _labels(self, priced: Priced, plan: Plan) -> Distributed[Ints]:
        labels = self.sized.labels(priced, plan)
        if self.units is None:
            return labels
        return self.rows.executor.hold(self.rows.split(labels.handles[0][self.units.of_rows]).items)

    def _together_note(self) -> Iterator[str]:
        if self.units is not None:
            yield (
                f"Rows with the same {quoted(self.options.together)} were kept in one group, the "
                "one that suits their average. New rows that share a value are placed together too."
            )

    def _size_notes(self, plan: Plan) -> list[str]:
        limits, totals, notes = self.limits, plan.border.totals, []
        if limits.least or limits.most or limits.equal:
            notes.append(
                f"Rows were moved to keep the limits, which gave groups of {self.span(totals)}. "
                "New rows meet the same shifted borders, so they keep the limits roughly if they "
                "resemble these."
            )
        if self.are_missed_by(totals):
            notes.append(f"No more even split was found, as {limits.units} cannot be divided.")
        border = plan.border
        if count := np.count_nonzero(priced_labels(border.costs, plan.prices)[0] != border.labels):
            where = "" if self.units is None else "In any table but this one, "
            notes.append(
                f"To fit, {count:,} of the {limits.units} lie beyond their group's border. "
                f"{where}`covey predict` would place them otherwise."
            )
        return notes


def labels_at(rows: RowSubset, labels: Distributed[Ints], indices: Ints) -> Ints:
    """Of every row's labels, those at these indices, in the order given."""
    order = np.argsort(indices)
    parts = rows.executor.map(np.take, labels, rows.within(indices[order]))
    return np.concatenate(list(parts))[np.argsort(order)]


def limit_columns(options: Options, names: list[str]) -> tuple[str | None, str | None]:
    """The columns of --balance and --together."""
    balance, together = options.balance, options.together
    return (
        balance and find_column(balance, names, "--balance"),
        together and find_column(together, names, "--together"),
    )


def valued_columns(options: Options, names: list[str]) -> list[str]:
    """The columns of whose totals the report gives each cluster's share."""
    given = [*select_columns(options.value, names, "--value"), limit_columns(options, names)[0]]
    return list(dict.fromkeys(filter(None, given)))


def with_limit_roles(roles: Roles, options: Options) -> Roles:
    """Roles in which those columns only describe, unless --use names them or no other is left."""
    names, columns = list(roles.columns), dict(roles.columns)
    for flag, name in zip(("--balance", "--together"), limit_columns(options, names), strict=True):
        used = {each for each, role in columns.items() if role.use == "cluster"}
        if name and used - {name} and name not in named_outright(options.use, names):
            use = "describe" if name in used else columns[name].use
            columns[name] = replace(columns[name], use=use, reason=f"named by {flag}")
    return replace(roles, columns=columns)


def _counted_columns(options: Options, balance: str | None, weight: str | None) -> list[str]:
    """Without --balance, a share is of the weight, and a number counts rows."""
    if balance or not weight:
        return list(dict.fromkeys(filter(None, [balance, weight])))
    are_shares = {size.is_share for size in options.size_limits() if size}
    if len(are_shares) > 1:
        raise CoveyError(
            f"The rows are weighted by {quoted(weight)}, so a share counts weight and a number "
            "counts rows. Give --min-size and --max-size both as shares, or both as numbers."
        )
    return [] if False in are_shares else [weight]


def _sizes(frame: pl.DataFrame, counted: list[str]) -> Floats:
    sizes = np.ones(len(frame))
    for name in counted:
        if not (frame[name].dtype.is_numeric() or frame[name].dtype == pl.Boolean):
            raise CoveyError(
                f"--balance: {quoted(name)} holds no numbers. Choose a numeric column."
            )
        sizes = sizes * np.asarray(weights_of(frame, name))
        if not (np.isfinite(sizes) & (sizes >= 0)).all():
            raise CoveyError(
                f"--balance: {quoted(name)} has negative or infinite values, which are no size. "
                "Correct them, or leave those rows out with --where."
            )
    return sizes


def _sizes_and_tally(frame: pl.DataFrame, counted: list[str]) -> tuple[Floats, Tally]:
    sizes = _sizes(frame, counted)
    return sizes, _tally(sizes)


def _tally(sizes: Floats) -> Tally:
    some = sizes[sizes > 0]
    ends = float(some.min(initial=np.inf)), float(some.max(initial=0.0))
    return Tally(float(some.sum()), len(some), *ends, all_whole(some))


def _summed(tallies: list[Tally], measure: str) -> Tally:
    totals, counts, smallest, largest, whole = zip(*tallies, strict=True)
    if not any(counts):
        raise CoveyError(f"--balance: no row has any {measure[3:]}. Choose another column.")
    return Tally(sum(totals), sum(counts), min(smallest), max(largest), all(whole))
