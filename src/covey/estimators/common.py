"""What the estimators share: checks of their input, and prediction from centres."""

import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import issparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import assert_all_finite, check_array, check_random_state
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from covey.algorithms.lloyd import Solution, solution_from
from covey.algorithms.seeding import Seeder, kmeans_plusplus, random_rows
from covey.arrays import Floats, Ints
from covey.engines import dispatch as choice
from covey.engines.dispatch import (
    ARRAY_ENGINES,
    is_device_array,
    open_rows,
    require,
    to_host,
    using,
)
from covey.engines.memory import MemoryRows
from covey.engines.sparse import SparseRows
from covey.errors import CoveyError
from covey.features import Feature
from covey.pipeline.options import Options
from covey.selection.base import SearchInput

CLUSTER_COUNTS = [Interval(Integral, 1, None, closed="left"), tuple, list, range, None]
"""What `n_clusters` may be: a number, a (fewest, most) range, or None."""

ENGINE_CONSTRAINT = {"engine": [StrOptions(set(ARRAY_ENGINES))]}

Outcome = TypeVar("Outcome")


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


def array_problem(estimator: Any, X: Any, sample_weight: Any) -> SearchInput:
    """`X` as it is, under the estimator's `n_clusters` and `random_state`."""
    count = estimator.n_clusters
    k = (int(count), int(count)) if isinstance(count, Integral) else Options(k=count).k_range()
    fewest = k[0] if k else 2
    X = on_host(estimator, X)
    X = validate_data(estimator, X, dtype=np.float64, order="C", ensure_min_samples=fewest)
    sample_weight = checked_weights(estimator, sample_weight, X)
    features = [Feature(f"x{column}", "quantity") for column in range(X.shape[1])]
    return SearchInput(X, features, sample_weight, k=k, seed=draw_seed(estimator.random_state))


def draw_seed(random_state: Any) -> int:
    """A seed from anything that scikit-learn takes as `random_state`."""
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def _is_ready(X: Any) -> bool:
    is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.size > 0
    return is_matrix and X.dtype in (np.float64, np.float32) and X.flags.c_contiguous


