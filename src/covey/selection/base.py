"""What a method's search is given, and what it returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from covey.algorithms.base import Predictor
from covey.algorithms.ward import Dendrogram
from covey.arrays import Bools, Floats, Ints
from covey.features import Feature

_NEARBY_K = 3


@dataclass(frozen=True)
class SearchInput:
    """The encoded rows to search, and the user's constraints on their clusters."""

    points: Floats
    """Rows by features: finite, C-ordered float64. Of a large table, a sample."""
    features: list[Feature]
    weights: Floats | None = None
    missing: Bools | None = None
    """Which cells of `points` were imputed."""
    k: tuple[int, int] | None = None
    """The inclusive range of the number of clusters. None leaves it to the method."""
    min_share: float | None = None
    """The smallest share of the total weight that a cluster may hold."""
    keep_columns: bool = False
    """The user chose these columns, so none is left out."""
    seed: int = 0
    row_indices: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    """The positions of these rows among all the rows to cluster, if they come from a table."""
    noise_columns: dict[str, str] | None = None
    """The result of `uninformative_columns`, if it is known."""


@dataclass(frozen=True)
class Curve:
    """Evidence that the report draws as a line, such as silhouette by k."""

    title: str
    x_label: str
    y_label: str
    x: list[int]
    y: list[float]
    marks: dict[str, int] = field(default_factory=dict)
    """Points to call out, such as {"chosen": 4, "elbow": 3}."""


@dataclass(frozen=True)
class Alternative:
    """Another partition of the rows searched."""

    method: str
    k: int
    score: float
    labels: Ints


class Solver(NamedTuple):
    """Fits a predictor, on demand, for a partition that the search formed."""

    method: str
    predictors: Callable[[], Iterable[Predictor]]
    """Gives predictors, the most desirable first. It must pickle, as a result does."""

    @classmethod
    def of(cls, method: str, predictor: Predictor) -> "Solver":
        """The solver of a partition whose predictor is at hand."""
        return cls(method, partial(list, [predictor]))


@dataclass(frozen=True)
class SearchResult:
    """The chosen clustering, with the alternatives and the evidence for the choice."""

    method: str
    """The algorithm that formed the clusters. Under "auto", the one that won."""
    predictor: Predictor
    """Takes rows with all of the input's features."""
    labels: Ints
    """Labels of the rows searched. Every cluster from 0 to `predictor.k - 1` has a row."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Source columns that took no part, each with the reason."""
    curves: list[Curve] = field(default_factory=list)
    partitions_by_k: list[Alternative] = field(default_factory=list)
    """The best partition at each of a few values of k, rising: how the clusters split."""
    runners_up: list[Alternative] = field(default_factory=list)
    dendrogram: Dendrogram | None = field(default=None, kw_only=True)
    notes: list[str] = field(default_factory=list)
    size_notes: list[str] = field(default_factory=list, kw_only=True)
    """What keeping the size limits did to these clusters. An edit outdates it."""
    solvers: dict[int, Solver] = field(default_factory=dict)
    """For each k that was tried, the way to its predictor: what `Result.solutions` is made of."""
    rivals: list[Alternative] = field(default_factory=list)
    """The partitions that a slightly different table might have given, scored by their chances."""

    def used_features(self, data: SearchInput) -> Bools:
        """Which features of `data` formed the clusters."""
        return np.array([feature.source not in self.left_out for feature in data.features])


def with_partitions_by_k(
    result: SearchResult, options: list[Alternative], score_name: str
) -> SearchResult:
    """Add the curve of scores, the nearby values of k, and the best coarser and finer answers.

    `options` has one partition for each k, rising, the chosen k among them.
    """
    k = result.predictor.k
    options = [replace(one, labels=result.labels) if one.k == k else one for one in options]
    values, scores = [one.k for one in options], [one.score for one in options]
    title = f"{score_name} by number of groups"
    curve = Curve(title, "Groups", score_name, values, scores, {"chosen": k})
    sides = [one for one in options if one.k < k], [one for one in options if one.k > k]
    return replace(
        result,
        curves=[curve] if len(options) > 1 else [],
        partitions_by_k=[
            *sides[0][-_NEARBY_K:],
            options[values.index(k)],
            *sides[1][:_NEARBY_K],
        ],
        runners_up=[max(side, key=lambda one: one.score) for side in sides if side],
    )
