"""The default search: candidates from several families at each k, and one choice among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from covey import progress
from covey.arrays import Ints
from covey.engines.threads import parallel_map, serial_blas
from covey.methods.centres import NearestCentre
from covey.methods.pca import Projected
from covey.methods.placer import Placer
from covey.search.choice import Candidate, Scored, describe, rank
from covey.search.columns import idle_columns
from covey.search.finding import Alternative, Finding
from covey.search.ladder import with_ladder
from covey.search.limits import Limits, limits_of
from covey.search.placing import placers
from covey.search.pool import Families
from covey.search.problem import Problem
from covey.search.remote import Remote, find_remote
from covey.search.stage import MAPPABLE, Stage, set_stage
from covey.search.widening import values_of_k

_ROWS_TO_MAP, _ROWS_TO_SCORE = 4000, 2000


def search(problem: Problem) -> Finding:
    """Choose the columns, the method and k. docs/default.md describes each step."""
    with serial_blas:
        progress.advance("Choosing columns")
        left_out = idle_columns(problem)
        whole = set_stage(problem, left_out)
        limits = limits_of(problem, whole)
        if limits.most == 1:
            placer = Projected(whole.projection, NearestCentre(np.zeros((1, whole.points.shape[1]))))
            return Finding("kmeans", placer, placer.place(problem.points).labels, left_out)
        sample = whole.sample(_ROWS_TO_MAP if whole.points.shape[1] <= MAPPABLE else _ROWS_TO_SCORE)
        for remote in _ways_to_hold_back(sample, limits):
            contest = _Contest(problem, limits, whole, sample, remote)
            if finding := contest.run():
                return replace(finding, left_out=left_out)
        raise limits.unmet()


def _ways_to_hold_back(sample: Stage, limits: Limits) -> Iterator[Remote]:
    """Without the remote rows; then with them, for limits that only they can meet."""
    remote = find_remote(sample, limits.least_share, limits.most - 1)
    if not remote.mainland.all():
        yield remote
    yield Remote(np.full(len(sample.points), -1), np.ones(len(sample.points), bool))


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
        ranked = self._ranked()
        for winner in ranked:
            for placer in self._placers(winner.candidate):
                labels = placer.place(self.problem.points).labels
                sizes = np.bincount(labels, self.problem.weights, placer.k)
                if self.limits.admit(sizes / sizes.sum()):
                    finding = Finding(winner.candidate.family, placer, labels, notes=self._notes(len(ranked)))
                    return self._with_alternatives(finding, winner, ranked)
        return None

    def _ranked(self) -> list[Scored]:
        islands, mainland = self.remote.count, self.remote.mainland
        stage = self.sample if mainland.all() else self.sample.take(mainland)
        limits = replace(self.limits, fewest=max(self.limits.fewest - islands, 2), most=self.limits.most - islands)
        families = Families(stage)
        undivided = [Scored(describe(families, "density", np.zeros(len(stage.points), np.intp)), 0.0)] if islands else []
        if limits.most < 2:
            return undivided
        progress.advance("Forming candidates")

        def candidates(k: int) -> list[Candidate]:
            found = families.partitions(k)
            return [describe(families, *one) for one in found if limits.admit(stage.shares(one[1]))]

        pool = [one for some in parallel_map(candidates, values_of_k(families, limits)[::-1])[::-1] for one in some]
        ranked = rank(families, pool) if pool else []
        # Beside a real group, slices of the rest would pass for real too.
        if ranked and _shows_structure(ranked[0].candidate, undivided):
            return ranked + undivided
        return undivided + ranked

    def _placers(self, candidate: Candidate) -> Iterator[Placer]:
        labels = self.remote.rejoin(candidate.labels)
        banded = candidate.gaps.isolation.min() > 0.55
        return placers(self.whole, self.sample.take(labels >= 0), labels[labels >= 0], candidate.family, banded)

    def _with_alternatives(self, finding: Finding, winner: Scored, ranked: list[Scored]) -> Finding:
        best: dict[int, Scored] = {}
        for one in (winner, *ranked):
            if one.candidate.sound:
                best.setdefault(one.candidate.k + self.remote.count, one)
        nearest = self._nearest_on_sample()

        def alternative(k: int) -> Alternative:
            candidate, score = best.get(k, winner)
            labels = finding.labels if k == finding.placer.k else self.remote.rejoin(candidate.labels)[nearest]
            return Alternative(candidate.family, k, score, labels)

        options = [alternative(k) for k in sorted({*best, finding.placer.k})]
        return with_ladder(finding, options, "Score of the best candidate")

    def _nearest_on_sample(self) -> Ints:
        """For each of the problem's rows, the nearest row of the sample that is not a stray."""
        known = np.flatnonzero(self.remote.mainland | (self.remote.islands >= 0))
        placer = Projected(self.sample.projection, NearestCentre(self.sample.points[known]))
        return known[placer.place(self.problem.points).labels]

    def _notes(self, candidates: int) -> list[str]:
        note = f"The groups were chosen from {candidates} candidates"
        if len(self.sample.points) < len(self.whole.points):
            note += f", formed on {len(self.sample.points):,} rows"
        return [f"{note}."]


def _shows_structure(best: Candidate, undivided: list[Scored]) -> bool:
    return not undivided or best.gaps.dips or bool((best.fits > undivided[0].candidate.fits).any())
