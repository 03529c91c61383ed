"""How a table was read, as plain data."""

from typing import Any

import polars as pl

from covey.table.decisions import all_decisions
from covey.table.roles.uses import Roles
from covey.table.table import Table


def inspection(
    table: Table, roles: Roles, clustered: int, set_aside: dict[int, str]
) -> dict[str, Any]:
    """Every decision about a table, with its reason. The result can be written as JSON."""
    label = table.original[roles.name_column] if roles.name_column else None
    return {
        "source": table.name,
        "rows": len(table.data),
        "rows_clustered": clustered,
        "name_column": roles.name_column,
        "weight_column": roles.weight_column,
        "columns": [_column(table, roles, column) for column in table.data],
        "rows_set_aside": [
            {
                "row": table.row_number(row),
                "name": None if label is None or label[row] is None else str(label[row]),
                "reason": reason,
            }
            for row, reason in sorted(set_aside.items())
        ],
        "decisions": [
            {"decision": text, "undo": undo, "columns": list(columns)}
            for text, undo, columns in all_decisions(table, roles, {})
        ],
        "notes": [*roles.without_private(table.notes), *roles.notes],
        "caveats": [*roles.without_private(table.caveats), *roles.caveats],
    }


def _column(table: Table, roles: Roles, column: pl.Series) -> dict[str, Any]:
    role, format = roles.columns[column.name], table.formats.get(column.name)
    examples = (
        column.drop_nulls().head(200).unique(maintain_order=True).head(0 if role.is_private else 3)
    )
    return {
        "name": column.name,
        "title": table.titles.get(column.name),
        "type": format.type if format else None,
        "role": role.kind,
        "use": role.use,
        "reason": role.reason,
        "missing": column.null_count(),
        "examples": [f"{v:.6g}" if isinstance(v, float) else str(v)[:80] for v in examples],
    }
