"""`KMeans` and `MiniBatchKMeans`, with the interface of scikit-learn's."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any, Self

import numpy as np
import sklearn.cluster

from covey.algorithms.kmeans import Effort, search_centres, searched_start, seed_centres
from covey.algorithms.lloyd import Solution, lloyd
from covey.algorithms.minibatch import OnlineCentres, Schedule, choose_start, minibatch_kmeans
from covey.algorithms.seeding import Seeder, kmeans_plusplus
from covey.algorithms.sparse_kmeans import SparseOnlineCentres, search_sparse, sparse_start
from covey.arrays import Floats
from covey.engines.memory import MemoryRows
from covey.engines.sparse import SparseRows
from covey.engines.threads import parallel_map
from covey.estimators.common import ENGINE_CONSTRAINT, CentreEstimator, draw_seed
from covey.estimators.sklearn_private import constraints_of

_FEWEST_TO_SEARCH = 10  # The local search takes more iterations than this by itself.


class KMeans(CentreEstimator):
    """k-means, with the parameters and attributes of `sklearn.cluster.KMeans`.

    With `init="k-means++"` each run ends in a local search [1]_ [2]_, so one usually beats ten
    restarts. With any other `init` a run is Lloyd's algorithm alone. `X` is not scaled.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : {"k-means++", "random"}, callable or array-like, default="k-means++"
        How the first centres are chosen. An array of shape (n_clusters, n_features) gives them,
        and so does a callable, as ``init(X, n_clusters, random_state)``.
    n_init : int or "auto", default="auto"
        The number of runs, of which the one with the lowest inertia is kept. "auto" is 10 for
        "random" or a callable, and otherwise 1.
    max_iter : int, default=300
        The most iterations of Lloyd's algorithm in a run. Under 10, dense rows get no local
        search.
    tol : float, default=1e-4
        Stop when the centres' squared shift is below this share of the columns' mean variance.
    verbose : int, default=0
        If not 0, print the inertia of each run, and of each iteration of a run that is Lloyd's
        algorithm alone.
    random_state : int, RandomState or None, default=None
        The seed of every random choice.
    copy_x : bool, default=True
        Has no effect, since `X` is never changed.
    algorithm : {"lloyd", "elkan"}, default="lloyd"
        Has no effect. Covey chooses when to skip distances by the triangle inequality.
    engine : {"auto", "memory", "gpu"}, default="auto"
        "auto" and "memory" use the CPU. "gpu" runs on an NVIDIA GPU, and takes CuPy and
        PyTorch arrays without a copy.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres.
    labels_ : ndarray of shape (n_samples,)
        The cluster of each row.
    inertia_ : float
        The weighted sum of squared distances from each row to its centre.
    n_iter_ : int
        The number of iterations in the best run.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names that are all strings.

    References
    ----------
    .. [1] Fritzke, "Breathing k-means", 2020.
    .. [2] Hartigan, "Clustering Algorithms", 1975.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> model = covey.KMeans(3, random_state=0).fit(X)
    >>> sorted(model.cluster_centers_.round().astype(int).tolist())
    [[0, 0], [0, 10], [10, 0]]
    >>> model.predict(X[:5]).shape, model.transform(X[:5]).shape
    ((5,), (5, 3))
    >>> round(model.score(X) / model.inertia_, 6)
    -1.0
    """

    _constraints = constraints_of(sklearn.cluster.KMeans) | ENGINE_CONSTRAINT

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | Callable[..., Any] | Floats = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Any = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        engine: str = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.engine = engine

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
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
        X, rows = self._training_rows(X, sample_weight, finite=False)
        starts = self._count_inits(self.n_init, if_random=10)
        if self.algorithm == "elkan" and self.n_clusters == 1:
            message = "algorithm='elkan' doesn't make sense for a single cluster. It is ignored."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        best = self._run_checked(X, lambda: self._best_run(rows, starts))
        self._warn_if_empty_clusters(best)
        self._store_centres(rows, best.centres, X.dtype)
        self.labels_ = rows.labels(best.centres)
        self.inertia_ = best.inertia
        self.n_iter_ = best.iterations
        return self

    def _best_run(self, rows: MemoryRows, starts: int) -> Solution:
        limits: dict[str, Any] = {"max_iterations": self.max_iter, "tolerance": self.tol}
        loop: Callable[..., Solution] = partial(lloyd, rows, verbose=bool(self.verbose), **limits)
        if not isinstance(self.init, str) and not callable(self.init):
            return loop(self._given_centres(self.init, rows))
        random, seeder = np.random.default_rng(draw_seed(self.random_state)), self._seeder(rows)
        k, is_sparse = int(self.n_clusters), isinstance(rows, SparseRows)
        effort: Effort = "full" if self.max_iter >= _FEWEST_TO_SEARCH else "quick"
        search: Any = search_sparse if is_sparse else partial(search_centres, effort=effort)

        def plan() -> Callable[[], Solution]:
            if self.init == "k-means++":
                return partial(search, rows, k, int(random.integers(2**32)), **limits)
            if is_sparse:  # Each start is as large as the centres, so it is drawn when needed.
                return lambda: loop(seeder(rows.points, k, rows.weights, random))
            return partial(loop, seed_centres(rows, k, seeder, random))

        plans = [plan() for _ in range(starts)]
        runs = (parallel_map if rows.concurrent else map)(call, plans)
        return min(map(self._reported, runs), key=lambda run: run.inertia)

    def _reported(self, run: Solution) -> Solution:
        if self.verbose:
            print(f"Run complete: inertia {run.inertia}.")
        return run


class MiniBatchKMeans(CentreEstimator):
    """Mini-batch k-means [1]_, with the interface of `sklearn.cluster.MiniBatchKMeans`.

    In `fit`, a k-means++ start is improved by a local search on its sample, and the centres end
    with one step on all rows. So it needs fewer batches, for a lower inertia. `X` is not scaled.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : {"k-means++", "random"}, callable or array-like, default="k-means++"
        How the first centres are chosen. An array of shape (n_clusters, n_features) gives them,
        and so does a callable, as ``init(X, n_clusters, random_state)``.
    max_iter : int, default=100
        The most passes over the rows.
    batch_size : int, default=1024
        The number of rows in a batch.
    verbose : int, default=0
        If not 0, print why the batches stopped, and the inertia after each fit.
    compute_labels : bool, default=True
        Whether to set `labels_`.
    random_state : int, RandomState or None, default=None
        The seed of every random choice.
    tol : float, default=0.0
        Stop when the centres' squared shift is below this share of the columns' mean variance.
        0 turns this test off.
    max_no_improvement : int or None, default=10
        Stop after this many batches in which the smoothed inertia has not fallen.
    init_size : int or None, default=None
        The number of rows from which the first centres are chosen. By default, three batches.
    n_init : int or "auto", default="auto"
        The number of initialisations, of which the best is run. "auto" is 3 for "random" or a
        callable, and otherwise 1.
    reassignment_ratio : float, default=0.01
        A centre whose weight is below this share of the largest is moved to another row.
    engine : {"auto", "memory", "gpu"}, default="auto"
        "auto" and "memory" use the CPU. "gpu" runs on an NVIDIA GPU, and takes CuPy and
        PyTorch arrays without a copy.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres.
    labels_ : ndarray of shape (n_samples,)
        The cluster of each row. After `partial_fit`, of each row of the last batch.
    inertia_ : float
        The weighted sum of squared distances from each row to its centre.
    n_iter_ : int
        The number of passes over the rows in `fit`.
    n_steps_ : int
        The number of batches.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names that are all strings.

    References
    ----------
    .. [1] Sculley, "Web-scale k-means clustering", 2010.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> model = covey.MiniBatchKMeans(3, random_state=0).fit(X[:200])
    >>> model = model.partial_fit(X[200:])
    >>> round(covey.metrics.adjusted_rand_score(y, model.predict(X)), 2)
    1.0
    """

    _constraints = constraints_of(sklearn.cluster.MiniBatchKMeans) | ENGINE_CONSTRAINT

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | Callable[..., Any] | Floats = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: Any = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        engine: str = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.engine = engine

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres from random batches of `X`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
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
        X, rows = self._training_rows(X, sample_weight, finite=False)
        schedule, seeder = self._start_schedule(rows), self._batch_seeder(rows, searched=True)

        def run() -> tuple[OnlineCentres, Solution]:
            online = minibatch_kmeans(rows, int(self.n_clusters), self._random, schedule, seeder)
            return online, online.finish(rows)

        self._store(rows, *self._run_checked(X, run), X.dtype)
        batch_size = min(schedule.batch_size, rows.n_rows)
        self.n_iter_ = math.ceil(self.n_steps_ * batch_size / rows.n_rows)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Update the centres from one batch.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The batch. The first must have at least `n_clusters` rows.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row.

        Returns
        -------
        self
            The fitted estimator.
        """
        if hasattr(self, "_online"):
            rows, centres = self._rows_and_centres(X, sample_weight)
            online = _online_type(rows).resumed(self._online, np.array(centres))
            online.reassignment_ratio = self.reassignment_ratio
            dtype = self.cluster_centers_.dtype
        else:
            self._check_parameters()
            X, rows = self._training_rows(X, sample_weight, finite=True)
            schedule, dtype = self._start_schedule(rows), X.dtype
            seeder = self._batch_seeder(rows, searched=False)
            online = choose_start(rows, int(self.n_clusters), schedule, seeder, self._random)
        online.update(rows, self._random)
        self._store(rows, online, online.solution(rows), dtype)
        return self

    def _batch_seeder(self, rows: MemoryRows, *, searched: bool) -> Seeder:
        seeder = self._seeder(rows)
        if seeder is not kmeans_plusplus:
            return seeder
        if isinstance(rows, SparseRows):
            return sparse_start
        return searched_start if searched else seeder

    def _start_schedule(self, rows: MemoryRows) -> Schedule:
        if self.init_size is not None and self.init_size < self.n_clusters:
            warnings.warn(
                f"init_size={self.init_size} should be larger than n_clusters={self.n_clusters}. "
                "Three rows for each cluster are used instead.",
                RuntimeWarning,
                stacklevel=3,
            )
        self._random = np.random.default_rng(draw_seed(self.random_state))
        return Schedule(
            batch_size=int(self.batch_size),  # A NumPy integer could overflow.
            max_passes=int(self.max_iter),
            patience=self.max_no_improvement,
            tolerance=self.tol,
            starts=self._count_inits(self.n_init, if_random=3),
            start_size=self.init_size and int(self.init_size),
            reassignment_ratio=self.reassignment_ratio,
            verbose=bool(self.verbose),
            online=_online_type(rows),
        )

    def _store(
        self, rows: MemoryRows, online: OnlineCentres, solution: Solution, dtype: Any
    ) -> None:
        self._store_centres(rows, solution.centres, dtype)
        self.n_steps_ = solution.iterations
        self.inertia_ = solution.inertia
        if self.compute_labels:
            self.labels_ = rows.labels(solution.centres)
        # Each batch starts from `cluster_centers_`, so a second copy would only take memory.
        self._online: OnlineCentres = OnlineCentres.resumed(online, np.empty((0, 0)))
        if self.verbose:
            print(f"After {self.n_steps_} batches: inertia {self.inertia_}.")


def _online_type(rows: MemoryRows) -> type[OnlineCentres]:
    return SparseOnlineCentres if isinstance(rows, SparseRows) else OnlineCentres
