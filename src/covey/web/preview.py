"""The first rows of a table, as they were read."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

_ROWS = 5
_LONGEST_CELL = 80


def preview(frame: "pl.DataFrame") -> dict[str, Any]:
    """Each column's first cells as text. A blank is None."""
    columns = [
        {
            "name": column.name,
            "numeric": column.dtype.is_numeric(),
            "cells": [_text(cell) for cell in column],
        }
        for column in frame.head(_ROWS)
    ]
    return {"columns": columns}


def _text(cell: Any) -> str | None:
    if cell is None:
        return None
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    text = f"{cell:.12g}" if isinstance(cell, float) else str(cell)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"
