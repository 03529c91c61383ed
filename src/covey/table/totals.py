"""Find rows that are totals of other rows, and rows that only look like it.

A row is proven a total when it equals the sum of some other rows, to within rounding, in more
columns than chance could explain. The sums that are tried are those of all other rows, of the
rows in a category, and of the run of rows just above or below. Rates and averages do not add
up, so a few columns that do are enough. The more sums are tried, the more evidence a match needs.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.table.aggregates import find_aggregates
from covey.table.infer_categories import AVERAGE, TOTAL
from covey.table.messages import counted
from covey.table.roles.kinds import Role, as_floats
from covey.table.table import Table

_ANCHORS = 4
_MOST_COLUMNS = 100
_FALSE_DISCOVERY_RATE = 0.01
_UNNAMED_LEVEL = 0.001
"""The chance that any row without a label such as "Total" is wrongly taken for one."""


@dataclass(frozen=True)
class Totals:
    """The rows that stand for other rows, or may."""

    proven: dict[int, str]
    """Sums and averages of other rows, with the proof."""
    aggregates: list[int]
    """Rows whose name and size both say that they hold others."""
    suspected: list[int]
    """Rows of which only the name says so."""


class _Sums(NamedTuple):
    """Rows that may equal a sum of one kind, with those sums and their numbers of terms."""

    rows: Ints
    sums: Floats
    counts: Ints
    choices: Ints | int = 1
    """From how many sums each was chosen as the closest."""


@dataclass(frozen=True)
class _Amounts:
    """The columns that might add up, with 0 for a blank."""

    values: Floats
    steps: Floats
    """The unit to which each column is rounded."""
    says_total: Bools
    """For each row and column of labels, whether the row calls itself a total there."""
    sizes: Ints
    """How many rows of the table each stands for."""

    @property
    def named(self) -> Bools:
        """The rows that call themselves a total."""
        return np.asarray(self.says_total.any(axis=1))

    def take(self, rows: Ints) -> "_Amounts":
        """The amounts of these rows."""
        return replace(
            self, values=self.values[rows], says_total=self.says_total[rows], sizes=self.sizes[rows]
        )

    def tolerance(self, columns: Ints | int, sums: Floats, counts: Ints | int) -> Floats:
        """The rounding tolerance of a sum: three standard deviations of uniform errors."""
        return 0.87 * self.steps[columns] * np.sqrt(counts + 1) + 1e-7 * np.abs(sums)


def measure_columns(frame: pl.DataFrame, roles: dict[str, Role]) -> list[str]:
    """The columns in which totals are sought."""
    measures = (name for name, role in roles.items() if role.kind in ("quantity", "ordered"))
    return [name for name in measures if frame[name].dtype.is_numeric()][:_MOST_COLUMNS]


def find_totals(table: Table, roles: dict[str, Role], sizes: Ints | None = None) -> Totals:
    """Look for totals among the rows of a table. A row may be the sum of `sizes` rows already."""
    frame = table.data
    measures = [frame[name] for name in measure_columns(frame, roles)]
    if len(frame) < 3 or not measures:
        return Totals({}, [], [])
    labels = _label_columns(table, roles)
    says_total = _cells_that_say(labels, TOTAL, len(frame))
    named = says_total.any(axis=1)
    if not named.any():
        measures = [column for column in measures if roles[column.name].kind == "quantity"]
    values = np.zeros((len(frame), len(measures)), order="F")
    for j, column in enumerate(measures):
        values[:, j] = np.nan_to_num(as_floats(column))
    values = values[:, (np.abs(values).max(axis=0) < 1e100) & values.any(axis=0)]
    sizes = np.ones(len(frame), np.intp) if sizes is None else sizes
    amounts = _Amounts(values, np.array([_step(column) for column in values.T]), says_total, sizes)
    proven = _prove(amounts, _groupings(frame, roles, labels)) if values.size else {}
    averages = np.asarray(_cells_that_say(labels, AVERAGE, len(frame)).any(axis=1))
    proven |= _prove_averages(amounts, averages, measures, proven)
    is_proven = np.isin(np.arange(len(frame)), list(proven))
    aggregates, regions = find_aggregates(labels, values, is_proven)
    suspected = (named | averages | regions) & ~is_proven & ~aggregates
    return Totals(proven, np.flatnonzero(aggregates).tolist(), np.flatnonzero(suspected).tolist())


def _label_columns(table: Table, roles: dict[str, Role]) -> list[pl.Series]:
    """The text in which a row may call itself a total, even that in a column of numbers."""
    return [
        cells
        for cells, typed in zip(table.original, table.data, strict=True)
        if cells.dtype == pl.String
        and roles[cells.name].kind != "text"
        and (typed.dtype == pl.String or typed.null_count() > cells.null_count())
    ]


def _cells_that_say(labels: list[pl.Series], pattern: str, height: int) -> Bools:
    """The cells that match, for each column in which some do, but not most."""
    matches = (cells.str.contains(pattern).fill_null(False).to_numpy() for cells in labels)
    return (
        np.array([says for says in matches if 0 < says.mean() <= 0.5], bool).reshape(-1, height).T
    )


def _step(values: Floats) -> float:
    """The unit to which the values are rounded, or 0 if they have over six decimals."""
    sample = values[:: len(values) // 500 + 1]
    for decimals in range(7):
        scaled = sample * 10**decimals
        if np.abs(scaled - scaled.round()).max() < 1e-4:
            return 10.0**-decimals
    return 0.0


def _groupings(frame: pl.DataFrame, roles: dict[str, Role], labels: list[pl.Series]) -> list[Ints]:
    """For each group-by that a subtotal might follow, every row's group index."""
    keys = [name for name, role in roles.items() if role.kind in ("category", "date")][:6]
    sets = [[name] for name in keys]
    # In a long table, "Total" in one column sums the rows that agree in all the others.
    for cells in labels:
        if cells.name in keys and len(keys) > 2 and cells.str.contains(TOTAL).any():
            sets.append([name for name in keys if name != cells.name])
    numbers = (frame[names].hash_rows().rank("dense").to_numpy().astype(np.intp) for names in sets)
    return [np.zeros(len(frame), np.intp), *numbers]


