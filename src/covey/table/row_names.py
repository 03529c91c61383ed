"""The cells that name rows or periods, as text."""

import polars as pl


def as_names(cells: pl.Series) -> pl.Series:
    """The cells as text. An id that is stored as a float, such as 14276.0, loses its ".0"."""
    texts = cells.cast(pl.String)
    return texts.str.strip_suffix(".0") if cells.dtype.is_float() else texts
