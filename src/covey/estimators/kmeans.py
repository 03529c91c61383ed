"""`covey.KMeans`."""

from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any, Self

import numpy as np
import sklearn.cluster

from covey.arrays import Floats
from covey.engines.memory import MemoryRows
from covey.engines.threads import parallel_map
from covey.estimators.centres import ENGINE_CONSTRAINT, CentreEstimator, draw_seed
from covey.methods.kmeans import search_centres, seed_centres
from covey.methods.lloyd import Solution, lloyd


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
