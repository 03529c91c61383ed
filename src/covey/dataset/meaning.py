"""Run the detectors on a dataset, and apply what they find."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl

from covey.dataset.base import RowSubset
from covey.table.cell_format import CellFormat
from covey.table.cycles import PERIODS
from covey.table.detectors.bands import find_bands
from covey.table.detectors.base import Columns, Detection, Detector
from covey.table.detectors.circular import find_circular
from covey.table.detectors.missing_codes import find_missing_codes
from covey.table.detectors.multi_select import find_multi_select
from covey.table.detectors.paradata import find_paradata
from covey.table.detectors.positions import find_positions
from covey.table.detectors.record_keeping import find_record_keeping
from covey.table.parse import apply_format
from covey.table.read_options import RoleOptions
from covey.table.roles.kinds import Role
from covey.table.roles.uses import Roles
from covey.table.table import Decision, Table
from covey.table.ticked_options import MULTI_SELECT

DETECTORS: tuple[Detector, ...] = (
    find_missing_codes,
    find_multi_select,
    find_paradata,
    find_record_keeping,
    find_bands,
    find_positions,
    find_circular,
)
"""In the order in which they run. Those that find missing values come first."""


def detect(
    rows: RowSubset,
    assign: Callable[[RowSubset], tuple[Table, Roles]],
    fixed: frozenset[str],
    options: RoleOptions,
) -> tuple[RowSubset, Roles, Table]:
    """The rows, roles and sample after every detector. `assign` gives a sample and its roles."""
    (sample, roles), decisions = assign(rows), []
    for detector in DETECTORS:
        found = list(detector(Columns(sample, roles.columns, fixed, options)))
        decisions += [each.decision for each in found]
        if any(each.missing for each in found):
            rows = _with_missing(rows, found)
            sample, roles = assign(rows)
        changed = {name: role for each in found for name, role in each.roles.items()}
        roles = replace(roles, columns=roles.columns | changed)
    if (label := roles.name_column) and roles.columns[label].kind in (*PERIODS, MULTI_SELECT):
        roles = replace(roles, name_column=None)
    return rows, replace(roles, decisions=decisions), sample


def without_codes(
    lines: RowSubset, sample: Table, values: list[str]
) -> tuple[RowSubset, list[Decision]]:
    """A long table's lines with the codes for no answer blank, before `values` are combined."""
    roles = dict.fromkeys(values, Role("quantity", "cluster", "holds a long table's values"))
    found = list(find_missing_codes(Columns(sample, roles, frozenset(), RoleOptions())))
    return _with_missing(lines, found) if found else lines, [each.decision for each in found]


def _with_missing(rows: RowSubset, found: list[Detection]) -> RowSubset:
    """The rows with the codes blank. The formats record them, for new rows to be read alike."""
    missing: dict[str, list[str]] = {}
    for name, codes in (pair for each in found for pair in each.missing.items()):
        missing.setdefault(name, []).extend(codes)
    table = rows.dataset.schema_sample
    formats = {
        name: replace(table.formats[name], missing=[*table.formats[name].missing, *codes])
        for name, codes in missing.items()
    }
    dataset = replace(rows.dataset, schema_sample=replace(table, formats=table.formats | formats))
    return replace(
        rows, dataset=dataset.transformed("Blanking codes", partial(with_formats, formats))
    )


def with_formats(formats: dict[str, CellFormat], frame: pl.DataFrame) -> pl.DataFrame:
    """The rows with these columns typed again."""
    return frame.with_columns(apply_format(frame[name], format) for name, format in formats.items())
