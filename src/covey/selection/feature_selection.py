"""Feature selection: find the columns that carry no cluster structure.

Clusters show in a column in one of two ways: it has a valley of its own, or it depends on another
column. One that does neither only blurs the distances between rows. But in a wide table clusters
may shift every column a little, so those that seem to be noise are also tested together.
"""

import functools

import numpy as np

from covey.algorithms.pca import principal_components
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
# Where testing every pair would take more multiplications than this, columns are tested against
# those most related to all the rest. A pair costs one for each row, and as if for some more.
_MAX_WORK, _PAIR_COST, _MIN_PARTNERS = 2**32, 200, 2000
_STRIP_TERMS = 512
# The chance that one kind of test keeps any of a table's columns of pure noise.
_FALSE_POSITIVE_RATE = 0.02
# Noise passes this quantile of its largest eigenvalue in 1 of 500 tables. A component that adds
# less than this to the variance of one column parts no clusters.
_TRACY_WIDOM, _MIN_SPIKE = 3.0, 0.5
# Among quantities, a category must share this much of its variance with one of them.
_MIN_SHARED = 0.04
# Standard errors by which one of some eighty bins must fall short.
_Z_SCORE = 3.9
_BINS = (5, 8, 13, 21, 34)


def uninformative_columns(data: SearchInput) -> dict[str, str]:
    """The source columns to leave out, each with the reason. At least one column is kept."""
    if data.noise_columns is not None:
        return data.noise_columns
    blocks = feature_blocks(data.features)
    if data.keep_columns or len(blocks) < 2:
        return {}
    firsts = [data.features[block[0]] for block in blocks]
    numeric = np.array([first.kind not in ("category", "yes/no") for first in firsts])
    relations = _Relations(data.points[:: -(-len(data.points) // _MAX_ROWS)], blocks)
    noise = ~relations.widely_related() & [first.kind != "text" for first in firsts]
    if numeric.sum() <= _FEW_QUANTITIES:
        noise &= ~numeric
    noise &= ~relations.related(noise, among=np.ones(len(blocks), bool))
    suspects = np.flatnonzero(noise & numeric)
    noise[suspects] = ~_have_valleys(data, [blocks[position][0] for position in suspects])
    if noise.all() or len(data.points) < _MIN_ROWS:
        noise[:] = False
    # Where most columns pass by themselves, the faint rest would add little.
    if noise.mean() > 0.5 and relations.share_a_component(noise):
        noise[:] = False
    # Noise does not count towards making a table mostly numeric.
    quantities = numeric & ~noise
    unrelated = ~numeric & (quantities.sum() > (~numeric & ~noise).sum())
    unrelated &= ~relations.related(unrelated, among=quantities, min_shared=_MIN_SHARED)
    reasons = {firsts[position].source: _NOISE for position in np.flatnonzero(noise)}
    reasons |= {firsts[position].source: _UNRELATED for position in np.flatnonzero(unrelated)}
    needed = {firsts[position].source for position in np.flatnonzero(~(noise | unrelated))}
    needed |= {first.partner for first in firsts if first.partner and first.source in needed}
    return {source: reason for source, reason in reasons.items() if source not in needed}


class _Relations:
    """Tests of dependence between columns, in time that is linear in their number.

    Under independence the correlations between their orthonormal terms are normal with variance
    1/n. The first terms test for a trend, and all together for any smooth pattern, as in Kallenberg
    and Ledwina, "Data-driven rank tests for independence" (1999).
    """

    def __init__(self, points: Floats, blocks: list[list[int]]) -> None:
        degree = max(1, min(_MAX_DEGREE, _MAX_TERMS // len(blocks)))
        columns = np.ascontiguousarray(points.T)
        self._terms = [_terms(columns[block], degree) for block in blocks]
        self._counts = np.array([len(term) for term in self._terms])
        self._n_rows = len(points)
        self._trends = _summed_trends(np.array([term[0] for term in self._terms]))

    def widely_related(self) -> Bools:
        """Columns with many relations, each of which may be too faint to count by itself."""
        width = len(self._trends)
        others = np.array([width - 1])
        # Related columns err together, which widens the sum's spread (Satterthwaite, 1946).
        spread = 1 + np.maximum(self._trends.mean() - others / self._n_rows, 0)
        threshold = _normal_quantile(_FALSE_POSITIVE_RATE / width)
        return self._trends * self._n_rows / spread > _chi_squared(threshold, others / spread)

    def share_a_component(self, among: Bools) -> bool:
        """Whether these columns vary together, though each is too faintly related to show alone.

        Their first principal component must pass the largest that noise gives (Johnstone, "On the
        distribution of the largest eigenvalue in principal components analysis", 2001), and be
        strong enough to part clusters.
        """
        trends = np.array([self._terms[at][0] for at in np.flatnonzero(among)], float)
        rows, width = self._n_rows, len(trends)
        largest = principal_components(trends.T, count=1)[1][0] * rows
        roots = np.sqrt([rows, width])
        spread = roots.sum() * (1 / roots).sum() ** (1 / 3)
        by_chance = (roots.sum() ** 2 + _TRACY_WIDOM * spread) / rows
        # How large a component of variance 1 + `_MIN_SPIKE` would seem in this sample.
        seeming = (1 + _MIN_SPIKE) * (1 + min(width / rows / _MIN_SPIKE, _MIN_SPIKE))
        return bool(largest > max(by_chance, seeming))

    def related(self, tested: Bools, among: Bools, min_shared: float = -np.inf) -> Bools:
        """The columns of each pair from the two sets that is related, and shares that variance."""
        found = np.zeros(len(tested), bool)
        if not (tested.any() and among.any()):
            return found
        strongest = np.argsort(-self._trends, kind="stable")
        affordable = _MAX_WORK // (int(tested.sum()) * (self._n_rows + _PAIR_COST))
        partners = strongest[among[strongest]][: max(affordable, _MIN_PARTNERS)]
        theirs, their_starts, their_counts = self._stacked(partners)
        threshold = _normal_quantile(2 * _FALSE_POSITIVE_RATE / len(tested) ** 2)
        freedom = np.outer(np.arange(1, self._counts.max() + 1), their_counts)
        limits = _chi_squared(threshold, freedom) / self._n_rows
        trend_limit = _chi_squared(threshold, np.ones(1)) / self._n_rows
        floors = freedom / self._n_rows + min_shared
        strips = -(-self._counts[tested].sum() // _STRIP_TERMS)
        for strip in np.array_split(np.flatnonzero(tested), min(strips, tested.sum())):
            own, starts, counts = self._stacked(strip)
            squares = np.square(theirs @ own.T)
            total = _sum_runs(_sum_runs(squares, their_starts, their_counts).T, starts, counts)
            related = squares[their_starts].T[starts] > trend_limit
            related |= total > limits[counts - 1]
            related &= (total >= floors[counts - 1]) & (strip[:, None] != partners)
            found[strip] |= related.any(axis=1)
            found[partners] |= related.any(axis=0)
        return found

    def _stacked(self, columns: Ints) -> tuple[Floats, Ints, Ints]:
        """The terms of these columns, and where each column's start and how many they are."""
        counts = self._counts[columns]
        return np.vstack([self._terms[at] for at in columns]), np.cumsum(counts) - counts, counts


def _summed_trends(terms: Floats) -> Floats:
    """Each row's summed squared products with the other rows, by the smaller Gram matrix."""
    if len(terms) > 2 * terms.shape[1]:
        sums = np.einsum("ij,ij->i", terms @ (terms.T @ terms), terms)
    else:
        products = terms @ terms.T
        sums = np.einsum("ij,ij->i", products, products)
    return sums - np.einsum("ij,ij->i", terms, terms) ** 2


def _sum_runs(rows: Floats, starts: Ints, counts: Ints) -> Floats:
    """Sum runs of rows. `np.add.reduceat` does the same, but is slow over many short runs."""
    sums = rows[starts]
    for step in range(1, counts.max()):
        longer = np.flatnonzero(counts > step)
        sums[longer] += rows[starts[longer] + step]
    return sums


def _terms(features: Floats, degree: int) -> Floats:
    """Orthonormal functions of a column, one to a row: polynomials in rank, or its indicators."""
    if len(features) > 1:
        return _orthonormal(features.T, np.ones(features.shape[1], int))
    order = features[0].argsort()
    ordered = features[0][order]
    rises = ordered[1:] != ordered[:-1]
    if rises.all():
        terms = _untied_terms(len(order), degree)
    else:
        counts = np.diff(np.flatnonzero(np.r_[True, rises, True]))
        terms = _rank_terms(counts, degree).repeat(counts, axis=1)
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return terms.take(ranks, axis=1)


@functools.lru_cache(maxsize=1)
def _untied_terms(n_rows: int, degree: int) -> Floats:
    """The terms of a sorted column without ties, which all such columns share."""
    return _rank_terms(np.ones(n_rows, int), degree)


def _rank_terms(counts: Ints, degree: int) -> Floats:
    """The terms at each of a column's values, given how many rows have each."""
    middles = (2 * np.cumsum(counts) - counts) / counts.sum() - 1
    powers = np.vander(middles, min(degree, len(counts) - 1) + 1, increasing=True)[:, 1:]
    return _orthonormal(powers, counts)


def _orthonormal(values: Floats, counts: Ints) -> Floats:
    """A basis of the centred columns, as rows. Each row of `values` counts so many times."""
    roots = np.sqrt(counts)
    centred = (values - counts @ values / counts.sum()) * roots[:, None]
    if centred.shape[1] == 1:  # As in a very wide table, where calling QR would take most time.
        return (centred.T / (np.linalg.norm(centred) or 1.0) / roots).astype(np.float32)
    basis, triangle = np.linalg.qr(centred)
    terms = basis.T[np.abs(triangle.diagonal()) > 1e-8] / roots
    return (terms if len(terms) else np.zeros((1, len(values)))).astype(np.float32)


def _chi_squared(normal: float, freedom: Floats | Ints) -> Floats:
    """The chi-squared statistic that is as rare as a normal one (Wilson and Hilferty, 1931)."""
    variance = 2 / (9 * freedom)
    root = 1 - variance + normal * np.sqrt(variance)
    return freedom * root * root * root


def _normal_quantile(tail: float) -> float:
    from statistics import NormalDist

    return -NormalDist().inv_cdf(tail)


def _have_valleys(data: SearchInput, features: list[int]) -> Bools:
    """For each feature, whether some bin of its histogram falls well short of one on each side."""
    fractions = np.concatenate([np.arange(bins) / bins for bins in _BINS])
    below, sizes = np.empty((len(features), len(fractions))), np.empty((len(features), 1))
    for at, feature in enumerate(features):
        values = _sorted_smooth(data, feature)
        below[at] = values.searchsorted(values[0] + (values[-1] - values[0]) * fractions)
        sizes[at] = len(values)
    found = np.zeros(len(features), bool)
    for edges in np.split(below, np.cumsum(_BINS)[:-1], axis=1):
        heights = anscombe(np.diff(edges, append=sizes))
        peak = lower_peak(heights)
        found |= ((peak - heights > _Z_SCORE) & (heights < 0.82 * peak)).any(axis=1)
    return found


def _sorted_smooth(data: SearchInput, feature: int) -> Floats:
    """A feature's known values in order, with ties scattered."""
    values = data.points[:, feature]
    if data.missing is not None and not data.missing[:, feature].all():
        values = values[~data.missing[:, feature]]
    ordered = np.sort(values)
    if (ordered[1:] > ordered[:-1]).all():
        return ordered
    random = np.random.default_rng(data.seed)
    return np.sort(smooth_scores(values[:, None], None, np.ones(len(values)), random)[:, 0])
