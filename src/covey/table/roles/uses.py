"""Decide each column's use (cluster, describe or ignore) from its kind and the options."""

import re
from dataclasses import dataclass, field, replace
from itertools import combinations

import polars as pl

from covey.errors import CoveyError
from covey.table.column_names import find_column, named_outright, select_columns
from covey.table.hints import words_of
from covey.table.messages import quoted
from covey.table.read_options import RoleOptions
from covey.table.roles.copies import find_copies
from covey.table.roles.kinds import (
    CLOCK_TIMES,
    MAX_CODES,
    SPARSE,
    Role,
    holds_short_texts,
    is_sparse,
    mean_words,
    sample_rows,
)
from covey.table.roles.personal import has_email_address
from covey.table.table import Decision, Table

_EARLIER_RUN = ("cluster", "cluster_name", "confidence", "outlier")
_KNOWN_LABELS = ("class", "label", "target", "cluster", "true label", "true cluster")
_USES = ("use", "ignore", "describe", "id", "weight")
_KINDS = ("quantity", "ordered", "category")


@dataclass(frozen=True)
class ColumnChoices:
    """The columns that each option selects."""

    selected: dict[str, list[str]]
    outright: dict[str, set[str]]
    wants_names: bool
    """False under `--id none`."""
    names_texts: bool = False
    """Whether --free-text or --embedding is given."""

    @classmethod
    def of(cls, options: RoleOptions, table: Table) -> "ColumnChoices":
        """Resolve the options' names and globs, and refuse contradictions."""
        selected, outright, names = {}, {}, table.data.columns
        # Only this spelling, so that `--id None` still finds a column of that name.
        wants_names = options.id != "none"
        for option in (*_USES, *_KINDS):
            given = getattr(options, option) if wants_names or option != "id" else None
            if option == "weight" and table.pivot and table.pivot.weight:
                given = None  # It has weighed the lines.
            if option in ("id", "weight") and given is not None:
                given = [find_column(given, names, f"--{option}")]
            selected[option] = select_columns(given, names, f"--{option}")
            outright[option] = named_outright(given, names)
        clashes = (*combinations(_KINDS, 2), ("use", "ignore"), ("use", "describe"), ("use", "id"))
        for one, other in clashes:
            if both := outright[one] & outright[other]:
                raise CoveyError(
                    f"--{one} and --{other} both name {quoted(min(both))}. Take it out of one."
                )
        if options.weight is None:
            claimed = set(selected["ignore"]).union(*outright.values())
            declared = (name for name, kind in table.declared.items() if kind == "weight")
            selected["weight"] = [name for name in declared if name not in claimed][:1]
        names_texts = any(getattr(options, name, None) for name in ("free_text", "embedding"))
        return cls(selected, outright, wants_names, names_texts)

    @property
    def insisted(self) -> frozenset[str]:
        """The columns that --use names outright, or whose kind an option sets."""
        return frozenset(self.outright["use"]).union(*(self.outright[kind] for kind in _KINDS))

    def single(self, option: str) -> str | None:
        """The column of --id or --weight."""
        return next(iter(self.selected[option]), None)


def unweighted(table: Table) -> Table:
    """The table without its declared case weight, for work in which every row counts once."""
    declared = {name: kind for name, kind in table.declared.items() if kind != "weight"}
    return replace(table, declared=declared)


@dataclass(frozen=True)
class Roles:
    """The role of each column, and the columns that name and weight the rows."""

    columns: dict[str, Role]
    name_column: str | None
    """The best label for a row."""
    weight_column: str | None
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)

    @property
    def clustered_kinds(self) -> dict[str, str]:
        """The kind of each column to cluster, sorted by name so that their order cannot matter."""
        return {name: r.kind for name, r in sorted(self.columns.items()) if r.use == "cluster"}

    def without_private(self, remarks: list[str]) -> list[str]:
        """A table's notes or caveats, less those on private columns alone, which quote cells."""
        private = [quoted(name) for name, role in self.columns.items() if role.is_private]
        public = set(map(quoted, self.columns)) - set(private)
        return [
            remark
            for remark in remarks
            if not any(name in remark for name in private) or any(name in remark for name in public)
        ]


def assign_roles(frame: pl.DataFrame, kinds: dict[str, Role], choices: ColumnChoices) -> Roles:
    """The roles of the columns of `frame`, from the kind that each has on its own."""
    columns = _settle_columns(frame, kinds, choices)
    label = choices.single("id") or _name_column(frame, kinds, columns)
    return Roles(columns, label, choices.single("weight"))


def _name_column(frame: pl.DataFrame, kinds: dict[str, Role], final: dict[str, Role]) -> str | None:
    """The non-private name, or else identifier, that tells most rows apart."""
    sample = sample_rows(frame)
    for kind in ("name", "identifier"):
        levels = {
            name: sample[name].drop_nulls().n_unique()
            for name, role in kinds.items()
            if role.kind == kind and not (role.is_private or final[name].is_private)
            if final[name].kind != "text"
            if role != CLOCK_TIMES and not has_email_address(frame[name])
        }
        best = max(levels.values(), default=0)
        if best > len(sample) / 2:
            return next(name for name, count in levels.items() if count >= 0.9 * best)
    return None


