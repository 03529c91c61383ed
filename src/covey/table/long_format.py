"""Recognise a table that is not one row for each thing, and give the command that suits it."""

from collections.abc import Callable

import polars as pl

from covey.advice import Advice, Setting, is_on_shape
from covey.errors import CoveyError
from covey.table.command import Request
from covey.table.detectors.distance_matrix import find_distance_matrix
from covey.table.detectors.layout import Layout
from covey.table.detectors.long_table import find_long_table
from covey.table.detectors.purchase_log import find_purchase_log, find_sales_log
from covey.table.detectors.samples_in_columns import find_samples_in_columns
from covey.table.detectors.stacked_series import find_stacked_series
from covey.table.detectors.units import find_unit_key
from covey.table.messages import quoted
from covey.table.reshape import is_transposed
from covey.table.roles.uses import Roles
from covey.table.table import Table

SHAPE_ROWS = 20_000
"""How many of the first rows show a table's shape."""

FirstRows = Callable[[], pl.DataFrame]


def shape_advice(
    table: Table, roles: Roles, first_rows: FirstRows, request: Request
) -> list[Advice]:
    """Caveats with the right commands, if the table is not one row for each thing."""
    if table.pivot is not None:
        return []
    layout = Layout(table, roles.columns, first_rows)
    shape = find_distance_matrix(layout) or find_stacked_series(layout)
    if shape is None and not is_transposed(table):
        shape = find_samples_in_columns(layout)
    shape = shape or find_sales_log(layout) or find_long_table(layout) or find_purchase_log(layout)
    return shape.advice(table, request) if shape and not request.has(shape.options) else []


def shape_first(caveats: list[str]) -> list[str]:
    """The caveats, with any advice on the table's shape before the others."""
    return sorted(caveats, key=lambda caveat: not is_on_shape(caveat))


def require_one_unit(table: Table, roles: Roles, first_rows: FirstRows, request: Request) -> None:
    """Refuse a table whose shape puts several units into one column.

    An option that names the column of units shows that the user knows of them.
    """
    if table.pivot is not None or not any(map(is_on_shape, roles.caveats)):
        return
    layout = Layout(table, roles.columns, first_rows)
    shape = find_stacked_series(layout) or find_long_table(layout)
    if shape is None or shape.entity is None:
        return
    unit = find_unit_key(layout, shape.entity, shape.value)
    if unit is None or roles.columns[unit].reason.startswith("named by --"):
        return
    raise CoveyError(
        Advice(
            f"The rows of {table.name} are in different units, according to {quoted(unit)}, and "
            "cannot be compared. (",
            Setting.of(["--describe", unit]),
            " compares them regardless.) ",
            *shape.advice(table, request)[0].parts,
        )
    )
