"""The default search: candidates from several families at each k, and one choice among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from covey import progress
from covey.engines.threads import parallel_map, serial_blas, thread_limit
from covey.search.candidate import Candidate, Scored, nominate
from covey.search.choice import rank
from covey.search.columns import idle_columns
from covey.search.finding import Alternative, Finding
from covey.search.ladder import with_ladder
from covey.search.limits import Limits, limits_of
from covey.search.placing import Winner
from covey.search.pool import Families
from covey.search.problem import Problem
from covey.search.remote import Remote, find_remote
from covey.search.stage import Stage, set_stage
from covey.search.widening import values_of_k

_ROWS_TO_MAP, _ROWS_TO_SCORE = 4000, 2000
_ROWS_PER_GROUP = 4
# On a smaller table the steps are so short that threads would only queue for the interpreter.
_THREADED_CELLS = 25_000


def search(problem: Problem) -> Finding:
    """Choose the columns, the method and k. docs/default.md describes each step."""
    with serial_blas, thread_limit(1 if problem.points.size < _THREADED_CELLS else None):
        progress.advance("Choosing columns")
        left_out = idle_columns(problem)
        whole = set_stage(problem, left_out)
        limits = limits_of(problem, whole)
        size = _ROWS_TO_MAP if whole.mappable else _ROWS_TO_SCORE
        sample = whole.sample(max(size, _ROWS_PER_GROUP * limits.fewest))
        for contest in _contests(problem, limits, whole, sample):
            if finding := contest.run():
                return replace(finding, left_out=left_out)
        raise limits.unmet()


def _contests(
    problem: Problem, limits: Limits, whole: Stage, sample: Stage
) -> Iterator["_Contest"]:
    """Without the remote rows; then with them, for limits that only they can meet."""
    contest = partial(_Contest, problem, limits, whole, sample)
    remote = find_remote(sample, limits.least_share, limits.most - 1)
    no_islands = np.full(len(sample.points), -1)
    if problem.k and remote.count:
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

    problem: Problem
    limits: Limits
    whole: Stage
    sample: Stage
    remote: Remote

    def run(self) -> Finding | None:
        """None if no candidate keeps within the limits."""
        ranked = self.ranked
        kept = self.sample.take(self.remote.kept)
        for scored in ranked:
            candidate = scored.candidate
            labels = self.remote.rejoin(candidate.labels)
            banded = candidate.gaps.faintly_banded
            for placer in Winner(self.whole, kept, labels, candidate.family, banded).placers():
                placed = placer.place(self.problem.points).labels
                if self.limits.admit(placed, self.problem.weights, placer.k):
                    finding = Finding(candidate.family, placer, placed, notes=[self._note(ranked)])
                    options = self._alternatives(finding, [scored, *ranked], kept)
                    return with_ladder(finding, options, "Score of the best candidate")
        return None

    @cached_property
    def ranked(self) -> list[Scored]:
        """Partitions of the mainland, the chosen one first."""
        islands, mainland = self.remote.count, self.remote.mainland
        families = Families(self.sample if mainland.all() else self.sample.take(mainland))
        fewest, most = self.limits.fewest - islands, self.limits.most - islands
        pool = _pool(families, replace(self.limits, fewest=max(fewest, 2), most=most))
        ranked = rank(pool) if pool else []
        if fewest > 1 or (fewest == 1 and not islands and ranked):
            return ranked
        uncut = Scored(nominate(families, "density", np.zeros(mainland.sum(), np.intp)), 0.0)
        # Beside a real group, slices of the rest would pass for real too.
        if ranked and (ranked[0].candidate.gaps.sure_dips or ranked[0].candidate.gains.max() > 0):
            return [*ranked, uncut]
        return [uncut, *ranked]

    def _alternatives(
        self, finding: Finding, ranked: list[Scored], kept: Stage
    ) -> list[Alternative]:
        """The first sound candidate at each k, carried to the problem's rows."""
        best = {finding.placer.k: ranked[0]}
        for one in ranked:
            if one.candidate.sound:
                best.setdefault(one.candidate.k + self.remote.count, one)
        nearest = kept.nearest_rows(self.problem.points)
        return [
            Alternative(candidate.family, k, score, self.remote.rejoin(candidate.labels)[nearest])
            for k, (candidate, score, _) in sorted(best.items())
        ]

    def _note(self, ranked: list[Scored]) -> str:
        note = f"The groups were chosen from {len(ranked)} candidates"
        if len(self.sample.points) < len(self.whole.points):
            note += f", formed on {len(self.sample.points):,} rows"
        return f"{note}."


def _pool(families: Families, limits: Limits) -> list[Candidate]:
    """Every family's partition at every k worth trying, if it keeps within the limits."""
    progress.advance("Forming candidates")

    def candidates(k: int) -> list[Candidate]:
        return [
            nominate(families, family, labels)
            for family, labels in families.partitions(k)
            if limits.admit(labels, families.stage.weights)
        ]

    # The largest k takes longest, so it starts first.
    found = parallel_map(candidates, values_of_k(families, limits)[::-1])
    return [candidate for some in reversed(found) for candidate in some]
