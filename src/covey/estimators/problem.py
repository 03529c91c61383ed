"""An estimator's array, as the problem that a search takes."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import _check_sample_weight, validate_data

from covey.estimators.centres import draw_seed
from covey.jobs.options import Options
from covey.search.problem import Feature, Problem

CLUSTER_COUNTS = [Interval(Integral, 1, None, closed="left"), tuple, list, range, None]
"""What `n_clusters` may be: a number, a (fewest, most) range, or None."""


def array_problem(estimator: Any, X: Any, sample_weight: Any) -> Problem:
    """`X` as it is, under the estimator's `n_clusters` and `random_state`."""
    count = estimator.n_clusters
    k = (int(count), int(count)) if isinstance(count, Integral) else Options(k=count).k_range()
    fewest = k[0] if k else 2
    X = validate_data(estimator, X, dtype=np.float64, order="C", ensure_min_samples=fewest)
    if sample_weight is not None:
        sample_weight = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
    features = [Feature(f"x{column}", "quantity") for column in range(X.shape[1])]
    return Problem(X, features, sample_weight, k=k, seed=draw_seed(estimator.random_state))
