"""The choice among candidates: by their scores, except where gaps speak more clearly."""

import numpy as np

from covey.search.candidate import Candidate, Scored, by_score

# Groups that all stand apart may score this much less than the best, and still win.
_NEARLY = 0.08
# A faint band counts only between groups that each hold this share of the rows.
_LARGE_SHARE = 0.1
_WITHIN = 0.9
_CLOSE_NEIGHBOURS = 5


def rank(pool: list[Candidate]) -> list[Scored]:
    """The chosen candidate, and then the rest by score."""
    ranked = by_score(pool)
    sound = [one for one in ranked if one.candidate.sound] or ranked[:1]
    if pool[0].stage.mappable:
        chosen = _where_density_thins([one.candidate for one in sound])
    else:
        chosen = _best_or_clearer(sound)
    return sorted(ranked, key=lambda one: one.candidate is not chosen)


def _where_density_thins(ranked: list[Candidate]) -> Candidate:
    """Cut along every empty band, and then within the parts wherever a valley runs.

    The score alone would chop a ring or a crescent into pieces that a mixture fits better.
    """
    best = ranked[0]
    banded = _finest_bands([c for c in ranked if c.gaps.banded])
    finer = [c for c in ranked if banded is None or _refines(c, banded)]
    clear = max((c for c in finer if c.gaps.apart.all()), key=lambda c: c.k, default=banded)
    if best in finer and best.gaps.dips and (clear is None or best.k >= clear.k):
        return best
    faint = [c for c in ranked if c.gaps.faintly_banded and c.shares.min() > _LARGE_SHARE]
    return clear or _finest_bands(faint) or best


def _finest_bands(candidates: list[Candidate]) -> Candidate | None:
    """Of those with the most groups, the one that parts the fewest close neighbours."""

    def parted(candidate: Candidate) -> int:
        close = candidate.stage.neighbours.index[:, :_CLOSE_NEIGHBOURS]
        return int(np.count_nonzero(candidate.labels[close] != candidate.labels[:, None]))

    return min(candidates, key=lambda c: (-c.k, parted(c)), default=None)


def _refines(fine: Candidate, coarse: Candidate) -> bool:
    """Whether `fine` splits groups of `coarse`, but for a few rows, and fits better for it."""
    cells = np.bincount(fine.labels * coarse.k + coarse.labels, minlength=fine.k * coarse.k)
    table = cells.reshape(fine.k, coarse.k)
    within = (table.max(axis=1) >= _WITHIN * table.sum(axis=1)).all()
    return bool(fine.k > coarse.k and within and fine.gains.sum() > coarse.gains.sum())


def _best_or_clearer(ranked: list[Scored]) -> Candidate:
    """The best score, or groups that all stand apart: more of them, or fewer that fit as well.

    The score likes even sizes, so by itself it would halve a large group or swallow a small one.
    """
    best, top = ranked[0]
    clear = [one for one in ranked if one.candidate.gaps.apart.all()]
    finer = [c for c, score in clear if c.k > best.k and (score > top - _NEARLY or c.gaps.banded)]
    if finer:
        return max(finer, key=lambda c: c.k)
    finest = max((one.candidate for one in clear), key=lambda c: c.k, default=best)
    return finest if finest.k < best.k and finest.gains.sum() >= best.gains.sum() else best
