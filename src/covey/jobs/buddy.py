"""The main job under `--method buddy`: weigh every row's text, sort, divide, describe."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey import progress
from covey.arrays import Floats, Ints
from covey.errors import CoveyError
from covey.jobs.conclusion import Settled, assemble, describe
from covey.jobs.evidence import score_rows
from covey.jobs.options import Options
from covey.jobs.preparation import Prepared, Whole, usable_rows
from covey.jobs.result import Result
from covey.methods.alphanumeric import add_weights, alphanumeric_weight
from covey.methods.buddy import WeightRanges, buddy_split, leaf_stability
from covey.model.fences import Fences
from covey.model.model import Assignment
from covey.report.charts.chart import Chart
from covey.report.tree import range_names, render_tree_page, tree_charts, tree_nodes
from covey.search.finding import Finding, Judgement
from covey.space.space import Space
from covey.space.weights import WeightStep
from covey.table.formats import CellFormat, apply_format
from covey.table.roles import Role, Roles, assign_roles
from covey.table.roles.columns import Wishes, unweighted
from covey.table.roles.kinds import find_kinds
from covey.table.table import Table

_EVIDENCE_ROWS = 2000
_VERBATIM = CellFormat("verbatim")
_REASON = (
    "Buddy cuts the sorted weights into parts of equal size, wherever those cuts fall. It looks "
    "for no gaps, so its groups are slices."
)
_CAVEAT = (
    "These are slices of equal size, set mostly by the length of the text. They are not topics: "
    "two texts in one slice need have no word in common."
)


@dataclass(frozen=True, repr=False)
class BuddyResult(Result):
    """A result that also holds each row's weight, and its group at every level."""

    tree: WeightRanges
    text_weights: Ints
    """One for each row of the table."""

    def summary(self) -> dict[str, Any]:
        """What summary.json holds, with every group of every level under "tree"."""
        shape = {"levels": self.tree.levels, "branches": self.tree.branches}
        return super().summary() | shape | {"tree": tree_nodes(self.tree)}

    def added_columns(self) -> pl.DataFrame:
        """The usual columns, then each row's `text_weight`, and its groups from `level_1` on."""
        return (
            super().added_columns().hstack(tree_columns(self.tree, self.text_weights, self.labels))
        )

    def report(self) -> str:
        """The tree and its nested pie, as one page of HTML."""
        return render_tree_page(self, self.tree)

    def charts(self) -> list[Chart]:
        return tree_charts(self, self.tree)


class Division(NamedTuple):
    """The tree, and where the clustered rows at hand fell in it."""

    tree: WeightRanges
    placed: Assignment
    scored: Ints
    """Which of those rows are scored."""
    ties: int


def divide_by_weight(table: Table, options: Options) -> BuddyResult:
    """Buddy clustering of every row. Nothing is sampled but the rows that are scored."""
    table, roles = texts_to_weigh(table, options)
    progress.advance("Weighing the texts")
    names = [name for name, role in roles.columns.items() if role.use == "cluster"]
    by_column = weigh(table.data, names)
    exact = add_weights(by_column.values())[roles.kept]
    labels, tree = split(exact, options)
    tree, weights = replace(tree, width=len(names)), exact.astype(np.float64)
    placed = in_leaves(tree, weights, labels, np.sort(weights)[median_ranks(tree.sizes)])
    scored, ties = scored_rows(len(labels), options.seed), count_ties(tree, weights, labels)
    return describe_division(table, roles, by_column, Division(tree, placed, scored, ties), options)


def weigh(frame: pl.DataFrame, names: list[str]) -> dict[str, Ints]:
    """The weight of each text in these columns."""
    return {name: alphanumeric_weight(frame[name].fill_null("")) for name in names}


def scored_rows(count: int, seed: int) -> Ints:
    """Rising numbers of the rows on which the slices are scored."""
    return np.sort(np.random.default_rng(seed).choice(count, min(count, _EVIDENCE_ROWS), False))


def tree_columns(tree: WeightRanges, weights: Ints, labels: Ints) -> pl.DataFrame:
    """Each row's `text_weight`, and its groups from `level_1` on."""
    more = {"text_weight": weights.astype(str) if weights.dtype == object else weights}
    for level in range(1, tree.levels + 1):
        more[f"level_{level}"] = tree.ancestors(labels, level).astype(np.int64)
    return pl.DataFrame(more).select(pl.when(pl.col("level_1") >= 0).then(pl.all()))


