"""Exact k-nearest neighbours, and the minimum spanning tree under mutual reachability."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.kernels.knn import nearest_of_other_colour
from covey.kernels.linkage import join_edges
from covey.kernels.tiles import in_unit_range

_BOX = 32
_BOXES_PER_TASK = 32


def join(edges: Ints, totals: Floats, roots: Ints | None = None) -> tuple[Ints, Floats]:
    """Union-find: join rows along the edges in turn, from the sets in `roots` or single rows.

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


class Neighbours:
    """The `count` nearest other rows of each row, nearest first, in `index` and `distance`.

    Distances are in an arbitrary unit, and exact to single precision.
    """

    def __init__(self, points: Floats, count: int) -> None:
        points = in_unit_range(points - points.mean(axis=0)).astype(np.float32)
        self._rows = _k_d_order(points)
        self._padding = self._rows < 0
        self._slots = np.argsort(self._rows)[-len(points) :]
        boxed = np.where(self._padding[:, None], np.nan, points[self._rows])
        boxed = boxed.reshape(-1, _BOX, points.shape[1]).transpose(0, 2, 1)
        self._bounds = np.stack([np.fmin.reduce(boxed, 2), np.fmax.reduce(boxed, 2)], axis=1).copy()
        self._boxes = np.nan_to_num(boxed).copy()
        nothing = np.zeros(len(points))
        limits = np.full((len(points), min(count, len(points) - 1)), np.inf)
        self.index, self._squared = self._search(np.arange(len(points)), nothing, nothing, limits)
        self.distance = np.sqrt(self._squared, dtype=np.float64)

    def spanning_tree(self, count: int) -> tuple[Ints, Floats]:
        """The edges and rising lengths of the minimum spanning tree under mutual reachability.

        No edge is shorter than either end's distance to its `count`-th neighbour. Each round joins
        every set of rows to its nearest other (Borůvka, 1926).
        """
        core_distances = self._squared[:, :count][:, -1]
        rows = np.arange(len(core_distances))
        # The last column remembers what the latest search found.
        known = np.c_[self.index, rows]
        squared = np.c_[
            np.maximum(
                self._squared, np.maximum(core_distances[:, None], core_distances[self.index])
            ),
            core_distances,
        ]
        least = self._squared[:, -1].copy()
        roots, open_rows, edges, lengths = rows, rows, [], []
        while (roots != roots[0]).any():
            foreign = roots[known[open_rows]] != roots[open_rows, None]
            edge_lengths = np.where(foreign, squared[open_rows], np.inf)
            choice = edge_lengths.argmin(axis=1)
            target, best = rows.copy(), np.full(len(rows), np.inf, np.float32)
            target[open_rows] = known[open_rows, choice]
            best[open_rows] = edge_lengths[np.arange(len(choice)), choice]
            # Only a row that might still beat the best edge out of its set is searched.
            limits = _least_in_set(best, roots)
            found, nearer = (
                part[:, 0] for part in self._search(roots, core_distances, least, limits[:, None])
            )
            better = nearer < limits
            target[better] = known[better, -1] = found[better]
            best[better] = squared[better, -1] = nearer[better]
            least = np.maximum(least, nearer)
            better[open_rows[foreign.any(axis=1)]] = True
            open_rows = np.flatnonzero(better)
            starts = np.flatnonzero(best == _least_in_set(best, roots))
            starts = starts[np.unique(roots[starts], return_index=True)[1]]
            proposed = np.c_[starts, target[starts]]
            roots, sides = join(proposed, np.zeros((len(rows), 1)), roots)
            taken = ~np.isnan(sides[:, 0, 0])
            edges.append(proposed[taken])
            lengths.append(best[starts[taken]])
        order = np.argsort(np.concatenate(lengths), kind="stable")
        return np.concatenate(edges)[order], np.sqrt(np.concatenate(lengths)[order], dtype=float)

    def _search(
        self, colours: Ints, core_distances: Floats, least: Floats, limits: Floats
    ) -> tuple[Ints, Floats]:
        """Each row's nearest rows of another colour, where they are nearer than its `limits`."""
        colours, core_distances, least, squared = (
            values.astype(np.float32)[self._rows]
            for values in (colours, core_distances, least, limits)
        )
        core_distances[self._padding] = least[self._padding] = np.inf
        found = np.zeros(squared.shape, np.intp)

        def search_boxes(first: int) -> None:
            stop = min(first + _BOXES_PER_TASK, len(self._boxes))
            scratch = np.empty(_BOX, np.intp), np.empty(_BOX, np.float32)
            arrays = self._boxes, self._bounds, colours, core_distances, least
            nearest_of_other_colour(*arrays, first, stop, found, squared, *scratch)

        parallel_map(search_boxes, range(0, len(self._boxes), _BOXES_PER_TASK))
        return self._rows[found[self._slots]], squared[self._slots]


def _least_in_set(values: Floats, roots: Ints) -> Floats:
    least = np.full(len(values), np.inf, values.dtype)
    np.minimum.at(least, roots, values)
    return least[roots]


def _k_d_order(points: Floats) -> Ints:
    """Row numbers in boxes of 32, by halving along the widest column. -1 marks padding."""
    depth = max(-(-len(points) // _BOX) - 1, 0).bit_length()
    size = -(-len(points) // 2**depth)
    # A few rows are listed twice, so that every half is even. The copies are struck out below.
    rows = np.arange(size * 2**depth) % len(points)
    order = np.arange(len(rows))[None]
    for _ in range(depth):
        sample = points[rows[order[:, :: -(-order.shape[1] // 16)]]]
        keys = points[rows[order], sample.var(axis=1).argmax(axis=1)[:, None]]
        halves = np.argpartition(keys, order.shape[1] // 2, axis=1)
        order = np.take_along_axis(order, halves, axis=1).reshape(2 * len(order), -1)
    order = np.where(order < len(points), order, -1)
    return np.pad(order, ((0, 0), (0, _BOX - size)), constant_values=-1).ravel()
