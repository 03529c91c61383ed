"""Compare the rows with unimodal reference samples of the same marginals and correlations.

This finds clusters that overlap too much, or have too few rows, to show a valley. The references
are the comparison data of Ruscio and Kaczetow, "Simulating multivariate nonnormal data using an
iterative algorithm" (2008). Both are searched alike, so the search cannot favour the rows.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple, get_args

import numpy as np

from covey.algorithms.graph import NeighbourGraph
from covey.algorithms.kmeans import kmeans
from covey.algorithms.mixture import MixtureFitter, Shape
from covey.algorithms.neighbours import Neighbours
from covey.algorithms.pca import principal_components
from covey.algorithms.ward import WardTree
from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map

Distribution = Literal["box", "bell", "simplex", "heavy"]
_DISTRIBUTIONS: tuple[Distribution, ...] = get_args(Distribution) * 4
N_REFERENCES = len(_DISTRIBUTIONS)
_SPLITS, _FINE_SPLITS = (2, 3, 5), (12, 25)
_STARTS = 3
_CORRECTIONS = 4
# No reference is quite like the rows, so beating them by a little proves nothing. A margin is the
# first of its numbers, plus the second over the root of the number of rows.
_INERTIA_MARGIN, _MIXTURE_MARGIN, _MODULARITY_MARGIN = (0.03, 0.5), (0.04, 1.2), (0.08, 1.0)
_NEIGHBOURS, _CELLS, _ROWS_PER_CELL = 15, 150, 4
_MIXTURE_DIMENSIONS, _MIXTURE_STEPS, _REG_COVAR = 5, 12, 0.02
# Whitening leaves components with less than this share of the variance short.
_FAINT = 0.002
_ROWS_PER_CLUSTER = 12
# Outliers lie this many times as far from the centre as the upper quartile of the rows.
_FAR = 1.5


Measure = Callable[..., Floats]
"""For some scores and each k of `splits`, how tightly they split into k clusters."""


class Excess(NamedTuple):
    """Evidence that the rows fall into `k` clusters more tightly than any reference sample."""

    k: int
    gain: float
    """By how much they beat the tightest reference, as a multiple of the margin."""


def excess_structure(scores: Floats, rng: np.random.Generator) -> Excess | None:
    """The k at which the rows most clearly beat every reference sample, if there is one."""
    if len(scores) < 2 * _ROWS_PER_CLUSTER:
        return None
    scores = _without_outliers(scores)
    scores = scores[:, np.ptp(scores, axis=0) > 0]
    if scores.shape[1] < 2:
        return None
    sizes = np.sqrt(principal_components(scores)[1][: max(_SPLITS)])
    references: list[Floats] = []

    def excess(measure: Measure, splits: Sequence[int], margins: Sequence[float]) -> Excess | None:
        gains = {k: np.inf for k in splits if k * _ROWS_PER_CLUSTER <= len(scores)}
        observed = dict(zip(gains, measure(scores, list(gains)), strict=True)) if gains else {}
        margin = margins[0] + margins[1] / len(scores) ** 0.5
        # Most tables lose to one of the first references, so only later ones are fitted together.
        for start, stop in ((0, 1), (1, 4), (4, N_REFERENCES)):
            if not gains:
                break
            shapes, left = _DISTRIBUTIONS[len(references) : stop], list(gains)
            references.extend(reference_sample(scores, shape, rng) for shape in shapes)
            theirs = parallel_map(partial(measure, splits=left), references[start:stop])
            for k, tightest in zip(left, np.max(theirs, axis=0), strict=True):
                gains[k] = min(gains[k], (observed[k] - tightest) / margin)
            gains = {k: gain for k, gain in gains.items() if gain > 1}
        return Excess(*max(gains.items(), key=lambda item: item[1])) if gains else None

    return (
        excess(partial(_kmeans_gains, sizes=sizes), _SPLITS, _INERTIA_MARGIN)
        or excess(_mixture_gains, _SPLITS, _MIXTURE_MARGIN)
        or excess(_modularities, _FINE_SPLITS, _MODULARITY_MARGIN)
    )


def communities(
    points: Floats, weights: Floats, neighbours: Neighbours, tree: WardTree
) -> dict[int, tuple[Ints, float]]:
    """The neighbour graph's partition at each k, with its modularity (Newman and Girvan, 2004)."""
    graph, found = NeighbourGraph(neighbours.index, weights), {}
    cells = tree.cut(min(_CELLS, len(points) // _ROWS_PER_CELL))
    for k, labels in graph.partitions(points, cells).items():
        links = graph.links(labels)
        found[k] = labels, float(links.trace() - np.square(links.sum(axis=1)).sum())
    return found


def whitened(points: Floats, count: int) -> Floats:
    """The first `count` principal components, with nearly equal variances."""
    components = principal_components(points, count=count)[0].apply(points)
    variances = components.var(axis=0)
    return components / np.sqrt(variances + _FAINT * variances.sum() + 1e-300)


def mixture_fitter(points: Floats, weights: Floats, shape: Shape) -> MixtureFitter:
    """A fitter for `whitened` points."""
    return MixtureFitter(points, weights, shape, _REG_COVAR * np.eye(points.shape[1]))


def reference_sample(scores: Floats, shape: Distribution, rng: np.random.Generator) -> Floats:
    """Each column's values, permuted into a unimodal sample with the same correlations."""
    noise = _noise(shape, len(scores), scores.shape[1], rng)
    values, reference = np.sort(scores.T), np.empty(scores.T.shape)
    target = np.corrcoef(scores.T)
    latent = target.copy()
    if shape != "simplex":  # A simplex has a corner on each column; a box lies along the main axes.
        noise = noise @ np.linalg.eigh(target)[1][:, ::-1].T
    for _ in range(1 + _CORRECTIONS):
        variances, axes = np.linalg.eigh(latent)
        root = (axes * np.sqrt(np.maximum(variances, 0.0))) @ axes.T
        np.put_along_axis(reference, np.argsort(root @ noise.T), values, axis=1)
        # Ties and skew weaken correlations, so the latent ones must be stronger.
        latent += target - np.corrcoef(reference)
    return reference.T


def _noise(shape: Distribution, rows: int, width: int, rng: np.random.Generator) -> Floats:
    """Uncorrelated unimodal noise. All other shapes split better than the Gaussian."""
    if shape == "box":
        noise = rng.random((rows, width))
    elif shape == "simplex":  # With a little thickness, or it would lack a dimension.
        noise = rng.dirichlet(np.ones(width), rows) * rng.uniform(1.0, 1.1, (rows, 1))
    else:
        noise = rng.normal(size=(rows, width))
        if shape == "heavy":
            noise /= np.sqrt(rng.chisquare(2, (rows, 1)))
    # Exactly uncorrelated, or the reference would add chance correlations to those it copies.
    noise -= noise.mean(axis=0)
    left, _, right = np.linalg.svd(noise[:, : rows - 1], full_matrices=False)
    return np.pad(left @ right, ((0, 0), (0, width - right.shape[1])))


def _kmeans_gains(scores: Floats, splits: list[int], sizes: Floats) -> Floats:
    """For each k, the log of the total scatter in k principal components over k-means' inertia.

    The components are given these `sizes`, since a reference's correlations are never quite exact.
    """
    components = principal_components(scores, count=len(sizes))[0].apply(scores)
    components *= sizes / np.maximum(components.std(axis=0), 1e-12)
    inertias = []
    for k in splits:
        points = components[:, :k]
        fits = (kmeans(points, k, seed=seed, effort="quick") for seed in range(_STARTS))
        inertias.append(min(fit.inertia for fit in fits) / (points**2).sum() + 1e-9)
    return -np.log(inertias)


def _mixture_gains(scores: Floats, splits: list[int]) -> Floats:
    """For each k, the log-likelihood per row by which a tied mixture beats one Gaussian.

    It sees clusters that lie side by side along a dominant axis, which k-means cuts across.
    """
    # The last component is left out: among shares of a whole it holds only their curvature.
    count = min(_MIXTURE_DIMENSIONS, scores.shape[1] - 1)
    points, ones = whitened(scores, count), np.ones(len(scores))
    # The outer quarter is drawn in, or each far row of a heavy tail would earn a component.
    radii = np.linalg.norm(points, axis=1, keepdims=True)
    points *= np.minimum(np.quantile(radii, 0.75) / np.maximum(radii, 1e-300), 1.0)
    fitter, tree = mixture_fitter(points, ones, "tied"), WardTree(points, ones)
    one, *more = (fitter.fit(tree.cut(k), _MIXTURE_STEPS).log_likelihood for k in [1, *splits])
    return np.subtract(more, one) / len(points)


def _modularities(scores: Floats, splits: list[int]) -> Floats:
    """For each k, the modularity of the graph's communities. It sees many clusters in many axes."""
    ones = np.ones(len(scores))
    found = communities(scores, ones, Neighbours(scores, _NEIGHBOURS), WardTree(scores, ones))
    return np.array([found[k][1] for k in splits])


def _without_outliers(scores: Floats) -> Floats:
    """Drop far outliers. They would set the correlations, and no reference would have them."""
    radii = np.linalg.norm(scores - scores.mean(axis=0), axis=1)
    return scores[radii <= _FAR * np.quantile(radii, 0.75)]
