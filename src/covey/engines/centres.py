"""The centres of one pass."""

import numpy as np

from covey.arrays import Floats, Ints
from covey.kernels.gaps import measure_gaps

MOST_RANKED = 2048


class Centres:
    """Shared by the blocks of a pass, so that they are ranked only once."""

    def __init__(self, exact: Floats) -> None:
        self.exact = exact
        """k by columns, float64, relative to the origin of the rows."""
        self._ranked: tuple[Ints, Floats] | None = None

    def ranked(self) -> tuple[Ints, Floats]:
        """For each centre, all centres from the nearest on, and lower bounds on their distances.

        Both are padded to a multiple of 4.
        """
        if self._ranked is None:
            k = len(self.exact)
            gaps = np.empty((k, k + -k % 4), np.float32)
            measure_gaps(self.exact, gaps)
            # Positive floats sort as their bits do. With its number in its lowest bits, each gap
            # carries its centre through one plain sort, and is only rounded down.
            low_bits = MOST_RANKED - 1
            keys = gaps.view(np.int32)
            keys &= ~low_bits
            keys |= np.arange(gaps.shape[1], dtype=np.int32)
            keys.sort(axis=1)
            order = keys & low_bits
            keys ^= order
            self._ranked = order, gaps
        return self._ranked
