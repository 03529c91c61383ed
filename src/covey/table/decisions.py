"""The list of what Covey decided about which rows and columns count, and how to undo each."""

from collections import defaultdict

import polars as pl

from covey.table.messages import all_quoted, option_text
from covey.table.roles.kinds import SPARSE, Role
from covey.table.roles.uses import Roles
from covey.table.table import Decision, Table

KEEP_CODES = "--keep-codes"

_FLAGS = {"quantity": "--quantity", "ordered": "--ordered", "text": "--free-text"}


def left_out_decision(kinds: dict[str, str], reason: str) -> Decision:
    """That columns formed no clusters. `kinds` says as what each would, once that is undone."""
    by_flag = defaultdict(list)
    for name, kind in kinds.items():
        by_flag[_FLAGS.get(kind, "--category")].append(name)
    text = (
        f"{all_quoted(kinds, 3)} formed no groups: {'each' if len(kinds) > 1 else 'it'} {reason}."
    )
    undo = " ".join(option_text(flag, names) for flag, names in by_flag.items())
    return Decision(text, undo, tuple(kinds))


def all_decisions(table: Table, roles: Roles, left_out: dict[str, str]) -> list[Decision]:
    """Those of the reader and the detectors, then one for each reason why other columns are out.

    `left_out` has the columns that the search found uninformative.
    """
    made = [*table.decisions, *roles.decisions]
    # That a column's codes are blank does not say why the column is out.
    told = {name for each in made if each.undo != KEEP_CODES for name in each.columns}
    told -= {name for name, role in roles.columns.items() if role.reason == SPARSE}
    told.update(filter(None, (roles.name_column, roles.weight_column)))
    private = {name for name, role in roles.columns.items() if role.is_private}
    made = [each for each in made if not each.columns or set(each.columns) - private]
    by_reason: dict[str, dict[str, str]] = defaultdict(dict)
    for name, role in roles.columns.items():
        if name not in told and (kind := _lost_kind(table.data[name], role)):
            by_reason[role.reason][name] = kind
    made += [left_out_decision(kinds, reason) for reason, kinds in by_reason.items()]
    if left_out:
        text = f"{all_quoted(left_out, 3)} showed no sign of groups, and formed none."
        made.append(Decision(text, option_text("--use", ["*"]), tuple(left_out)))
    return made


def _lost_kind(column: pl.Series, role: Role) -> str | None:
    """As what a column could have formed clusters, if it is out by Covey's own decision."""
    is_unusable = role.kind in ("constant", "empty") or column.dtype.is_temporal()
    if role.use == "cluster" or "named by --" in role.reason or is_unusable:
        return None
    if role.kind in ("text", "ordered", "category", "yes/no"):
        return role.kind
    is_label = role.kind == "name" and not role.is_private
    if is_label and column.dtype == pl.String and column.n_unique() == len(column):
        return None  # As a category it would have no two rows in common.
    return "quantity" if column.dtype.is_numeric() else "category"
