"""k-means on the rows of a CSR matrix, given as its `data`, `indices` and `indptr`.

A `table` is columns by clusters, so that a stored value meets every centre in one run of memory.
"""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline, kernel
from covey.kernels.simd import prefetch

_AHEAD = 12


@inline
def _multiply(
    data: Floats, indices: Ints, start: int, stop: int, table: Floats, dots: Floats
) -> None:
    """The products of one row with every centre."""
    k, last = table.shape[1], len(indices) - 1
    for c in range(k):
        dots[c] = 0.0
    for at in range(start, stop - 3, 4):
        for step in range(4):
            ahead = np.intp(indices[np.uintp(min(at + step + _AHEAD, last))]) * k
            for line in range(0, min(k + 7, 32), 8):
                prefetch(table, ahead + min(line, k - 1))
        four = np.uintp(at), np.uintp(at + 1), np.uintp(at + 2), np.uintp(at + 3)
        u, v, w, x = data[four[0]], data[four[1]], data[four[2]], data[four[3]]
        of_u, of_v = table[np.uintp(indices[four[0]])], table[np.uintp(indices[four[1]])]
        of_w, of_x = table[np.uintp(indices[four[2]])], table[np.uintp(indices[four[3]])]
        for c in range(k):
            dots[c] += u * of_u[c] + v * of_v[c] + w * of_w[c] + x * of_x[c]
    for at in range(stop - (stop - start) % 4, stop):
        value, of_value = data[at], table[np.uintp(indices[at])]
        for c in range(k):
            dots[c] += value * of_value[c]


@kernel
def find_nearest(
    data: Floats,
    indices: Ints,
    indptr: Ints,
    table: Floats,
    scales: Floats,
    lengths: Floats,
    labels: Ints,
    scores: Floats,
    dots: Floats,
) -> None:
    """Each row's nearest centre, and its two least squared distances less its own squared length.

    Centre c is `table[:, c] * scales[c]`, of squared length `lengths[c]`. `dots` is scratch.
    """
    for i in range(len(labels)):
        _multiply(data, indices, indptr[i], indptr[i + 1], table, dots)
        label, least, second = 0, np.inf, np.inf
        for c in range(len(dots)):
            score = lengths[c] - 2.0 * scales[c] * dots[c]
            second = min(second, max(score, least))
            if score < least:
                label, least = c, score
        labels[i], scores[i, 0], scores[i, 1] = label, least, second


@kernel
def add_rows(
    data: Floats,
    indices: Ints,
    indptr: Ints,
    labels: Ints,
    amounts: Floats,
    cells: Floats,
    strides: tuple[int, int],
    growth: Floats,
) -> None:
    """Add each row, times its amount, to its cluster's vector, whose squared length grows so much.

    `cells` is flat, with these `strides` from one column and from one cluster to the next.
    """
    for i in range(len(labels)):
        first, grown = labels[i] * strides[1], 0.0
        for at in range(indptr[i], indptr[i + 1]):
            cell, added = np.uintp(first + indices[at] * strides[0]), amounts[i] * data[at]
            grown += added * (2.0 * cells[cell] + added)
            cells[cell] += added
        growth[labels[i]] += grown


@kernel
def move_sparse_rows(
    data: Floats,
    indices: Ints,
    indptr: Ints,
    row_lengths: Floats,
    weights: Floats,
    labels: Ints,
    table: Floats,
    lengths: Floats,
    sizes: Floats,
    dots: Floats,
) -> float:
    """Move each row in turn to the cluster where it adds least inertia. Returns the inertia saved.

    `table` holds the clusters' weighted sums, of these squared `lengths`. `dots` is scratch.
    """
    gain = 0.0
    for i in range(len(labels)):
        own, weight, length = labels[i], weights[i], row_lengths[i]
        if weight <= 0.0 or sizes[own] - weight <= 1e-9 * sizes[own]:
            continue
        _multiply(data, indices, indptr[i], indptr[i + 1], table, dots)
        best, cost, saving = own, np.inf, 0.0
        for c in range(len(dots)):
            scaled = length * sizes[c] - 2.0 * dots[c] + lengths[c] / max(sizes[c], 1e-300)
            if c == own:
                saving = scaled / (sizes[c] - weight)
            elif scaled < cost * (sizes[c] + weight):
                best, cost = c, scaled / (sizes[c] + weight)
        if cost >= saving - 1e-12 * (saving + length):
            continue
        for at in range(indptr[i], indptr[i + 1]):
            sums = table[np.uintp(indices[at])]
            sums[own] -= weight * data[at]
            sums[best] += weight * data[at]
        for side, signed in ((np.intp(own), -weight), (np.intp(best), weight)):
            lengths[side] += signed * (2.0 * dots[side] + signed * length)
            sizes[side] += signed
        labels[i] = best
        gain += weight * (saving - cost)
    return gain
