"""Give every column a role, and say which rows take part."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Bools
from covey.errors import CoveyError
from covey.table.options import RoleOptions
from covey.table.roles.columns import Wishes, settle_columns
from covey.table.roles.kinds import Role, as_floats, find_kinds, sample_rows
from covey.table.roles.personal import holds_an_address
from covey.table.roles.totals import find_totals
from covey.table.roles.where import matching_rows
from covey.table.table import Table
from covey.table.wording import counted, listed, quoted, row_list


@dataclass(frozen=True)
class Roles:
    """The part that each column and each row plays."""

    columns: dict[str, Role]
    name_column: str | None
    """The best label for a row."""
    weight_column: str | None
    kept: Bools
    """The rows to cluster."""
    rows_set_aside: dict[int, str]
    """The reason for each position. Rows that fail --where are only counted, in a note."""
    notes: list[str]
    caveats: list[str]

    def discreet(self, remarks: list[str]) -> list[str]:
        """A table's notes or caveats, less those on private columns alone, which quote cells."""
        private = [quoted(name) for name, role in self.columns.items() if role.is_private]
        public = set(map(quoted, self.columns)) - set(private)
        return [
            remark
            for remark in remarks
            if not any(name in remark for name in private) or any(name in remark for name in public)
        ]


def assign_roles(table: Table, options: RoleOptions | None = None) -> Roles:
    """Decide what each column is used for, and which rows are clustered."""
    options = options or RoleOptions()
    wishes = Wishes.of(options, table)
    kinds = find_kinds(table.data, table.declared, table.extents)
    weight = wishes.single("weight")
    kept, notes = _selected_rows(table, options.where)
    totals = find_totals(table, kinds)
    proven = [] if options.keep_totals else [row for row in sorted(totals.proven) if kept[row]]
    suspected = [row for row in totals.suspected if kept[row]]
    weightless = _weightless_rows(table, weight, kept) if weight else []
    set_aside = dict.fromkeys(weightless, "has no weight")
    if options.skip_aggregates:
        set_aside |= dict.fromkeys(suspected, "looks like an aggregate of other rows")
    set_aside |= {row: totals.proven[row] for row in proven}
    kept[list(set_aside)] = False

    frame = table.data
    if not kept.all() and kept.any():
        frame = frame.filter(kept)
        kinds = find_kinds(frame, table.declared, table.extents)
    columns = settle_columns(frame, kinds, wishes)
    label = wishes.single("id") or _name_column(frame, kinds, columns)

    caveats = _duplicates(table, frame, kept)
    if weight and options.weight is None:
        notes.append(
            f"Rows are weighted by {quoted(weight)}, the case weight that the file declares. "
            "Give it to --ignore to count every row once."
        )
    if proven:
        notes.append(f"Set aside as totals: {_rows(table, proven, label)}. See --keep-totals.")
    if weightless:
        notes.append(f"Set aside, with a weight of 0 or none: {_rows(table, weightless, label)}.")
    if suspected and options.skip_aggregates:
        notes.append(f"Set aside as aggregates: {_rows(table, suspected, label)}.")
    elif suspected:
        caveats.insert(
            0,
            f"Some rows look like aggregates of others, and may form groups of their own: "
            f"{_rows(table, suspected, label)}. Pass --skip-aggregates to set them aside.",
        )
    return Roles(columns, label, weight, kept, dict(sorted(set_aside.items())), notes, caveats)


def _selected_rows(table: Table, where: str | None) -> tuple[Bools, list[str]]:
    if not where:
        return np.ones(len(table.data), bool), []
    kept = matching_rows(table.data, where).to_numpy().copy()
    return kept, [meeting_note(where, int(kept.sum()), len(kept))]


def meeting_note(where: str, meeting: int, rows: int) -> str:
    """How many rows meet a condition. It is a fault if none does."""
    if not meeting:
        raise CoveyError(f"--where: no row meets {quoted(where, 200)}. Loosen the condition.")
    return f"{meeting:,} of {counted(rows, 'row')} meet {quoted(where, 200)}."


def weighted_rows(column: pl.Series, kept: Bools, number: Callable[[int], int]) -> Bools:
    """Which rows have a positive weight. A negative one is refused, by the row's `number`."""
    name = quoted(column.name)
    if not column.dtype.is_numeric():
        raise CoveyError(f"--weight: {name} holds no numbers. Choose a numeric column.")
    weights = as_floats(column)
    if negative := np.flatnonzero(kept & (weights < 0)).tolist():
        raise CoveyError(
            f"--weight: {name} is negative in {row_list(list(map(number, negative)))}. "
            "Correct those weights, or leave the rows out with --where."
        )
    return weights > 0


def no_weight(name: str) -> CoveyError:
    """The fault of a weight column that leaves no row."""
    return CoveyError(f"--weight: no row has a positive {quoted(name)}. Choose another column.")


def _weightless_rows(table: Table, name: str, kept: Bools) -> list[int]:
    positive = weighted_rows(table.data[name], kept, table.row_number)
    if not (kept & positive).any():
        raise no_weight(name)
    return np.flatnonzero(kept & ~positive).tolist()


def _name_column(frame: pl.DataFrame, kinds: dict[str, Role], final: dict[str, Role]) -> str | None:
    """The name that tells most rows apart or, failing that, such an identifier. None is private."""
    sample = sample_rows(frame)
    for kind in ("name", "identifier"):
        levels = {
            name: sample[name].drop_nulls().n_unique()
            for name, role in kinds.items()
            if role.kind == kind and not (role.is_private or final[name].is_private)
            if not holds_an_address(frame[name])
        }
        best = max(levels.values(), default=0)
        if best > len(sample) / 2:
            return next(name for name, count in levels.items() if count >= 0.9 * best)
    return None


def _rows(table: Table, positions: list[int], label: str | None) -> str:
    """Rows by name where they have one, else by number."""
    if label is None:
        return row_list([table.row_number(row) for row in positions])
    names = (
        f"{quoted(table.original[label][row] or '', 40)} (row {table.row_number(row)})"
        for row in positions[:5]
    )
    return listed(names, total=len(positions))


def _duplicates(table: Table, frame: pl.DataFrame, kept: Bools) -> list[str]:
    """Report rows that repeat an earlier one in every column."""
    # Most tables tell their rows apart in their first few columns, which is cheaper to check.
    if frame.width > 4:
        hashes = np.sort(frame[:, :4].hash_rows().to_numpy())
        if (hashes[1:] != hashes[:-1]).all():
            return []
    is_repeat = ~frame.hash_rows().is_first_distinct().to_numpy()
    if not is_repeat.any() or not kept.any():
        return []
    repeats = np.flatnonzero(kept)[is_repeat]
    numbers = listed(map(table.row_number, repeats[:5]), total=len(repeats))
    return [f"Some rows are duplicates of an earlier one, and each copy counts: row {numbers}."]
