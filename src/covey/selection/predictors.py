"""From a winning partition of some rows to a rule that places any row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from covey.algorithms.base import NearestCentre
from covey.algorithms.consensus import group_means
from covey.algorithms.kmeans import kmeans
from covey.algorithms.mixture import Shape
from covey.algorithms.pca import Projected
from covey.algorithms.prototypes import fit_prototypes
from covey.arrays import Ints
from covey.selection.reduction import ReducedSample

# The share of the rows that a rule must return to their groups, where groups overlap and where
# empty bands leave no room for doubt; and the share of each group.
_FAITHFUL, _FAITHFUL_TO_BANDS, _FAITHFUL_EACH = 0.94, 0.998, 0.8
_REFINEMENTS = 8
_SHAPES: dict[str, Shape] = {"tied mixture": "tied", "mixture": "full"}


@dataclass(frozen=True)
class Winner:
    """The `labels` that `family` gave to a `sample` of the `whole`."""

    whole: ReducedSample
    sample: ReducedSample
    labels: Ints
    family: str
    banded: bool
    """Empty bands part the groups."""

    def predictors(self) -> Iterator[Projected]:
        """Rules that reproduce the labels, the most desirable first.

        Centres and mixtures are small. Prototypes follow any shape.
        """
        bar = _FAITHFUL_TO_BANDS if self.banded else _FAITHFUL
        if not self.banded:
            yield from (rule for rule in self._settled() if self._fidelity(rule) >= bar)
        rules = sorted(self._smooth(), key=self._fidelity, reverse=True)
        yield from (rule for rule in rules if self._fidelity(rule) >= bar)
        sample = self.sample
        yield Projected(sample.projection, fit_prototypes(sample.points, self.labels, sample.seed))

    def _settled(self) -> Iterator[Projected]:
        """Rules refitted on the whole. With few dimensions a mixture draws the best borders."""
        whole = self.whole
        if shape := "full" if whole.mappable else _SHAPES.get(self.family):
            mixed = whole.leading(self.sample.mixed_width)
            start = self._mixture(shape).inner.predict(mixed.points).labels
            yield Projected(mixed.projection, mixed.fitter(shape).fit(start, _REFINEMENTS).mixture)
        if self.family == "kmeans":
            means = group_means(self.sample.points, self.labels, self.sample.weights)
            fit = kmeans(whole.points, len(means), weights=whole.weights, start=means)
            yield Projected(whole.projection, NearestCentre(fit.centres))

    def _smooth(self) -> list[Projected]:
        """The groups' own centres and Gaussians."""
        means = group_means(self.sample.points, self.labels, self.sample.weights)
        centres = Projected(self.sample.projection, NearestCentre(means))
        return [centres, *map(self._mixture, _SHAPES.values())]

    def _mixture(self, shape: Shape) -> Projected:
        mixed = self.sample.leading(self.sample.mixed_width)
        return Projected(mixed.projection, mixed.fitter(shape).fit(self.labels, 1).mixture)

    def _fidelity(self, rule: Projected) -> float:
        """The share of the sample that the rule returns to its group. 0 if it loses a group."""
        points = np.ascontiguousarray(self.sample.points[:, : rule.inner.n_features])
        same = rule.inner.predict(points).labels == self.labels
        each = np.bincount(self.labels, same) / np.bincount(self.labels)
        return float(same.mean()) if each.min() >= _FAITHFUL_EACH else 0.0
