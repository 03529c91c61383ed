"""The default search: candidates from several families at each k, and one choice among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from covey import progress
from covey.engines.threads import parallel_map, serial_blas, thread_limit
from covey.selection.base import Alternative, SearchInput, SearchResult, with_partitions_by_k
from covey.selection.candidates import CandidateGenerator, candidate_k_values
from covey.selection.criteria import Candidate, Scored, evaluate_candidate, rank
from covey.selection.feature_selection import uninformative_columns
from covey.selection.predictors import Winner
from covey.selection.reduction import Limits, ReducedSample, limits_of, reduce_dimensions
from covey.selection.small_clusters import Remote, find_remote

_ROWS_TO_MAP, _ROWS_TO_SCORE = 4000, 2000
_ROWS_PER_GROUP = 4
# On a smaller table the steps are so short that threads would only queue for the interpreter.
_THREADED_CELLS = 25_000


def search(data: SearchInput) -> SearchResult:
    """Choose the columns, the method and k. docs/default.md describes each step."""
    with serial_blas, thread_limit(1 if data.points.size < _THREADED_CELLS else None):
        progress.advance("Choosing columns")
        left_out = uninformative_columns(data)
        whole = reduce_dimensions(data, left_out)
        limits = limits_of(data, whole)
        size = _ROWS_TO_MAP if whole.mappable else _ROWS_TO_SCORE
        sample = whole.sample(max(size, _ROWS_PER_GROUP * limits.fewest))
        for contest in _contests(data, limits, whole, sample):
            if search_result := contest.run():
                return replace(search_result, left_out=left_out)
        raise limits.unmet()


def _contests(
    data: SearchInput, limits: Limits, whole: ReducedSample, sample: ReducedSample
) -> Iterator["_Contest"]:
    """Without the remote rows; then with them, for limits that only they can meet."""
    contest = partial(_Contest, data, limits, whole, sample)
    remote = find_remote(sample, limits.least_share, limits.most - 1)
    no_islands = np.full(len(sample.points), -1)
    if data.k and remote.count:
        # Where k leaves no room for both, large real groups come before tiny ones.
        large = contest(Remote(no_islands, remote.mainland))
        if any(c.gaps.sure_dips and c.k + remote.count > limits.most for c, *_ in large.ranked[:1]):
            yield large
    if not remote.mainland.all():
        yield contest(remote)
    yield contest(Remote(no_islands, np.ones(len(no_islands), bool)))


@dataclass(frozen=True)
class _Contest:
    """Candidates are formed on the mainland of a sample, and the winner is carried to all rows."""

    data: SearchInput
    limits: Limits
    whole: ReducedSample
    sample: ReducedSample
    remote: Remote

    def run(self) -> SearchResult | None:
        """None if no candidate keeps within the limits."""
        ranked = self.ranked
        kept = self.sample.take(self.remote.kept)
        for scored in ranked:
            candidate = scored.candidate
            labels = self.remote.rejoin(candidate.labels)
            banded = candidate.gaps.faintly_banded
            for predictor in Winner(
                self.whole, kept, labels, candidate.family, banded
            ).predictors():
                placed = predictor.predict(self.data.points).labels
                if self.limits.admit(placed, self.data.weights, predictor.k):
                    search_result = SearchResult(
                        candidate.family, predictor, placed, notes=[self._note(ranked)]
                    )
                    options = self._alternatives(search_result, [scored, *ranked], kept)
                    return with_partitions_by_k(
                        search_result, options, "Score of the best candidate"
                    )
        return None

    @cached_property
    def ranked(self) -> list[Scored]:
        """Partitions of the mainland, the chosen one first."""
        islands, mainland = self.remote.count, self.remote.mainland
        families = CandidateGenerator(self.sample if mainland.all() else self.sample.take(mainland))
        fewest, most = self.limits.fewest - islands, self.limits.most - islands
        pool = _pool(families, replace(self.limits, fewest=max(fewest, 2), most=most))
        ranked = rank(pool) if pool else []
        if fewest > 1 or (fewest == 1 and not islands and ranked):
            return ranked
        uncut = Scored(
            evaluate_candidate(families, "density", np.zeros(mainland.sum(), np.intp)), 0.0
        )
        # Beside a real group, slices of the rest would pass for real too.
        if ranked and (ranked[0].candidate.gaps.sure_dips or ranked[0].candidate.gains.max() > 0):
            return [*ranked, uncut]
        return [uncut, *ranked]

    def _alternatives(
        self, search_result: SearchResult, ranked: list[Scored], kept: ReducedSample
    ) -> list[Alternative]:
        """The first sound candidate at each k, carried to the problem's rows."""
        best = {search_result.predictor.k: ranked[0]}
        for one in ranked:
            if one.candidate.sound:
                best.setdefault(one.candidate.k + self.remote.count, one)
        nearest = kept.nearest_rows(self.data.points)
        return [
            Alternative(candidate.family, k, score, self.remote.rejoin(candidate.labels)[nearest])
            for k, (candidate, score, _) in sorted(best.items())
        ]

    def _note(self, ranked: list[Scored]) -> str:
        note = f"The groups were chosen from {len(ranked)} candidates"
        if len(self.sample.points) < len(self.whole.points):
            note += f", formed on {len(self.sample.points):,} rows"
        return f"{note}."


def _pool(families: CandidateGenerator, limits: Limits) -> list[Candidate]:
    """Every family's partition at every k worth trying, if it keeps within the limits."""
    progress.advance("Forming candidates")

    def candidates(k: int) -> list[Candidate]:
        return [
            evaluate_candidate(families, family, labels)
            for family, labels in families.partitions(k)
            if limits.admit(labels, families.reduced.weights)
        ]

    # The largest k takes longest, so it starts first.
    found = parallel_map(candidates, candidate_k_values(families, limits)[::-1])
    return [candidate for some in reversed(found) for candidate in some]
