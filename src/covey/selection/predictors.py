"""Turn a partition of a sample into a predictor for any row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from covey.algorithms.base import NearestCentre
from covey.algorithms.consensus import cluster_means
from covey.algorithms.kmeans import kmeans
from covey.algorithms.mixture import Shape
from covey.algorithms.pca import Projected
from covey.algorithms.prototypes import fit_prototypes
from covey.arrays import Ints
from covey.selection.reduction import ReducedSample

# The share of the labels that a predictor must reproduce: where clusters overlap, where they are
# isolated, and within each cluster.
_MIN_AGREEMENT, _MIN_AGREEMENT_ISOLATED, _MIN_AGREEMENT_EACH = 0.94, 0.998, 0.8
_REFINEMENTS = 8
_SHAPES: dict[str, Shape] = {"tied mixture": "tied", "mixture": "full"}


@dataclass(frozen=True)
class PrototypeFitter:
    """Fits prototypes to the `labels` that `family` gave to a `sample` of `full_data`."""

    full_data: ReducedSample
    sample: ReducedSample
    labels: Ints
    family: str
    isolated: bool
    """Whether empty bands surround the clusters."""

    def predictors(self) -> Iterator[Projected]:
        """Prototypes, which follow any shape; then centres, as tied rows' may coincide."""
        sample = self.sample
        yield Projected(sample.projection, fit_prototypes(sample.points, self.labels, sample.seed))
        yield self._centres()

    def _centres(self) -> Projected:
        means = cluster_means(self.sample.points, self.labels, self.sample.weights)
        return Projected(self.sample.projection, NearestCentre(means))


class PredictorFitter(PrototypeFitter):
    """Tries centres and mixtures first."""

    def predictors(self) -> Iterator[Projected]:
        """Predictors that reproduce the labels, the most desirable first.

        Centres and mixtures are compact, so they come before prototypes, which follow any shape.
        """
        needed = _MIN_AGREEMENT_ISOLATED if self.isolated else _MIN_AGREEMENT
        if not self.isolated:
            yield from (one for one in self._refitted() if self._label_agreement(one) >= needed)
        parametric = sorted(self._parametric(), key=self._label_agreement, reverse=True)
        yield from (one for one in parametric if self._label_agreement(one) >= needed)
        yield from super().predictors()

    def _refitted(self) -> Iterator[Projected]:
        """Predictors refitted on all rows."""
        full_data = self.full_data
        if shape := _SHAPES.get(self.family):
            leading = full_data.leading(self.sample.mixture_dimensions)
            start = self._mixture(shape).inner.predict(leading.points).labels
            mixture = leading.fitter(shape).fit(start, _REFINEMENTS).mixture
            yield Projected(leading.projection, mixture)
        if self.family == "kmeans":
            means = cluster_means(self.sample.points, self.labels, self.sample.weights)
            fit = kmeans(full_data.points, len(means), weights=full_data.weights, start=means)
            yield Projected(full_data.projection, NearestCentre(fit.centres))

    def _parametric(self) -> list[Projected]:
        """Predictors from the clusters' own centres and Gaussians."""
        return [self._centres(), *map(self._mixture, _SHAPES.values())]

    def _mixture(self, shape: Shape) -> Projected:
        leading = self.sample.leading(self.sample.mixture_dimensions)
        return Projected(leading.projection, leading.fitter(shape).fit(self.labels, 1).mixture)

    def _label_agreement(self, predictor: Projected) -> float:
        """The share of the labels that a predictor reproduces, or 0 if it loses a cluster."""
        points = np.ascontiguousarray(self.sample.points[:, : predictor.inner.n_features])
        same = predictor.inner.predict(points).labels == self.labels
        each = np.bincount(self.labels, same) / np.bincount(self.labels)
        return float(same.mean()) if each.min() >= _MIN_AGREEMENT_EACH else 0.0