def describe_division(
    table: Table,
    roles: Roles,
    by_column: dict[str, Ints],
    division: Division,
    options: Options,
    whole: Whole | None = None,
) -> BuddyResult:
    """The result. Where `table` is an excerpt, `whole` speaks for all rows."""
    progress.advance("Describing the groups")
    tree, placed, some, ties = division
    everyone, labels = add_weights(by_column.values()), placed.labels
    weights = everyone[roles.kept].astype(np.float64)
    prepared = _as_quantities(table, roles, by_column, weights)._replace(whole=whole)
    rows = np.flatnonzero(roles.kept)[some]
    evidence = score_rows(rows, prepared.points[some], labels[some], np.ones(len(some)))
    finding = Finding("buddy", tree, labels[some])
    judgement = Judgement("continuum", _REASON, leaf_stability(tree.sizes, options.seed))
    explanation = describe(prepared, placed, finding, judgement, options)
    explanation = replace(explanation, names=range_names(tree), caveats=[])
    # A new row is an outlier if its weight lies beyond those of all these rows.
    fences = Fences(np.zeros(tree.k), np.empty(0, np.intp), *np.empty((2, tree.k, 0)))
    settled = Settled(finding, judgement, fences, np.arange(tree.k), placed, explanation, evidence)
    result = assemble(prepared._replace(roles=roles), settled, options)
    result = replace(result, caveats=[_CAVEAT, *_told_of_ties(ties), *result.caveats])
    return BuddyResult(**vars(result), tree=tree, text_weights=everyone)


def weighed_columns(table: Table, options: Options) -> list[str]:
    """Those of --use, or else the one column with the longest texts that is not private."""
    wishes, kinds = Wishes.of(options, table), find_kinds(table.data, table.declared)
    wished = wishes.selected
    barred = {name for name, role in kinds.items() if role.is_private} - wishes.outright["use"]
    barred |= {*wished["ignore"], *wished["describe"], *wished["id"]}
    free = [name for name in wished["use"] or table.data.columns if name not in barred]
    if not free:
        raise CoveyError(f"No column of {table.name} is left to weigh. Name one with --use.")

    def wordiness(name: str) -> tuple[bool, int]:
        lengths = apply_format(table.original[name], _VERBATIM).str.len_bytes()
        return table.data[name].dtype == pl.String, int(lengths.cast(int).sum())

    return free if wished["use"] else [max(free, key=wordiness)]


def texts_to_weigh(table: Table, options: Options) -> tuple[Table, Roles]:
    """The table with the weighed columns as written, and roles in which only they count."""
    weighed = weighed_columns(table, options)
    roles = assign_roles(unweighted(table), replace(options, use=None))
    columns = {
        name: Role(role.kind, "describe", "not weighed") if role.use == "cluster" else role
        for name, role in roles.columns.items()
    }
    columns |= dict.fromkeys(weighed, Role("text", "cluster", "weighed"))
    chosen = "The column with the longest texts was weighed. --use chooses others."
    notes = roles.notes if options.use or table.data.width == 1 else [*roles.notes, chosen]
    table = replace(
        table,
        data=table.data.with_columns(
            apply_format(table.original[name], _VERBATIM) for name in weighed
        ),
        formats=table.formats | dict.fromkeys(weighed, _VERBATIM),
    )
    return table, usable_rows(table, replace(roles, columns=columns, notes=notes))


def split(weights: Ints, options: Options) -> tuple[Ints, WeightRanges]:
    """Buddy's leaves and tree, with as many levels as --levels or -k asks."""
    return buddy_split(weights, levels_asked(options), options.branches or 2)


def levels_asked(options: Options) -> int | None:
    """The levels that --levels or -k asks for."""
    levels, branches = options.levels, options.branches or 2
    if ends := options.k_range():
        fitting = [n for n in range(1, 11) if ends[0] <= branches**n <= ends[1]]
        if not fitting or levels not in (None, *fitting):
            raise CoveyError(
                f"Buddy makes {branches}^levels groups, and -k does not fit that. "
                "Give --levels and --branches without -k."
            )
        levels = levels or fitting[-1]
    return levels


def _as_quantities(
    table: Table, roles: Roles, by_column: dict[str, Ints], weights: Floats
) -> Prepared:
    """The clustered rows with each text replaced by its weight, which a profile can describe."""
    numbers = (pl.Series(name, each.astype(np.float64)) for name, each in by_column.items())
    frame = table.data.with_columns(numbers).filter(roles.kept)
    columns = roles.columns | dict.fromkeys(by_column, Role("quantity", "cluster", "weighed"))
    name_column = None if roles.name_column in by_column else roles.name_column
    roles = replace(roles, columns=columns, name_column=name_column)
    space = Space([], [], weighed=[WeightStep(name) for name in by_column])
    return Prepared(table, roles, frame, None, space, weights[:, None])


def median_ranks(sizes: Ints) -> Ints:
    """Where each leaf's median stands among the sorted weights."""
    return np.cumsum(sizes) - 1 - sizes // 2


def in_leaves(tree: WeightRanges, weights: Floats, labels: Ints, medians: Floats) -> Assignment:
    """Distance is from the leaf's median weight, by which typical rows are chosen."""
    distance = np.abs(weights - medians[labels])
    return Assignment(
        labels, tree.confidence(weights, labels), distance, np.zeros(len(labels), bool)
    )


def count_ties(tree: WeightRanges, weights: Floats, labels: Ints) -> int:
    """How many rows weigh the same as a row of an earlier leaf."""
    return int(np.count_nonzero((labels > 0) & (weights == tree.highest[labels - 1])))


def _told_of_ties(count: int) -> list[str]:
    if not count:
        return []
    return [
        f"Rows that weigh the same as a row of an earlier slice: {count:,}. Their order in the "
        "table decided, and `covey predict` gives such a weight its first slice."
    ]
