"""Candidate partitions, from families of methods that fail in different ways."""

from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.methods.consensus import consensus, group_means
from covey.methods.kmeans import KMeansFit, kmeans
from covey.methods.spectral import spectral_coordinates
from covey.methods.ward import WardTree
from covey.search.stage import Stage

VOTERS = ("kmeans", "ward", "spectral", "tied mixture", "mixture")
"""The families whose agreement counts. Density is not one: it is either right or far off."""

_CELLS, _MODES, _GRAPH_NEIGHBOURS = 200, 64, 10
_ITERATIONS = 25


class Fit(NamedTuple):
    """Rises over a single Gaussian, each as a tied mixture and then as a full one."""

    likelihood: Floats
    parameters: Floats
    bic: Floats
    icl_per_row: Floats


class Families:
    """What the families share from one k to the next."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        mixed = stage.leading(stage.mixed_width)
        self._tied, self._full = mixed.fitter("tied"), mixed.fitter("full")
        self._uncut = self._criteria(np.zeros(len(stage.points), np.intp))
        # With every direction given the same spread, groups that differ in proportions show
        # through a dominant difference in overall size.
        spread = mixed.points.var(axis=0) + mixed.floor.diagonal()
        self._sphered = mixed.points / np.sqrt(spread + 1e-3 * spread.sum())
        self._ward, self._sphered_ward = parallel_map(
            lambda points: WardTree(points, stage.weights), [stage.points, self._sphered]
        )
        close = stage.neighbours.index[:, :_GRAPH_NEIGHBOURS]
        self._modes = spectral_coordinates(close, self._ward.cut(_CELLS), _MODES)
        self._trees = stage.trees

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
        agreed = consensus([labels for _, labels in found], self.stage.weights)
        found.append(("consensus", _renumbered(agreed)))
        return found + [("density", tree.cut(k)) for tree in self._trees]

    def centres(self, k: int) -> Ints:
        """k-means, from Ward's groups or from a fresh seeding, whichever ends better."""
        fits = self._lloyd(self.stage.points, self._ward.cut(k)), self._fresh(self.stage.points, k)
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
            points, k, weights=self.stage.weights, seed=self.stage.seed + k, effort="quick"
        )

    def _lloyd(self, points: Floats, labels: Ints) -> KMeansFit:
        start = group_means(points, labels, self.stage.weights)
        return kmeans(points, len(start), weights=self.stage.weights, start=start)


def _renumbered(labels: Ints) -> Ints:
    """The same groups, numbered from 0 with none empty."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
