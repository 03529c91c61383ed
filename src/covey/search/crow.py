"""The `crow` method: search for k and a subset of the columns together, then run k-means."""

import functools
from typing import Any, NamedTuple

import numpy as np

from covey.arrays import Bools, Ints
from covey.errors import CoveyError
from covey.methods.centres import NearestCentre
from covey.methods.crow import Encoding, Flight, Search, crow_search
from covey.methods.fitness import SubsetScores, tiled_fitter
from covey.methods.kmeans import KMeansFit, kmeans
from covey.methods.pca import Projected, Projection
from covey.search.finding import Curve, Finding
from covey.search.problem import Problem

_USUAL_MOST = 10
_NAMES = {"calibrated": "Calibrated fitness", "ch": "Calinski-Harabasz"}


class Selection(NamedTuple):
    """The features that the flock kept, and k-means on them."""

    kept: Bools
    fit: KMeansFit
    fitness: float
    search: Search


def search(
    problem: Problem, fitness: str = "calibrated", all_columns: bool = False, **flight: Any
) -> Finding:
    """The fittest k and columns. `flight` holds fields of `Flight`."""
    sources = list(dict.fromkeys(feature.source for feature in problem.features))
    kept, fit, _, found = select(problem, fitness, all_columns, Flight(**flight))
    picker = np.eye(len(kept))[:, kept]
    placer = Projected(Projection(np.zeros(len(kept)), picker), NearestCentre(fit.centres))
    dropped = [one.source for one, keep in zip(problem.features, kept, strict=True) if not keep]
    left_out = dict.fromkeys(dropped, "the crow search found a higher fitness without it")
    history, name = found.history, _NAMES[_usable(fitness, len(sources))]
    steps, marks = list(range(len(history))), {"best": history.index(history[-1])}
    curve = Curve("Best fitness by iteration", "Iteration", name, steps, history, marks)
    note = (
        f"The crow search kept {len(sources) - len(left_out)} of {len(sources)} columns. It scored "
        f"{found.scored:,} solutions in {len(history) - 1} iterations."
    )
    return Finding("crow", placer, fit.labels, left_out, [curve], notes=[note])


def select(problem: Problem, fitness: str, all_columns: bool, flight: Flight) -> Selection:
    """Search on up to 2,000 rows, and fit the best solution that suits all of them."""
    points, weights = problem.points, problem.weights
    owners = _owners(problem)
    columns, random = int(owners.max()) + 1, np.random.default_rng(problem.seed)
    fewest, most = problem.k or (2, min(_USUAL_MOST, max(2, len(points) // 2)))
    most, least = min(most, len(points)), problem.min_share or 0.0
    fitter = functools.partial(tiled_fitter, most=most, seed=problem.seed)
    scores = SubsetScores(points, weights, owners, fitter, random, least)
    score = scores.calinski_harabasz if _usable(fitness, columns) == "ch" else scores.calibrated
    found = crow_search(Encoding(fewest, most, columns, not all_columns), score, flight, random)
    for k, mask, merit in found.solutions:
        fit = kmeans(points[:, mask[owners]], k, weights=weights, seed=problem.seed)
        sizes = np.bincount(fit.labels, weights, k)
        if sizes.min() > 0.0 and sizes.min() >= least * sizes.sum():
            return Selection(mask[owners], fit, merit, found)
    raise CoveyError(
        f"The crow search met no columns in which {fewest} or more groups are all large enough. "
        "Lower -k or --min-size."
    )


def _usable(fitness: str, columns: int) -> str:
    """A lone column is its own shuffle, and has no subsets to compare."""
    return "ch" if columns == 1 else fitness


def _owners(problem: Problem) -> Ints:
    """The number of each feature's source column."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(one.source, len(numbers)) for one in problem.features])
