"""`AutoCluster`: the default method as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from covey.arrays import Ints
from covey.dataset.in_memory import InMemoryDataset
from covey.engines.dispatch import using
from covey.engines.threads import serial_blas
from covey.estimators.common import checked_weights, draw_seed, on_host, warn_if_small
from covey.pipeline.clustering import fit_clusters, preprocess, preprocessing_sample
from covey.pipeline.options import Options
from covey.table.table import Table


class _Options(Options):
    fewest_clusters = 1  # As scikit-learn's estimators allow.


class AutoCluster(ClusterMixin, BaseEstimator):
    """Cluster a numeric array, choosing the features, the algorithm and the number of clusters.

    This is the default method of `covey.cluster`, for an array in which every column is a
    measurement. Unlike the other estimators it scales the columns itself, and takes NaN as a
    missing value.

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
        X : array-like of shape (n_samples, n_features)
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
            kinds = {
                c.name: "yes/no" if c.drop_nulls().n_unique() == 2 else "quantity" for c in sample
            }
            fitted = fit_clusters(preprocess(rows, kinds, weight, "robust", options.seed), options)
        found, self._numbers = fitted.search_result, fitted.labelled.numbers
        self._preprocessor, self._predictor = fitted.preprocessor, found.predictor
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, *, reset: bool) -> pl.DataFrame:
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
