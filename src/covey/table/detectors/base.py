"""What every detector is given, and what it returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from covey.table.decisions import left_out_decision
from covey.table.read_options import RoleOptions
from covey.table.roles.kinds import Role
from covey.table.table import Decision, Table


@dataclass(frozen=True)
class Columns:
    """A table's columns, as the user's options and the earlier detectors have left them."""

    table: Table
    """The rows to cluster or, of a large table, a sample of them in their own order."""
    roles: dict[str, Role]
    fixed: frozenset[str]
    """The columns whose kind or use an option names outright. No detector changes their role."""
    options: RoleOptions

    def clustered(self, *kinds: str) -> list[str]:
        """The columns that would form clusters and whose role may change, of any or these kinds."""
        return [
            name
            for name, role in self.roles.items()
            if role.use == "cluster" and name not in self.fixed
            if not kinds or role.kind in kinds
        ]

    def demoted(self, names: list[str], role: Role) -> "Detection":
        """Give these columns a role in which they form no clusters."""
        return self._without(dict.fromkeys(names, role), role.reason)

    def described(self, names: list[str], reason: str) -> "Detection":
        """Let these columns keep their kinds, and only describe the clusters."""
        roles = {name: Role(self.roles[name].kind, "describe", reason) for name in names}
        return self._without(roles, reason)

    def _without(self, roles: dict[str, Role], reason: str) -> "Detection":
        kinds = {name: self.roles[name].kind for name in roles}
        return Detection(left_out_decision(kinds, reason), roles)


@dataclass(frozen=True)
class Detection:
    """What a detector found, with the reason to give the user and what is to change."""

    decision: Decision
    roles: dict[str, Role] = field(default_factory=dict)
    """New roles for some columns."""
    missing: dict[str, list[str]] = field(default_factory=dict)
    """For some columns, the values that stand for no answer."""


Detector = Callable[[Columns], Iterable[Detection]]
