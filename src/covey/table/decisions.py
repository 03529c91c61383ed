"""The list of what Covey decided about which rows and columns count, and how to undo each."""

from collections import defaultdict

from covey.table.messages import all_quoted, option_text
from covey.table.roles.uses import Roles
from covey.table.table import Decision, Table

_NOTHING_LOST = ("constant", "empty", "date")


def all_decisions(table: Table, roles: Roles, left_out: dict[str, str]) -> list[Decision]:
    """Those of the reader and the detectors, then one for each reason why other columns are out.

    `left_out` has the columns that the search found uninformative.
    """
    made = [*table.decisions, *roles.decisions]
    told = {name for decision in made for name in decision.columns}
    private = {name for name, role in roles.columns.items() if role.is_private}
    made = [each for each in made if not each.columns or set(each.columns) - private]
    by_reason: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, role in roles.columns.items():
        is_asked = "named by --" in role.reason or name in (roles.name_column, roles.weight_column)
        if role.use != "cluster" and not (name in told or is_asked or role.kind in _NOTHING_LOST):
            flag = "--quantity" if table.data[name].dtype.is_numeric() else "--category"
            by_reason[role.reason, "--free-text" if role.kind == "text" else flag].append(name)
    for (reason, flag), names in by_reason.items():
        text = f"{all_quoted(names, 3)} formed no groups: {'each' if names[1:] else 'it'} {reason}."
        made.append(Decision(text, option_text(flag, names), tuple(names)))
    if left_out:
        text = f"{all_quoted(left_out, 3)} showed no sign of groups, and formed none."
        made.append(Decision(text, option_text("--use", ["*"]), tuple(left_out)))
    return made
