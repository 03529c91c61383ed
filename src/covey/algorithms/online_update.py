"""Update the centres of a fitted predictor with new rows.

Each centre stays the running mean of all the rows that it has been given, which is the online
update of MacQueen, "Some methods for classification and analysis of multivariate observations"
(1967). The sums are taken against the centres as they were, so the order of the rows cannot matter.
"""

from dataclasses import replace

import numpy as np

from covey.algorithms.base import NearestCentre, Predictor
from covey.algorithms.mixture import Mixture
from covey.algorithms.pca import Projected
from covey.algorithms.ratio import LowestRatio
from covey.arrays import Floats, Ints

_CENTRES: dict[type, str] = {NearestCentre: "centres", LowestRatio: "centres", Mixture: "means"}


def has_centres(predictor: Predictor) -> bool:
    """Whether each cluster has a mean to move. Medoids, prototypes and ranges have none."""
    if isinstance(predictor, Projected):
        return has_centres(predictor.inner)
    return type(predictor) in _CENTRES


def cluster_sums(points: Floats, labels: Ints, weights: Floats | None, k: int) -> Floats:
    """For each cluster, the sum of its rows and, in a last column, their weight."""
    weights = np.ones(len(points)) if weights is None else weights
    columns = (np.bincount(labels, column * weights, k) for column in points.T)
    return np.column_stack([*columns, np.bincount(labels, weights, k)])


def update_centres(predictor: Predictor, counts: Floats, sums: Floats) -> Predictor:
    """The predictor after adding new rows' `sums`. `counts` is each centre's weight so far."""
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
