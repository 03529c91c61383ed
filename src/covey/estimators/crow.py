"""`covey.CrowKMeans`."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from covey.arrays import Ints
from covey.engines.choice import using
from covey.engines.threads import serial_blas
from covey.estimators.centres import ENGINE_CONSTRAINT
from covey.estimators.problem import CLUSTER_COUNTS, array_problem, on_host, warn_if_small
from covey.methods.centres import NearestCentre
from covey.methods.crow import Flight
from covey.search.crow import select


class CrowKMeans(ClusterMixin, BaseEstimator):
    """k-means on the columns, and at the k, that a crow search finds fittest. Scale `X` first.

    `n_clusters` is a number, a (fewest, most) range, or None for 2 to 10. `fitness` is
    "calibrated", which can be compared across subsets of columns, or "ch", the paper's own.
    `all_columns` searches for k alone, which is the paper's baseline. `engine="gpu"` fits
    each generation's candidates on an NVIDIA GPU.

    After `fit`: `support_`, which marks the columns kept; `labels_`, `n_clusters_`,
    `cluster_centers_` and `inertia_`, in those columns; `fitness_`, `fitness_history_`, `n_iter_`,
    and `n_evaluations_`, the number of different solutions scored.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_clusters": CLUSTER_COUNTS,
        "fitness": [StrOptions({"calibrated", "ch"})],
        "all_columns": ["boolean"],
        "flock": [Interval(Integral, 2, None, closed="left")],
        "flight_length": [Interval(Real, 0, None, closed="neither")],
        "awareness": [Interval(Real, 0, 1, closed="both")],
        "max_iter": [Interval(Integral, 1, None, closed="left")],
        "patience": [Interval(Integral, 1, None, closed="left")],
        "random_state": ["random_state"],
        **ENGINE_CONSTRAINT,
    }

    def __init__(
        self,
        n_clusters: int | tuple[int, int] | None = None,
        *,
        fitness: str = "calibrated",
        all_columns: bool = False,
        flock: int = Flight.flock,
        flight_length: float = Flight.flight_length,
        awareness: float = Flight.awareness,
        max_iter: int = Flight.iterations,
        patience: int = Flight.patience,
        random_state: Any = 0,
        engine: str = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.fitness = fitness
        self.all_columns = all_columns
        self.flock = flock
        self.flight_length = flight_length
        self.awareness = awareness
        self.max_iter = max_iter
        self.patience = patience
        self.random_state = random_state
        self.engine = engine

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the columns and the groups."""
        self._validate_params()
        problem = array_problem(self, X, sample_weight)
        warn_if_small(self, problem.points.size)
        flight = Flight(
            self.flock, self.flight_length, self.awareness, self.max_iter, self.patience
        )
        with using(self.engine), serial_blas:
            self.support_, fit, self.fitness_, found = select(
                problem, self.fitness, self.all_columns, flight
            )
        self.cluster_centers_, self.labels_, self.inertia_, _ = fit
        self.n_clusters_ = len(fit.centres)
        self.fitness_history_ = np.array(found.history)
        self.n_iter_, self.n_evaluations_ = len(found.history) - 1, found.scored
        return self

    def predict(self, X: Any) -> Ints:
        """The number of each row's nearest centre, in the columns kept."""
        check_is_fitted(self)
        X = validate_data(self, on_host(self, X), dtype=np.float64, reset=False)
        return NearestCentre(self.cluster_centers_).place(X[:, self.support_]).labels
