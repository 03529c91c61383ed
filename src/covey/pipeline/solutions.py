"""A whole result for each number of clusters, made on demand from what the search kept."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from covey import progress
from covey.algorithms.buddy import WeightRanges
from covey.arrays import Ints
from covey.errors import CoveyError
from covey.model.outcome import Solution
from covey.pipeline.clustering import Clustering, assign_clusters, constraints_of, fit_clusters
from covey.pipeline.fitted import running
from covey.pipeline.inheritance import inherited_colours, inherited_names, persisting
from covey.pipeline.numbering import align, inherit_names
from covey.pipeline.options import MAX_CLUSTERS
from covey.preprocessing.fitting import FeatureSpec
from covey.selection.base import SearchResult
from covey.selection.search import refine_on_all_rows

if TYPE_CHECKING:
    from covey.pipeline.result import Result

MOST_COMPARED = 6
"""How many solutions a report sets side by side."""


class SolutionSet:
    """The results of one search. Each inherits from its neighbour on the chosen one's side."""

    def __init__(self, chosen: "Result") -> None:
        self._chosen, self._fit = chosen, chosen.fit
        self._results = {chosen.k: chosen}
        self._found: dict[int, SearchResult | Clustering | None] = {}

    def candidates(self, k: int) -> list[int]:
        """The values that the solution with `k` clusters offers, if they can be met."""
        fit = self._fit
        if fit.provenance.edits or fit.options.job == "revise":
            return [k]
        ends, predictor = fit.options.k_range(), fit.clustering.search_result.predictor
        if isinstance(predictor, WeightRanges):
            low, high = ends or (max(k // predictor.branches, 2), k * predictor.branches)
            sizes = (predictor.branches**levels for levels in range(1, high.bit_length()))
            return [size for size in sizes if low <= size <= high]
        low, high = ends or (max(k - 1, 2), min(k + 1, MAX_CLUSTERS))
        return list(range(low, high + 1))

    def has(self, k: int) -> bool:
        """Whether the rows fall into `k` clusters within the user's limits."""
        if k not in self._results and k not in self._found:
            solution = None  # It is stored last, since the work may be cancelled.
            with running(self._fit.options), suppress(CoveyError):
                found = self._solved(k)
                # Whether limits can be met shows only when the rows are placed.
                placed = self._assigned(found) if found and self._fit.options.has_limits else None
                solution = placed or found or self._searched(k)
            self._found[k] = solution
        return k in self._results or self._found[k] is not None

    def result(self, k: int) -> "Result":
        """The result for a `k` that the set `has`."""
        if k not in self._results:
            earlier = self._neighbour(k)
            with running(self._fit.options):
                self._results[k] = self._concluded(k, earlier)
        return self._results[k]

    def _neighbour(self, k: int) -> "Result":
        """The nearest solution towards the chosen one. Far from that, it would cost too many."""
        start = self._chosen.k
        between = (
            range(k, start, 1 if k < start else -1)[1:] if abs(k - start) < MOST_COMPARED else ()
        )
        tried = self._fit.clustering.search_result.solvers
        return next((self.result(n) for n in between if n in tried and self.has(n)), self._chosen)

    def _solved(self, k: int) -> SearchResult | None:
        """The search's own partition into `k`, with the first predictor that keeps the limits."""
        data, found = self._fit.clustering.data, self._fit.clustering.search_result
        if (solver := found.solvers.get(k)) is None:
            return None
        if (tree := found.dendrogram) and k > len(tree.shares):
            return None
        for predictor in solver.predictors():
            labels = tree.cut(k) if tree else predictor.predict(data.points).labels
            shares = np.bincount(labels, data.weights, k)
            if predictor.k == k and 0 < shares.min() >= (data.min_share or 0) * shares.sum():
                return replace(found, method=solver.method, predictor=predictor, labels=labels)
        return None

    def _searched(self, k: int) -> Clustering | None:
        """The method's answer for a `k` of which the search kept nothing."""
        fit, pipeline = self._fit, copy(self._fit.pipeline)
        pipeline.options = replace(fit.options, k=k, levels=None, solution=None)
        with suppress(CoveyError):
            if fit.clustering.encoded is None:
                return pipeline.cluster(fit.clustering.labelled.rows, fit.roles, FeatureSpec())
            return fit_clusters(fit.encoded, pipeline.options, pipeline.entity)
        return None

    def _concluded(self, k: int, earlier: "Result") -> "Result":
        fit, found = self._fit, self._found[k]
        assert found is not None
        progress.advance(f"Describing the solution with {k} groups")
        clustering = self._assigned(found) if isinstance(found, SearchResult) else found
        before = earlier.fit.clustering
        same = {}
        if np.array_equal(clustering.data.row_indices, before.data.row_indices):
            same = persisting(
                _searched_labels(clustering), _searched_labels(before), before.data.weights
            )
        names = fit.options.names if k == fit.options.solution else None
        fit = replace(
            fit,
            clustering=clustering,
            command=replace(fit.options, solution=k, names=names).command(fit.sources),
            provenance=replace(fit.provenance, algorithm=clustering.search_result.method),
            siblings=self,
        )
        fit = fit.with_colours(inherited_colours(same, earlier.colours, k))
        if k == fit.options.solution and (older := fit.pipeline.older_model()):
            labelled, kept = align(clustering.labelled, older)
            fit = replace(fit.with_colours([]), clustering=replace(clustering, labelled=labelled))
            return fit.pipeline.conclude(fit, kept)
        return fit.pipeline.conclude(fit, inherited_names(same, earlier.names))

    def _assigned(self, found: SearchResult) -> Clustering:
        fit, k = self._fit, found.predictor.k
        data, preferred = fit.clustering.data, self._chosen.k
        curves = [
            replace(curve, marks=curve.marks | {"preferred": preferred, "chosen": k})
            for curve in found.curves
            if "chosen" in curve.marks and k in curve.x
        ]
        note = f"These are the {k} groups that the search formed. It preferred {preferred}."
        found = replace(found, curves=curves, runners_up=[], rivals=[], notes=[note], size_notes=[])
        found = refine_on_all_rows(fit.encoded.numeric(fit.options.engine), data, found)
        constraints = constraints_of(fit.encoded, fit.options)
        found, labels = constraints.enforce(data, found) if constraints else (found, None)
        return assign_clusters(fit.encoded, data, found, fit.pipeline.entity, labels)


class Solutions(Mapping[int, "Result"]):
    """A result for each number of clusters, in rising order. Each is made when first looked up."""

    def __init__(self, own: "Result", made: SolutionSet | None = None) -> None:
        self._own, self._set = own, made or own.fit.siblings or SolutionSet(own)
        self._candidates = self._set.candidates(own.k)

    def __contains__(self, k: object) -> bool:
        return k in self._candidates and self._set.has(self._candidates[self._candidates.index(k)])

    def __getitem__(self, k: int) -> "Result":
        if k not in self:
            raise KeyError(k)
        return self._own if k == self._own.k else self._named(int(k))

    def __iter__(self) -> Iterator[int]:
        return filter(self._set.has, self._candidates)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"Solutions(k={list(self)})"

    def pick(self, k: int) -> "Result":
        """The result of --solution. It need not be a neighbour."""
        if not self._set.has(k):
            raise CoveyError(f"The rows do not fall into {k} groups. Choose another --solution.")
        return self._named(k)

    def for_renamed(self, own: "Result") -> "Solutions":
        """Those of a renamed copy of the result. No solution is made twice."""
        return Solutions(own, self._set)

    def _named(self, k: int) -> "Result":
        """A solution, whose clusters follow any renaming of those that they continue."""
        made, other = self._set.result(self._own.k), self._set.result(k)
        if made.names == self._own.names:
            return other
        names = dict(zip(_identities(made), self._own.names, strict=True))
        given = {at: names[each] for at, each in enumerate(_identities(other)) if each in names}
        return other.rename(inherit_names(other.names, given))

    def compared(self) -> list[Solution]:
        """The solutions nearest to this one, as a report shows them."""
        nearest = sorted(self._candidates, key=lambda k: abs(k - self._own.k))[:MOST_COMPARED]
        results = [self[k] for k in sorted(nearest) if k in self]
        return [
            Solution(each.outcome, _searched_labels(each.fit.clustering), each.colours)
            for each in results
        ]


def _identities(result: "Result") -> list[tuple[str, str]]:
    """Each cluster's name and colour, which it keeps for as long as it persists."""
    return list(zip(result.names, result.colours, strict=True))


def _searched_labels(clustering: Clustering) -> Ints:
    """The searched rows' clusters, by the users' numbers."""
    return clustering.labelled.numbers[clustering.search_result.labels]
