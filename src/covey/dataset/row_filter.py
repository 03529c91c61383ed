"""Choose the rows that take part, and give the columns their roles, on any dataset.

A large table's roles and totals come from samples and sums that depend on row positions alone, so
every engine decides alike.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats
from covey.dataset.base import Dataset, RowSubset
from covey.dataset.large_totals import find_large_totals
from covey.dataset.meaning import detect
from covey.errors import CoveyError
from covey.table.filter import Found, found_values, matching_rows
from covey.table.long_format import SHAPE_ROWS, shape_advice
from covey.table.messages import counted, listed, option_text, quoted, row_list
from covey.table.read_options import RoleOptions
from covey.table.roles.kinds import Role, as_floats, find_kinds
from covey.table.roles.uses import ColumnChoices, Roles, assign_roles
from covey.table.row_names import as_names
from covey.table.table import ColumnStats, Decision, Table
from covey.table.totals import Totals, find_totals

SAMPLE_ROWS = 50_000
"""A table with more rows gets its roles from a sample of this many."""
NO_WEIGHT = "has no weight"
NO_VALUE = "has no value to go by"

_AGGREGATE = "is an aggregate of other rows"
_SUSPECTED = "looks like an aggregate of other rows"
_MOST_HASHED = 1_000_000  # Rows of a chunked table among which duplicates are sought.


class Sampled(NamedTuple):
    """The rows of a subset, or a sample of them, and the role that each column has on its own."""

    table: Table
    kinds: dict[str, Role]


def select_rows(dataset: Dataset, options: RoleOptions) -> tuple[RowSubset, Roles, Table]:
    """The rows to cluster, the columns' roles, and the sample of those rows that decided them."""
    choices = ColumnChoices.of(options, dataset.schema_sample)
    everything = dataset.all_rows()
    sample = sample_subset(everything)
    rows, notes = filter_where(everything, options.where)
    rows, totals = without_totals(rows, sample, options.keep_totals, options.skip_aggregates)
    unweighed = rows.height
    if weight := choices.single("weight"):
        rows = with_weight(rows, weight)

    def assign(rows: RowSubset) -> tuple[Table, Roles]:
        is_same = rows.dataset is dataset and rows.height in (0, dataset.height)
        table, kinds = sample if is_same else sample_subset(rows)
        return table, assign_roles(table.data, kinds, choices)

    rows, roles, table = detect(rows, assign, choices.insisted, options)

    def named(positions: list[int], total: int = 0) -> str:
        return _named_rows(dataset, positions, total or len(positions), roles.name_column)

    if weight and options.weight is None:
        notes.append(
            f"Rows are weighted by {quoted(weight)}, the case weight that the file declares. "
            "Give it to --ignore to count every row once."
        )
    decisions = [
        Decision(f"Set aside as {what}: {named(positions)}.", "--keep-totals")
        for what, positions in (
            ("totals of other rows", list(totals.proven)),
            ("aggregates of other rows", totals.aggregates),
        )
        if positions
    ]
    if weightless := _set_aside_for(rows, NO_WEIGHT):
        text = (
            f"Set aside, with a weight of 0 or none: {named(weightless, unweighed - rows.height)}."
        )
        undo = "omit --weight" if options.weight else option_text("--ignore", [str(weight)])
        decisions.append(Decision(text, undo))
    if rows.height > SAMPLE_ROWS:
        notes.append(f"The columns were given their roles from a sample of {SAMPLE_ROWS:,} rows.")
    caveats = _duplicates(rows)
    if totals.suspected and options.skip_aggregates:
        notes.append(f"Set aside as aggregates: {named(totals.suspected)}.")
    elif totals.suspected:
        caveats.insert(
            0,
            "Some rows look like aggregates of others, and may form groups of their own: "
            f"{named(totals.suspected)}. Pass --skip-aggregates to set them aside.",
        )
    decisions += roles.decisions
    return rows, replace(roles, notes=notes, caveats=caveats, decisions=decisions), table


def with_valueless_rows(rows: RowSubset, roles: Roles) -> Roles:
    """The roles, with a decision on the rows that were set aside for `NO_VALUE`, if any were."""
    table = rows.dataset.schema_sample
    is_measured = "item" in map(table.declared.get, roles.clustered_kinds)
    if table.pivot and table.pivot.rollup and is_measured:
        return roles  # They never bought. A caveat of the log says so, and no option undoes it.
    if not (blank := _set_aside_for(rows, NO_VALUE)):
        return roles
    which = _named_rows(rows.dataset, blank, len(blank), roles.name_column)
    text = f"Set aside, with no value in any column that forms the groups: {which}."
    decision = Decision(text, "--use with a column that they fill")
    return replace(roles, decisions=[*roles.decisions, decision])


def with_shape_advice(rows: RowSubset, roles: Roles, sample: Table) -> Roles:
    """The roles, with advice before their caveats if the table looks long or is a panel."""
    first = np.arange(min(rows.height, SHAPE_ROWS))
    advice = shape_advice(sample, roles, lambda: rows.take(first), rows.dataset.request)
    return replace(roles, caveats=[*advice, *roles.caveats])


