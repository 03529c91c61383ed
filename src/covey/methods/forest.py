"""Trees over rows, held as lists of edges."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.merging import join_edges


def join(edges: Ints, totals: Floats, roots: Ints | None = None) -> tuple[Ints, Floats]:
    """Join rows along the edges in turn, starting from the sets in `roots` or from single rows.

    Returns each row's root, and for each edge the summed `totals` (rows by anything) of the two
    sets that it joined: NaN if they were one already.
    """
    parents = np.arange(len(totals)) if roots is None else np.array(roots, np.intp)
    sides = np.full((len(edges), 2, totals.shape[1]), np.nan)
    join_edges(
        np.array(edges, np.intp, order="C"), parents, np.array(totals, float, order="C"), sides
    )
    return parents, sides


def components(edges: Ints, n_rows: int) -> Ints:
    """Labels from 0 for the sets of rows that the edges connect."""
    roots, _ = join(edges, np.empty((n_rows, 0)))
    return (np.cumsum(roots == np.arange(n_rows)) - 1)[roots]
