"""The `density` method: dense regions of any shape, parted by thin ones."""

from dataclasses import replace
from typing import NamedTuple

from covey.arrays import Ints
from covey.engines.threads import parallel_map, serial_blas
from covey.methods.density import DensityTree
from covey.methods.pca import Projected
from covey.methods.prototypes import fit_prototypes
from covey.search.finding import Alternative, Finding
from covey.search.gaps import find_gaps
from covey.search.ladder import with_ladder
from covey.search.limits import Limits, limits_of
from covey.search.problem import Problem
from covey.search.stage import Stage, set_stage

_SEARCH_ROWS = 5000
# A hierarchy is cut further until this many cuts in a row have brought nothing better.
_PATIENCE = 8
_TIE_BREAKING = 0.04


class _Cut(NamedTuple):
    labels: Ints
    score: float
    """The groups that stand apart, less those that do not. Isolation breaks ties."""


def search(problem: Problem) -> Finding:
    """Cut the density hierarchy where the most groups stand apart. Every row gets a group."""
    with serial_blas:
        whole = set_stage(problem, {}, rotate=False)
        limits = limits_of(problem, whole)
        stage = whole.sample(_SEARCH_ROWS)
        # Ties are only just broken, because here a pile of equal rows is a dense region.
        stage = replace(stage, grain=stage.grain * _TIE_BREAKING)
        found = parallel_map(lambda tree: _cuts(stage, tree, limits), stage.trees)
        ranked = sorted((cut for cuts in found for cut in cuts), key=lambda cut: -cut.score)
        for cut in ranked:
            placer = Projected(
                stage.projection, fit_prototypes(stage.points, cut.labels, stage.seed)
            )
            labels = placer.place(problem.points).labels
            if limits.admit(labels, problem.weights, placer.k):
                nearest = stage.nearest_rows(problem.points)
                best = {int(one.labels.max()) + 1: one for one in [*ranked[::-1], cut]}
                options = [
                    Alternative("density", k, best[k].score, best[k].labels[nearest])
                    for k in sorted(best)
                ]
                return with_ladder(Finding("density", placer, labels), options, "Groups apart, net")
        raise limits.unmet()


def _cuts(stage: Stage, tree: DensityTree, limits: Limits) -> list[_Cut]:
    cuts: list[_Cut] = []
    best_k = limits.fewest
    for k in range(limits.fewest, min(limits.most, len(stage.points)) + 1):
        if k > 2 * best_k + _PATIENCE:
            break
        labels = tree.cut(k)
        if limits.admit(labels, stage.weights, k):
            gaps = find_gaps(stage, labels)
            tiebreak = min(max(float(gaps.isolation.min()), -4.0), 4.0) / 10
            cuts.append(_Cut(labels, float(2 * gaps.apart.sum() - k) + tiebreak))
            if cuts[-1].score == max(cut.score for cut in cuts):
                best_k = k
    return cuts
