"""How a block's passes can do less, and whether sorting its rows for that would pay.

Costs are in products of a row's number and a centre's. They choose only how labels are reached.
"""

import platform
from typing import Literal, NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.engines.centres import MOST_RANKED, Centres
from covey.kernels.simd import LANES

Pruning = Literal["slacks", "gaps", "leads"]
"""Skip whole tiles; or also the centres far from a tile's own; or those with a lead left."""

WIDE = 12
WORDS_ARE_FASTER = platform.machine().lower() in ("x86_64", "amd64")
ASKED_AFTER = {1, 2} | {2**power + 1 for power in range(1, 20)}
"""The passes after which sorting is considered."""

_FEWEST_FOR_GAPS, _FEWEST_FOR_LEADS = 9, 24
_TRYING, _LEADING = 7, 12  # For each centre that a row tries: beyond its products; with leads.
_SORTING, _PACKING, _ASKING = 250, 10, 1_500_000  # For a row; for each of its numbers; once.
_ASKED_TILES = 64


class Outlook(NamedTuple):
    """A block after some passes."""

    shape: tuple[int, ...]
    depth: int
    """Of a tile."""
    passes: int
    tried: int
    """How many centres the tiles of the last pass tried."""
    drift: float
    previous: Floats
    """The centres of that pass."""
    homes: Ints
    """The label of each tile's first row."""
    glimpse: Floats
    """Of that row, as `assign` gives it."""

    def _cost(self, pruning: Pruning) -> int:
        return self.depth + _TRYING + _LEADING * (pruning == "leads")

    def _ahead(self) -> int:
        return max(2 * self.passes, 10)

    def margin(self, now: Pruning, then: Pruning) -> float:
        """What the coming passes would cost as things are, less the price of sorting and a half."""
        count, width = self.shape
        price = count * (_SORTING + _PACKING * width) + _ASKING
        if then == "leads":  # The next pass would try every centre, and note each lead.
            price += count * len(self.previous) * self._cost(then)
        return self.tried * LANES * self._cost(now) * self._ahead() - 1.5 * price

    def sorted_cost(self, pruning: Pruning, centres: Centres) -> float:
        """What they would cost with like rows in the same tiles."""
        k, step = len(self.previous), len(self.glimpse) // _ASKED_TILES + 1
        upper, lower, other = self.glimpse[::step].T.astype(float)
        with np.errstate(all="ignore"):
            if pruning == "leads":
                spent = 5.0 * np.linalg.norm(centres.exact - self.previous, axis=1).mean()
                tried = 6 + k * spent / (np.fmax(np.sqrt(other) - upper, 0.0) + spent)
            else:
                tried = k * np.where(lower < upper + (3.0 * self.drift or np.inf), 1.0, 0.2)
            if pruning == "gaps":
                near = centres.ranked()[1][self.homes[::step]] < 2.6 * upper[:, None]
                tried *= (near.sum(axis=1) + 8) / k
        return float(self.shape[0] * tried.mean() * self._cost(pruning) * self._ahead())


def best_pruning(shape: tuple[int, ...], k: int) -> Pruning:
    """For sorted rows. Among many columns, the triangle inequality rules out nothing."""
    count, width = shape
    fewest = _FEWEST_FOR_GAPS if width < WIDE else _FEWEST_FOR_LEADS
    if not fewest <= k <= min(MOST_RANKED, count // LANES):
        return "slacks"
    return "gaps" if width < WIDE else "leads"
