"""`covey.AutoCluster`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from covey.arrays import Floats, Ints
from covey.engines.choice import open_rows, using
from covey.engines.threads import serial_blas
from covey.estimators.centres import draw_seed
from covey.estimators.problem import checked_weights, on_host, warn_if_small
from covey.jobs.numbering import by_size
from covey.jobs.options import Options
from covey.jobs.preparation import preparation_sample
from covey.search.grouping import find_groups, pose
from covey.search.verdict import judge
from covey.space.fit import fit_space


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
        single = isinstance(self.n_clusters, int) and self.n_clusters == 1
        options = Options(k=None if single else self.n_clusters, min_size=self.min_size)
        seed = draw_seed(self.random_state)
        some = preparation_sample(len(frame), seed)
        sample, weights = frame[some], None if sample_weight is None else sample_weight[some]
        kinds = {c.name: "yes/no" if c.drop_nulls().n_unique() == 2 else "quantity" for c in sample}
        with using(self.engine), serial_blas:
            self._space = fit_space(sample, kinds, weights)
            points = self._space.encode(frame)
            rows = open_rows(points, sample_weight)
            problem = pose(
                rows,
                self._space.features,
                seed,
                blanks=lambda numbers: self._space.missing(frame[numbers]),
                k=(1, 1) if single else options.k_range(),
                min_share=options.min_share(len(frame)),
            ).problem
            finding = find_groups(rows, problem, "kmeans" if single else "auto")
            judgement = None if single else judge(problem, finding)
            labels, self.confidence_, _ = finding.placer.place(points)
        self._placer, self.n_clusters_ = finding.placer, finding.placer.k
        sizes = np.bincount(labels, sample_weight, self.n_clusters_)
        self._numbers = by_size(sizes, problem.points, finding.labels)
        self.labels_ = self._numbers[labels]
        self.method_ = finding.method
        self.verdict_ = judgement.verdict if judgement else "continuum"
        self.stability_: Floats = np.ones(1)
        if judgement:
            self.stability_ = judgement.stability[np.argsort(self._numbers)]
        formed = set(self._space.columns) - set(finding.left_out)
        self.support_ = np.array([name in formed for name in frame.columns])
        return self

    def predict(self, X: Any) -> Ints:
        """The group of each new row."""
        check_is_fitted(self)
        with serial_blas:
            points = self._space.encode(self._frame(X, reset=False))
            return self._numbers[self._placer.place(points).labels]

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
