"""`KMeans` and `MiniBatchKMeans`, with the interface of scikit-learn's."""

import math
from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any, Self

import numpy as np
import sklearn.cluster

from covey.algorithms.kmeans import search_centres, searched_start, seed_centres
from covey.algorithms.lloyd import Solution, lloyd, solution_from
from covey.algorithms.minibatch import Schedule, choose_start, minibatch_kmeans
from covey.algorithms.seeding import kmeans_plusplus
from covey.arrays import Floats
from covey.engines.memory import MemoryRows
from covey.engines.threads import parallel_map
from covey.estimators.common import ENGINE_CONSTRAINT, CentreEstimator, draw_seed


class KMeans(CentreEstimator):
    """k-means, with the parameters and attributes of `sklearn.cluster.KMeans`.

    With `init="k-means++"` each run ends in a local search, so one usually beats ten restarts.
    With any other `init` a run is Lloyd's loop alone. `X` is never changed and pruning is always
    exact, so `copy_x` and `algorithm` make no difference. `engine="gpu"` runs on an NVIDIA GPU,
    and takes CuPy and PyTorch arrays without a copy.
    """

    _parameter_constraints = sklearn.cluster.KMeans._parameter_constraints | ENGINE_CONSTRAINT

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
        """Find the centres."""
        self._validate_params()
        X, rows = self._training_rows(X, sample_weight, finite=False)
        starts = self._starts(self.n_init, if_random=10)
        best = self._finitely(X, lambda: self._best_run(rows, starts))
        self._warn_if_short(best)
        self._keep_centres(rows, best.centres, X.dtype)
        self.labels_ = rows.labels(best.centres)
        self.inertia_ = best.inertia
        self.n_iter_ = best.iterations
        return self

    def _best_run(self, rows: MemoryRows, starts: int) -> Solution:
        limits = self.max_iter, self.tol
        if not isinstance(self.init, str) and not callable(self.init):
            return lloyd(rows, self._given_centres(self.init, rows), *limits)
        random, seeder = np.random.default_rng(draw_seed(self.random_state)), self._seeder(rows)

        def plan() -> Callable[[], Solution]:
            if self.init == "k-means++":
                seed = int(random.integers(2**32))
                return partial(search_centres, rows, self.n_clusters, seed, "full", *limits)
            return partial(
                lloyd, rows, seed_centres(rows, self.n_clusters, seeder, random), *limits
            )

        plans = [plan() for _ in range(starts)]
        runs = list((parallel_map if rows.concurrent else map)(call, plans))
        for number, run in enumerate(runs if self.verbose else [], 1):
            print(f"Run {number}: inertia {run.inertia}.")
        return min(runs, key=lambda run: run.inertia)


class MiniBatchKMeans(CentreEstimator):
    """Mini-batch k-means, with the parameters and attributes of scikit-learn's.

    In `fit`, a k-means++ start is improved by a local search on its sample, and the centres end
    with one step on all rows. So it needs fewer batches, for a lower inertia.
    """

    _parameter_constraints = (
        sklearn.cluster.MiniBatchKMeans._parameter_constraints | ENGINE_CONSTRAINT
    )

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
        """Find the centres from random batches of `X`."""
        self._validate_params()
        X, rows = self._training_rows(X, sample_weight, finite=False)
        schedule = self._begin()

        def run() -> Solution:
            seeder = self._seeder(rows)
            seeder = searched_start if seeder is kmeans_plusplus else seeder
            self._online = minibatch_kmeans(rows, self.n_clusters, self._random, schedule, seeder)
            # Labelling reads every row anyway, so the centres take one step on them all.
            solution = lloyd(rows, self._online.centres, max_iterations=1)
            self._online.centres = solution.centres
            return solution._replace(iterations=self._online.steps)

        self._keep(rows, self._finitely(X, run), X.dtype)
        self.n_iter_ = math.ceil(self.n_steps_ * min(self.batch_size, rows.n_rows) / rows.n_rows)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Update the centres from `X`, as one batch."""
        if hasattr(self, "_online"):
            rows, self._online.centres = self._rows_and_centres(X, sample_weight)
            dtype = self.cluster_centers_.dtype
        else:
            self._validate_params()
            X, rows = self._training_rows(X, sample_weight, finite=True)
            schedule, dtype = self._begin(), X.dtype
            self._online = choose_start(
                rows, self.n_clusters, schedule, self._seeder(rows), self._random
            )
        self._online.update(rows, self._random)
        self._keep(rows, self._measure(rows), dtype)
        return self

    def _begin(self) -> Schedule:
        self._random = np.random.default_rng(draw_seed(self.random_state))
        return Schedule(
            batch_size=self.batch_size,
            max_passes=self.max_iter,
            patience=self.max_no_improvement,
            tolerance=self.tol,
            starts=self._starts(self.n_init, if_random=3),
            start_size=self.init_size,
            starving=self.reassignment_ratio,
        )

    def _measure(self, rows: MemoryRows) -> Solution:
        centres = self._online.centres
        return solution_from(rows, centres, rows.sum_clusters(centres), self._online.steps)

    def _keep(self, rows: MemoryRows, solution: Solution, dtype: Any) -> None:
        self._keep_centres(rows, solution.centres, dtype)
        self.n_steps_ = solution.iterations
        self.inertia_ = solution.inertia
        if self.compute_labels:
            self.labels_ = rows.labels(solution.centres)
        if self.verbose:
            print(f"After {self.n_steps_} batches: inertia {self.inertia_}.")
