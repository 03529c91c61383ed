"""Probabilities and confidence from any predictor's distances.

A row's probability for a cluster falls with a power of its distance, the sharpness, as memberships
do in fuzzy c-means (Bezdek, 1981).
"""

import numpy as np

from covey.algorithms.base import Predictor
from covey.arrays import Floats
from covey.engines.memory import Source
from covey.engines.rows import block_bounds
from covey.engines.threads import parallel_map, serial_blas

DEFAULT_SHARPNESS = 4.0


def confidence_of(margin: Floats, sharpness: float) -> Floats:
    """(p1 - p2) / (p1 + p2) for a row's two highest probabilities, from its `Assignment.margin`."""
    odds = (1.0 - margin) ** sharpness
    return (1.0 - odds) / (1.0 + odds)


def memberships(points: Source, predictor: Predictor, sharpness: float) -> Floats:
    """Rows by the predictor's clusters: probabilities that sum to 1."""
    whole = np.empty((len(points), predictor.k))

    def fill(bounds: tuple[int, int]) -> None:
        block = points[slice(*bounds)]
        distances = predictor.distances(block) + 1e-300
        odds = (distances.min(axis=1, keepdims=True) / distances) ** sharpness
        # On a border, neither rounding nor the clusters' order may overrule the label.
        odds[np.arange(len(block)), predictor.predict(block).labels] = 1.0 + 1e-12
        whole[slice(*bounds)] = odds / odds.sum(axis=1, keepdims=True)

    with serial_blas:
        parallel_map(fill, block_bounds(*points.shape) if len(points) else [])
    return whole
