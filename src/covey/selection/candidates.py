"""Candidate partitions from families of algorithms, and the values of k at which to form them."""

from typing import NamedTuple

import numpy as np

from covey.algorithms.consensus import consensus, group_means
from covey.algorithms.kmeans import KMeansFit, kmeans
from covey.algorithms.spectral import spectral_coordinates
from covey.algorithms.ward import WardTree
from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.selection.reduction import Limits, ReducedSample
from covey.selection.separation import find_gaps

VOTERS = ("kmeans", "ward", "spectral", "tied mixture", "mixture")
"""The families whose agreement counts. Density is not one: it is either right or far off."""

_CELLS, _MODES, _GRAPH_NEIGHBOURS = 200, 64, 10
_ITERATIONS = 25

_USUAL_MOST = 12
_ROWS_EACH_USUALLY, _ROWS_EACH_AT_LEAST = 4, 8
_STRIDE = 1.2
# Looser than for standing apart, because the borders of k-means are rough.
_DEPTH, _CERTAINTY = 0.68, 2.1
# Slices of one cloud stand at -k/2, and k real groups at k.
_CONVINCING = 0.45


class Fit(NamedTuple):
    """Rises over a single Gaussian, each as a tied mixture and then as a full one."""

    likelihood: Floats
    parameters: Floats
    bic: Floats
    icl_per_row: Floats


class CandidateGenerator:
    """What the families share from one k to the next."""

    def __init__(self, reduced: ReducedSample) -> None:
        self.reduced = reduced
        mixed = reduced.leading(reduced.mixed_width)
        self._tied, self._full = mixed.fitter("tied"), mixed.fitter("full")
        self._uncut = self._criteria(np.zeros(len(reduced.points), np.intp))
        # With every direction given the same spread, groups that differ in proportions show
        # through a dominant difference in overall size.
        spread = mixed.points.var(axis=0) + mixed.floor.diagonal()
        self._sphered = mixed.points / np.sqrt(spread + 1e-3 * spread.sum())
        self._ward, self._sphered_ward = parallel_map(
            lambda points: WardTree(points, reduced.weights), [reduced.points, self._sphered]
        )
        close = reduced.neighbours.index[:, :_GRAPH_NEIGHBOURS]
        self._modes = spectral_coordinates(close, self._ward.cut(_CELLS), _MODES)
        self._trees = reduced.trees

    def partitions(self, k: int) -> list[tuple[str, Ints]]:
        """Each family's name and its labels for at most `k` groups."""
        centres, graph = self.centres(k), self._spectral(k)
        sphered = self._lloyd(self._sphered, self._sphered_ward.cut(k)).labels
        fits = [self._full.fit(start, _ITERATIONS) for start in (centres, sphered, graph)]
        tied = self._tied.fit(centres, _ITERATIONS)
        own = (centres, self._ward.cut(k), graph, tied.labels, fits[0].labels)
        found = list(zip(VOTERS, map(_renumbered, own), strict=True))
        if (likeliest := max(fits, key=lambda fit: fit.bic)) is not fits[0]:
            found.append(("mixture", _renumbered(likeliest.labels)))
        agreed = consensus([labels for _, labels in found], self.reduced.weights)
        found.append(("consensus", _renumbered(agreed)))
        return found + [("density", tree.cut(k)) for tree in self._trees]

    def centres(self, k: int) -> Ints:
        """k-means, from Ward's groups or from a fresh seeding, whichever ends better."""
        fits = (
            self._lloyd(self.reduced.points, self._ward.cut(k)),
            self._fresh(self.reduced.points, k),
        )
        return _renumbered(min(fits, key=lambda fit: fit.inertia).labels)

    def fit(self, labels: Ints) -> Fit:
        """How much better than a single Gaussian these groups fit."""
        likelihood, bic, icl = self._criteria(labels) - self._uncut
        count = self._tied.count
        return Fit(likelihood, 2 * (likelihood - bic) / np.log(max(count, 2.0)), bic, icl / count)

    def _criteria(self, labels: Ints) -> Floats:
        fits = (one.fit(labels, 1) for one in (self._tied, self._full))
        return np.transpose([(fit.log_likelihood, fit.bic, fit.icl) for fit in fits])

    def _spectral(self, k: int) -> Ints:
        modes = self._modes[:, :k]
        lengths = np.maximum(np.linalg.norm(modes, axis=1, keepdims=True), 1e-30)
        return _renumbered(self._fresh(modes / lengths, k).labels)

    def _fresh(self, points: Floats, k: int) -> KMeansFit:
        return kmeans(
            points, k, weights=self.reduced.weights, seed=self.reduced.seed + k, effort="quick"
        )

    def _lloyd(self, points: Floats, labels: Ints) -> KMeansFit:
        start = group_means(points, labels, self.reduced.weights)
        return kmeans(points, len(start), weights=self.reduced.weights, start=start)


def _renumbered(labels: Ints) -> Ints:
    """The same groups, numbered from 0 with none empty."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def candidate_k_values(families: CandidateGenerator, limits: Limits) -> list[int]:
    """Every k up to a dozen, and beyond that any at which most groups have valleys around them."""
    count = len(families.reduced.points)
    usual = min(limits.most, max(min(_USUAL_MOST, count // _ROWS_EACH_USUALLY), limits.fewest))
    most = min(limits.most, count // _ROWS_EACH_AT_LEAST)
    values = list(range(limits.fewest, usual + 1))
    if most <= usual or not values:
        return values
    standing: dict[int, float] = {}

    def best_after(tried: list[int]) -> int:
        new = [k for k in tried if usual < k <= most and k not in standing]
        standing.update(
            zip(new, parallel_map(lambda k: _n_separated(families, k), new), strict=True)
        )
        return max(standing, key=lambda k: standing[k])

    strides = np.arange(np.log(most / usual) / np.log(_STRIDE) + 1)
    best = best_after([min(round((usual + 1) * _STRIDE**stride), most) for stride in strides])
    if standing[best] > 0:
        best = best_after(list(range(int(best / _STRIDE), int(best * _STRIDE) + 2)))
    if standing[best] < _CONVINCING * best:
        return values
    return values + [k for k in range(best - 1, best + 3) if usual < k <= most]


def _n_separated(families: CandidateGenerator, k: int) -> float:
    """How many of the k-means groups have valleys all round, less half of those that do not."""
    gaps = find_gaps(families.reduced, families.centres(k))
    parted = gaps.apart | ((gaps.depth < _DEPTH) & (gaps.certainty > _CERTAINTY))
    return float(np.where(parted, 1.0, -0.5).sum())
