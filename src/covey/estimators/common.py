"""What the estimators share: input validation, and the base class of the k-means estimators."""

import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import issparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import assert_all_finite, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from covey.algorithms.lloyd import Solution, solution_from
from covey.algorithms.seeding import Seeder, kmeans_plusplus, random_rows
from covey.arrays import Floats, Ints, without_repeats
from covey.engines import dispatch
from covey.engines.memory import MemoryRows
from covey.engines.sparse import SparseRows, is_nearly_dense
from covey.errors import CoveyError
from covey.estimators.sklearn_private import StrOptions, ValidatedEstimator, check_sample_weight
from covey.features import Feature
from covey.pipeline.options import Options
from covey.selection.base import SearchInput

ENGINE_CONSTRAINT = {"engine": [StrOptions(set(dispatch.ARRAY_ENGINES))]}

T = TypeVar("T")


def on_host(estimator: Any, array: Any) -> Any:
    """Return the array in host memory, where searches draw their samples."""
    dispatch.require_for(array, estimator.engine)
    return dispatch.to_host(array)


def checked_weights(estimator: Any, sample_weight: Any, X: Any) -> Floats | None:
    """Validate `sample_weight` against `X`. None stays None."""
    if sample_weight is None:
        return None
    return check_sample_weight(on_host(estimator, sample_weight), X, ensure_non_negative=True)


def warn_if_small(estimator: Any, cells: int) -> None:
    """Warn if `engine="gpu"` was asked for, but the data are too small to be sent there."""
    if estimator.engine == "gpu" and cells < dispatch.FEWEST_GPU_CELLS:
        dispatch.require("gpu")  # Having no GPU is the greater fault.
        warnings.warn(
            f"X holds fewer than {dispatch.FEWEST_GPU_CELLS:,} numbers, so "
            f'{type(estimator).__name__} searches it on the CPU despite engine="gpu".',
            RuntimeWarning,
            stacklevel=3,
        )


def search_input(estimator: Any, X: Any, sample_weight: Any) -> SearchInput:
    """Validate `X`, and wrap it unscaled with the estimator's `n_clusters` and seed."""
    count = estimator.n_clusters
    k = (int(count), int(count)) if isinstance(count, Integral) else Options(k=count).k_range()
    fewest = k[0] if k else 2
    X = on_host(estimator, X)
    X = validate_data(estimator, X, dtype=np.float64, order="C", ensure_min_samples=fewest)
    sample_weight = checked_weights(estimator, sample_weight, X)
    features = [Feature(f"x{column}", "quantity") for column in range(X.shape[1])]
    return SearchInput(X, features, sample_weight, k=k, seed=draw_seed(estimator.random_state))


def draw_seed(random_state: Any) -> int:
    """Return an integer seed from anything that scikit-learn takes as `random_state`."""
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def _is_float_matrix(X: Any) -> bool:
    is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.size > 0
    return is_matrix and X.dtype in (np.float64, np.float32) and X.flags.c_contiguous


