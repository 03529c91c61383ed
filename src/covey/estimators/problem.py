"""An estimator's array, as the problem that a search takes."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import _check_sample_weight, validate_data

from covey.arrays import Floats
from covey.engines import choice
from covey.estimators.centres import draw_seed
from covey.jobs.options import Options
from covey.search.problem import Feature, Problem

CLUSTER_COUNTS = [Interval(Integral, 1, None, closed="left"), tuple, list, range, None]
"""What `n_clusters` may be: a number, a (fewest, most) range, or None."""


def on_host(estimator: Any, array: Any) -> Any:
    """A search draws its samples on the host, so an array on a GPU is copied from there."""
    choice.require_for(array, estimator.engine)
    return choice.to_host(array)


def checked_weights(estimator: Any, sample_weight: Any, X: Any) -> Floats | None:
    """A weight for each row of `X`, if any were given."""
    if sample_weight is None:
        return None
    return _check_sample_weight(on_host(estimator, sample_weight), X, ensure_non_negative=True)


def warn_if_small(estimator: Any, cells: int) -> None:
    """An estimator has no notes in which to say that the card was left idle."""
    if estimator.engine == "gpu" and cells < choice.FEWEST_GPU_CELLS:
        choice.require("gpu")  # Having no GPU is the greater fault.
        warnings.warn(
            f"X holds fewer than {choice.FEWEST_GPU_CELLS:,} numbers, so "
            f'{type(estimator).__name__} searches it on the CPU despite engine="gpu".',
            RuntimeWarning,
            stacklevel=3,
        )


def array_problem(estimator: Any, X: Any, sample_weight: Any) -> Problem:
    """`X` as it is, under the estimator's `n_clusters` and `random_state`."""
    count = estimator.n_clusters
    k = (int(count), int(count)) if isinstance(count, Integral) else Options(k=count).k_range()
    fewest = k[0] if k else 2
    X = on_host(estimator, X)
    X = validate_data(estimator, X, dtype=np.float64, order="C", ensure_min_samples=fewest)
    sample_weight = checked_weights(estimator, sample_weight, X)
    features = [Feature(f"x{column}", "quantity") for column in range(X.shape[1])]
    return Problem(X, features, sample_weight, k=k, seed=draw_seed(estimator.random_state))
