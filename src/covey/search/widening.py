"""Which values of k deserve a full set of candidates."""

import numpy as np

from covey.engines.threads import parallel_map
from covey.search.gaps import find_gaps
from covey.search.limits import Limits
from covey.search.pool import Families

_USUAL_MOST = 12
_ROWS_EACH_USUALLY, _ROWS_EACH_AT_LEAST = 4, 8
_STRIDE = 1.2
# Looser than for standing apart, because the borders of k-means are rough.
_DEPTH, _CERTAINTY = 0.68, 2.1
# Slices of one cloud stand at -k/2, and k real groups at k.
_CONVINCING = 0.45


def values_of_k(families: Families, limits: Limits) -> list[int]:
    """Every k up to a dozen, and beyond that any at which most groups have valleys around them."""
    count = len(families.stage.points)
    usual = min(limits.most, max(min(_USUAL_MOST, count // _ROWS_EACH_USUALLY), limits.fewest))
    most = min(limits.most, count // _ROWS_EACH_AT_LEAST)
    values = list(range(limits.fewest, usual + 1))
    if most <= usual or not values:
        return values
    standing: dict[int, float] = {}

    def best_after(tried: list[int]) -> int:
        new = [k for k in tried if usual < k <= most and k not in standing]
        standing.update(zip(new, parallel_map(lambda k: _standing(families, k), new), strict=True))
        return max(standing, key=lambda k: standing[k])

    strides = np.arange(np.log(most / usual) / np.log(_STRIDE) + 1)
    best = best_after([min(round((usual + 1) * _STRIDE**stride), most) for stride in strides])
    if standing[best] > 0:
        best = best_after(list(range(int(best / _STRIDE), int(best * _STRIDE) + 2)))
    if standing[best] < _CONVINCING * best:
        return values
    return values + [k for k in range(best - 1, best + 3) if usual < k <= most]


def _standing(families: Families, k: int) -> float:
    """How many of the k-means groups have valleys all round, less half of those that do not."""
    gaps = find_gaps(families.stage, families.centres(k))
    parted = gaps.apart | ((gaps.depth < _DEPTH) & (gaps.certainty > _CERTAINTY))
    return float(np.where(parted, 1.0, -0.5).sum())
