"""`covey.AutoCluster`."""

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
    """Covey's default method, for an array in which every column is a measurement.

    It scales the columns itself, takes NaN as a blank, and chooses the columns, the family of
    method and, unless `n_clusters` gives a number or a (fewest, most) range, how many groups.
    `min_size` is the smallest group, in rows or as a share. `engine="gpu"` runs k-means, mixtures
    and silhouettes on an NVIDIA GPU.

    After `fit`: `labels_` (0 is the largest group), `n_clusters_`, `method_`, `verdict_`,
    `stability_` for each group, `confidence_` for each row, and `support_`, which marks the columns
    that formed the groups.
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
        """Find the groups."""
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
        """The group of each new row."""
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