def _settle_columns(
    frame: pl.DataFrame, kinds: dict[str, Role], choices: ColumnChoices
) -> dict[str, Role]:
    """Each column's final role."""
    roles = dict(kinds)
    for kind in _KINDS:
        roles |= {name: _retyped(frame[name], kind, kinds[name]) for name in choices.selected[kind]}
    roles |= _overrides(frame, roles, choices)
    if not choices.wants_names:
        labels = (name for name, role in roles.items() if role.kind in ("name", "identifier"))
        roles |= {name: replace(roles[name], is_private=True) for name in labels}
    insisted = choices.insisted
    used = [name for name, role in roles.items() if role.use == "cluster"]
    reasons = {
        name: _reason_to_describe(frame[name], roles) for name in used if name not in insisted
    }
    demoted = {name: reason for name, reason in reasons.items() if reason}
    texts = _lone_texts(frame, roles, choices) if len(demoted) == len(used) else []
    # Where most columns are sparse, or are ranks, that is what the table is about.
    if len(demoted) <= len(used) / 2 or set(_EARLIER_RUN) <= roles.keys() or texts:
        roles |= {name: Role(roles[name].kind, "describe", why) for name, why in demoted.items()}
    used = [name for name in used if roles[name].use == "cluster"]
    for name, (earlier, how) in find_copies(frame[used]).items():
        if name not in insisted:
            roles[name] = Role("copy", "ignore", f"repeats {quoted(earlier)} {how}")
    return roles | dict.fromkeys(texts, Role("text", "cluster", "is all there is to go by"))


def _lone_texts(frame: pl.DataFrame, roles: dict[str, Role], choices: ColumnChoices) -> list[str]:
    """The columns to go by where no other can form clusters.

    They are those of free text, or else the wordiest of those with short texts, such as titles.
    """
    if choices.names_texts:
        return []
    free = {
        name: role
        for name, role in roles.items()
        if not (role.is_private or role.reason.startswith("named by"))
        if not choices.selected["use"] or name in choices.selected["use"]
    }
    if texts := [name for name, role in free.items() if role.kind == "text"]:
        return texts
    short = [name for name, role in free.items() if holds_short_texts(frame[name], role)]
    return sorted(short, key=lambda name: -mean_words(frame[name]))[:1]


def _retyped(column: pl.Series, kind: str, role: Role) -> Role:
    if role.kind in ("empty", "constant"):
        return role
    if kind != "category" and not (
        column.dtype.is_numeric() or column.dtype in (pl.Enum, pl.Boolean)
    ):
        raise CoveyError(
            f"--{kind}: {quoted(column.name)} holds no numbers and no known scale. "
            "Read it with --as-number, or recode it as numbers."
        )
    return Role(kind, "cluster", f"named by --{kind}")


def _overrides(
    frame: pl.DataFrame, roles: dict[str, Role], choices: ColumnChoices
) -> dict[str, Role]:
    """The roles that options change. A name given in full beats a glob."""
    changed = {}
    chosen = set(choices.selected["use"])
    for name, role in roles.items():
        if chosen and name not in chosen and role.use == "cluster":
            changed[name] = Role(role.kind, "ignore", "not named by --use")
    for only_outright in (False, True):
        for option in ("describe", "ignore"):
            for name in choices.outright[option] if only_outright else choices.selected[option]:
                role = roles[name]
                if option == "describe" and only_outright:
                    role = _usable(frame[name], role)
                if option == "ignore" or role.use != "ignore":
                    changed[name] = Role(
                        role.kind, option, f"named by --{option}", option == "ignore"
                    )
    for name in choices.outright["use"]:
        role = _usable(frame[name], roles[name])
        # As a category, few rows would share a value, or each value would be a group of its own.
        is_no_category = roles[name].kind == "name" or len(chosen) == 1
        if is_no_category and holds_short_texts(frame[name], roles[name]):
            role = replace(role, kind="text")
        is_used = role.use != "ignore" and roles[name].use != "cluster"
        changed[name] = Role(role.kind, "cluster", "named by --use") if is_used else role
    if identifier := choices.single("id"):
        changed[identifier] = Role("identifier", "ignore", "named by --id")
    for weight in choices.outright["weight"] - choices.outright["use"]:
        changed[weight] = Role("quantity", "ignore", "named by --weight")
    return changed


def _usable(column: pl.Series, role: Role) -> Role:
    """The role of an ignored column once an option names it in full."""
    if role.kind in ("empty", "constant") or role.use != "ignore":
        return role
    if role.kind == "text":
        return replace(role, use="describe")
    return Role("quantity" if column.dtype.is_numeric() else "category", "describe", role.reason)


def _reason_to_describe(column: pl.Series, roles: dict[str, Role]) -> str | None:
    """Why a column that could be clustered should only describe the clusters, if it should."""
    name, kind = column.name, roles[column.name].kind
    if name in _EARLIER_RUN and set(_EARLIER_RUN) <= roles.keys():
        return "comes from an earlier clustering"
    if words_of(name) in _KNOWN_LABELS and kind != "quantity":
        return "is named like a known grouping"
    if is_sparse(column):
        return SPARSE
    is_rank = re.search(r"\b(?:rank|ranking|rang)\b", words_of(name)) and kind == "quantity"
    if is_rank and column.n_unique() > min(MAX_CODES, len(column) / 2):
        return "is a rank, which follows from other measures"
    return None