def sample_subset(rows: RowSubset) -> Sampled:
    """All the rows if they are few. A sample comes with each numeric column's whole extent."""
    table, extents = rows.dataset.schema_sample, {}
    if rows.height <= SAMPLE_ROWS:
        frame = rows.gather()
    else:
        drawn = np.random.default_rng(0).choice(rows.height, SAMPLE_ROWS, replace=False)
        frame, extents = (
            rows.take(np.sort(drawn)),
            ColumnStats.merged(rows.map(ColumnStats.of_columns)),
        )
    table = replace(table, data=frame, original=frame, row_numbers=None, extents=extents)
    return Sampled(table, find_kinds(frame, table.declared, extents))


def filter_where(
    rows: RowSubset, condition: str | None, flag: str = "--where", word: str = "row"
) -> tuple[RowSubset, list[str]]:
    """The rows that meet the condition of --where or --lines, and a note of how many do."""
    if not condition:
        return rows, []
    found: Found | None = None
    if len(rows.counts) > 1:
        found = set().union(*rows.map(found_values, condition))
    chosen = rows.filter(matching_rows, condition, found)
    if not chosen.height:
        raise CoveyError(f"{flag}: no {word} meets {quoted(condition, 200)}. Loosen the condition.")
    note = f"{chosen.height:,} of {counted(rows.height, word)} meet {quoted(condition, 200)}."
    return chosen, [note]


def with_weight(rows: RowSubset, column: str) -> RowSubset:
    """The rows whose weight is positive. A negative weight is refused."""
    name = quoted(column)
    if not rows.dataset.schema_sample.data[column].dtype.is_numeric():
        raise CoveyError(f"--weight: {name} holds no numbers. Choose a numeric column.")
    if (negative := rows.filter(_has_sign, column, -1)).height:
        numbers = rows.dataset.row_numbers(negative.positions(np.arange(negative.height)))
        raise CoveyError(
            f"--weight: {name} is negative in {row_list(numbers)}. "
            "Correct those weights, or leave the rows out with --where."
        )
    if not (rows := rows.filter(_has_sign, column, 1, reason=NO_WEIGHT)).height:
        raise CoveyError(f"--weight: no row has a positive {name}. Choose another column.")
    return rows


def weights_of(frame: pl.DataFrame, column: str | None) -> Floats | None:
    """How much each row counts, if the rows are weighted."""
    return None if column is None else frame[column].cast(pl.Float64).fill_null(0.0).to_numpy()


def has_values(frame: pl.DataFrame, columns: list[str]) -> Bools:
    """Which rows have a value in any of these columns."""
    if not all(frame[name].has_nulls() for name in columns):
        return np.ones(len(frame), bool)
    filled = pl.any_horizontal(column.is_not_null() for column in frame[columns])
    return frame.select(filled).to_series().to_numpy()


def without_totals(
    rows: RowSubset, whole: Sampled, keep_totals: bool, skip_aggregates: bool
) -> tuple[RowSubset, Totals]:
    """The rows less totals and aggregates, and those found. `whole` samples the whole dataset."""
    dataset, (sample, kinds) = rows.dataset, whole
    if dataset.height > SAMPLE_ROWS:
        found = find_large_totals(dataset, sample, kinds)
    else:
        found = find_totals(dataset.schema_sample if dataset.holds_all_rows else sample, kinds)
    proven = {} if keep_totals else {r: found.proven[r] for r in rows.among(sorted(found.proven))}
    aggregates, suspected = rows.among(found.aggregates), rows.among(found.suspected)
    if keep_totals:
        aggregates, suspected = [], sorted(aggregates + suspected) if skip_aggregates else suspected
    reasons = dict.fromkeys(suspected if skip_aggregates else [], _SUSPECTED)
    reasons |= dict.fromkeys(aggregates, _AGGREGATE) | proven
    return rows.without(reasons), Totals(proven, aggregates, suspected)


def _set_aside_for(rows: RowSubset, reason: str) -> list[int]:
    return [row for row, why in rows.set_aside.items() if why == reason]


def _has_sign(frame: pl.DataFrame, column: str, sign: int) -> Bools:
    return sign * as_floats(frame[column]) > 0


def _named_rows(dataset: Dataset, first: list[int], total: int, label: str | None) -> str:
    """The `first` of `total` rows, by name where they have one, and else by number."""
    numbers = dataset.row_numbers(first)
    if label is None:
        return row_list(numbers) if len(first) == total else f"rows {listed(numbers, total=total)}"
    pairs = zip(as_names(dataset.take_original(np.array(first[:5]))[label]), numbers, strict=False)
    return listed((f"{quoted(name or '', 40)} (row {at})" for name, at in pairs), total=total)


def _duplicates(rows: RowSubset) -> list[str]:
    """Report rows that repeat an earlier one in every column."""
    if rows.height > _MOST_HASHED and not rows.dataset.in_memory:
        return []
    names = rows.dataset.schema_sample.data.columns
    # Most tables tell their rows apart in their first few columns, which is cheaper to check.
    for columns in [names[:4], names] if len(names) > 4 else [names]:
        hashes = pl.concat(rows.map(pl.DataFrame.hash_rows, columns=columns))
        if np.diff(np.sort(hashes.to_numpy())).all():
            return []
    repeats = np.flatnonzero(~hashes.is_first_distinct().to_numpy())
    numbers = listed(rows.dataset.row_numbers(rows.positions(repeats[:5])), total=len(repeats))
    return [
        "Some rows are duplicates of an earlier one, and each counts in its group's size: "
        f"row {numbers}."
    ]