def _prove(amounts: _Amounts, groupings: list[Ints]) -> dict[int, str]:
    """The proven totals by row, with reasons. Each pass removes subtotals to expose the next."""
    proven: dict[int, str] = {}
    active = np.flatnonzero(amounts.values.any(axis=1))
    for _ in range(4):
        rest = amounts.take(active)
        found: dict[int, str] = {}
        tried = list(_candidates(rest, [groups[active] for groups in groupings]))
        for each in tried:
            matches = _count_matches(rest, each, len(tried))
            for row, count, columns in zip(
                *(a[matches > 0] for a in (each.rows, each.counts, matches)), strict=True
            ):
                proof = f"is the total of {count:,} other rows in {counted(columns, 'column')}"
                found.setdefault(int(active[row]), proof)
        if not found:
            break
        proven |= found
        active = np.setdiff1d(active, list(found))
    return proven


def _candidates(amounts: _Amounts, groupings: list[Ints]) -> Iterator[_Sums]:
    """Rows that match a sum in an anchor column, with the sums and their numbers of terms."""
    values = amounts.values
    if len(values) < 3 or (values.shape[1] < 3 and not amounts.named.any()):
        return
    # A column that holds totals has its largest values far above its usual ones.
    sizes = np.abs(values)
    peak_ratio = sizes.max(axis=0) / (sizes.mean(axis=0) + 1e-300) * (values.min(axis=0) >= 0)
    peak_ratio *= (values != 0).mean(axis=0)
    anchors = [int(j) for j in np.argsort(-peak_ratio, kind="stable")[:_ANCHORS]]
    for groups in groupings:
        yield _rest_of_group(amounts, groups, anchors)
    for groups in groupings[1:]:
        yield from (_other_group(amounts, groups, anchor) for anchor in anchors)
    before = np.vstack([np.zeros(values.shape[1]), np.cumsum(values, axis=0)])
    for anchor in anchors:
        if peak_ratio[anchor]:
            yield from _adjacent_runs(amounts, before, anchor)


def _rest_of_group(amounts: _Amounts, groups: Ints, anchors: list[int]) -> _Sums:
    """The candidates that equal the sum of the other rows in their group."""
    values = amounts.values
    counts = np.bincount(groups, amounts.sizes).astype(np.intp)[groups] - amounts.sizes
    close = amounts.named.copy()
    for j in anchors:
        rest = np.bincount(groups, values[:, j])[groups] - values[:, j]
        close |= (np.abs(rest - values[:, j]) <= amounts.tolerance(j, rest, counts)) & (rest != 0)
    rows = np.flatnonzero(close & (counts >= 2))
    if not len(rows):
        return _Sums(rows, values[rows], counts[rows])
    totals = np.column_stack([np.bincount(groups, column) for column in values.T])
    return _Sums(rows, totals[groups[rows]] - values[rows], counts[rows])


def _other_group(amounts: _Amounts, groups: Ints, anchor: int) -> _Sums:
    """The candidates that equal the sum of a group to which they do not belong."""
    own = amounts.values[:, anchor]
    sums, counts = np.bincount(groups, own), np.bincount(groups, amounts.sizes).astype(np.intp)
    order = np.argsort(sums)
    match = order[_nearest(sums[order], own)]
    tolerance = amounts.tolerance(anchor, own, counts[match])
    close = (np.abs(sums[match] - own) <= tolerance) & (own > 30 * tolerance)
    rows = np.flatnonzero(close & (match != groups) & (counts[match] >= 2))
    totals = [np.bincount(groups, column)[match[rows]] for column in amounts.values.T if len(rows)]
    return _Sums(rows, np.array(totals).T, counts[match[rows]], choices=len(sums))


