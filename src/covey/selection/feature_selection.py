"""Which columns can take part in groups.

Groups show in a column in one of two ways: it has a valley of its own, or it depends on another
column. One that does neither only blurs the distances between rows.
"""

import functools

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.selection.base import SearchInput
from covey.selection.column_scores import feature_blocks, smooth_scores
from covey.selection.separation import lower_rim, steadied

_NOISE = "is unrelated to every other column, and has no gaps of its own"
_UNRELATED = (
    "is unrelated to the numeric columns, so it would only split the rows by its own values"
)

# With fewer rows a real relation goes unseen too often.
_FEWEST_ROWS = 50
# A relation too faint to show in this many rows forms no groups.
_MOST_ROWS = 5000
# Up to this many quantities are all kept: there is little to gain and a whole axis to lose.
_FEW_QUANTITIES = 3
_ORDERS = 4
_MOST_TERMS = 4000
# The chance that one kind of test keeps any of a table's columns of pure noise.
_RISK = 0.02
# Among quantities, a category must share this much of its variance with one of them.
_LEAST_SHARED = 0.04
# Standard errors by which one of some eighty bins must fall short.
_SURE = 3.9


def uninformative_columns(data: SearchInput) -> dict[str, str]:
    """The source columns to leave out, each with the reason. It never names them all."""
    blocks = feature_blocks(data.features)
    if data.keep_columns or len(blocks) < 2:
        return {}
    heads = [data.features[block[0]] for block in blocks]
    numeric = np.array([head.kind not in ("category", "yes/no") for head in heads])
    some = data.points[:: -(-len(data.points) // _MOST_ROWS)]
    trend, shared, related = _relations(some, blocks)
    noise = ~related.any(axis=1) & ~_widely_related(trend, len(some))
    noise &= [head.kind != "text" for head in heads]
    if numeric.sum() <= _FEW_QUANTITIES:
        noise &= ~numeric
    for position in np.flatnonzero(noise & numeric):
        noise[position] = not _has_valley(data, blocks[position][0])
    if noise.all() or len(data.points) < _FEWEST_ROWS:
        noise[:] = False
    # Noise does not count towards making a table mostly numeric.
    quantities = numeric & ~noise
    stray = ~numeric & ~(related & (shared >= _LEAST_SHARED))[:, quantities].any(axis=1)
    stray &= quantities.sum() > (~numeric & ~noise).sum()
    reasons = {heads[position].source: _NOISE for position in np.flatnonzero(noise)}
    reasons |= {heads[position].source: _UNRELATED for position in np.flatnonzero(stray)}
    needed = {heads[position].source for position in np.flatnonzero(~(noise | stray))}
    return {source: reason for source, reason in reasons.items() if source not in needed}


def _relations(points: Floats, blocks: list[list[int]]) -> tuple[Floats, Floats, Bools]:
    """For each two columns: their squared trend, their shared variance, and if they are related.

    Under independence the correlations between their orthonormal terms are normal with variance
    1/n. The first terms test for a trend, and all together for any smooth pattern, as in Kallenberg
    and Ledwina, "Data-driven rank tests for independence" (1999).
    """
    orders = max(1, min(_ORDERS, _MOST_TERMS // len(blocks)))
    columns = np.ascontiguousarray(points.T)
    terms = [_terms(columns[block], orders) for block in blocks]
    counts = np.array([len(term) for term in terms])
    starts = np.cumsum(counts) - counts
    stacked = np.vstack(terms, dtype=np.float32)
    squares = np.square(stacked @ stacked.T)
    whole = _sum_runs(_sum_runs(squares, starts, counts).T.copy(), starts, counts)
    trend = squares[np.ix_(starts, starts)]
    bar = _normal_quantile(2 * _RISK / len(blocks) ** 2)
    freedom = np.outer(counts, counts)
    related = whole > _chi_squared(bar, freedom) / len(points)
    related |= trend > _chi_squared(bar, np.ones(1)) / len(points)
    np.fill_diagonal(related, False)
    np.fill_diagonal(trend, 0.0)
    return trend, whole - freedom / len(points), related


def _sum_runs(rows: Floats, starts: Ints, counts: Ints) -> Floats:
    """As `np.add.reduceat`, which is slow over many short runs."""
    sums = rows[starts]
    for step in range(1, counts.max()):
        longer = np.flatnonzero(counts > step)
        sums[longer] += rows[starts[longer] + step]
    return sums


def _widely_related(trend: Floats, n_rows: int) -> Bools:
    """Columns with many relations, each too faint to count by itself."""
    others = np.array([len(trend) - 1])
    # Related columns err together, which widens the sum's spread (Satterthwaite, 1946).
    spread = 1 + np.maximum(trend.sum() / len(trend) - others / n_rows, 0)
    total = np.maximum(trend.sum(axis=1) * n_rows, 0)
    return total / spread > _chi_squared(_normal_quantile(_RISK / len(trend)), others / spread)


def _terms(features: Floats, orders: int) -> Floats:
    """Orthonormal functions of a column, one to a row: polynomials in rank, or its indicators."""
    if len(features) > 1:
        return _orthonormal(features.T)
    _, level, counts = np.unique(features[0], return_inverse=True, return_counts=True)
    if len(counts) == len(level):
        return _untied_terms(len(level), orders).take(level, axis=1)
    return _orthonormal(_powers_of_rank(counts, orders)[level])


@functools.lru_cache(maxsize=1)
def _untied_terms(n_rows: int, orders: int) -> Floats:
    """Columns without ties all have the same terms, in another order."""
    return _orthonormal(_powers_of_rank(np.ones(n_rows, int), orders))


def _powers_of_rank(counts: Ints, orders: int) -> Floats:
    middles = (2 * np.cumsum(counts) - counts) / counts.sum() - 1
    return np.vander(middles, min(orders, len(counts) - 1) + 1, increasing=True)[:, 1:]


def _orthonormal(values: Floats) -> Floats:
    basis, triangle = np.linalg.qr(values - values.mean(axis=0))
    terms = basis.T[np.abs(triangle.diagonal()) > 1e-8]
    return terms if len(terms) else np.zeros((1, len(values)))


def _chi_squared(normal: float, freedom: Floats | Ints) -> Floats:
    """The chi-squared statistic that is as rare as a normal one (Wilson and Hilferty, 1931)."""
    variance = 2 / (9 * freedom)
    root = 1 - variance + normal * np.sqrt(variance)
    return freedom * root * root * root


def _normal_quantile(tail: float) -> float:
    from statistics import NormalDist

    return -NormalDist().inv_cdf(tail)


def _has_valley(data: SearchInput, feature: int) -> bool:
    """Whether some bin of the column's histogram falls well short of a bin on each side."""
    values = data.points[:, [feature]]
    if data.missing is not None and not data.missing[:, feature].all():
        values = values[~data.missing[:, feature]]
    random = np.random.default_rng(data.seed)
    values = smooth_scores(values, None, np.ones(len(values)), random)[:, 0]
    for bins in (5, 8, 13, 21, 34):
        heights = steadied(np.histogram(values, bins)[0])
        rim = lower_rim(heights)
        if ((rim - heights > _SURE) & (heights < 0.82 * rim)).any():
            return True
    return False
