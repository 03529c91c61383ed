"""The default search: candidates from several families at each k, and one choice among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from covey import progress
from covey.arrays import Ints
from covey.engines.threads import parallel_map, serial_blas, thread_limit
from covey.selection.base import (
    Alternative,
    SearchInput,
    SearchResult,
    Solver,
    with_partitions_by_k,
)
from covey.selection.candidates import (
    DEFAULT_MAX_K,
    QUICK_FAMILIES,
    Candidate,
    CandidateGenerator,
    GraphGenerator,
    candidate_k_values,
)
from covey.selection.criteria import Pool, Scored, clearly_more, rank, score_candidates, softmax
from covey.selection.feature_selection import uninformative_columns
from covey.selection.nesting import nested_candidates
from covey.selection.predictors import PredictorFitter, PrototypeFitter
from covey.selection.reduction import Limits, ReducedSample, limits_of, reduce_dimensions
from covey.selection.small_clusters import SmallClusters, find_small_clusters

_CLEAR_SUPPORT = 0.95
_FIRST_SAMPLE, _LARGE_SAMPLE = 2000, 6000
# If the quick families hold this much of the chances on the first, the others are not tried again.
_QUICK_SUFFICE = 0.9
_ROWS_PER_CLUSTER = 4
# A slight change in the rows moves the scores too, so rivals win more often than their odds say.
_RIVALS, _RIVAL_TEMPERATURE = 20, 2.0
# On a smaller table the steps are so short that threads would only queue for the interpreter.
_THREADED_CELLS = 25_000


def search(data: SearchInput) -> SearchResult:
    """Choose the columns, the method and k. docs/default.md describes each step."""
    with serial_blas, thread_limit(1 if data.points.size < _THREADED_CELLS else None):
        progress.advance("Choosing columns")
        left_out = uninformative_columns(data)
        return replace(_first_result(data, left_out, graph_only=False), left_out=left_out)


def search_graph(data: SearchInput) -> SearchResult:
    """The same choice among communities of the neighbour graph alone, on every column."""
    with serial_blas:
        return replace(_first_result(data, {}, graph_only=True), method="graph")


def _first_result(data: SearchInput, left_out: dict[str, str], graph_only: bool) -> SearchResult:
    full_data = reduce_dimensions(data, left_out)
    *smaller, large = sample_sizes(data)
    thorough = True
    for size in smaller:
        quick = next(searches(data, full_data, size, graph_only))
        best = quick.ranked[0] if quick.ranked else None
        if best and is_clear(best.support, best.candidate.k) and (result := quick.run()):
            return result
        thorough = graph_only or _chance_of_quick_families(quick.ranked) < _QUICK_SUFFICE
    for attempt in searches(data, full_data, large, graph_only, thorough):
        if result := attempt.run():
            return result
    raise attempt.limits.unmet()


def is_clear(support: float, k: int) -> bool:
    """Whether a choice on the first sample stands. Many clusters have too few rows each there."""
    return support >= _CLEAR_SUPPORT and k <= DEFAULT_MAX_K


def _chance_of_quick_families(ranked: list[Scored]) -> float:
    rivals = [one for one in ranked if one.candidate.admissible]
    is_quick = [one.candidate.family in QUICK_FAMILIES for one in rivals]
    return float(softmax(np.array([one.score for one in rivals])) @ is_quick) if rivals else 0.0


def sample_sizes(data: SearchInput) -> list[int]:
    """The numbers of rows to search in turn. A first sample must save time, and suffice for k."""
    helps = len(data.points) > 1.5 * _FIRST_SAMPLE and not (data.k and data.k[0] > DEFAULT_MAX_K)
    return [_FIRST_SAMPLE, _LARGE_SAMPLE] if helps else [_LARGE_SAMPLE]


def searches(
    data: SearchInput,
    full_data: ReducedSample,
    size: int,
    graph_only: bool = False,
    thorough: bool = True,
) -> Iterator["CandidateSearch"]:
    """The searches to try in turn, on about `size` rows.

    Small clusters and outliers are held out first. The last search includes them, for limits that
    cannot be met without them.
    """
    limits = limits_of(data, full_data)
    sample = full_data.sample(max(size, _ROWS_PER_CLUSTER * limits.min_k))
    attempt = partial(CandidateSearch, data, limits, full_data, sample, graph_only, thorough)
    small = find_small_clusters(sample, limits.min_share, limits.max_k - 1)
    no_small = np.full(len(sample.points), -1)
    if data.k and small.count:
        # Where k leaves no room for both, large real clusters come before tiny ones.
        large = attempt(SmallClusters(no_small, small.inlier_mask))
        best = large.ranked[0].candidate if large.ranked else None
        if best and best.separation.has_significant_valleys and best.k + small.count > limits.max_k:
            yield large
    if not small.inlier_mask.all():
        yield attempt(small)
    yield attempt(SmallClusters(no_small, np.ones(len(no_small), bool)))


@dataclass(frozen=True)
class CandidateSearch:
    """A search among partitions of a sample's inliers, whose best is extended to all rows."""

    data: SearchInput
    limits: Limits
    full_data: ReducedSample
    sample: ReducedSample
    graph_only: bool
    thorough: bool
    """Whether any but the `QUICK_FAMILIES` form candidates."""
    small: SmallClusters

    def run(self) -> SearchResult | None:
        """The best candidate whose predictor meets the limits, or None if there is none."""
        kept = self.sample.take(self.small.kept)
        for scored in self.ranked:
            for predictor in self._solver(scored.candidate, kept).predictors():
                labels = predictor.predict(self.data.points).labels
                if self.limits.allows(labels, self.data.weights, predictor.k):
                    result = SearchResult(scored.candidate.family, predictor, labels)
                    return self._with_evidence(result, scored, kept)
        return None

    def _with_evidence(
        self, result: SearchResult, chosen: Scored, kept: ReducedSample
    ) -> SearchResult:
        """The result with its rivals, and with the best candidate at each other k."""
        ranked, nearest = [chosen, *self.ranked], kept.nearest_rows(self.data.points)
        nested = nested_candidates(ranked)
        result = replace(
            result,
            notes=[self._note(self.ranked)],
            solvers={one.k + self.small.count: self._solver(one, kept) for one in nested},
            rivals=self._rivals(chosen.candidate, result.labels, nearest),
        )
        options = self._alternatives(result, ranked, nearest)
        return with_partitions_by_k(result, options, "Score of the best candidate")

    def _solver(self, candidate: Candidate, kept: ReducedSample) -> Solver:
        labels = self.small.rejoin(candidate.labels)
        isolated = candidate.separation.weakly_isolated
        fitting = PrototypeFitter if self.graph_only else PredictorFitter
        fitter = fitting(self.full_data, kept, labels, candidate.family, isolated)
        return Solver("graph" if self.graph_only else candidate.family, fitter.predictors)

    @cached_property
    def inlier_limits(self) -> Limits:
        """The limits that remain beside the small clusters."""
        limits, n_small = self.limits, self.small.count
        return replace(limits, min_k=max(limits.min_k - n_small, 2), max_k=limits.max_k - n_small)

    @cached_property
    def generator(self) -> GraphGenerator:
        inliers = self.small.inlier_mask
        sample = self.sample if inliers.all() else self.sample.take(inliers)
        generating = GraphGenerator if self.graph_only else CandidateGenerator
        return generating(sample, self.inlier_limits)

    @cached_property
    def pool(self) -> Pool | None:
        """The partitions of the inliers that keep within the limits, if any does."""
        limits, generator = self.inlier_limits, self.generator
        formed = _generate(generator, limits, self.thorough)
        allowed = [c for c in formed if limits.allows(c.labels, generator.reduced.weights)]
        excluded = [c for c in formed if c not in allowed]
        return score_candidates(allowed, excluded) if allowed else None

    @cached_property
    def ranked(self) -> list[Scored]:
        """The scored partitions of the inliers, the chosen one first."""
        n_small, generator = self.small.count, self.generator
        min_k = self.limits.min_k - n_small
        ranked = rank(self.pool) if self.pool else []
        if min_k > 1 or (min_k == 1 and not n_small and ranked):
            return ranked
        zeros = np.zeros(self.small.inlier_mask.sum(), np.intp)
        unsplit = Scored(generator.evaluate("density", zeros), 0.0)
        # Next to a real small cluster, arbitrary splits of the inliers would pass as real too.
        best = ranked[0].candidate if ranked else None
        if best and (
            best.separation.has_significant_valleys
            or generator.fit(best.labels).icl_per_row.max() > 0
        ):
            return [*ranked, unsplit]
        return [unsplit, *ranked]

    def _alternatives(
        self, result: SearchResult, ranked: list[Scored], nearest: Ints
    ) -> list[Alternative]:
        """The best admissible candidate at each k, extended to the input's rows."""
        best = {result.predictor.k: ranked[0]}
        for one in ranked:
            if one.candidate.admissible:
                best.setdefault(one.candidate.k + self.small.count, one)
        return [
            Alternative(candidate.family, k, score, self.small.rejoin(candidate.labels)[nearest])
            for k, (candidate, score, *_) in sorted(best.items())
        ]

    def _rivals(self, chosen: Candidate, assigned: Ints, nearest: Ints) -> list[Alternative]:
        """The best candidates with their chances, extended to the input's rows."""
        best = [one for one in self.ranked[:_RIVALS] if one.candidate.admissible]
        scores = np.array([one.score for one in best])
        chances = softmax(scores / _RIVAL_TEMPERATURE).tolist() if best else []
        return [
            Alternative(
                one.family,
                one.k + self.small.count,
                chance,
                assigned if one is chosen else self.small.rejoin(one.labels)[nearest],
            )
            for (one, *_), chance in zip(best, chances, strict=True)
        ]

    def _note(self, ranked: list[Scored]) -> str:
        note = f"The groups were chosen from {len(ranked)} candidates"
        if len(self.sample.points) < len(self.full_data.points):
            note += f", formed on {len(self.sample.points):,} rows"
        return f"{note}."


def _generate(generator: GraphGenerator, limits: Limits, thorough: bool) -> list[Candidate]:
    """Every family's partition at every k worth trying.

    One k beyond the limits shows whether the largest within them is a natural place to stop. A fine
    partition shows how much there is to gain, against which the others' gains are judged.
    """
    progress.advance("Forming candidates")
    values = candidate_k_values(generator, limits)
    if values.get(limits.max_k) and 2 * limits.max_k < len(generator.reduced.points):
        values[clearly_more(limits.max_k)] = True
    if len(generator.reduced.points) >= _ROWS_PER_CLUSTER * DEFAULT_MAX_K:
        values.setdefault(DEFAULT_MAX_K, False)
    # The largest k takes longest, so it starts first.
    found = parallel_map(
        lambda k: generator.candidates(k, thorough and values[k]), sorted(values)[::-1]
    )
    return [candidate for some in reversed(found) for candidate in some]