class CentreEstimator(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, ValidatedEstimator
):
    """The base of the k-means estimators: validation, `predict`, `transform` and `score`."""

    n_clusters: int
    init: str | Callable[..., Any] | Floats
    random_state: Any
    engine = "auto"
    cluster_centers_: Floats
    _offsets: Floats | None

    def predict(self, X: Any) -> Ints:
        """Assign each row to its nearest centre.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The cluster of each row.
        """
        # The memory engine's kernel meets every value anyway, and refuses a bad one.
        rows, centres = self._rows_and_centres(X, finite=self.engine == "gpu")
        return self._run_checked(rows.points, lambda: rows.labels(centres))

    def transform(self, X: Any) -> Floats:
        """Compute the distance from each row to each centre.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            The Euclidean distances.
        """
        check_is_fitted(self, "cluster_centers_")
        are_centres = X is self.cluster_centers_
        X = self._validate(dispatch.to_host(X), reset=False)
        self._require_width(X)
        if issparse(X):
            return euclidean_distances(without_repeats(X), self.cluster_centers_)
        origin, centres = self._centres_in(X.dtype)
        # Given one array alone, scikit-learn makes the diagonal exactly zero.
        return euclidean_distances(X - origin, None if are_centres else centres.astype(X.dtype))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Score the centres on `X`. Higher is better.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            New rows.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row.

        Returns
        -------
        float
            Minus the weighted sum of squared distances from each row to its nearest centre.
        """
        rows, centres = self._rows_and_centres(X, sample_weight)
        return -solution_from(rows, centres, rows.sum_clusters(centres), 0).inertia

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _validate(self, X: Any, *, reset: bool, finite: bool = True) -> Any:
        dispatch.require(self.engine)
        if dispatch.is_device_array(X):
            return self._validate_on_device(X, reset=reset, finite=finite)
        if self.engine == "gpu" and issparse(X):
            raise CoveyError(
                'The gpu engine takes dense arrays. Use engine="auto", or X.toarray().'
            )
        if not finite and _is_float_matrix(X):  # Checking takes longer than a small fit does.
            return validate_data(self, X, reset=reset, skip_check_array=True)
        X = validate_data(
            self,
            X,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            order="C",
            reset=reset,
            ensure_all_finite=finite or issparse(X),
        )
        return X.toarray() if issparse(X) and is_nearly_dense(X) else X

    def _validate_on_device(self, X: Any, *, reset: bool, finite: bool) -> Any:
        if self.engine != "gpu":
            raise CoveyError('X is on a GPU. Pass engine="gpu", or copy X to a NumPy array.')
        from covey.engines.gpu.device_rows import as_matrix

        X = validate_data(self, as_matrix(X), reset=reset, skip_check_array=True)
        if finite:  # Every value is in some sum.
            sums = dispatch.open_rows(X, None, "gpu").sum_clusters(np.zeros((1, X.shape[1])))
            assert_all_finite(sums, estimator_name=type(self).__name__, input_name="X")
        return X

    def _rows(self, X: Any, sample_weight: Any, origin: Floats | None = None) -> MemoryRows:
        if sample_weight is not None:
            sample_weight = dispatch.to_host(sample_weight)
            sample_weight = check_sample_weight(sample_weight, X, ensure_non_negative=True)
        if issparse(X):
            return SparseRows(X, sample_weight)
        return dispatch.open_rows(X, sample_weight, self.engine, origin)

    def _training_rows(self, X: Any, sample_weight: Any, *, finite: bool) -> tuple[Any, MemoryRows]:
        """Validate `X` for fitting. Without `finite`, NaN is left to `_run_checked` to report."""
        X = self._validate(X, reset=True, finite=finite)
        if X.shape[0] < self.n_clusters:
            raise ValueError(f"n_samples={X.shape[0]} should be >= n_clusters={self.n_clusters}.")
        rows = self._rows(X, sample_weight)
        if isinstance(rows, SparseRows) and isinstance(self.init, str):
            rows = rows.compacted()
        return X, rows

    def _run_checked(self, X: Any, work: Callable[[], T]) -> T:
        """Run `work` on the engine. If it fails on NaN or infinity, raise scikit-learn's error."""
        try:
            with dispatch.using(self.engine), np.errstate(invalid="ignore", over="ignore"):
                return work()
        except ValueError:
            if isinstance(X, np.ndarray):
                assert_all_finite(X, estimator_name=type(self).__name__, input_name="X")
            raise

    def _seeder(self, rows: MemoryRows) -> Seeder:
        init = self.init
        if isinstance(init, str):
            return random_rows if init == "random" else kmeans_plusplus
        state = check_random_state(self.random_state) if callable(init) else None

        def given(points: Floats, k: int, *_: Any) -> Floats:
            if not callable(init):
                return self._given_centres(init, rows)
            points = points if issparse(points) else points + rows.origin
            return self._given_centres(init(points, k, random_state=state), rows)

        return given

    def _given_centres(self, centres: Any, rows: MemoryRows) -> Floats:
        centres = centres.toarray() if issparse(centres) else dispatch.to_host(centres)
        centres = check_array(centres, dtype=np.float64, order="C")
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

    def _count_inits(self, n_init: int | str, if_random: int) -> int:
        """Return the number of runs that `n_init` asks for, by scikit-learn's rules."""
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

    def _store_centres(self, rows: MemoryRows, centres: Floats, dtype: Any) -> None:
        self._n_features_out = len(centres)
        if isinstance(rows, SparseRows):
            self.cluster_centers_ = rows.widened(centres.astype(dtype, copy=False))
            self._origin, self._offsets = np.zeros(self.cluster_centers_.shape[1]), None
            return
        # Far from zero, float32 cannot hold the centres as exactly as they were found.
        self._origin, self._offsets = rows.origin, centres
        self.cluster_centers_ = (centres + rows.origin).astype(dtype)

    def _warn_if_empty_clusters(self, solution: Solution) -> None:
        if (found := np.count_nonzero(solution.sizes)) < self.n_clusters:
            warnings.warn(
                f"Number of distinct clusters ({found}) found smaller than n_clusters "
                f"({self.n_clusters}). Possibly due to duplicate points in X.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _require_width(self, X: Any) -> None:
        """Raise unless the centres are as wide as `X`. A fit that failed leaves the old ones."""
        if (shape := np.shape(self.cluster_centers_))[1:] != (X.shape[1],):
            raise ValueError(
                f"X has {X.shape[1]} features, but cluster_centers_ has shape {shape}. "
                "Fit the model again."
            )

    def _centres_in(self, dtype: Any) -> tuple[Floats, Floats]:
        """Return an origin in `dtype`, and the centres relative to it.

        If the caller has set `cluster_centers_`, as scikit-learn allows, those centres are used.
        """
        public = np.asarray(self.cluster_centers_)
        origin = getattr(self, "_origin", np.zeros(public.shape[1]))
        offsets = getattr(self, "_offsets", None)
        if offsets is None or not np.array_equal((offsets + origin).astype(public.dtype), public):
            offsets = np.subtract(public, origin, dtype=np.float64, order="C")
        new_origin = origin.astype(dtype)
        return new_origin, offsets + np.subtract(origin, new_origin, dtype=np.float64)

    def _rows_and_centres(
        self, X: Any, sample_weight: Any = None, *, finite: bool = True
    ) -> tuple[MemoryRows, Floats]:
        check_is_fitted(self, "cluster_centers_")
        X = self._validate(X, reset=False, finite=finite)
        self._require_width(X)
        if issparse(X):
            return self._rows(X, sample_weight), np.asarray(self.cluster_centers_, np.float64)
        origin, centres = self._centres_in(X.dtype)
        return self._rows(X, sample_weight, origin), centres
