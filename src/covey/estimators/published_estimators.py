"""`CrowKMeans`, `RatioKMeans` and `BuddyClustering`."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_array
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data

from covey.algorithms.base import NearestCentre
from covey.algorithms.buddy import add_weights, alphanumeric_weight, buddy_split
from covey.algorithms.crow import Flight
from covey.algorithms.ratio import DISTANCES, RatioFit, lower_ratio
from covey.algorithms.seeding import random_rows
from covey.arrays import Floats, Ints
from covey.engines.dispatch import using
from covey.engines.threads import serial_blas
from covey.errors import CoveyError
from covey.estimators.common import (
    CLUSTER_COUNTS,
    ENGINE_CONSTRAINT,
    array_problem,
    on_host,
    warn_if_small,
)
from covey.selection.base import SearchInput
from covey.selection.published_methods import best_ratio, choose_k, select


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
        data = array_problem(self, X, sample_weight)
        warn_if_small(self, data.points.size)
        flight = Flight(
            self.flock, self.flight_length, self.awareness, self.max_iter, self.patience
        )
        with using(self.engine), serial_blas:
            self.support_, fit, self.fitness_, found = select(
                data, self.fitness, self.all_columns, flight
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
        return NearestCentre(self.cluster_centers_).predict(X[:, self.support_]).labels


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
        data = array_problem(self, X, sample_weight)
        warn_if_small(self, data.points.size)
        with using(self.engine), serial_blas:
            fit = self._lowest(data)
        self.labels_, self.cluster_centers_, self.inertia_, history, self._placer = fit
        self.n_clusters_ = len(fit.centres)
        self.ratio_history_, self.ratio_ = np.array(history), history[-1]
        self.n_iter_ = min(len(history), self.max_iter)
        return self

    def predict(self, X: Any) -> Ints:
        """The group of each new row."""
        check_is_fitted(self)
        X = validate_data(self, on_host(self, X), dtype=np.float64, order="C", reset=False)
        return self._placer.predict(X).labels.astype(self.labels_.dtype)

    def _lowest(self, data: SearchInput) -> RatioFit:
        points, weights = data.points, data.weights
        if isinstance(self.init, str):
            given = isinstance(self.n_clusters, int | np.integer)
            k = data.k[0] if data.k and given else choose_k(data).predictor.k
            if self.init == "k-means":
                return best_ratio(data, k, self.distance, self.max_iter)
            start = random_rows(points, k, weights, np.random.default_rng(data.seed))
        else:
            start = check_array(on_host(self, self.init), dtype=np.float64, order="C")
            fewest, most = data.k or (1, len(points))
            if start.shape[1] != points.shape[1] or not fewest <= len(start) <= most:
                raise ValueError(f"init has shape {start.shape}, which fits neither X nor k.")
        return lower_ratio(points, start, weights, self.distance, sweeps=self.max_iter)


class BuddyClustering(ClusterMixin, BaseEstimator):
    """Sorts strings by alphanumeric weight, and divides them evenly `levels` times.

    The groups are of equal size and follow mostly the strings' length. They are not topics. `X` is
    a sequence of strings, or a table of them whose columns' weights are added. By default there
    are 3 levels, or as many as leave more rows than groups.

    After `fit`: `labels_` (by rising weight), `level_labels_`, `weights_`, `n_clusters_`, and
    `tree_`, whose `level(n)` gives the sizes and the lowest and highest weights at a level.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "levels": [Interval(Integral, 1, None, closed="left"), None],
        "branches": [Interval(Integral, 2, None, closed="left")],
    }

    def __init__(self, levels: int | None = None, *, branches: int = 2) -> None:
        self.levels = levels
        self.branches = branches

    def fit(self, X: Any, y: Any = None) -> Self:
        """Weigh, sort and divide."""
        self._validate_params()
        self.weights_ = _row_weights(X)
        self.labels_, self.tree_ = buddy_split(self.weights_, self.levels, self.branches)
        self.n_clusters_ = self.tree_.k
        return self

    def predict(self, X: Any) -> Ints:
        """The group whose range of weights holds each string's, or lies nearest to it."""
        check_is_fitted(self)
        return self.tree_.predict(_row_weights(X).astype(np.float64)[:, None]).labels

    @property
    def level_labels_(self) -> Ints:
        """Rows by levels: each row's group at each level. The last column is `labels_`."""
        levels = range(1, self.tree_.levels + 1)
        return np.column_stack([self.tree_.ancestors(self.labels_, level) for level in levels])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _row_weights(X: Any) -> Ints:
    if isinstance(X, str):
        raise CoveyError("X is one string. Give a sequence of them.")
    nested = isinstance(X, list | tuple) and bool(X) and isinstance(X[0], list | tuple)
    is_table = nested or len(getattr(X, "shape", ())) == 2
    return add_weights(map(alphanumeric_weight, np.asarray(X, object).T if is_table else [X]))
