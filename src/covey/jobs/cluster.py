"""The main job: read, give roles, encode, search, judge, explain."""

from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from covey import progress
from covey.engines.choice import open_source, require, using
from covey.engines.threads import serial_blas, thread_limit
from covey.jobs.conclusion import conclude
from covey.jobs.engine import STREAMING, choose_engine, in_memory
from covey.jobs.likeness import choose_likeness
from covey.jobs.options import Options
from covey.jobs.preparation import Prepared, prepare, recipe_of, usable_rows
from covey.jobs.result import Result
from covey.jobs.searching import search_rows
from covey.model.model import Model
from covey.search.finding import Finding
from covey.search.grouping import Searched
from covey.search.verdict import judge
from covey.table.long import warn_of_shape
from covey.table.read import hide_password, read_table
from covey.table.roles import Roles, assign_roles
from covey.table.table import Table

AnyResult = TypeVar("AnyResult", bound=Result)


def cluster(source: Any, options: Options) -> Result:
    """Find the groups in `source`."""
    return with_command(_run(source, options), source, options)


def with_command(result: AnyResult, source: Any, options: Options) -> AnyResult:
    """The result, with a command that names its source as the user did."""
    given = source if isinstance(source, list | tuple) else [source]
    if all(isinstance(each, str | Path) for each in given):
        return result.repeated_by(options.command([hide_password(str(each)) for each in given]))
    return result


def _run(source: Any, options: Options) -> Result:
    progress.advance("Reading the table")
    if (engine := choose_engine(source, options, options.pivots)) in STREAMING:
        from covey.jobs.streaming.cluster import cluster_streamed

        with thread_limit(options.threads), serial_blas:
            return cluster_streamed(source, older_model(options), replace(options, engine=engine))
    require(options.engine)
    table = read_table(in_memory(source), options)
    if options.method == "buddy":
        from covey.jobs.buddy import divide_by_weight

        with using(options.engine), thread_limit(options.threads), serial_blas:
            return divide_by_weight(table, options)
    return cluster_table(table, warn_of_shape(table, assign_roles(table, options)), options)


def cluster_table(
    table: Table, roles: Roles, options: Options, entity: str | None = None
) -> Result:
    """Find the groups in a table whose columns have their roles.

    Rows that share an `entity` resemble each other, so only one of them counts as evidence.
    """
    with using(options.engine), thread_limit(options.threads), serial_blas:
        older = older_model(options)
        roles, likeness = choose_likeness(table, roles, options)
        roles = usable_rows(table, roles)
        prepared = prepare(table, roles, recipe_of(options), options.seed, likeness)
        progress.advance("Searching for groups")
        searched, finding = search(prepared, options)
        progress.advance("Testing whether the groups are real")
        entities = None if entity is None else prepared.frame[entity].rank("dense").to_numpy()
        judgement = judge(
            searched.problem, finding, None if entities is None else entities[searched.numbers]
        )
        progress.advance("Describing the groups")
        return conclude(prepared, searched, finding, judgement, older, options)


def search(prepared: Prepared, options: Options) -> tuple[Searched, Finding]:
    """Pose the problem, and run the method on it."""
    rows, space = open_source(prepared.points, prepared.weights, options.engine), prepared.space
    return search_rows(rows, space, lambda numbers: prepared.frame[numbers], options)


def older_model(options: Options) -> Model | None:
    if options.align is None or isinstance(options.align, Model):
        return options.align
    return options.align.model if isinstance(options.align, Result) else Model.load(options.align)
