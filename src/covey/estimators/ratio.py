"""`covey.RatioKMeans`."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_array
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from covey.arrays import Floats, Ints
from covey.engines.choice import using
from covey.engines.threads import serial_blas
from covey.estimators.centres import ENGINE_CONSTRAINT
from covey.estimators.problem import CLUSTER_COUNTS, array_problem, on_host, warn_if_small
from covey.methods.ratio import DISTANCES, RatioFit, lower_ratio
from covey.methods.seeding import random_rows
from covey.search.problem import Problem
from covey.search.ratio import best_ratio, choose_k


class RatioKMeans(ClusterMixin, BaseEstimator):
    """Minimises W/D: the sum of squares within clusters, over the distance between their rows.

    Calinski-Harabasz chooses k, unless `n_clusters` is a number; it may also be a (fewest, most)
    range. D sums "squared" or "plain" distances. `init` is "k-means" (the best of a few k-means
    partitions), "random" (the paper's: k random rows as centres), or an array of centres.
    `engine="gpu"` runs the k-means fits on an NVIDIA GPU. Rows are moved on the CPU.

    After `fit`: `labels_`, `n_clusters_`, `cluster_centers_`, `inertia_` (W), `ratio_` (W/D),
    `ratio_history_` and `n_iter_`. With squared distances `predict` gives a row the cluster in
    which it raises W/D least; with plain ones, that of its nearest centre.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": CLUSTER_COUNTS,
        "distance": [StrOptions(set(DISTANCES))],
        "init": [StrOptions({"k-means", "random"}), "array-like"],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
        **ENGINE_CONSTRAINT,
    }

    def __init__(
        self,
        n_clusters: int | tuple[int, int] | None = None,
        *,
        distance: str = "squared",
        init: str | Floats = "k-means",
        max_iter: int = 300,
        random_state: Any = 0,
        engine: str = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.distance = distance
        self.init = init
        self.max_iter = max_iter
        self.random_state = random_state
        self.engine = engine

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the groups."""
        self._validate_params()
        problem = array_problem(self, X, sample_weight)
        warn_if_small(self, problem.points.size)
        with using(self.engine), serial_blas:
            fit = self._lowest(problem)
        self.labels_, self.cluster_centers_, self.inertia_, history, self._placer = fit
        self.n_clusters_ = len(fit.centres)
        self.ratio_history_, self.ratio_ = np.array(history), history[-1]
        self.n_iter_ = min(len(history), self.max_iter)
        return self

    def predict(self, X: Any) -> Ints:
        """The group of each new row."""
        check_is_fitted(self)
        X = validate_data(self, on_host(self, X), dtype=np.float64, order="C", reset=False)
        return self._placer.place(X).labels.astype(self.labels_.dtype)

    def _lowest(self, problem: Problem) -> RatioFit:
        points, weights = problem.points, problem.weights
        if isinstance(self.init, str):
            given = isinstance(self.n_clusters, int | np.integer)
            k = problem.k[0] if problem.k and given else choose_k(problem).placer.k
            if self.init == "k-means":
                return best_ratio(problem, k, self.distance, self.max_iter)
            start = random_rows(points, k, weights, np.random.default_rng(problem.seed))
        else:
            start = check_array(on_host(self, self.init), dtype=np.float64, order="C")
            fewest, most = problem.k or (1, len(points))
            if start.shape[1] != points.shape[1] or not fewest <= len(start) <= most:
                raise ValueError(f"init has shape {start.shape}, which fits neither X nor k.")
        return lower_ratio(points, start, weights, self.distance, sweeps=self.max_iter)
