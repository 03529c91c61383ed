"""Recognise a square table of distances or similarities between its own rows."""

import numpy as np
import polars as pl

from covey.table.detectors.layout import Layout, Shape

_FEWEST_ROWS = 5
_CHECKED = 300


def find_distance_matrix(layout: Layout) -> Shape | None:
    """Advise --distance precomputed or, for similarities, comparing the rows' whole profiles."""
    data = layout.table.data
    # The last column of a triangle may be empty, and the first column may number the rows.
    names = [n for n in data.columns if data[n].dtype.is_numeric() or not data[n].count()]
    if len(data) < _FEWEST_ROWS or len(names) - len(data) not in (0, 1):
        return None
    square = data[names[-len(data) :][:_CHECKED]].head(_CHECKED).cast(pl.Float64).to_numpy()
    off = ~np.eye(len(square), dtype=bool)
    mirrored = np.where(np.isnan(square), square.T, square)
    known, diagonal = off & ~np.isnan(mirrored), np.nan_to_num(np.diag(square))
    if np.ptp(diagonal) > 1e-6 or known.sum() < 0.9 * off.sum() or not np.ptp(mirrored[known]):
        return None
    if np.isclose(mirrored, mirrored.T, rtol=0.05)[known].mean() < 0.9:
        return None
    if diagonal[0] > mirrored[known].min() and diagonal[0] < mirrored[known].max():
        return None
    what = "distances" if diagonal[0] <= mirrored[known].min() else "similarities"
    opening = (
        f"like a matrix of {what} between its rows, but Covey took each column for a measurement."
    )
    if what == "distances":
        options = ["--method", "ward", "--distance", "precomputed"]
        return Shape(f"{opening} Group the rows by those distances", options)
    first = "fill in its empty half, and " if np.isnan(square).mean() > 0.3 else ""
    return Shape(
        f"{opening} Subtract them from their highest value, and --distance precomputed takes them. "
        f"Or {first}group rows whose similarities to all the others are alike",
        ["--method", "medoids", "--distance", "correlation"],
    )
