"""Update the centres of a fitted predictor with new rows.

Each centre stays the running mean of all the rows that it has been given, which is the online
update of MacQueen, "Some methods for classification and analysis of multivariate observations"
(1967). The sums are taken against the centres as they were, so the order of the rows cannot matter.
"""

from dataclasses import replace

import numpy as np

from covey.algorithms.base import NearestCentre, Predictor
from covey.algorithms.consensus import cluster_sums
from covey.algorithms.edited import Edited, Merged, Split
from covey.algorithms.mixture import Mixture
from covey.algorithms.pca import Projected
from covey.algorithms.ratio import LowestRatio
from covey.arrays import Floats, Ints

_CENTRES: dict[type, str] = {NearestCentre: "centres", LowestRatio: "centres", Mixture: "means"}


def has_centres(predictor: Predictor) -> bool:
    """Whether each cluster has a mean to move. Medoids, prototypes and ranges have none."""
    if isinstance(predictor, Split):
        return has_centres(predictor.inner) and has_centres(predictor.halves)
    if isinstance(predictor, Projected | Merged):
        return has_centres(predictor.inner)
    return type(predictor) in _CENTRES


def centre_sums(
    predictor: Predictor, points: Floats, labels: Ints, weights: Floats | None
) -> Floats:
    """The `cluster_sums` of a predictor and, below them, those from before each of its edits."""
    sums = cluster_sums(points, labels, weights, predictor.k)
    if not isinstance(predictor, Edited):
        return sums
    inner = predictor.inner
    return np.vstack([sums, centre_sums(inner, points, inner.predict(points).labels, weights)])


def update_centres(predictor: Predictor, counts: Floats, sums: Floats) -> Predictor:
    """The predictor after adding new rows' `centre_sums`. `counts` is each cluster's weight."""
    if isinstance(predictor, Merged):
        parts, sums = counts[predictor.groups] * predictor.shares, sums[predictor.k :]
        inner = update_centres(predictor.inner, parts, sums)
        return Merged.of(inner, predictor.groups, parts + sums[: inner.k, -1])
    if isinstance(predictor, Split):
        pair, whole = [predictor.parent, predictor.k - 1], counts[:-1].copy()
        whole[predictor.parent] += counts[-1]
        inner = update_centres(predictor.inner, whole, sums[predictor.k :])
        halves = update_centres(predictor.halves, counts[pair], sums[pair])
        return Split(inner, predictor.parent, halves)
    sizes = sums[:, -1:]
    means = sums[:, :-1] / np.where(sizes > 0.0, sizes, 1.0)
    return _moved(predictor, means, sizes / np.maximum(counts[:, None] + sizes, 1e-300))


def _moved(predictor: Predictor, means: Floats, rates: Floats) -> Predictor:
    if isinstance(predictor, Projected):
        inner = _moved(predictor.inner, predictor.projection.apply(means), rates)
        return replace(predictor, inner=inner)
    field = _CENTRES[type(predictor)]
    centres = getattr(predictor, field)
    return replace(predictor, **{field: centres + rates * (means - centres)})  # type: ignore[type-var]
