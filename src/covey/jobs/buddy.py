"""The main job under `--method buddy`: weigh every row's text, sort, divide, describe."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from covey import progress
from covey.arrays import Floats, Ints
from covey.errors import CoveyError
from covey.jobs.conclusion import Settled, assemble, describe
from covey.jobs.evidence import score_rows
from covey.jobs.options import Options
from covey.jobs.preparation import Prepared, usable_rows
from covey.jobs.result import Result
from covey.methods.alphanumeric import add_weights, alphanumeric_weight
from covey.methods.buddy import WeightRanges, buddy_split, leaf_stability
from covey.model.fences import Fences
from covey.model.model import Assignment
from covey.report.tree import range_names, render_tree_page, tree_charts, tree_nodes
from covey.search.finding import Finding, Judgement
from covey.space.space import Space
from covey.space.weights import WeightStep
from covey.table.formats import CellFormat, apply_formats
from covey.table.roles import Role, Roles, assign_roles
from covey.table.roles.columns import Wishes
from covey.table.table import Table

_EVIDENCE_ROWS = 2000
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
        weights = self.text_weights
        more = {"text_weight": weights.astype(str) if weights.dtype == object else weights}
        for level in range(1, self.tree.levels + 1):
            more[f"level_{level}"] = self.tree.ancestors(self.labels, level).astype(np.int64)
        placed = pl.when(pl.col("level_1") >= 0).then(pl.all())
        return super().added_columns().hstack(pl.DataFrame(more).select(placed))

    def report(self) -> str:
        """The tree and its nested pie, as one page of HTML."""
        return render_tree_page(self, self.tree)

    def save_charts(self, folder: str | Path, formats: Iterable[str] = ("png",)) -> list[Path]:
        """Write each chart of the report into `folder`, as "png" or "svg". Returns the files."""
        from covey.report.export import save_charts

        return save_charts(tree_charts(self, self.tree), folder, formats)


def divide_by_weight(table: Table, options: Options) -> BuddyResult:
    """Buddy clustering of every row. Nothing is sampled but the rows that are scored."""
    table, roles = _texts_to_weigh(table, options)
    progress.advance("Weighing the texts")
    names = [name for name, role in roles.columns.items() if role.use == "cluster"]
    by_column = {name: alphanumeric_weight(table.data[name].fill_null("")) for name in names}
    everyone = add_weights(by_column.values())
    labels, tree = split(everyone[roles.kept], options)
    tree = replace(tree, width=len(by_column))

    progress.advance("Describing the groups")
    weights = everyone[roles.kept].astype(np.float64)
    prepared = _as_quantities(table, roles, by_column, weights)
    placed = _placed(tree, weights, labels)
    some = np.sort(np.random.default_rng(options.seed).permutation(len(labels))[:_EVIDENCE_ROWS])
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
    result = replace(result, caveats=[_CAVEAT, *_ties(tree, weights, labels), *result.caveats])
    return BuddyResult(**vars(result), tree=tree, text_weights=everyone)


def _texts_to_weigh(table: Table, options: Options) -> tuple[Table, Roles]:
    """The table with the weighed columns as they were written, and roles in which only they count.

    They are those of --use or else the one column with the longest texts.
    """
    wished = Wishes.of(options, table.data.columns).selected
    roles = assign_roles(table, replace(options, use=None))
    barred = {*wished["ignore"], *wished["describe"], *wished["id"]}
    free = [name for name in wished["use"] or table.data.columns if name not in barred]
    if not free:
        raise CoveyError(f"No column of {table.name} is left to weigh. Name one with --use.")
    verbatim = dict.fromkeys(free, CellFormat("verbatim"))
    texts = apply_formats(table.original.select(table.original[name] for name in free), verbatim)

    def wordiness(name: str) -> tuple[bool, int]:
        return table.data[name].dtype == pl.String, int(texts[name].str.len_bytes().cast(int).sum())

    weighed = free if wished["use"] else [max(free, key=wordiness)]
    columns = {
        name: Role(role.kind, "describe", "not weighed") if role.use == "cluster" else role
        for name, role in roles.columns.items()
    }
    columns |= dict.fromkeys(weighed, Role("text", "cluster", "weighed"))
    chosen = "The column with the longest texts was weighed. --use chooses others."
    notes = roles.notes if wished["use"] or len(free) == 1 else [*roles.notes, chosen]
    table = replace(
        table,
        data=table.data.with_columns(texts[name] for name in weighed),
        formats=table.formats | {name: verbatim[name] for name in weighed},
    )
    return table, usable_rows(table, replace(roles, columns=columns, notes=notes))


def split(weights: Ints, options: Options) -> tuple[Ints, WeightRanges]:
    """Buddy's leaves and tree, with as many levels as --levels or -k asks."""
    levels, branches = options.levels, options.branches or 2
    if ends := options.k_range():
        fitting = [n for n in range(1, 11) if ends[0] <= branches**n <= ends[1]]
        if not fitting or levels not in (None, *fitting):
            raise CoveyError(
                f"Buddy makes {branches}^levels groups, and -k does not fit that. "
                "Give --levels and --branches without -k."
            )
        levels = levels or fitting[-1]
    return buddy_split(weights, levels, branches)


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


def _placed(tree: WeightRanges, weights: Floats, labels: Ints) -> Assignment:
    """Distance is from the leaf's median weight, by which typical rows are chosen."""
    medians = np.sort(weights)[np.cumsum(tree.sizes) - 1 - tree.sizes // 2]
    distance = np.abs(weights - medians[labels])
    return Assignment(
        labels, tree.confidence(weights, labels), distance, np.zeros(len(labels), bool)
    )


def _ties(tree: WeightRanges, weights: Floats, labels: Ints) -> list[str]:
    if not (count := np.count_nonzero((labels > 0) & (weights == tree.highest[labels - 1]))):
        return []
    return [
        f"Rows that weigh the same as a row of an earlier slice: {count:,}. Their order in the "
        "table decided, and `covey predict` gives such a weight its first slice."
    ]
