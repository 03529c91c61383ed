"""Feature selection: find the columns that carry no cluster structure.

Clusters show in a column in one of two ways: it has a valley of its own, or it depends on another
column. One that does neither only blurs the distances between rows.
"""

import functools

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.selection.base import SearchInput
from covey.selection.column_scores import feature_blocks, smooth_scores
from covey.selection.separation import anscombe, lower_peak

_NOISE = "is unrelated to every other column, and has no gaps of its own"
_UNRELATED = (
    "is unrelated to the numeric columns, so it would only split the rows by its own values"
)

# With fewer rows a real relation goes unseen too often.
_MIN_ROWS = 50
# A relation too faint to show in this many rows forms no clusters.
_MAX_ROWS = 5000
# Up to this many quantities are all kept: there is little to gain and a whole axis to lose.
_FEW_QUANTITIES = 3
_MAX_DEGREE = 4
_MAX_TERMS = 4000
# The chance that one kind of test keeps any of a table's columns of pure noise.
_FALSE_POSITIVE_RATE = 0.02
# Among quantities, a category must share this much of its variance with one of them.
_MIN_SHARED = 0.04
# Standard errors by which one of some eighty bins must fall short.
_Z_SCORE = 3.9


def uninformative_columns(data: SearchInput) -> dict[str, str]:
    """The source columns to leave out, each with the reason. At least one column is kept."""
    if data.noise_columns is not None:
        return data.noise_columns
    blocks = feature_blocks(data.features)
    if data.keep_columns or len(blocks) < 2:
        return {}
    firsts = [data.features[block[0]] for block in blocks]
    numeric = np.array([first.kind not in ("category", "yes/no") for first in firsts])
    sample = data.points[:: -(-len(data.points) // _MAX_ROWS)]
    trend, shared, related = _relations(sample, blocks)
    noise = ~related.any(axis=1) & ~_widely_related(trend, len(sample))
    noise &= [first.kind != "text" for first in firsts]
    if numeric.sum() <= _FEW_QUANTITIES:
        noise &= ~numeric
    for position in np.flatnonzero(noise & numeric):
        noise[position] = not _has_valley(data, blocks[position][0])
    if noise.all() or len(data.points) < _MIN_ROWS:
        noise[:] = False
    # Noise does not count towards making a table mostly numeric.
    quantities = numeric & ~noise
    unrelated = ~numeric & ~(related & (shared >= _MIN_SHARED))[:, quantities].any(axis=1)
    unrelated &= quantities.sum() > (~numeric & ~noise).sum()
    reasons = {firsts[position].source: _NOISE for position in np.flatnonzero(noise)}
    reasons |= {firsts[position].source: _UNRELATED for position in np.flatnonzero(unrelated)}
    needed = {firsts[position].source for position in np.flatnonzero(~(noise | unrelated))}
    needed |= {first.partner for first in firsts if first.partner and first.source in needed}
    return {source: reason for source, reason in reasons.items() if source not in needed}


def _relations(points: Floats, blocks: list[list[int]]) -> tuple[Floats, Floats, Bools]:
    """For each two columns: their squared trend, their shared variance, and if they are related.

    Under independence the correlations between their orthonormal terms are normal with variance
    1/n. The first terms test for a trend, and all together for any smooth pattern, as in Kallenberg
    and Ledwina, "Data-driven rank tests for independence" (1999).
    """
    degree = max(1, min(_MAX_DEGREE, _MAX_TERMS // len(blocks)))
    columns = np.ascontiguousarray(points.T)
    terms = [_terms(columns[block], degree) for block in blocks]
    counts = np.array([len(term) for term in terms])
    starts = np.cumsum(counts) - counts
    stacked = np.vstack(terms, dtype=np.float32)
    squares = np.square(stacked @ stacked.T)
    total = _sum_runs(_sum_runs(squares, starts, counts).T.copy(), starts, counts)
    trend = squares[np.ix_(starts, starts)]
    threshold = _normal_quantile(2 * _FALSE_POSITIVE_RATE / len(blocks) ** 2)
    freedom = np.outer(counts, counts)
    related = total > _chi_squared(threshold, freedom) / len(points)
    related |= trend > _chi_squared(threshold, np.ones(1)) / len(points)
    np.fill_diagonal(related, False)
    np.fill_diagonal(trend, 0.0)
    return trend, total - freedom / len(points), related


def _sum_runs(rows: Floats, starts: Ints, counts: Ints) -> Floats:
    """Sum runs of rows. `np.add.reduceat` does the same, but is slow over many short runs."""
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
    threshold = _normal_quantile(_FALSE_POSITIVE_RATE / len(trend))
    return total / spread > _chi_squared(threshold, others / spread)


def _terms(features: Floats, degree: int) -> Floats:
    """Orthonormal functions of a column, one to a row: polynomials in rank, or its indicators."""
    if len(features) > 1:
        return _orthonormal(features.T)
    _, level, counts = np.unique(features[0], return_inverse=True, return_counts=True)
    if len(counts) == len(level):
        return _untied_terms(len(level), degree).take(level, axis=1)
    return _orthonormal(_powers_of_rank(counts, degree)[level])


@functools.lru_cache(maxsize=1)
def _untied_terms(n_rows: int, degree: int) -> Floats:
    """The terms of a sorted column without ties, which all such columns share."""
    return _orthonormal(_powers_of_rank(np.ones(n_rows, int), degree))


def _powers_of_rank(counts: Ints, degree: int) -> Floats:
    middles = (2 * np.cumsum(counts) - counts) / counts.sum() - 1
    return np.vander(middles, min(degree, len(counts) - 1) + 1, increasing=True)[:, 1:]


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
        heights = anscombe(np.histogram(values, bins)[0])
        peak = lower_peak(heights)
        if ((peak - heights > _Z_SCORE) & (heights < 0.82 * peak)).any():
            return True
    return False
