"""The `mixture` method: the Gaussian mixture, of any shape and k, with the best BIC."""

from functools import partial
from typing import get_args

from covey import progress
from covey.engines.threads import parallel_map, serial_blas
from covey.methods.kmeans import kmeans
from covey.methods.mixture import MixtureFit, MixtureFitter, Shape
from covey.methods.pca import Projected
from covey.search.finding import Alternative, Finding
from covey.search.ladder import with_ladder
from covey.search.limits import Limits, limits_of
from covey.search.problem import Problem
from covey.search.stage import Stage, set_stage

_SEARCH_ROWS = 4000
_USUAL_MOST = 10
_ROWS_EACH = 3

Trial = tuple[Shape, MixtureFit]


def search(problem: Problem) -> Finding:
    """Try four shapes of covariance at each k, on every column. The winner settles on all rows."""
    with serial_blas:
        whole = set_stage(problem, {}, rotate=False)
        limits = limits_of(problem, whole)
        trials = _sweep(whole.sample(_SEARCH_ROWS), limits)
        for shape, fit in sorted(trials.values(), key=lambda trial: -trial[1].bic):
            settled = whole.fitter(shape).fit(fit.mixture.place(whole.points).labels)
            for mixture in (settled.mixture, fit.mixture):
                placer = Projected(whole.projection, mixture)
                labels = placer.place(problem.points).labels
                if placer.k == fit.mixture.k and limits.admit(labels, problem.weights, placer.k):
                    note = f"The mixture's covariances are {shape}."
                    finding = Finding("mixture", placer, labels, notes=[note])
                    rows = whole.projection.apply(problem.points)
                    options = [
                        Alternative("mixture", k, one.bic, one.mixture.place(rows).labels)
                        for k, (_, one) in trials.items()
                    ]
                    return with_ladder(finding, options, "Penalised log-likelihood")
        raise limits.unmet()


def _sweep(stage: Stage, limits: Limits) -> dict[int, Trial]:
    """The best trial at each k. The range grows for as long as its top end is best."""
    fitters = {shape: stage.fitter(shape) for shape in get_args(Shape)}
    ceiling = min(limits.most, max(len(stage.points) // _ROWS_EACH, limits.fewest))
    trials: dict[int, Trial] = {}
    first, last = limits.fewest, max(_USUAL_MOST, limits.fewest + 2)
    while first <= ceiling:
        values = range(first, min(last, ceiling) + 1)
        progress.advance(f"Trying {values[0]} to {values[-1]} groups")
        found = parallel_map(partial(_best_shape, stage, fitters, limits), values)
        trials |= {k: trial for k, trial in zip(values, found, strict=True) if trial}
        if max(trials, key=lambda k: trials[k][1].bic, default=0) < 0.85 * last:
            break
        first, last = last + 1, last * 3 // 2
    return trials


def _best_shape(
    stage: Stage, fitters: dict[Shape, MixtureFitter], limits: Limits, k: int
) -> Trial | None:
    start = kmeans(stage.points, k, weights=stage.weights, seed=stage.seed).labels
    trials = [(shape, fitter.fit(start)) for shape, fitter in fitters.items()]
    valid = [
        one
        for one in trials
        if one[1].mixture.k == k and limits.admit(one[1].labels, stage.weights, k)
    ]
    return max(valid, key=lambda trial: trial[1].bic, default=None)
