"""`covey.BuddyClustering`."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from covey.arrays import Ints
from covey.errors import CoveyError
from covey.methods.alphanumeric import add_weights, alphanumeric_weight
from covey.methods.buddy import buddy_split


class BuddyClustering(ClusterMixin, BaseEstimator):
    """Sorts strings by alphanumeric weight, and divides them evenly `levels` times.

    The groups are of equal size and follow mostly the strings' length. They are not topics. `X` is
    a sequence of strings, or a table of them whose columns' weights are added. By default there
    are 3 levels, or as many as leave more rows than groups.

    After `fit`: `labels_` (by rising weight), `level_labels_`, `weights_`, `n_clusters_`, and
    `tree_`, whose `level(n)` gives the sizes and the lowest and highest weights at a level.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "levels": [Interval(Integral, 1, None, closed="left"), None],
        "branches": [Interval(Integral, 2, None, closed="left")],
    }

    def __init__(self, levels: int | None = None, *, branches: int = 2) -> None:
        self.levels = levels
        self.branches = branches

    def fit(self, X: Any, y: Any = None) -> Self:
        """Weigh, sort and divide."""
        self._validate_params()
        self.weights_ = _row_weights(X)
        self.labels_, self.tree_ = buddy_split(self.weights_, self.levels, self.branches)
        self.n_clusters_ = self.tree_.k
        return self

    def predict(self, X: Any) -> Ints:
        """The group whose range of weights holds each string's, or lies nearest to it."""
        check_is_fitted(self)
        return self.tree_.place(_row_weights(X).astype(np.float64)[:, None]).labels

    @property
    def level_labels_(self) -> Ints:
        """Rows by levels: each row's group at each level. The last column is `labels_`."""
        levels = range(1, self.tree_.levels + 1)
        return np.column_stack([self.tree_.ancestors(self.labels_, level) for level in levels])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _row_weights(X: Any) -> Ints:
    if isinstance(X, str):
        raise CoveyError("X is one string. Give a sequence of them.")
    nested = isinstance(X, list | tuple) and bool(X) and isinstance(X[0], list | tuple)
    is_table = nested or len(getattr(X, "shape", ())) == 2
    return add_weights(map(alphanumeric_weight, np.asarray(X, object).T if is_table else [X]))
