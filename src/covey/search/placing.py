"""From a winning partition of some rows to a rule that places any row."""

from collections.abc import Iterator

import numpy as np

from covey.arrays import Ints
from covey.methods.centres import NearestCentre
from covey.methods.consensus import group_means
from covey.methods.kmeans import kmeans
from covey.methods.mixture import Shape
from covey.methods.pca import Projected
from covey.methods.prototypes import fit_prototypes
from covey.search.stage import Stage

# A rule is faithful if it returns this share of the rows, and nearly as much of every group.
_FAITHFUL, _FAITHFUL_EACH = 0.97, 0.85
_FAITHFUL_TO_SHAPES = 0.995
_REFINEMENTS = 5
_SHAPES: dict[str, Shape] = {"tied mixture": "tied", "mixture": "full"}


def placers(whole: Stage, sample: Stage, labels: Ints, family: str) -> Iterator[Projected]:
    """Rules that reproduce `labels` on the sample, the most desirable first.

    That is the family's own rule refined on the whole; then the simplest rule that is faithful;
    and last prototypes, which follow any shape.
    """
    bar = _FAITHFUL_TO_SHAPES if family == "density" else _FAITHFUL
    for placer in _simple_rules(whole, sample, labels, family):
        width = placer.inner.n_features
        same = placer.inner.place(np.ascontiguousarray(sample.points[:, :width])).labels == labels
        if (
            same.mean() >= bar
            and (np.bincount(labels, same) / np.bincount(labels)).min() >= _FAITHFUL_EACH
        ):
            yield placer
    yield Projected(sample.projection, fit_prototypes(sample.points, labels, sample.seed))


def _simple_rules(whole: Stage, sample: Stage, labels: Ints, family: str) -> Iterator[Projected]:
    centres = group_means(sample.points, labels, sample.weights)
    mixed = sample.leading(sample.mixed_width)
    if family in _SHAPES:
        own = mixed.fitter(_SHAPES[family]).fit(labels, 1).mixture
        everything = whole.leading(sample.mixed_width)
        start = own.place(everything.points).labels
        if len(start) > 1.1 * len(labels) and start.max() == labels.max():
            refined = everything.fitter(_SHAPES[family]).fit(start, _REFINEMENTS)
            yield Projected(mixed.projection, refined.mixture)
        yield Projected(mixed.projection, own)
    fit = kmeans(whole.points, len(centres), weights=whole.weights, start=centres)
    yield Projected(whole.projection, NearestCentre(fit.centres))
    yield Projected(whole.projection, NearestCentre(centres))
    for shape in _SHAPES.values():
        yield Projected(mixed.projection, mixed.fitter(shape).fit(labels, 1).mixture)
