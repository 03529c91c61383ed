"""Search one tile's nearest centres in low precision, with a bound on the error."""

import math

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.compile import inline
from covey.kernels.int16_pairs import add_products, as_floats
from covey.kernels.kmeans_packing import SPAN, TINY
from covey.kernels.simd import (
    LANES,
    MANY_REGISTERS,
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

Four = tuple[np.uintp, np.uintp, np.uintp, np.uintp]
Scores = tuple[Vector, Vector, Vector, Vector]


@inline
def four_from(order: Ints, first: int) -> Four:
    """The four numbers from `first`."""
    a, b = np.uintp(order[np.uintp(first)]), np.uintp(order[np.uintp(first + 1)])
    return a, b, np.uintp(order[np.uintp(first + 2)]), np.uintp(order[np.uintp(first + 3)])


@inline
def _score_floats(tile: Floats, factors: Floats, terms: Floats, four: Four) -> Scores:
    """Score four centres: the squared distance, less the row's own squared length."""
    a, b, c, d = four
    to_a, to_b = splat(tile, terms[0, a]), splat(tile, terms[0, b])
    to_c, to_d = splat(tile, terms[0, c]), splat(tile, terms[0, d])
    for j in range(max(tile.shape[0], 1)):
        column = load(tile, j * LANES)
        to_a = to_a + column * splat(tile, factors[a, j])
        to_b = to_b + column * splat(tile, factors[b, j])
        to_c = to_c + column * splat(tile, factors[c, j])
        to_d = to_d + column * splat(tile, factors[d, j])
    return to_a, to_b, to_c, to_d


@inline
def quantising_margin(width: int) -> float:
    """A quantised dot product is off by less than this."""
    return 1.01 * SPAN * math.sqrt(width)


@inline
def _add_column(sums: Scores, tile: Floats, factors: Floats, four: Four, j: int) -> Scores:
    column = load(tile, j * LANES)
    return (
        add_products(sums[0], column, splat(tile, factors[four[0], np.uintp(j)])),
        add_products(sums[1], column, splat(tile, factors[four[1], np.uintp(j)])),
        add_products(sums[2], column, splat(tile, factors[four[2], np.uintp(j)])),
        add_products(sums[3], column, splat(tile, factors[four[3], np.uintp(j)])),
    )


@inline
def _as_score(total: Vector, size: Vector, terms: Floats, c: np.uintp) -> Vector:
    return as_floats(total) * (size * splat(size, terms[1, c])) + splat(size, terms[0, c])


@inline
def score_quantised(
    tile: Floats, size: Vector, margin: Vector, factors: Floats, terms: Floats, four: Four
) -> Scores:
    """As `_score_floats`, for a quantised tile whose rows have the length `size`.

    With the `quantising_margin` no score is too high, and none too low by more than twice that.
    """
    zero = splat(margin, 0)
    even, odd = (margin, margin, margin, margin), (zero, zero, zero, zero)
    # Each product waits for the one before it in its sum, so eight sums go faster than four.
    pairs = tile.shape[0] // 2 if MANY_REGISTERS else 0
    for pair in range(pairs):
        even = _add_column(even, tile, factors, four, 2 * pair)
        odd = _add_column(odd, tile, factors, four, 2 * pair + 1)
    for j in range(2 * pairs, tile.shape[0]):
        even = _add_column(even, tile, factors, four, j)
    return (
        _as_score(even[0] + odd[0], size, terms, four[0]),
        _as_score(even[1] + odd[1], size, terms, four[1]),
        _as_score(even[2] + odd[2], size, terms, four[2]),
        _as_score(even[3] + odd[3], size, terms, four[3]),
    )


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
    """Try the first `count` centres in `order`, which is padded to a multiple of 4 with far ones.

    Returns each lane's label; bounds on its squared distance to that centre and to any other; and
    the factor and the term that turn any score into such a lower bound. `coming` is an address,
    and how many bytes from there on to prefetch with each four centres.
    """
    # Rounding error grows with (|row| + |centre|)^2, which is under 8 |row|^2 + 2 distance^2.
    unit = 6e-8 * (4.0 + math.sqrt(width))
    error = length * splat(terms, 8.0 * unit) + splat(terms, TINY)
    over, under = splat(terms, 1 + 2 * unit), splat(terms, 1 - 2 * unit)
    margin = quantising_margin(width)
    size = sqrt(length + splat(terms, TINY)) if quantised else length

    label = splat(order, order[0])
    best = second = splat(scores, FAR)
    for first in range(0, count, 4):
        start = coming[0] + coming[1] * (first // 4)
        for line in range(start, start + coming[1], 64):
            prefetch_address(line)
        four = four_from(order, first)
        if quantised:
            found = score_quantised(tile, size, splat(order, margin), factors, terms, four)
        else:
            found = _score_floats(tile, factors, terms, four)
        for step in range(4):
            score = found[step]
            store(scores, (first + step) * LANES, score)
            label = where_less(score, best, splat(order, four[step]), label)
            best, second = minimum(score, best), minimum(maximum(best, score), second)

    if quantised:
        best = best + size * splat(terms, -2.0 * margin) * gather(terms[1], label)
    most = where_less(
        length, splat(terms, FAR), (best + length) * over + error, splat(terms, np.inf)
    )
    least = maximum((second + length) * under - error, splat(terms, 0.0))
    return label, most, least, under, length * under - error
