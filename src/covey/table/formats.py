"""How a column's text is written."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CellFormat:
    """How one column's text becomes values."""

    type: str
