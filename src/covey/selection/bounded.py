"""Turn any method's result into one whose clusters keep size bounds, on the search's sample."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covey.algorithms.base import NearestCentre, Predictor
from covey.algorithms.consensus import cluster_means
from covey.algorithms.constrained import Priced, constrained_kmeans, fit_prices
from covey.algorithms.kmeans import Effort
from covey.algorithms.pca import Projected, Projection
from covey.algorithms.transport import Bounds
from covey.arrays import Floats, Ints
from covey.selection.base import SearchInput, SearchResult
from covey.selection.sweep import sweep

# The default's clusters keep their own shapes if no more than this share of the rows must move.
_SLIGHT = 0.05


class SizedSample(NamedTuple):
    """The rows searched, as the bounds see them."""

    data: SearchInput
    points: Floats
    """Those of `data`, but that rows which stay together are all at their mean."""
    sizes: Floats
    """They add up to the size of the whole table."""


def needs_new_clusters(sample: SizedSample, found: SearchResult, bounds: Bounds) -> bool:
    """Whether the bounds move so many rows that the clusters found say little."""
    _, labels = fit_prices(unpriced(found), sample.points, sample.sizes, bounds, refits=0)
    return bool(np.average(labels != found.labels, weights=sample.sizes) > _SLIGHT)


def bounded(sample: SizedSample, found: SearchResult, bounds: Bounds, any_method: bool) -> Priced:
    """A predictor with as many clusters, which keeps the bounds on the sample.

    Centres are sought afresh by constrained k-means, and so are other clusters that the bounds
    would overturn, if `any_method` will do. The rest keep their own distances.
    """
    plain = unpriced(found)
    inner, projection = plain.inner, None
    if isinstance(inner, Projected):
        projection, inner = inner.projection, inner.inner
    if any_method:
        is_afresh = found.method == "kmeans" or needs_new_clusters(sample, found, bounds)
        projection = _used_features(sample.data, found)
    else:
        is_afresh = isinstance(inner, NearestCentre)
    if is_afresh:
        return _by_centres(sample, projection, plain.k, bounds, "full", found.labels)
    return fit_prices(plain, sample.points, sample.sizes, bounds)[0]


def sweep_bounded(
    sample: SizedSample, found: SearchResult, bounds: dict[int, Bounds]
) -> SearchResult:
    """Constrained k-means at whichever k of `bounds` has the best silhouette."""
    data, projection = sample.data, _used_features(sample.data, found)
    swept = sweep(
        replace(data, points=sample.points, k=(min(bounds), max(bounds)), min_share=None),
        "kmeans",
        lambda k: _by_centres(sample, projection, k, bounds[k], "quick"),
        scored_points=np.compress(found.used_features(data), data.points, axis=1),
    )
    return replace(swept, left_out=found.left_out, notes=found.notes)


def unpriced(found: SearchResult) -> Priced:
    """The result's predictor with no prices. Medoids sum distances, and all others squares."""
    inner = found.predictor.inner if isinstance(found.predictor, Priced) else found.predictor
    return Priced(inner, np.zeros(inner.k), 1 if found.method == "medoids" else 2)


def _used_features(data: SearchInput, found: SearchResult) -> Projection | None:
    used = found.used_features(data)
    if used.all():
        return None
    return Projection(
        np.zeros(len(used)), np.equal.outer(range(len(used)), np.flatnonzero(used)) * 1.0
    )


def _by_centres(
    sample: SizedSample,
    projection: Projection | None,
    k: int,
    bounds: Bounds,
    effort: Effort,
    labels: Ints | None = None,
) -> Priced:
    points = sample.points if projection is None else projection.apply(sample.points)
    start = None if labels is None else cluster_means(points, labels, np.ones(len(points)))
    fit = constrained_kmeans(
        points, k, bounds, sizes=sample.sizes, seed=sample.data.seed, effort=effort, start=start
    )
    centres: Predictor = NearestCentre(fit.centres)
    return Priced(centres if projection is None else Projected(projection, centres), fit.prices)
