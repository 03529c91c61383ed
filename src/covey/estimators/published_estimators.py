"""Estimators for three published methods: `CrowKMeans`, `RatioKMeans` and `BuddyClustering`."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import check_array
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
from covey.estimators.common import ENGINE_CONSTRAINT, on_host, search_input, warn_if_small
from covey.estimators.sklearn_private import Interval, StrOptions, ValidatedEstimator
from covey.selection.base import SearchInput
from covey.selection.published_methods import best_ratio, choose_k, select

_POSITIVE = Interval(Integral, 1, None, closed="left")
_SHARED_CONSTRAINTS = ENGINE_CONSTRAINT | {
    "n_clusters": [_POSITIVE, tuple, list, range, None],
    "max_iter": [_POSITIVE],
    "random_state": ["random_state"],
}


class CrowKMeans(ClusterMixin, ValidatedEstimator):
    """k-means with the features and the number of clusters chosen by crow search [1]_ [2]_.

    `X` is not scaled, so scale it first.

    Parameters
    ----------
    n_clusters : int, (int, int) or None, default=None
        A fixed number, an inclusive range, or None for 2 to 10.
    fitness : {"calibrated", "ch"}, default="calibrated"
        What the search maximises: a score that can be compared across subsets of the columns, or
        the paper's raw Calinski-Harabasz index.
    all_columns : bool, default=False
        Keep every column and search for the number of clusters alone, as the paper's baseline does.
    flock : int, default=30
        The number of crows, or candidate solutions.
    flight_length : float, default=2.0
        How far a crow flies towards the best solution of the crow that it follows.
    awareness : float, default=0.1
        The probability that a crow notices its follower, who then moves to a random solution.
    max_iter : int, default=100
        The most iterations of the search.
    patience : int, default=15
        Stop after this many iterations in which the best fitness has not risen.
    random_state : int, RandomState or None, default=0
        The seed of every random choice.
    engine : {"auto", "memory", "gpu"}, default="auto"
        "auto" and "memory" use the CPU. "gpu" fits the candidates on an NVIDIA GPU.

    Attributes
    ----------
    support_ : ndarray of shape (n_features_in_,), bool
        The mask of the selected columns.
    labels_ : ndarray of shape (n_samples,)
        The cluster of each row.
    n_clusters_ : int
        The number of clusters found.
    cluster_centers_ : ndarray of shape (n_clusters_, n_selected)
        The centres, in the selected columns.
    inertia_ : float
        The within-cluster sum of squares, in the selected columns.
    fitness_ : float
        The fitness of the solution.
    fitness_history_ : ndarray of shape (n_iter_ + 1,)
        The best fitness at the start and after each iteration.
    n_iter_ : int
        The number of iterations run.
    n_evaluations_ : int
        The number of different solutions scored.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names that are all strings.

    References
    ----------
    .. [1] The CSAK-means paper, IIETA, 2024.
    .. [2] Askarzadeh, "A novel metaheuristic method for solving constrained engineering
       optimization problems: crow search algorithm", 2016.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).normal(0, 4, 300)
    >>> model = covey.CrowKMeans().fit(np.column_stack([X, noise]))
    >>> model.n_clusters_, model.support_.tolist()
    (3, [True, True, False])
    """

    _constraints: ClassVar[dict[str, list[Any]]] = {
        "fitness": [StrOptions({"calibrated", "ch"})],
        "all_columns": ["boolean"],
        "flock": [Interval(Integral, 2, None, closed="left")],
        "flight_length": [Interval(Real, 0, None, closed="neither")],
        "awareness": [Interval(Real, 0, 1, closed="both")],
        "patience": [_POSITIVE],
        **_SHARED_CONSTRAINTS,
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
        """Select the columns, and find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to cluster.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        data = search_input(self, X, sample_weight)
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
        """Assign each row to its nearest centre, in the selected columns.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The cluster of each row.
        """
        check_is_fitted(self)
        X = validate_data(self, on_host(self, X), dtype=np.float64, reset=False)
        return NearestCentre(self.cluster_centers_).predict(X[:, self.support_]).labels


