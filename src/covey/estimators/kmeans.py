"""`covey.KMeans`."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import sklearn.cluster

from covey.arrays import Floats
from covey.engines.memory import MemoryRows
from covey.estimators.centres import CentreEstimator, draw_seed
from covey.methods.kmeans import search_centres, seed_centres
from covey.methods.lloyd import Solution, lloyd


class KMeans(CentreEstimator):
    """k-means, with the parameters and attributes of `sklearn.cluster.KMeans`.

    With `init="k-means++"` each run ends in a local search, so one usually beats ten restarts.
    With any other `init` a run is Lloyd's loop alone. `X` is never changed and pruning is always
    exact, so `copy_x` and `algorithm` make no difference.
    """

    _parameter_constraints = sklearn.cluster.KMeans._parameter_constraints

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

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the centres."""
        self._validate_params()
        X, rows = self._training_rows(X, sample_weight, finite=False)
        starts = self._starts(self.n_init, if_random=10)
        best = self._fit_finite(X, lambda: self._best_run(rows, starts))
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
        runs = []
        for _ in range(starts):
            if self.init == "k-means++":
                seed = int(random.integers(2**32))
                runs.append(search_centres(rows, self.n_clusters, seed, "full", *limits))
            else:
                start = seed_centres(rows, self.n_clusters, seeder, random)
                runs.append(lloyd(rows, start, *limits))
            if self.verbose:
                print(f"Run {len(runs)}: inertia {runs[-1].inertia}.")
        return min(runs, key=lambda run: run.inertia)