class CentreEstimator(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    """`predict`, `transform` and `score`, for dense and sparse input."""

    n_clusters: int
    init: str | Callable[..., Any] | Floats
    random_state: Any
    engine = "auto"
    cluster_centers_: Floats

    def predict(self, X: Any) -> Ints:
        """The number of each row's nearest centre."""
        # The memory engine's kernel meets every value anyway, and refuses a bad one.
        rows, centres = self._rows_and_centres(X, finite=issparse(X) or self.engine == "gpu")
        return self._finitely(rows.points, lambda: rows.labels(centres))

    def transform(self, X: Any) -> Floats:
        """The distance from each row to each centre."""
        check_is_fitted(self)
        X = self._validate(to_host(X), reset=False)
        if issparse(X):
            return euclidean_distances(X, self.cluster_centers_)
        origin, centres = self._centres_in(X.dtype)
        return euclidean_distances(X - origin, centres.astype(X.dtype))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The inertia of `X` at these centres, negated so that higher is better."""
        rows, centres = self._rows_and_centres(X, sample_weight)
        return -solution_from(rows, centres, rows.sum_clusters(centres), 0).inertia

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _validate(self, X: Any, *, reset: bool, finite: bool = True) -> Any:
        require(self.engine)
        if is_device_array(X):
            return self._validate_on_device(X, reset=reset, finite=finite)
        if self.engine == "gpu" and issparse(X):
            raise CoveyError(
                'The gpu engine takes dense arrays. Use engine="auto", or X.toarray().'
            )
        if not finite and _is_ready(X):  # Checking would take longer than a small table does.
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self,
            X,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            order="C",
            reset=reset,
            ensure_all_finite=finite,
        )

    def _validate_on_device(self, X: Any, *, reset: bool, finite: bool) -> Any:
        if self.engine != "gpu":
            raise CoveyError('X is on a GPU. Pass engine="gpu", or copy X to a NumPy array.')
        from covey.engines.gpu.device_rows import as_matrix

        X = validate_data(self, as_matrix(X), reset=reset, skip_check_array=True)
        if finite:  # Every value is in some sum.
            sums = open_rows(X, None, "gpu").sum_clusters(np.zeros((1, X.shape[1])))
            assert_all_finite(sums, estimator_name=type(self).__name__, input_name="X")
        return X

    def _rows(self, X: Any, sample_weight: Any, origin: Floats | None = None) -> MemoryRows:
        if sample_weight is not None:
            sample_weight = to_host(sample_weight)
            sample_weight = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        if issparse(X):
            return SparseRows(X, sample_weight)
        return open_rows(X, sample_weight, self.engine, origin)

    def _training_rows(self, X: Any, sample_weight: Any, *, finite: bool) -> tuple[Any, MemoryRows]:
        """Where `finite` is not checked here, `_finitely` finds a bad value without a pass."""
        X = self._validate(X, reset=True, finite=finite)
        if X.shape[0] < self.n_clusters:
            raise ValueError(f"n_samples={X.shape[0]} should be >= n_clusters={self.n_clusters}.")
        return X, self._rows(X, sample_weight)

    def _finitely(self, X: Any, work: Callable[[], Outcome]) -> Outcome:
        """Do `work`. Should it meet NaN or infinity, say so in scikit-learn's words."""
        try:
            with using(self.engine), np.errstate(invalid="ignore", over="ignore"):
                return work()
        except ValueError:
            if issparse(X) or isinstance(X, np.ndarray):
                assert_all_finite(X, estimator_name=type(self).__name__, input_name="X")
            raise

    def _seeder(self, rows: MemoryRows) -> Seeder:
        init = self.init
        if isinstance(init, str):
            return random_rows if init == "random" else kmeans_plusplus
        state = check_random_state(self.random_state) if callable(init) else None

        def given(points: Floats, k: int, *_: Any) -> Floats:
            centres = init(points + rows.origin, k, random_state=state) if callable(init) else init
            return self._given_centres(centres, rows)

        return given

    def _given_centres(self, centres: Any, rows: MemoryRows) -> Floats:
        centres = check_array(to_host(centres), dtype=np.float64, order="C")
        for axis, size, what in (
            (0, self.n_clusters, "clusters"),
            (1, len(rows.origin), "features of the data"),
        ):
            if centres.shape[axis] != size:
                raise ValueError(
                    f"The shape of the initial centers {centres.shape} does not match "
                    f"the number of {what} {size}."
                )
        return centres - rows.origin

    def _starts(self, n_init: int | str, if_random: int) -> int:
        """How many runs `n_init` asks for, by scikit-learn's rules."""
        named = isinstance(self.init, str)
        if not named and not callable(self.init):
            if n_init not in ("auto", 1):
                warnings.warn(
                    "Explicit initial center position passed: performing only one init in "
                    f"{type(self).__name__} instead of n_init={n_init}.",
                    RuntimeWarning,
                    stacklevel=3,
                )
            return 1
        if isinstance(n_init, str):
            return 1 if named and self.init == "k-means++" else if_random
        return n_init

    def _keep_centres(self, rows: MemoryRows, centres: Floats, dtype: Any) -> None:
        # Far from zero, float32 cannot hold the centres as exactly as they were found.
        self._origin, self._offsets = rows.origin, centres
        self.cluster_centers_ = (centres + rows.origin).astype(dtype)
        self._n_features_out = len(centres)

    def _warn_if_short(self, solution: Solution) -> None:
        if (found := np.count_nonzero(solution.sizes)) < self.n_clusters:
            warnings.warn(
                f"Number of distinct clusters ({found}) found smaller than n_clusters "
                f"({self.n_clusters}). Possibly due to duplicate points in X.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _centres_in(self, dtype: Any, *, at_zero: bool = False) -> tuple[Floats, Floats]:
        """An origin in `dtype`, and the centres relative to it.

        A caller may have set `cluster_centers_`, as scikit-learn allows. Then those count.
        """
        public = np.asarray(self.cluster_centers_)
        origin = getattr(self, "_origin", np.zeros(public.shape[1]))
        offsets = getattr(self, "_offsets", None)
        if offsets is None or not np.array_equal((offsets + origin).astype(public.dtype), public):
            offsets = np.subtract(public, origin, dtype=np.float64, order="C")
        new_origin = np.zeros_like(origin, dtype) if at_zero else origin.astype(dtype)
        return new_origin, offsets + np.subtract(origin, new_origin, dtype=np.float64)

    def _rows_and_centres(
        self, X: Any, sample_weight: Any = None, *, finite: bool = True
    ) -> tuple[MemoryRows, Floats]:
        check_is_fitted(self)
        X = self._validate(X, reset=False, finite=finite)
        origin, centres = self._centres_in(X.dtype, at_zero=issparse(X))
        return self._rows(X, sample_weight, origin), centres
