"""What a job would do with a table, found by its own first steps and without a search."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from covey.dataset.base import Dataset, RowSubset
from covey.dataset.opening import open_dataset
from covey.dataset.row_filter import select_rows, with_shape_advice
from covey.errors import CoveyError
from covey.pipeline.dispatch import pipeline_for
from covey.pipeline.options import InspectOptions, Options
from covey.pipeline.regions import join_regions
from covey.preprocessing.fitting import FeatureSpec
from covey.table.inspection import inspection
from covey.table.long_format import shape_first
from covey.table.roles.uses import Roles

KINDS = ("quantity", "ordered", "category")
WISHES = ("use", "describe", "ignore", *KINDS)
"""The options that `with_wishes` takes."""

Wishes = Mapping[str, Sequence[str]]


class Plan(NamedTuple):
    """A table as a job reads it, and what the job makes of each column."""

    frame: pl.DataFrame
    inspection: dict[str, Any]
    parts: list[str]
    """The columns of the mix, trend or pattern by which rows are compared."""


class _Inspector:
    """The first steps of a pipeline, for options that belong to no job."""

    def __init__(self, options: InspectOptions) -> None:
        self.options = options

    def open(self, source: Any) -> AbstractContextManager[Dataset]:
        return open_dataset(source, self.options)

    def select(self, dataset: Dataset) -> tuple[RowSubset, Roles, FeatureSpec]:
        rows, roles, sample = select_rows(dataset, self.options)
        return rows, with_shape_advice(rows, roles, sample), FeatureSpec()


def _pipeline(options: Options | InspectOptions) -> Any:
    return _Inspector(options) if isinstance(options, InspectOptions) else pipeline_for(options)


def _select(pipeline: Any, dataset: Dataset) -> tuple[RowSubset, Roles, FeatureSpec]:
    rows, roles, spec = pipeline.select(dataset)
    if isinstance(pipeline.options, Options):
        roles, _ = join_regions(rows, roles, pipeline.options)
    return rows, roles, spec


def plan(source: Any, options: Options | InspectOptions) -> Plan:
    """Like `covey.inspect`, but with the roles that the method, a mix or tracking would give."""
    pipeline = _pipeline(options)
    with pipeline.open(source) as dataset:
        rows, roles, spec = _select(pipeline, dataset)
        table = rows.dataset.schema_sample
        found = inspection(table, roles, rows.height, rows.set_aside)
        found["caveats"] = shape_first(found["caveats"])
        parts = [name for by, names in spec.shapes if by != "embedding" for name in names]
        return Plan(dataset.schema_sample.data, found, parts)


def with_wishes(
    open_source: Callable[[], Any], options: Options | InspectOptions, wishes: Wishes
) -> dict[str, list[str]]:
    """The options that change what the user said of some columns, and nothing else.

    A wish differs from the option of its name. "use" adds to the columns that form the clusters.
    A kind leaves a column's use as it was. A column that the table lacks is passed over.
    """
    if not any(wishes.values()):
        return {}
    pipeline = _pipeline(options)
    with pipeline.open(open_source()) as dataset:
        taken = {getattr(options, name, None) for name in ("id", "weight", "time")}
        free = set(dataset.schema_sample.data.columns) - taken
        chosen = {wish: [n for n in wishes.get(wish, ()) if n in free] for wish in WISHES}
        if any(chosen[wish] for wish in ("use", *KINDS)):
            pipeline.options = replace(
                options, describe=chosen["describe"], ignore=chosen["ignore"]
            )
            try:
                roles = _select(pipeline, dataset)[1]
            except CoveyError:  # The other wishes may mend that.
                roles = select_rows(dataset, pipeline.options)[1]
            chosen = _keeping_uses(chosen, roles)
    return {wish: names for wish, names in chosen.items() if names}


def _keeping_uses(chosen: dict[str, list[str]], roles: Roles) -> dict[str, list[str]]:
    uses = {name: role.use for name, role in roles.columns.items()}
    for wish, use in (("describe", "describe"), ("ignore", "ignore"), ("use", "cluster")):
        uses |= dict.fromkeys(chosen[wish], use)
    # Naming a column in --ignore would also keep it from naming the rows.
    kinds = {kind: [name for name in chosen[kind] if uses[name] != "ignore"] for kind in KINDS}
    retyped = [name for names in kinds.values() for name in names if uses[name] == "describe"]
    return kinds | {
        "use": [name for name, use in uses.items() if use == "cluster"] if chosen["use"] else [],
        "describe": list(dict.fromkeys([*chosen["describe"], *retyped])),
        "ignore": chosen["ignore"],
    }
