"""The `kmeans` method: k-means on every column, at the k with the best silhouette."""

from covey.methods.centres import NearestCentre
from covey.methods.kmeans import kmeans
from covey.search.finding import Finding
from covey.search.problem import Problem
from covey.search.sweep import sweep


def search(problem: Problem) -> Finding:
    """Sweep over k."""

    def fit(k: int) -> NearestCentre:
        found = kmeans(problem.points, k, weights=problem.weights, seed=problem.seed)
        return NearestCentre(found.centres)

    return sweep(problem, "kmeans", fit)
