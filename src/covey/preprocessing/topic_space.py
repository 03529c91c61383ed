"""Linear maps that are fitted to texts' vectors: to the axes of their topics, and to novelty."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.graph import NeighbourGraph
from covey.algorithms.neighbours import Neighbours
from covey.algorithms.pca import Projection, principal_components
from covey.arrays import Bools, Floats
from covey.errors import CoveyError
from covey.preprocessing.embeddings import unit_rows

_COMPONENTS, _DIMENSIONS = 128, 50
# With fewer texts for each, a map would fit single texts, and a saved model would hold them.
_TEXTS_PER_COMPONENT, _TEXTS_PER_NOVELTY_AXIS = 4, 15
_NEIGHBOURS, _TEXTS_PER_NEIGHBOUR, _HOPS = 10, 15, 3
_RIDGE = 1e-3
_NOVELTY_SPREADS, _NOVELTY_SHARE = 2.0, 0.8


def fit_topic_space(parts: list[Floats], weights: list[float]) -> Projection | None:
    """A map from the joined `parts` to the axes along which topics differ. None if nothing varies.

    Each part is scaled to a spread of its weight. What a text shares with its nearest neighbours
    is its topic, and the rest is its wording. So the map is the least-squares fit of each text's
    neighbourhood mean. Being linear, it places new texts without holding any old one.
    """
    spreads = [float(np.sqrt(part.var(axis=0).sum())) for part in parts]
    if max(spreads) < 1e-6:
        return None
    scales = np.repeat(np.divide(weights, np.maximum(spreads, 1e-3)), [p.shape[1] for p in parts])
    joined = np.hstack(parts)
    count = min(_COMPONENTS, max(len(joined) // _TEXTS_PER_COMPONENT, 2))
    first = _components(joined * scales, count)
    points = unit_rows(first.apply(joined * scales))
    gram = points.T @ points
    gram += _RIDGE * np.trace(gram) / len(gram) * np.eye(len(gram))
    slopes = np.linalg.solve(gram, points.T @ _neighbourhood_means(points))
    last = _components(points @ slopes, _DIMENSIONS)
    return Projection(joined.mean(axis=0), scales[:, None] * first.matrix @ slopes @ last.matrix)


def _components(points: Floats, count: int) -> Projection:
    """The first `count` principal components, less those with no variance."""
    projection, variances = principal_components(points)
    count = min(count, int((variances > 1e-10 * variances[0]).sum()))
    return Projection(projection.mean, projection.matrix[:, :count])


def _neighbourhood_means(points: Floats) -> Floats:
    """Where a short random walk on the neighbour graph ends on average, from each row."""
    count = min(_NEIGHBOURS, len(points) // _TEXTS_PER_NEIGHBOUR)
    if count < 2:
        return points
    graph = NeighbourGraph(Neighbours(points, count).index, np.ones(len(points)), by_rank=False)
    return graph.smoothed(points, _HOPS)


@dataclass(frozen=True)
class Novelty:
    """Flags unit vectors that lie mostly outside the leading axes of the fitted ones."""

    axes: Floats
    least: float
    """The shortest projection on them that is not flagged."""

    def __post_init__(self) -> None:
        if self.axes.ndim != 2:
            raise ValueError("The axes of novelty must be a matrix.")

    def flags(self, vectors: Floats) -> Bools:
        """Whether each vector is novel. One of zeros is."""
        if vectors.shape[1] != len(self.axes):
            raise CoveyError("This model does not match its text model. Fit it again.")
        return np.linalg.norm(vectors @ self.axes, axis=1) <= self.least


def fit_novelty(vectors: Floats) -> Novelty:
    """The bound is set by texts that took no part in the axes, as new ones will not have."""
    vectors = vectors.astype(float)
    count = min(_DIMENSIONS, max(len(vectors) // _TEXTS_PER_NOVELTY_AXIS, 1))

    def axes(some: Floats) -> Floats:
        return np.ascontiguousarray(np.linalg.eigh(some.T @ some)[1][:, -count:])

    held_out = np.arange(len(vectors)) % 4 == 0
    lengths = np.linalg.norm(vectors[held_out] @ axes(vectors[~held_out]), axis=1)
    low, middle = np.quantile(lengths, (0.1, 0.5))
    least = min(middle - _NOVELTY_SPREADS * (middle - low), _NOVELTY_SHARE * middle)
    return Novelty(axes(vectors), max(float(least), 0.0))
