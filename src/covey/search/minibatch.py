"""The `minibatch` method: principal components, mini-batch k-means, and k by silhouette.

Bennett and Dan-Jumbo, "A data mining model for clustering food consumption patterns" (2025).
"""

from dataclasses import replace

import numpy as np

from covey.engines.choice import open_rows
from covey.methods.centres import NearestCentre
from covey.methods.minibatch import Schedule, minibatch_kmeans
from covey.methods.pca import Projected, principal_components
from covey.search.finding import Finding
from covey.search.problem import Problem
from covey.search.sweep import sweep

_SCHEDULE = Schedule(starts=5)


def search(problem: Problem, components: int = 2) -> Finding:
    """Cluster and choose k in the first `components` principal components, as the paper does."""
    projection, variances = principal_components(problem.points, problem.weights, components)
    projected = projection.apply(problem.points)

    def fit(k: int) -> Projected:
        rows = open_rows(projected, problem.weights)
        online = minibatch_kmeans(rows, k, np.random.default_rng([problem.seed, k]), _SCHEDULE)
        return Projected(projection, NearestCentre(online.centres + rows.origin))

    name = "Silhouette in the components"
    finding = sweep(problem, "minibatch", fit, score_name=name, scored_points=projected)
    count = projected.shape[1]
    note = (
        f"The groups were formed, and k was chosen, in {count} of {len(variances)} principal "
        f"components, which hold {variances[:count].sum() / variances.sum():.0%} of the variance. "
        "The scores and the verdict use all columns."
    )
    return replace(finding, notes=[note])