class RatioKMeans(ClusterMixin, ValidatedEstimator):
    """k-means that minimises the ratio W/D of within-cluster to between-cluster distance [1]_.

    W is the within-cluster sum of squares, and D the summed distance between rows of different
    clusters. `X` is not scaled.

    Parameters
    ----------
    n_clusters : int, (int, int) or None, default=None
        A fixed number. With an inclusive range or None, the Calinski-Harabasz index chooses it.
    distance : {"squared", "plain"}, default="squared"
        Whether D sums squared or plain Euclidean distances.
    init : {"k-means", "random"} or array-like, default="k-means"
        The start: the best of a few k-means partitions, random rows as centres (as in the paper),
        or an array of centres.
    max_iter : int, default=300
        The most passes over the rows.
    random_state : int, RandomState or None, default=0
        The seed of every random choice.
    engine : {"auto", "memory", "gpu"}, default="auto"
        "auto" and "memory" use the CPU. "gpu" runs the k-means fits on an NVIDIA GPU.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each row.
    n_clusters_ : int
        The number of clusters found.
    cluster_centers_ : ndarray of shape (n_clusters_, n_features)
        The clusters' means.
    inertia_ : float
        W, the within-cluster sum of squares.
    ratio_ : float
        The final W/D.
    ratio_history_ : ndarray
        W/D as the passes lowered it.
    n_iter_ : int
        The number of passes.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names that are all strings.

    References
    ----------
    .. [1] Gada, arXiv:2511.17823.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> model = covey.RatioKMeans().fit(X)
    >>> model.n_clusters_
    3
    >>> round(covey.metrics.adjusted_rand_score(y, model.predict(X)), 2)
    1.0
    """

    _constraints: ClassVar[dict[str, list[Any]]] = {
        "distance": [StrOptions(set(DISTANCES))],
        "init": [StrOptions({"k-means", "random"}), "array-like"],
        **_SHARED_CONSTRAINTS,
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
        """Find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to cluster.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        data = search_input(self, X, sample_weight)
        warn_if_small(self, data.points.size)
        with using(self.engine), serial_blas:
            fit = self._minimise_ratio(data)
        self.labels_, self.cluster_centers_, self.inertia_, history, self._predictor = fit
        self.n_clusters_ = len(fit.centres)
        self.ratio_history_, self.ratio_ = np.array(history), history[-1]
        self.n_iter_ = min(len(history), self.max_iter)
        return self

    def predict(self, X: Any) -> Ints:
        """Assign new rows to the clusters.

        With squared distances a row joins the cluster in which it raises W/D least. With plain
        distances it joins that of its nearest centre.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The cluster of each row.
        """
        check_is_fitted(self)
        X = validate_data(self, on_host(self, X), dtype=np.float64, order="C", reset=False)
        return self._predictor.predict(X).labels.astype(self.labels_.dtype)

    def _minimise_ratio(self, data: SearchInput) -> RatioFit:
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


class BuddyClustering(ClusterMixin, ValidatedEstimator):
    """Sort strings by alphanumeric weight, and split them evenly, level by level [1]_.

    The clusters are of equal size and follow mostly the strings' length. They are not topics.

    Parameters
    ----------
    levels : int or None, default=None
        The number of times to split. By default 3, or as many as leave more rows than clusters.
    branches : int, default=2
        The number of parts into which each cluster is split at the next level.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each row. Clusters are numbered by rising weight.
    level_labels_ : ndarray of shape (n_samples, n_levels)
        The cluster of each row at each level. The last column is `labels_`.
    weights_ : ndarray of shape (n_samples,)
        The weight of each row, by `covey.alphanumeric_weight`.
    n_clusters_ : int
        The number of clusters found.
    tree_ : BuddyTree
        Its `level(n)` gives the clusters' sizes, and their lowest and highest weights, at a level.

    References
    ----------
    .. [1] Prasad and Thota, "Buddy system based alpha numeric weight based clustering algorithm
       with user threshold", 2023.

    Examples
    --------
    >>> import covey
    >>> model = covey.BuddyClustering(levels=1).fit(["a", "watermelon", "fig", "pomegranate"])
    >>> model.labels_.tolist()
    [0, 1, 0, 1]
    >>> model.predict(["blackcurrant"]).tolist()
    [1]
    """

    _constraints: ClassVar[dict[str, list[Any]]] = {
        "levels": [_POSITIVE, None],
        "branches": [Interval(Integral, 2, None, closed="left")],
    }

    def __init__(self, levels: int | None = None, *, branches: int = 2) -> None:
        self.levels = levels
        self.branches = branches

    def fit(self, X: Any, y: Any = None) -> Self:
        """Weigh the strings, sort them, and split them.

        Parameters
        ----------
        X : sequence of str, or array-like of str of shape (n_samples, n_columns)
            The strings. The weights of a row's columns are added.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        self.weights_ = _row_weights(X)
        self.labels_, self.tree_ = buddy_split(self.weights_, self.levels, self.branches)
        self.n_clusters_ = self.tree_.k
        return self

    def predict(self, X: Any) -> Ints:
        """Assign each row to the cluster whose range of weights holds its weight, or is nearest.

        Parameters
        ----------
        X : sequence of str, or array-like of str of shape (n_samples, n_columns)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The cluster of each row.
        """
        check_is_fitted(self)
        return self.tree_.predict(_row_weights(X).astype(np.float64)[:, None]).labels

    @property
    def level_labels_(self) -> Ints:
        """The cluster of each row at each level. The last column is `labels_`."""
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
