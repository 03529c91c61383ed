"""Candidate partitions, from families of methods that fail in different ways."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from covey.arrays import Floats, Ints
from covey.methods.consensus import consensus, group_means
from covey.methods.kmeans import Effort, KMeansFit, kmeans
from covey.methods.spectral import spectral_coordinates
from covey.methods.ward import WardTree
from covey.search.stage import Stage

_CELLS = 200
_GRAPH_NEIGHBOURS = 10
_ITERATIONS = 25


def renumbered(labels: Ints) -> Ints:
    """The same groups, numbered from 0 with none empty."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


class Families:
    """What the families share from one k to the next."""

    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.mixed = stage.leading(stage.mixed_width)
        self.tied, self.full = self.mixed.fitter("tied"), self.mixed.fitter("full")
        self._ward = WardTree(stage.points, stage.weights)
        # With every direction given the same spread, groups that differ in proportions show
        # through a dominant difference in overall size.
        spread = self.mixed.points.var(axis=0) + self.mixed.floor
        self._sphered = self.mixed.points / np.sqrt(spread + 1e-3 * spread.sum())
        self._sphered_ward = WardTree(self._sphered, stage.weights)

    def partitions(self, k: int) -> Iterator[tuple[str, Ints]]:
        """Each family's name and its labels for at most `k` groups."""
        centres, graph = self.centres(k), self._spectral(k)
        sphered = self._lloyd(self._sphered, self._sphered_ward.cut(k)).labels
        fits = [self.full.fit(start, _ITERATIONS) for start in (centres, sphered, graph)]
        best = max(fits, key=lambda fit: fit.bic)
        found = [
            ("kmeans", centres),
            ("ward", self._ward.cut(k)),
            ("spectral", graph),
            ("tied mixture", self.tied.fit(centres, _ITERATIONS).labels),
            ("mixture", fits[0].labels),
            *([("mixture", best.labels)] if best is not fits[0] else []),
        ]
        found = [(family, renumbered(labels)) for family, labels in found]
        yield from found
        yield (
            "consensus",
            renumbered(consensus([labels for _, labels in found], self.stage.weights)),
        )
        for tree in self.stage.trees:
            yield "density", tree.cut(k)

    def centres(self, k: int, effort: Effort = "quick") -> Ints:
        """k-means, from Ward's groups or from a fresh seeding, whichever ends better."""
        stage = self.stage
        fresh = kmeans(stage.points, k, weights=stage.weights, seed=stage.seed + k, effort=effort)
        fit = min(self._lloyd(stage.points, self._ward.cut(k)), fresh, key=lambda fit: fit.inertia)
        return renumbered(fit.labels)

    def _lloyd(self, points: Floats, labels: Ints) -> KMeansFit:
        start = group_means(points, labels, self.stage.weights)
        return kmeans(points, len(start), weights=self.stage.weights, start=start)

    def _spectral(self, k: int) -> Ints:
        modes = self._modes[:, :k]
        directions = modes / np.maximum(np.linalg.norm(modes, axis=1, keepdims=True), 1e-30)
        return kmeans(
            directions, k, weights=self.stage.weights, seed=self.stage.seed, effort="quick"
        ).labels

    @cached_property
    def _modes(self) -> Floats:
        neighbours = self.stage.neighbours.index[:, :_GRAPH_NEIGHBOURS]
        return spectral_coordinates(neighbours, self._ward.cut(_CELLS), 64)
