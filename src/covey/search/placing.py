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

# The share of the rows that a rule must return to their groups, where groups overlap and where
# empty bands leave no room for doubt; and the share of each group.
_FAITHFUL, _FAITHFUL_TO_BANDS, _FAITHFUL_EACH = 0.94, 0.998, 0.8
_REFINEMENTS = 5
POLISH = False
_SHAPES: dict[str, Shape] = {"tied mixture": "tied", "mixture": "full"}


def placers(whole: Stage, sample: Stage, labels: Ints, family: str, banded: bool) -> Iterator[Projected]:
    """Rules that reproduce `labels` on the sample, the most desirable first.

    Centres and mixtures are small, and can be exported as SQL. Prototypes follow any shape.
    """
    ranked = []
    for placer in _smooth_rules(sample, labels, family):
        points = np.ascontiguousarray(sample.points[:, : placer.inner.n_features])
        same = placer.inner.place(points).labels == labels
        each = np.bincount(labels, same) / np.bincount(labels)
        if same.mean() >= (_FAITHFUL_TO_BANDS if banded else _FAITHFUL) and each.min() >= _FAITHFUL_EACH:
            ranked.append((same.mean(), placer))
    if not banded and (sample.points.shape[1] <= 3 or POLISH):
        mixed = whole.leading(sample.mixed_width)
        small = sample.leading(sample.mixed_width)
        start = small.fitter("full").fit(labels, 10).mixture.place(mixed.points).labels
        mixture = mixed.fitter("full").fit(start, _REFINEMENTS).mixture
        same = mixture.place(small.points).labels == labels
        if same.mean() >= _FAITHFUL and (np.bincount(labels, same) / np.bincount(labels)).min() >= _FAITHFUL_EACH and mixture.k == labels.max() + 1:
            yield Projected(mixed.projection, mixture)
    for _, placer in sorted(ranked, key=lambda pair: -pair[0]):
        if len(whole.points) > 1.1 * len(labels) and not banded:
            yield from _refined(whole, placer, family)
        yield placer
    yield Projected(sample.projection, fit_prototypes(sample.points, labels, sample.seed))


def _smooth_rules(sample: Stage, labels: Ints, family: str) -> Iterator[Projected]:
    """Centres, and the mixtures whose own partition this may be."""
    yield Projected(sample.projection, NearestCentre(group_means(sample.points, labels, sample.weights)))
    mixed = sample.leading(sample.mixed_width)
    for shape in _SHAPES.values():
        fitter = mixed.fitter(shape)
        yield Projected(mixed.projection, fitter.fit(labels, 1).mixture)
        if _SHAPES.get(family) == shape:
            yield Projected(mixed.projection, fitter.fit(labels, _REFINEMENTS).mixture)


def _refined(whole: Stage, placer: Projected, family: str) -> Iterator[Projected]:
    """The rule settled on all rows, if the method that formed the groups can do that."""
    if isinstance(placer.inner, NearestCentre):
        if family == "kmeans":
            fit = kmeans(whole.points, placer.k, weights=whole.weights, start=placer.inner.centres)
            yield Projected(placer.projection, NearestCentre(fit.centres))
    elif family in _SHAPES:
        mixed = whole.leading(placer.inner.n_features)
        start = placer.inner.place(mixed.points).labels
        yield Projected(placer.projection, mixed.fitter(_SHAPES[family]).fit(start, _REFINEMENTS).mixture)
