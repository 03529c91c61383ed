"""Centres, laid out for the assignment kernel."""

from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.bounds import survey_centres

_MOST_RANKED = 2048


class Centres(NamedTuple):
    """Prepared once for a pass, and shared by its blocks."""

    exact: Floats
    """k by columns, float64, relative to the origin of the rows."""
    scaled: Floats
    order: Ints
    """For each centre, all centres from the nearest on; or one row, of all in their own order."""
    gaps: Floats
    """Lower bounds on the distances to the centres in `order`."""

    def unranked(self) -> "Centres":
        """The same centres, for rows that must each try all of them."""
        if len(self.order) == 1:
            return self
        return Centres(self.exact, self.scaled, self.order[:1], np.zeros_like(self.gaps[:1]))


def prepare(centres: Floats, *, ranked: bool = False) -> Centres:
    """Lay out `centres`. Ranking their neighbours costs k squared, and lets a pass skip most."""
    k, width = centres.shape
    padded = -(-k // 4) * 4
    scaled = np.empty((padded, width + 1), np.float32)
    numbers = np.arange(padded, dtype=np.int32)
    if not (ranked and 1 < k <= _MOST_RANKED):
        gaps = np.zeros((1, padded), np.float32)
        survey_centres(centres, scaled, gaps)
        return Centres(centres, scaled, numbers[None], gaps)
    gaps = np.empty((k, padded), np.float32)
    survey_centres(centres, scaled, gaps)
    # Positive floats sort as their bits do. With its number in its lowest bits, each gap carries
    # its centre through one plain sort, and is only rounded down.
    low_bits = _MOST_RANKED - 1
    keys = gaps.view(np.int32)
    keys &= ~low_bits
    keys |= numbers
    keys.sort(axis=1)
    order = keys & low_bits
    keys ^= order
    return Centres(centres, scaled, order, gaps)
