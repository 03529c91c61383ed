"""From judged groups to a result: place every row, number, name and gather the evidence."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.engines.choice import engine_notes
from covey.explain.explanation import Explanation, Grouped, explain
from covey.jobs.evidence import gather_evidence
from covey.jobs.numbering import aligned, by_size, with_names
from covey.jobs.options import Options
from covey.jobs.preparation import Prepared
from covey.jobs.result import Result
from covey.jobs.terms import explain_as_compared
from covey.model.fences import Fences, fit_fences
from covey.model.model import Assignment, Model, place
from covey.model.outcome import Evidence
from covey.search.finding import Finding, Judgement
from covey.search.grouping import SEARCH_ROWS, Searched
from covey.space.space import Space
from covey.table.formats import CellFormat
from covey.table.names import select_columns


class Settled(NamedTuple):
    """Groups with their final numbers, in which every clustered row has its place."""

    finding: Finding
    judgement: Judgement
    fences: Fences
    numbers: Ints
    """The final number of each of the placer's groups."""
    placed: Assignment
    explanation: Explanation
    evidence: Evidence


def conclude(
    prepared: Prepared,
    searched: Searched,
    finding: Finding,
    judgement: Judgement,
    older: Model | None,
    options: Options,
) -> Result:
    """The result of a search. With an `older` model, its numbers and names are kept."""
    kept, k, points = prepared.roles.kept, finding.placer.k, searched.problem.points
    formed, fences = _formed(prepared.space, finding), fences_for(prepared.space, searched, finding)
    placed = place(prepared.points, finding.placer, fences)
    if len(searched.numbers) == len(prepared.points):
        placed.labels[searched.numbers] = finding.labels  # Not all methods label by their rule.
    whole = prepared.whole
    sizes = np.bincount(placed.labels, prepared.weights, k) if whole is None else whole.sizes
    numbers = by_size(sizes, points, finding.labels)
    older_names: dict[int, str] = {}
    if older is not None:
        before = older.predict(prepared.frame)
        numbers, older_names = aligned(numbers, placed.labels, before, older.names)
    placed = placed._replace(labels=numbers[placed.labels])

    explanation = describe(prepared, placed, finding, judgement, options)
    if older_names:
        explanation = explanation.renamed(_inherit(explanation.names, older_names))
    positions, labels = np.flatnonzero(kept)[searched.numbers], placed.spread(kept).labels
    evidence, finding = gather_evidence(searched.problem, finding, positions, labels, formed)
    finding = replace(finding, notes=[*_sample_note(prepared, searched), *finding.notes])
    settled = Settled(finding, judgement, fences, numbers, placed, explanation, evidence)
    return assemble(prepared, settled, options)


def fences_for(space: Space, searched: Searched, finding: Finding) -> Fences:
    """The fences around the groups of the rows that were searched."""
    is_quantity = [feature.kind == "quantity" for feature in space.features]
    quantities, points = (
        np.flatnonzero(_formed(space, finding) & is_quantity),
        searched.problem.points,
    )
    return fit_fences(points, finding.placer.place(points), quantities, finding.placer.k)


def _formed(space: Space, finding: Finding) -> Bools:
    return np.array([feature.source not in finding.left_out for feature in space.features])


def assemble(prepared: Prepared, settled: Settled, options: Options) -> Result:
    """The model and the result, under the names that the user gave, if any."""
    table, roles, space = prepared.table, prepared.roles, prepared.space
    finding, judgement, fences, numbers, placed, explanation, evidence = settled
    if options.names is not None:
        explanation = explanation.renamed(with_names(explanation.names, options.names))
    columns, whole = _columns_used(prepared, finding), placed.spread(roles.kept)
    model = Model(
        formats=_formats(prepared),
        space=space,
        placer=finding.placer,
        fences=fences,
        numbers=numbers,
        names=explanation.names,
        shares=explanation.sizes / explanation.sizes.sum(),
        weights=explanation.shares * _total_weight(prepared),
        weight_column=roles.weight_column,
        columns=columns,
        verdict=judgement.verdict,
        keep_totals=options.keep_totals,
        skip_aggregates=options.skip_aggregates,
        pivot=table.pivot,
    )
    preparation = space.preparation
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
        preparation={name: preparation[name] for name in columns},
        caveats=[*roles.discreet(table.caveats), *roles.caveats, *explanation.caveats],
        notes=[
            *roles.discreet(table.notes),
            *roles.notes,
            *finding.notes,
            *engine_notes(options.engine),
        ],
        method=options.method,
        engine="memory" if options.engine == "auto" else options.engine,
        seed=options.seed,
        command=options.command([table.name]),
    )


def describe(
    prepared: Prepared, placed: Assignment, finding: Finding, judgement: Judgement, options: Options
) -> Explanation:
    """Profiles, names, members and rules of the rows in `prepared.frame`."""
    roles, used = prepared.roles, _columns_used(prepared, finding)
    described = [
        name for name, role in roles.columns.items() if role.use != "ignore" and name not in used
    ]
    grouped = Grouped(
        frame=prepared.frame,
        kinds={name: role.kind for name, role in roles.columns.items() if not role.is_private},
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
    whole = prepared.whole
    return explain_as_compared(grouped, prepared.space, explain if whole is None else whole.explain)


def _formats(prepared: Prepared) -> dict[str, CellFormat]:
    """Free text is read as it is, because its format could quote whole cells."""
    known, space = prepared.table.formats, prepared.space
    formats = {name: known[name] for name in space.columns if name in known}
    return formats | {step.column: CellFormat("verbatim") for step in space.texts}


def _columns_used(prepared: Prepared, finding: Finding) -> list[str]:
    formed = {step.column for step in prepared.space.steps} - set(finding.left_out)
    return [name for name in prepared.roles.columns if name in formed]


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
    rows = len(prepared.points) if prepared.whole is None else prepared.whole.rows
    if rows <= SEARCH_ROWS:
        return []
    return [
        f"The groups were found and judged on a sample of {len(searched.numbers):,} rows, drawn so "
        f"that small far groups are in it. All {rows:,} rows were then placed."
    ]


def _total_weight(prepared: Prepared) -> float:
    if prepared.whole is not None:
        return float(prepared.whole.sizes.sum())
    return float(len(prepared.frame) if prepared.weights is None else prepared.weights.sum())


def _for_all_rows(values: Floats | None, kept: Bools) -> Floats | None:
    if values is None:
        return None
    whole = np.zeros(len(kept))
    whole[kept] = values
    return whole