def _nearest(ascending: Floats, wanted: Floats) -> Ints:
    """The index of the value nearest to each wanted one."""
    return np.searchsorted((ascending[1:] + ascending[:-1]) / 2, wanted)


def _adjacent_runs(amounts: _Amounts, before: Floats, anchor: int) -> Iterator[_Sums]:
    """The candidates that equal the sum of a run of rows just above or below them."""
    own, running = amounts.values[:, anchor], before[:, anchor]
    here, rows_before = np.arange(len(own)), np.append(0, np.cumsum(amounts.sizes))
    for edge, sign in ((here, -1), (here + 1, 1)):
        wanted = running[edge] + sign * own
        far = _nearest(running, wanted)
        counts = sign * (rows_before[far] - rows_before[edge])
        tolerance = amounts.tolerance(anchor, own, np.abs(counts))
        close = (np.abs(running[far] - wanted) <= tolerance) & (
            amounts.named | (own > 30 * tolerance)
        )
        rows = np.flatnonzero(close & (counts >= 2))
        sums = sign * (before[far[rows]] - before[edge[rows]])
        yield _Sums(rows, sums, counts[rows], choices=np.abs(far - edge)[rows])


def _count_matches(amounts: _Amounts, tried: _Sums, kinds: int) -> Ints:
    """In how many columns each row equals its sum; 0 where that could be chance.

    `kinds` is the number of kinds of sum that each row was compared with.
    """
    rows, sums, counts, choices = tried
    if not len(rows):
        return rows
    own = amounts.values[rows]
    height, width = amounts.values.shape
    tolerance = amounts.tolerance(np.arange(width), sums, counts[:, None])
    equal = (np.abs(own - sums) <= tolerance) & (own != 0)
    named = amounts.named[rows]
    is_candidate = named | (equal.sum(axis=1) >= 3)
    equal &= is_candidate[:, None]
    # A match is the less surprising the rounder the value is, and the more rows share it.
    chance = np.ones(own.shape)
    for j in np.flatnonzero(equal.any(axis=0)):
        hit, ordered = equal[:, j], np.sort(amounts.values[:, j])
        value = own[hit, j]
        ties = np.searchsorted(ordered, value, "right") - np.searchsorted(ordered, value)
        chance[hit, j] = np.maximum(2 * tolerance[hit, j] / np.abs(value), 2 * (ties - 1) / height)
    evidence = np.maximum(-np.log(chance * max(1, width / 3)), 0).sum(axis=1)
    is_exact = (np.isclose(own, sums) & equal).sum(axis=1) >= max(1, width / 2)
    p_values = np.exp(-evidence) * choices * kinds
    is_proven = np.where(
        named,
        _discoveries(np.where(named, p_values, 1), int(amounts.named.sum())),
        p_values * height < _UNNAMED_LEVEL,
    )
    # Weak matches prove each other where most rows with such a label match the same kind of sum.
    says_total, is_match = amounts.says_total[rows], is_exact | (evidence > 3)
    is_usual = says_total[is_match].sum(axis=0) > amounts.says_total.sum(axis=0) / 2
    is_proven |= says_total[:, is_usual].any(axis=1) & (is_match | equal.all(axis=1))
    # One row, with others that add nothing to it, is a duplicate and no total.
    for i in np.flatnonzero(is_proven & ~named):
        columns = np.flatnonzero(equal[i])
        is_proven[i] = _stands_alone(amounts.values[:, columns], own[i, columns])
    return np.where(is_proven, equal.sum(axis=1), 0)


def _discoveries(p_values: Floats, tests: int) -> Bools:
    """Which of `tests` p-values are significant, by Benjamini and Hochberg's (1995) procedure."""
    ordered = np.sort(p_values)[:tests]
    passes = ordered <= _FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / max(tests, 1)
    return p_values <= ordered[passes].max(initial=-1)


def _stands_alone(values: Floats, own: Floats) -> bool:
    """Whether no other row matches a row, in columns that are not multiples of each other."""
    sample = values[:: len(values) // 200 + 1]
    directions = np.linalg.matrix_rank(sample / np.abs(own), rtol=1e-3)
    return directions >= 3 and (np.isclose(values, own).mean(axis=1) > 0.5).sum() == 1


def _prove_averages(
    amounts: _Amounts, averages: Bools, measures: list[pl.Series], proven: dict[int, str]
) -> dict[int, str]:
    if not 0 < averages.sum() <= 3 or not measures:
        return {}
    others = ~averages & ~amounts.named
    others[list(proven)] = False
    frame = pl.DataFrame(measures).cast(pl.Float64)
    means = frame.filter(others).mean().to_numpy()[0]
    return {
        int(row): "is the average of the other rows"
        for row in np.flatnonzero(averages)
        if np.isclose(frame[int(row)].to_numpy()[0], means, rtol=0.01).mean() >= 0.5
    }
