"""Candidate partitions from families of algorithms, and the values of k at which to form them."""

from typing import NamedTuple

import numpy as np

from covey.algorithms.consensus import cluster_means, consensus
from covey.algorithms.kmeans import KMeansFit, kmeans
from covey.algorithms.spectral import spectral_coordinates
from covey.algorithms.ward import WardTree
from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.selection.reduction import Limits, ReducedSample
from covey.selection.separation import measure_separation

VOTERS = ("kmeans", "ward", "spectral", "tied mixture", "mixture")
"""The families whose agreement counts. Density is not one: it is either right or far off."""

_GRAPH_CELLS, _EIGENVECTORS, _GRAPH_NEIGHBOURS = 200, 64, 10
_ITERATIONS = 25

_DEFAULT_MAX_K = 12
_ROWS_EACH_USUALLY, _ROWS_EACH_AT_LEAST = 4, 8
_GROWTH = 1.2
# Looser than `Separation.separated`, because the borders of k-means are rough.
_DEPTH, _Z_SCORE = 0.68, 2.1
# `_n_separated` is -k/2 for arbitrary splits of unimodal data, and k for k real clusters.
_MIN_SEPARATED_SHARE = 0.45


class MixtureGains(NamedTuple):
    """Gains over a single Gaussian. Each holds two values: with tied and with full covariances."""

    likelihood: Floats
    parameters: Floats
    bic: Floats
    icl_per_row: Floats


class CandidateGenerator:
    """Partitions a sample by each family of algorithms, reusing trees and graphs across k."""

    def __init__(self, reduced: ReducedSample) -> None:
        self.reduced = reduced
        leading = reduced.leading(reduced.mixture_dimensions)
        self._tied, self._full = leading.fitter("tied"), leading.fitter("full")
        self._one_gaussian = self._criteria(np.zeros(len(reduced.points), np.intp))
        # With every direction given the same spread, clusters that differ in proportions show
        # through a dominant difference in overall size.
        spread = leading.points.var(axis=0) + leading.reg_covar.diagonal()
        self._whitened = leading.points / np.sqrt(spread + 1e-3 * spread.sum())
        self._ward, self._whitened_ward = parallel_map(
            lambda points: WardTree(points, reduced.weights), [reduced.points, self._whitened]
        )
        close = reduced.neighbours.index[:, :_GRAPH_NEIGHBOURS]
        self._embedding = spectral_coordinates(close, self._ward.cut(_GRAPH_CELLS), _EIGENVECTORS)
        self._trees = reduced.trees

    def partitions(self, k: int) -> list[tuple[str, Ints]]:
        """Each family's name and its labels for at most `k` clusters."""
        kmeans_labels, graph = self.kmeans_labels(k), self._spectral(k)
        whitened = self._lloyd(self._whitened, self._whitened_ward.cut(k)).labels
        fits = [self._full.fit(start, _ITERATIONS) for start in (kmeans_labels, whitened, graph)]
        tied = self._tied.fit(kmeans_labels, _ITERATIONS)
        own = (kmeans_labels, self._ward.cut(k), graph, tied.labels, fits[0].labels)
        found = list(zip(VOTERS, map(_renumbered, own), strict=True))
        if (likeliest := max(fits, key=lambda fit: fit.bic)) is not fits[0]:
            found.append(("mixture", _renumbered(likeliest.labels)))
        agreed = consensus([labels for _, labels in found], self.reduced.weights)
        found.append(("consensus", _renumbered(agreed)))
        return found + [("density", tree.cut(k)) for tree in self._trees]

    def kmeans_labels(self, k: int) -> Ints:
        """The k-means partition from Ward's clusters or a new seeding, by least inertia."""
        points = self.reduced.points
        fits = self._lloyd(points, self._ward.cut(k)), self._kmeans(points, k)
        return _renumbered(min(fits, key=lambda fit: fit.inertia).labels)

    def fit(self, labels: Ints) -> MixtureGains:
        """How much better than a single Gaussian these clusters fit."""
        likelihood, bic, icl = self._criteria(labels) - self._one_gaussian
        count = self._tied.count
        parameters = 2 * (likelihood - bic) / np.log(max(count, 2.0))
        return MixtureGains(likelihood, parameters, bic, icl / count)

    def _criteria(self, labels: Ints) -> Floats:
        """Log-likelihood, BIC and ICL (rows) under tied and full covariances (columns)."""
        fits = (one.fit(labels, 1) for one in (self._tied, self._full))
        return np.transpose([(fit.log_likelihood, fit.bic, fit.icl) for fit in fits])

    def _spectral(self, k: int) -> Ints:
        """k-means on the row-normalised spectral embedding."""
        embedding = self._embedding[:, :k]
        lengths = np.maximum(np.linalg.norm(embedding, axis=1, keepdims=True), 1e-30)
        return _renumbered(self._kmeans(embedding / lengths, k).labels)

    def _kmeans(self, points: Floats, k: int) -> KMeansFit:
        weights, seed = self.reduced.weights, self.reduced.seed + k
        return kmeans(points, k, weights=weights, seed=seed, effort="quick")

    def _lloyd(self, points: Floats, labels: Ints) -> KMeansFit:
        start = cluster_means(points, labels, self.reduced.weights)
        return kmeans(points, len(start), weights=self.reduced.weights, start=start)


def _renumbered(labels: Ints) -> Ints:
    """The same clusters, numbered from 0 with none empty."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def candidate_k_values(generator: CandidateGenerator, limits: Limits) -> list[int]:
    """The values of k to try: all up to 12, and larger ones where most clusters are separated."""
    count = len(generator.reduced.points)
    usual = min(limits.max_k, max(min(_DEFAULT_MAX_K, count // _ROWS_EACH_USUALLY), limits.min_k))
    max_k = min(limits.max_k, count // _ROWS_EACH_AT_LEAST)
    values = list(range(limits.min_k, usual + 1))
    if max_k <= usual or not values:
        return values
    n_separated: dict[int, float] = {}

    def best_after(tried: list[int]) -> int:
        new = [k for k in tried if usual < k <= max_k and k not in n_separated]
        counts = parallel_map(lambda k: _n_separated(generator, k), new)
        n_separated.update(zip(new, counts, strict=True))
        return max(n_separated, key=lambda k: n_separated[k])

    strides = np.arange(np.log(max_k / usual) / np.log(_GROWTH) + 1)
    best = best_after([min(round((usual + 1) * _GROWTH**stride), max_k) for stride in strides])
    if n_separated[best] > 0:
        best = best_after(list(range(int(best / _GROWTH), int(best * _GROWTH) + 2)))
    if n_separated[best] < _MIN_SEPARATED_SHARE * best:
        return values
    return values + [k for k in range(best - 1, best + 3) if usual < k <= max_k]


def _n_separated(generator: CandidateGenerator, k: int) -> float:
    """The number of separated k-means clusters, less half the number of the others."""
    separation = measure_separation(generator.reduced, generator.kmeans_labels(k))
    shallow = (separation.depth < _DEPTH) & (separation.z_score > _Z_SCORE)
    return float(np.where(separation.separated | shallow, 1.0, -0.5).sum())
