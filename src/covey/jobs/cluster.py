"""The main job: read, give roles, encode, search, judge, explain."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey import progress
from covey.arrays import Bools, Floats
from covey.engines.memory import MemoryRows
from covey.engines.threads import serial_blas, thread_limit
from covey.errors import CoveyError
from covey.explain.explanation import Explanation, Grouped, explain
from covey.jobs.evidence import gather_evidence
from covey.jobs.numbering import aligned, by_size, with_names
from covey.jobs.options import Options
from covey.jobs.result import Result
from covey.model.fences import fit_fences
from covey.model.model import Assignment, Model, has_values, place
from covey.search.finding import Finding, Judgement
from covey.search.grouping import SEARCH_ROWS, Searched, find_groups, pose
from covey.search.verdict import judge
from covey.space.fit import Recipe, fit_space
from covey.space.space import Space
from covey.table.columns import select_columns
from covey.table.read import read_table
from covey.table.roles import Roles, assign_roles
from covey.table.table import Table

_PREPARATION_ROWS = 50_000


class Prepared(NamedTuple):
    """A table, and its rows to cluster as points."""

    table: Table
    roles: Roles
    frame: pl.DataFrame
    """The rows that `roles` keeps."""
    weights: Floats | None
    space: Space
    points: Floats


def cluster(source: Any, options: Options) -> Result:
    """Find the groups in `source`."""
    with thread_limit(options.threads), serial_blas:
        older = _older_model(options)
        progress.advance("Reading the table")
        prepared = prepare(read_table(source, options), options)
        searched, finding = _search(prepared, options)
        progress.advance("Testing whether the groups are real")
        judgement = judge(searched.problem, finding)
        progress.advance("Describing the groups")
        return _conclude(prepared, searched, finding, judgement, older, options)


def prepare(table: Table, options: Options) -> Prepared:
    """Give roles, fit the space, and encode every row to cluster."""
    roles = assign_roles(table, options)
    kinds = {name: role.kind for name, role in roles.columns.items() if role.use == "cluster"}
    if roles.kept.sum() < 2:
        raise CoveyError(f"{table.name} has fewer than two rows to cluster. Give more rows.")
    if not kinds:
        raise CoveyError(
            f"No column of {table.name} can form groups. `covey inspect` gives the reason for "
            "each, and --use chooses them by hand."
        )
    roles = _without_blank_rows(roles, has_values(table.data, list(kinds)))
    frame = table.data if roles.kept.all() else table.data.filter(roles.kept)
    weights = None
    if roles.weight_column is not None:
        weights = frame[roles.weight_column].cast(pl.Float64).fill_null(0.0).to_numpy()
    sample: Any = slice(None)
    if len(frame) > _PREPARATION_ROWS:
        chances = np.random.default_rng(options.seed).random(len(frame))
        sample = np.flatnonzero(chances < _PREPARATION_ROWS / len(frame))
    sample_weights = None if weights is None else weights[sample]
    space = fit_space(frame[sample], kinds, sample_weights, _recipe(options))
    return Prepared(table, roles, frame, weights, space, space.encode(frame))


def _older_model(options: Options) -> Model | None:
    if options.align is None or isinstance(options.align, Model):
        return options.align
    return options.align.model if isinstance(options.align, Result) else Model.load(options.align)


def _recipe(options: Options) -> Recipe:
    if options.method == "medoids":
        from covey.search.medoids import recipe_for

        return recipe_for(options.distance or "euclidean")
    return "standard" if options.method in ("minibatch", "crow", "ratio") else "robust"


def _without_blank_rows(roles: Roles, filled: Bools) -> Roles:
    blank = dict.fromkeys(np.flatnonzero(roles.kept & ~filled).tolist(), "has no value to go by")
    return replace(roles, kept=roles.kept & filled, rows_set_aside=roles.rows_set_aside | blank)


def _search(prepared: Prepared, options: Options) -> tuple[Searched, Finding]:
    progress.advance("Searching for groups")
    rows, space = MemoryRows(prepared.points, prepared.weights), prepared.space
    searched = pose(
        rows,
        space.features,
        options.seed,
        blanks=lambda numbers: space.missing(prepared.frame[space.columns][numbers]),
        k=options.k_range(),
        min_share=options.min_share(rows.n_rows),
        keep_columns=options.use is not None,
    )
    return searched, find_groups(rows, searched.problem, options.method, **options.for_method())


def _conclude(
    prepared: Prepared,
    searched: Searched,
    finding: Finding,
    judgement: Judgement,
    older: Model | None,
    options: Options,
) -> Result:
    table, roles, space, k = prepared.table, prepared.roles, prepared.space, finding.placer.k
    points = searched.problem.points
    columns = [
        name for name in roles.columns if name in space.columns and name not in finding.left_out
    ]
    formed = np.array([feature.source not in finding.left_out for feature in space.features])
    quantities = np.flatnonzero(formed & [feature.kind == "quantity" for feature in space.features])
    fences = fit_fences(points, finding.placer.place(points), quantities, k)

    placed = place(prepared.points, finding.placer, fences)
    if len(searched.numbers) == len(prepared.points):
        placed.labels[searched.numbers] = finding.labels  # Not all methods label by their rule.
    numbers = by_size(np.bincount(placed.labels, prepared.weights, k), points, finding.labels)
    older_names: dict[int, str] = {}
    if older is not None:
        before = older.predict(prepared.frame)
        numbers, older_names = aligned(numbers, placed.labels, before, older.names)
    placed = placed._replace(labels=numbers[placed.labels])

    explanation = _explain(prepared, placed, columns, judgement, options)
    if older_names:
        explanation = explanation.renamed(_inherit(explanation.names, older_names))
    if options.names is not None:
        explanation = explanation.renamed(with_names(explanation.names, options.names))
    model = Model(
        formats={name: table.formats[name] for name in space.columns if name in table.formats},
        space=space,
        placer=finding.placer,
        fences=fences,
        numbers=numbers,
        names=explanation.names,
        shares=explanation.sizes / explanation.sizes.sum(),
        columns=columns,
        verdict=judgement.verdict,
        keep_totals=options.keep_totals,
    )
    whole = placed.spread(roles.kept)
    positions = np.flatnonzero(roles.kept)[searched.numbers]
    evidence, finding = gather_evidence(searched.problem, finding, positions, whole.labels, formed)
    return Result(
        table=table,
        roles=roles,
        model=model,
        labels=whole.labels,
        confidence=whole.confidence,
        outlier=whole.outlier,
        weights=_for_all_rows(prepared.weights, roles.kept),
        finding=finding,
        judgement=replace(judgement, stability=judgement.stability[np.argsort(numbers)]),
        evidence=evidence,
        explanation=explanation,
        columns=columns,
        columns_set_aside=_set_aside(prepared, finding),
        preparation={name: space.preparation[name] for name in columns},
        caveats=[*table.caveats, *roles.caveats, *explanation.caveats],
        notes=[*table.notes, *roles.notes, *_sample_note(prepared, searched), *finding.notes],
        method=options.method,
        engine="memory",
        seed=options.seed,
        command=options.command(table.name),
    )


def _explain(
    prepared: Prepared, placed: Assignment, used: list[str], judgement: Judgement, options: Options
) -> Explanation:
    roles = prepared.roles
    described = [
        name for name, role in roles.columns.items() if role.use != "ignore" and name not in used
    ]
    grouped = Grouped(
        frame=prepared.frame,
        kinds={name: role.kind for name, role in roles.columns.items()},
        used=used,
        labels=placed.labels,
        confidence=placed.confidence,
        distance=placed.distance,
        outlier=placed.outlier,
        rows=np.flatnonzero(roles.kept),
        verdict=judgement.verdict,
        described=described,
        value=list(select_columns(options.value, prepared.frame.columns, "--value")),
        name_column=roles.name_column,
        weights=prepared.weights,
        title=prepared.table.name,
        seed=options.seed,
    )
    return explain(grouped)


def _inherit(names: list[str], older: dict[int, str]) -> list[str]:
    """Older names where there are any. A new group may happen to have earned one of them too."""
    fresh = [f"{name} (new)" if name in older.values() else name for name in names]
    return [older.get(number, name) for number, name in enumerate(fresh)]


def _set_aside(prepared: Prepared, finding: Finding) -> dict[str, str]:
    later = prepared.space.set_aside | finding.left_out
    return {
        name: later.get(name, role.reason)
        for name, role in prepared.roles.columns.items()
        if role.use != "cluster" or name in later
    }


def _sample_note(prepared: Prepared, searched: Searched) -> list[str]:
    if len(prepared.points) <= SEARCH_ROWS:
        return []
    return [
        f"The groups were found and judged on a sample of {len(searched.numbers):,} rows, drawn so "
        f"that small far groups are in it. All {len(prepared.points):,} rows were then placed."
    ]


def _for_all_rows(values: Floats | None, kept: Bools) -> Floats | None:
    if values is None:
        return None
    whole = np.zeros(len(kept))
    whole[kept] = values
    return whole
