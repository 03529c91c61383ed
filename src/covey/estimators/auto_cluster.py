"""`AutoCluster`: the default method as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from covey.algorithms.membership import memberships
from covey.arrays import Floats, Ints
from covey.dataset.in_memory import InMemoryDataset
from covey.engines.dispatch import using
from covey.engines.threads import serial_blas
from covey.errors import CoveyError
from covey.estimators.common import checked_weights, draw_seed, on_host, warn_if_small
from covey.io.sources.frames import read_object
from covey.pipeline.clustering import fit_clusters, preprocess, preprocessing_sample
from covey.pipeline.options import Options
from covey.table.messages import counted
from covey.table.table import Table


class _Options(Options):
    fewest_clusters = 1  # As scikit-learn's estimators allow.


class AutoCluster(ClusterMixin, BaseEstimator):
    """Cluster an array or a frame, choosing the features, the algorithm and the number of clusters.

    This is the default method of `covey.cluster`, for a table in which every column is a
    measurement. Unlike the other estimators it scales the columns itself, and takes NaN as a
    missing value. A pandas or Polars frame may also have categories, text labels and dates.

    Parameters
    ----------
    n_clusters : int, (int, int) or None, default=None
        A fixed number, an inclusive range, or None to choose it.
    min_size : int, float, str or None, default=None
        The smallest cluster: a number of rows, or a share such as 0.05 or "5%".
    random_state : int, RandomState or None, default=0
        The seed of every random choice.
    engine : {"auto", "memory", "gpu"}, default="auto"
        "auto" and "memory" use the CPU. "gpu" runs k-means, mixtures and silhouettes on an
        NVIDIA GPU.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The cluster of each row. Cluster 0 is the largest.
    n_clusters_ : int
        The number of clusters found.
    method_ : str
        The algorithm that was chosen.
    verdict_ : {"distinct", "overlapping", "continuum"}
        Whether the clusters are separated, overlap, or only slice a continuum.
    stability_ : ndarray of shape (n_clusters_,)
        From 0 to 1, how well each cluster is recovered from resampled rows.
    confidence_ : ndarray of shape (n_samples,)
        From 0 to 1, how clearly each row belongs to its cluster.
    support_ : ndarray of shape (n_features_in_,), bool
        The mask of the columns that formed the clusters.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had names that are all strings.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> model = covey.AutoCluster().fit(X)
    >>> model.n_clusters_, model.verdict_
    (3, 'distinct')
    >>> bool((model.predict(X) == model.labels_).all())
    True
    """

    def __init__(
        self,
        n_clusters: int | Sequence[int] | None = None,
        *,
        min_size: float | str | None = None,
        random_state: Any = 0,
        engine: str = "auto",
    ) -> None:
        self.n_clusters = n_clusters
        self.min_size = min_size
        self.random_state = random_state
        self.engine = engine

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Scale the columns, and find the clusters.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows to cluster. NaN is a missing value.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), optional
            A non-negative weight for each row.

        Returns
        -------
        self
            The fitted estimator.
        """
        frame = self._frame(X, reset=True)
        sample_weight = checked_weights(self, sample_weight, frame)
        warn_if_small(self, frame.height * frame.width)
        names, weight = frame.columns, None if sample_weight is None else "sample_weight"
        if weight:
            frame = frame.with_columns(pl.Series(weight, sample_weight))
        options = _Options(
            k=self.n_clusters,
            method="kmeans" if self.n_clusters == 1 else "auto",
            min_size=self.min_size,
            seed=draw_seed(self.random_state),
            engine=self.engine,
        )
        with using(self.engine), serial_blas:
            rows = InMemoryDataset.of(Table(frame, frame, "X")).all_rows()
            sample = preprocessing_sample(rows, options.seed)[names]
            kinds = {column.name: _kind(column) for column in sample}
            fitted = fit_clusters(preprocess(rows, kinds, weight, "robust", options.seed), options)
        found, self._numbers = fitted.search_result, fitted.labelled.numbers
        self._preprocessor, self._predictor = fitted.preprocessor, found.predictor
        self._sharpness = fitted.sharpness
        self.labels_, self.confidence_, _, _ = fitted.labelled.take(None)
        self.n_clusters_, self.method_ = found.predictor.k, found.method
        self.verdict_ = fitted.validation.verdict
        self.stability_ = fitted.validation.stability[np.argsort(self._numbers)]
        used = set(self._preprocessor.columns) - set(found.left_out)
        self.support_ = np.array([name in used for name in names])
        return self

    def predict(self, X: Any) -> Ints:
        """Assign new rows to the clusters, after the scaling learnt in `fit`.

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
        with serial_blas:
            points = self._preprocessor.encode(self._frame(X, reset=False))
            return self._numbers.astype(np.int32)[self._predictor.predict(points).labels]

    def predict_proba(self, X: Any) -> Floats:
        """Compute the probability that each row belongs to each cluster.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters_)
            Each row sums to 1, and is largest for the cluster that `predict` gives.
        """
        check_is_fitted(self)
        points = self._preprocessor.encode(self._frame(X, reset=False))
        return memberships(points, self._predictor, self._sharpness)[:, np.argsort(self._numbers)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, *, reset: bool) -> pl.DataFrame:
        """The rows, with columns named by position."""
        frame = _mixed_frame(X)
        if reset:
            self._schema = None if frame is None else frame.schema
        if self._schema is not None:
            frame = _cells(X) if frame is None else frame
            validate_data(self, X, reset=reset, skip_check_array=True)
            if frame.height < (2 if reset else 1):
                raise CoveyError(f"X has only {counted(frame.height, 'row')}. Give more.")
            return _typed_as(frame, self._schema)
        X = validate_data(
            self,
            on_host(self, X),
            dtype=np.float64,
            reset=reset,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if reset else 1,
        )
        names = [f"x{column}" for column in range(X.shape[1])]
        return pl.from_numpy(X, names, orient="row").fill_nan(None)


def _cells(X: Any) -> pl.DataFrame:
    """The columns in their own types, named by position. A pandas index is no column."""
    frame = read_object(X.reset_index(drop=True) if hasattr(X, "iloc") else X).frame
    return frame.rename({name: f"x{at}" for at, name in enumerate(frame.columns)})


def _mixed_frame(X: Any) -> pl.DataFrame | None:
    """The cells of a data frame that holds more than numbers. None for any other input."""
    if not (isinstance(X, pl.DataFrame) or (hasattr(X, "iloc") and X.ndim == 2)):
        return None
    frame = _cells(X)
    return (
        frame if any(d in (pl.String, pl.Enum) or d.is_temporal() for d in frame.dtypes) else None
    )


def _typed_as(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """The frame in the types seen in `fit`. An unknown level of a scale becomes missing."""

    def typed(column: pl.Series, dtype: pl.DataType) -> pl.Series:
        if dtype in (pl.String, pl.Enum):
            return column.cast(pl.String).cast(dtype, strict=False)
        if dtype.is_temporal():
            return column.cast(dtype).to_physical().cast(pl.Float64)
        numbers = column.cast(pl.Float64).fill_nan(None)
        if numbers.is_infinite().any():
            raise CoveyError(f"Column {column.name[1:]} of X holds infinity. Replace it by NaN.")
        return numbers

    try:
        return pl.DataFrame([typed(frame[name], dtype) for name, dtype in schema.items()])
    except pl.exceptions.PolarsError as error:
        raise CoveyError("The columns of X differ in type from those seen in fit.") from error


def _kind(column: pl.Series) -> str:
    if column.dtype in (pl.String, pl.Enum):
        return "category" if column.dtype == pl.String else "ordered"
    return "yes/no" if column.drop_nulls().n_unique() == 2 else "quantity"
