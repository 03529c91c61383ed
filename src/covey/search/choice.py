"""The choice among candidates: by their scores, except where gaps speak more clearly."""

import numpy as np

from covey.search.candidate import Candidate, Scored, by_score
from covey.search.plain import plain_classes, plain_mixture

# Groups that all stand apart may score this much less than the best, and still win.
_NEARLY = 0.08
_DISPUTED, _UNDISPUTED = 0.65, 0.93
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
    if pool[0].stage.answers.size:
        chosen = plain_classes([one.candidate for one in sound]) or chosen
    elif not chosen.gaps.banded and (plain := plain_mixture(pool)) and plain.k > chosen.k:
        chosen = plain
    return sorted(ranked, key=lambda one: one.candidate is not chosen)


def _where_density_thins(ranked: list[Candidate]) -> Candidate:
    """Cut along every empty band, and then within the parts wherever a valley runs.

    The score alone would chop a ring or a crescent into pieces that a mixture fits better.
    """
    banded = _finest_bands([c for c in ranked if c.gaps.banded])
    finer = [c for c in ranked if banded is None or _refines(c, banded)]
    clear = max((c for c in finer if c.gaps.apart.all()), key=lambda c: c.k, default=banded)
    if clear is None:
        faint = [c for c in ranked if _faint_band_counts(c)]
        return ranked[0] if ranked[0].gaps.sure_dips else _finest_bands(faint) or ranked[0]
    # Shallow valleys will do for a candidate that scores better too. Inside a band, where arcs of
    # a ring compete, they must be beyond chance.
    for c in ranked[: ranked.index(clear)]:
        if c in finer and c.k >= clear.k and (c.gaps.sure_dips if banded else c.gaps.dips):
            return c
    return clear


def _faint_band_counts(candidate: Candidate) -> bool:
    """Chance leaves faint bands around small groups, and all along a single column."""
    large = candidate.shares.min() > _LARGE_SHARE
    return candidate.gaps.faintly_banded and large and candidate.stage.points.shape[1] > 1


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
    return bool(fine.k > coarse.k and within and (fine.gains > coarse.gains).any())


def _best_or_clearer(ranked: list[Scored]) -> Candidate:
    """The best score, or groups that all stand apart: more of them, or fewer that do as well.

    The score likes even sizes, so by itself it would halve a large group or swallow a small one.
    """
    best, top, agreement = ranked[0]
    clear = [one for one in ranked if one.candidate.gaps.apart.all()]
    finer = [
        c
        for c, score, _ in clear
        if c.k > best.k and (c.gaps.voids or (score > top - _NEARLY and _fits_better(c, best)))
    ]
    if finer:
        return max(finer, key=lambda c: c.k)
    finest, _, support = max(clear, key=lambda one: one.candidate.k, default=ranked[0])
    # Pieces of a skewed group fit better than the whole, but each family cuts them its own way.
    arbitrary = agreement < _DISPUTED and support > _UNDISPUTED
    return finest if finest.k < best.k and (finest.gain >= best.gain or arbitrary) else best


def _fits_better(fine: Candidate, best: Candidate) -> bool:
    """By either mixture, or by both if `best` already has voids all round.

    Among so many candidates, some cut through a small clean group finds a valley by chance.
    """
    better = fine.gains > best.gains
    return bool(better.all() if best.gaps.voids else better.any())
