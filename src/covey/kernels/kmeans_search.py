"""Search one tile's nearest centres in low precision, with a bound on the error."""

import math

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline
from covey.kernels.int16_pairs import add_products, as_floats
from covey.kernels.kmeans_packing import SPAN, TINY
from covey.kernels.simd import (
    LANES,
    Vector,
    gather,
    load,
    maximum,
    minimum,
    prefetch_address,
    splat,
    sqrt,
    store,
    where_less,
)

FAR = 1e30
"""Squared lengths past this could overflow float32."""


@inline
def _four_from(order: Ints, first: int) -> tuple[np.uintp, np.uintp, np.uintp, np.uintp]:
    a, b = np.uintp(order[np.uintp(first)]), np.uintp(order[np.uintp(first + 1)])
    return a, b, np.uintp(order[np.uintp(first + 2)]), np.uintp(order[np.uintp(first + 3)])


@inline
def _score_floats(
    tile: Floats, factors: Floats, terms: Floats, order: Ints, first: int, scores: Floats
) -> None:
    """Score the four centres from `first` in `order`: the squared distance, less the row's own
    squared length.
    """
    a, b, c, d = _four_from(order, first)
    to_a, to_b = splat(tile, terms[0, a]), splat(tile, terms[0, b])
    to_c, to_d = splat(tile, terms[0, c]), splat(tile, terms[0, d])
    for j in range(max(tile.shape[0], 1)):
        column = load(tile, j * LANES)
        to_a = to_a + column * splat(tile, factors[a, j])
        to_b = to_b + column * splat(tile, factors[b, j])
        to_c = to_c + column * splat(tile, factors[c, j])
        to_d = to_d + column * splat(tile, factors[d, j])
    for step, score in enumerate((to_a, to_b, to_c, to_d)):
        store(scores, (first + step) * LANES, score)


@inline
def _score_quantised(
    tile: Floats,
    size: Vector,
    margin: float,
    factors: Floats,
    terms: Floats,
    order: Ints,
    first: int,
    scores: Floats,
) -> None:
    """As `_score_floats`, for a quantised tile whose rows have the length `size`."""
    a, b, c, d = four = _four_from(order, first)
    to_a = to_b = to_c = to_d = splat(order, margin)
    for j in range(max(tile.shape[0], 1)):
        column = load(tile, j * LANES)
        to_a = add_products(to_a, column, splat(tile, factors[a, j]))
        to_b = add_products(to_b, column, splat(tile, factors[b, j]))
        to_c = add_products(to_c, column, splat(tile, factors[c, j]))
        to_d = add_products(to_d, column, splat(tile, factors[d, j]))
    for step, total in enumerate((to_a, to_b, to_c, to_d)):
        product = as_floats(total) * (size * splat(tile, terms[1, four[step]]))
        store(scores, (first + step) * LANES, product + splat(tile, terms[0, four[step]]))


@inline
def _rank(scores: Floats, order: Ints, count: int) -> tuple[Vector, Vector, Vector]:
    """In each lane: the centre with the lowest score, that score, and the second lowest."""
    label = splat(order, order[0])
    best = second = splat(scores, FAR)
    for position in range(count):
        score = load(scores, position * LANES)
        label = where_less(score, best, splat(order, order[position]), label)
        best, second = minimum(score, best), minimum(maximum(best, score), second)
    return label, best, second


@inline
def search_tile(
    tile: Floats,
    quantised: bool,
    length: Vector,
    width: int,
    factors: Floats,
    terms: Floats,
    order: Ints,
    count: int,
    scores: Floats,
    coming: tuple[int, int],
) -> tuple[Vector, Vector, Vector, Vector, Vector]:
    """Try the first `count` centres in `order`, which goes on to a multiple of 4.

    Returns each lane's label; bounds on its squared distance to that centre and to any other; and
    the factor and the term that turn any score into such a lower bound. `coming` is an address,
    and how many bytes from there on to prefetch with each four centres.
    """
    # Rounding error grows with (|row| + |centre|)^2, which is under 8 |row|^2 + 2 distance^2.
    unit = 6e-8 * (4.0 + math.sqrt(width))
    error = length * splat(terms, 8.0 * unit) + splat(terms, TINY)
    over, under = splat(terms, 1 + 2 * unit), splat(terms, 1 - 2 * unit)
    # A quantised dot product is off by less than this margin. With it, no score is too high, and
    # none too low by more than twice the margin, in the same unit.
    margin = 1.01 * SPAN * math.sqrt(width)
    size = sqrt(length + splat(terms, TINY)) if quantised else length

    for first in range(0, count, 4):
        start = coming[0] + coming[1] * (first // 4)
        for line in range(start, start + coming[1], 64):
            prefetch_address(line)
        if quantised:
            _score_quantised(tile, size, margin, factors, terms, order, first, scores)
        else:
            _score_floats(tile, factors, terms, order, first, scores)

    label, best, second = _rank(scores, order, count)
    if quantised:
        best = best + size * splat(terms, -2.0 * margin) * gather(terms[1], label)
    most = where_less(
        length, splat(terms, FAR), (best + length) * over + error, splat(terms, np.inf)
    )
    least = maximum((second + length) * under - error, splat(terms, 0.0))
    return label, most, least, under, length * under - error
