"""Fold new rows into the centres of a fitted rule.

Each centre stays the running mean of all the rows that it has been given, which is the online
update of MacQueen, "Some methods for classification and analysis of multivariate observations"
(1967). The sums are taken against the centres as they were, so the order of the rows cannot matter.
"""

from dataclasses import replace

import numpy as np

from covey.arrays import Floats, Ints
from covey.methods.centres import NearestCentre
from covey.methods.mixture import Mixture
from covey.methods.pca import Projected
from covey.methods.placer import Placer
from covey.methods.ratio import LowestRatio

_CENTRES: dict[type, str] = {NearestCentre: "centres", LowestRatio: "centres", Mixture: "means"}


def has_centres(placer: Placer) -> bool:
    """Whether each group has a mean to move. Medoids, prototypes and ranges have none."""
    return has_centres(placer.inner) if isinstance(placer, Projected) else type(placer) in _CENTRES


def group_sums(points: Floats, labels: Ints, weights: Floats | None, k: int) -> Floats:
    """For each group, the sum of its rows and, in a last column, their weight."""
    weights = np.ones(len(points)) if weights is None else weights
    columns = (np.bincount(labels, column * weights, k) for column in points.T)
    return np.column_stack([*columns, np.bincount(labels, weights, k)])


def folded(placer: Placer, counts: Floats, sums: Floats) -> Placer:
    """The rule with new rows in it. `counts` is the weight that each centre already stands for."""
    sizes = sums[:, -1:]
    means = sums[:, :-1] / np.where(sizes > 0.0, sizes, 1.0)
    return _moved(placer, means, sizes / np.maximum(counts[:, None] + sizes, 1e-300))


def _moved(placer: Placer, means: Floats, rates: Floats) -> Placer:
    if isinstance(placer, Projected):
        return replace(placer, inner=_moved(placer.inner, placer.projection.apply(means), rates))
    field = _CENTRES[type(placer)]
    centres = getattr(placer, field)
    return replace(placer, **{field: centres + rates * (means - centres)})  # type: ignore[type-var]
