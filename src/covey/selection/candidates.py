"""Candidate partitions from families of algorithms, and the values of k at which to form them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey.algorithms.consensus import cluster_means, consensus
from covey.algorithms.graph import NeighbourGraph
from covey.algorithms.kmeans import KMeansFit, kmeans
from covey.algorithms.mixture import MixtureFit
from covey.algorithms.neighbours import Neighbours
from covey.algorithms.spectral import spectral_coordinates
from covey.algorithms.ward import WardTree
from covey.arrays import Bools, Floats, Ints
from covey.engines.threads import parallel_map
from covey.selection.reduction import MAX_K, Limits, ReducedSample
from covey.selection.separation import Separation, measure_separation
from covey.selection.small_clusters import SMALL_SHARE

VOTERS = ("kmeans", "ward", "spectral", "tied mixture", "mixture")
"""The families whose agreement counts. Density is not one: it is either right or far off."""

QUICK_FAMILIES = ("kmeans", "smoothed kmeans", "graph")
"""Those that form a candidate at every k, also where the search is not thorough."""

_GRAPH_CELLS, _EIGENVECTORS, _GRAPH_NEIGHBOURS = 200, 64, 10
_ITERATIONS = 25
# Mixtures with full covariances are the slowest family, so they are fitted on about this many rows.
_EM_ROWS = 1800
_MIN_ROWS = 5
_SMOOTHING_STEPS = 2
# In the second neighbour graph, an edge that is not mutual keeps this share of its strength.
_ONE_WAY = 1 / 6

DEFAULT_MAX_K = 12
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


@dataclass(frozen=True, eq=False)
class Candidate:
    """A partition of the reduced sample, with the measures that need no other candidate."""

    family: str
    labels: Ints
    reduced: ReducedSample
    separation: Separation
    links: Floats
    """Clusters by clusters: their share of the neighbour graph's edges."""
    tied_gain: float
    """The BIC gain per row over one Gaussian, with a shared covariance."""
    fit: MixtureGains | None
    """None for a partition that does not compete as a mixture."""
    explained: float
    """The share of the variance that lies between the clusters."""

    @cached_property
    def shares(self) -> Floats:
        return self.reduced.shares(self.labels)

    @property
    def k(self) -> int:
        return len(self.links)

    @property
    def volumes(self) -> Floats:
        """Each cluster's share of the edges' ends."""
        return self.links.sum(axis=1)

    @cached_property
    def entropy(self) -> float:
        return float(-self.shares @ np.log(self.shares))

    @property
    def widest_borders(self) -> Floats:
        """For each cluster, the largest share of its edges that leads to a single other one."""
        return (self.links - np.diag(self.links.diagonal())).max(axis=1) / self.volumes

    @cached_property
    def mean_separation(self) -> float:
        """The clusters' mean degree of separation, from 0 to 1."""
        volumes = self.volumes
        exits = np.maximum(volumes - self.links.diagonal(), 0.0)
        conductance = exits / np.maximum(volumes * (1 - volumes), 1e-300)
        return float(self.separation.degree(conductance).mean())

    @cached_property
    def admissible(self) -> bool:
        """Whether every cluster has enough rows, and every small one is separated."""
        if np.bincount(self.labels).min() < min(_MIN_ROWS, max(len(self.labels) // 12, 2)):
            return False
        small = self.shares < min(SMALL_SHARE, 0.25 / self.k)
        return bool(self.separation.separated[small].all())


def contending(candidates: list[Candidate]) -> Bools:
    """The admissible candidates, or all if none is."""
    admissible = np.array([c.admissible for c in candidates])
    return admissible if admissible.any() else ~admissible


class GraphGenerator:
    """Partitions a sample into the communities of two neighbour graphs, and measures partitions."""

    def __init__(self, reduced: ReducedSample, limits: Limits) -> None:
        self.reduced = reduced
        self._leading = reduced.leading(reduced.mixture_dimensions)
        self._tied, self._full = self._leading.fitter("tied"), self._leading.fitter("full")
        self._one_gaussian = self._criteria(np.zeros(len(reduced.points), np.intp))
        self._ward = WardTree(reduced.points, reduced.weights)
        count = len(reduced.points)
        largest = max(limits.min_k, min(limits.max_k, count // _ROWS_EACH_AT_LEAST))
        cells = self._ward.cut(max(min(_GRAPH_CELLS, count // 2), 2 * largest, 1))
        self._communities = parallel_map(
            lambda graph: graph.partitions(reduced.points, cells, limits.min_share),
            [reduced.graph, _mutual_graph(reduced)],
        )

    def candidates(self, k: int, thorough: bool) -> list[Candidate]:
        """The candidates with `k` clusters. Only if `thorough` do they count as mixtures."""
        found = [some[k] for some in self._communities if k in some]
        return [self.evaluate("graph", labels, as_mixture=thorough) for labels in found]

    def quick_labels(self, k: int) -> Ints:
        """One partition, which shows whether this k deserves more."""
        return self._communities[0][k]

    def evaluate(self, family: str, labels: Ints, as_mixture: bool = False) -> Candidate:
        """Measure a partition's separation, its edges and its fit."""
        fit = self.fit(labels) if as_mixture else None
        gain = fit.bic[0] if fit else self._tied.fit(labels, 1).bic - self._one_gaussian[1, 0]
        reduced = self.reduced
        separation, links = measure_separation(reduced, labels), reduced.graph.links(labels)
        per_row, explained = gain / self._tied.count, reduced.explained_variance(labels)
        return Candidate(family, labels, reduced, separation, links, per_row, fit, explained)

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


def _mutual_graph(reduced: ReducedSample) -> NeighbourGraph:
    """The graph of mostly mutual neighbours, in coordinates that are halfway to whitened.

    It sees clusters that differ along minor components, and is not drawn to hubs.
    """
    points = reduced.jittered / np.sqrt(reduced.jittered.std(axis=0))
    neighbours = Neighbours(points, reduced.neighbours.index.shape[1])
    return NeighbourGraph(neighbours.index, reduced.weights, _ONE_WAY)


def _smoothed_directions(reduced: ReducedSample) -> Floats:
    """The rows' directions from the mean, averaged over their neighbours.

    In many dimensions that removes much of the noise. Minor components are enlarged a little.
    """
    directions = reduced.points / (reduced.points.std(axis=0) + 1e-30) ** 0.25
    directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-30
    return reduced.graph.smoothed(directions, _SMOOTHING_STEPS)


class CandidateGenerator(GraphGenerator):
    """Partitions a sample by each family of algorithms, reusing trees and graphs across k."""

    def __init__(self, reduced: ReducedSample, limits: Limits) -> None:
        super().__init__(reduced, limits)
        leading = self._leading
        # With every direction given the same spread, clusters that differ in proportions show
        # through a dominant difference in overall size.
        spread = leading.points.var(axis=0) + leading.reg_covar.diagonal()
        self._whitened = leading.points / np.sqrt(spread + 1e-3 * spread.sum())
        self._whitened_ward = WardTree(self._whitened, reduced.weights)
        close = reduced.neighbours.index[:, :_GRAPH_NEIGHBOURS]
        self._embedding = spectral_coordinates(close, self._ward.cut(_GRAPH_CELLS), _EIGENVECTORS)
        self._trees = reduced.trees
        self._em_rows = np.arange(0, len(leading.points), max(len(leading.points) // _EM_ROWS, 1))
        self._em = leading.take(self._em_rows).fitter("full")
        self._smoothed = _smoothed_directions(reduced)
        self._smoothed_ward = WardTree(self._smoothed, reduced.weights)
        self._kmeans_labels: dict[int, Ints] = {}

    def candidates(self, k: int, thorough: bool) -> list[Candidate]:
        """Equal partitions are measured once, and share their `labels`."""
        partitions = self._partitions(k) if thorough else [("kmeans", self.quick_labels(k))]
        smoothed = self._lloyd(self._smoothed, self._smoothed_ward.cut(k)).labels
        partitions.append(("smoothed kmeans", _renumbered(smoothed)))
        measured: dict[bytes, Candidate] = {}
        found = []
        for family, labels in partitions:
            key = np.unique(labels, return_index=True)[1][labels].tobytes()
            if key not in measured:
                measured[key] = self.evaluate(family, labels, as_mixture=thorough)
            found.append(replace(measured[key], family=family))
        return found + super().candidates(k, thorough=False)

    def quick_labels(self, k: int) -> Ints:
        """The k-means partition from Ward's clusters or the graph's, by least inertia."""
        if k not in self._kmeans_labels:
            fits = [self._lloyd(self.reduced.points, start) for start in self._starts(k)]
            self._kmeans_labels[k] = _renumbered(min(fits, key=lambda fit: fit.inertia).labels)
        return self._kmeans_labels[k]

    def _partitions(self, k: int) -> list[tuple[str, Ints]]:
        """Each family's name and its labels for at most `k` clusters."""
        kmeans_labels, graph = self.quick_labels(k), self._spectral(k)
        whitened = self._lloyd(self._whitened, self._whitened_ward.cut(k)).labels
        starts = (_renumbered(one[self._em_rows]) for one in (kmeans_labels, whitened, graph))
        fits = [self._em.fit(start, _ITERATIONS) for start in starts]
        tied = self._tied.fit(kmeans_labels, _ITERATIONS)
        own = (kmeans_labels, self._ward.cut(k), graph, tied.labels, self._of_all_rows(fits[0]))
        found = list(zip(VOTERS, map(_renumbered, own), strict=True))
        if (likeliest := max(fits, key=lambda fit: fit.bic)) is not fits[0]:
            found.append(("mixture", _renumbered(self._of_all_rows(likeliest))))
        agreed = consensus([labels for _, labels in found], self.reduced.weights)
        found.append(("consensus", _renumbered(agreed)))
        return found + [("density", tree.cut(k)) for tree in self._trees]

    def _of_all_rows(self, fit: MixtureFit) -> Ints:
        points = self._leading.points
        is_whole = len(self._em_rows) == len(points)
        return fit.labels if is_whole else fit.mixture.predict(points).labels

    def _spectral(self, k: int) -> Ints:
        """k-means on the row-normalised spectral embedding."""
        embedding = self._embedding[:, :k]
        lengths = np.maximum(np.linalg.norm(embedding, axis=1, keepdims=True), 1e-30)
        fits = [self._lloyd(embedding / lengths, start) for start in self._starts(k)]
        return _renumbered(min(fits, key=lambda fit: fit.inertia).labels)

    def _starts(self, k: int) -> list[Ints]:
        """Partitions to start k-means from. Unlike random seedings, they are the same each time."""
        communities = self._communities[0]
        return [self._ward.cut(k), *([communities[k]] if k in communities else [])]

    def _lloyd(self, points: Floats, labels: Ints) -> KMeansFit:
        start = cluster_means(points, labels, self.reduced.weights)
        return kmeans(points, len(start), weights=self.reduced.weights, start=start)


def _renumbered(labels: Ints) -> Ints:
    """The same clusters, numbered from 0 with none empty."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def candidate_k_values(generator: GraphGenerator, limits: Limits) -> dict[int, bool]:
    """The values of k to try, and whether to try each thoroughly.

    All up to 12 are, and larger ones where most clusters are separated. A geometric series covers
    the rest of the range.
    """
    count = len(generator.reduced.points)
    usual = min(limits.max_k, max(min(DEFAULT_MAX_K, count // _ROWS_EACH_USUALLY), limits.min_k))
    max_k = min(limits.max_k, count // _ROWS_EACH_AT_LEAST)
    values = dict.fromkeys(range(limits.min_k, usual + 1), usual <= MAX_K)
    if max_k <= usual or not values:
        return values
    n_separated: dict[int, float] = {}

    def best_after(tried: list[int]) -> int:
        new = [k for k in tried if usual < k <= max_k and k not in n_separated]
        counts = parallel_map(lambda k: _n_separated(generator, k), new)
        n_separated.update(zip(new, counts, strict=True))
        return max(n_separated, key=lambda k: n_separated[k])

    strides = np.arange(np.log(max_k / usual) / np.log(_GROWTH) + 1)
    series = [min(round((usual + 1) * _GROWTH**stride), max_k) for stride in strides]
    values |= dict.fromkeys(series, False)
    best = best_after(series)
    if n_separated[best] > 0:
        best = best_after(list(range(int(best / _GROWTH), int(best * _GROWTH) + 2)))
    if n_separated[best] < _MIN_SEPARATED_SHARE * best:
        return values
    return values | {k: True for k in range(best - 1, best + 3) if usual < k <= max_k}


def _n_separated(generator: GraphGenerator, k: int) -> float:
    """The number of separated clusters, less half the number of the others."""
    separation = measure_separation(generator.reduced, generator.quick_labels(k))
    shallow = (separation.depth < _DEPTH) & (separation.z_score > _Z_SCORE)
    return float(np.where(separation.separated | shallow, 1.0, -0.5).sum())
