"""The choice among candidate partitions. docs/default.md gives the evidence for each rule."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.methods.consensus import agreements
from covey.search.gaps import Gaps, find_gaps
from covey.search.pool import Families
from covey.search.remote import SMALL_SHARE
from covey.search.stage import MAPPABLE, Stage

# The weights of agreement, fit with one shared covariance, fit with one each, and balance.
_WEIGHTS = np.array([1.5, 0.85, 0.7, 3.0])
_VOTERS = ("kmeans", "ward", "spectral", "tied mixture", "mixture")
_AGREEMENT_ROWS = 1000
_FEWEST_ROWS = 5
_NEARLY = 0.08
_FAINT = 0.55
_WITHIN = 0.9


@dataclass(frozen=True, eq=False)
class Candidate:
    """A partition of the stage's rows, and what can be said for it by itself."""

    family: str
    labels: Ints
    shares: Floats
    fits: Floats
    """The integrated completed likelihood per row, of a tied mixture and of a full one."""
    gaps: Gaps

    @property
    def k(self) -> int:
        return len(self.shares)

    @property
    def sound(self) -> bool:
        """No group is a mere handful of rows, unless it is clearly apart."""
        sizes = np.bincount(self.labels)
        enough = sizes >= min(_FEWEST_ROWS, max(len(self.labels) // 12, 2))
        return bool(
            (enough & ((self.shares >= min(SMALL_SHARE, 0.25 / self.k)) | self.gaps.apart)).all()
        )


class Scored(NamedTuple):
    """A candidate, and its score among the others: 1 at most."""

    candidate: Candidate
    score: float


def describe(families: Families, family: str, labels: Ints) -> Candidate:
    """Measure one partition."""
    stage = families.stage
    return Candidate(
        family, labels, stage.shares(labels), _fits(families, labels), find_gaps(stage, labels)
    )


def _fits(families: Families, labels: Ints) -> Floats:
    return np.array(
        [fitter.fit(labels, 1).icl / fitter.count for fitter in (families.tied, families.full)]
    )


def merits(families: Families, pool: list[Candidate]) -> Floats:
    """Candidates by the four things that speak for them, each at most 1."""
    stage = families.stage
    gains = np.array([candidate.fits for candidate in pool])
    gains -= _fits(families, np.zeros(len(stage.points), np.intp))
    sound = np.array([candidate.sound for candidate in pool])
    best = gains[sound if sound.any() else ~sound].max(axis=0)
    fits = np.clip(1 + (gains - best) / (np.abs(best) + 0.1), -0.5, 1.0)
    balance = [-(c.shares @ np.log(c.shares)) / np.log(c.k) for c in pool]
    return np.c_[_agreement(pool, stage.weights), fits, balance]


def _agreement(pool: list[Candidate], weights: Floats) -> Floats:
    """How nearly the other families, at the same k, find the same groups."""
    few = slice(None, None, -(-len(weights) // _AGREEMENT_ROWS))
    agreement = np.zeros(len(pool))
    for k in {candidate.k for candidate in pool}:
        peers = [place for place, candidate in enumerate(pool) if candidate.k == k]
        table = agreements([pool[place].labels[few] for place in peers], weights[few])
        names = np.array([pool[place].family for place in peers])
        votes = np.array([table[:, names == voter].max(axis=1, initial=0.0) for voter in _VOTERS])
        others = np.array(_VOTERS)[:, None] != names
        support = (votes * others).sum(axis=0) / others.sum(axis=0)
        # A consensus agrees with its own members by design, so it takes the best of theirs.
        agreement[peers] = np.minimum(support, support[names != "consensus"].max(initial=0.0))
    return agreement


def rank(families: Families, pool: list[Candidate]) -> list[Scored]:
    """The candidates with their scores: the chosen one, and then the rest from the best down."""
    scores = merits(families, pool) @ _WEIGHTS / _WEIGHTS.sum()
    ranked = sorted(map(Scored, pool, scores.tolist()), key=lambda one: (not one.candidate.sound, -one.score))
    sound = [one for one in ranked if one.candidate.sound] or ranked[:1]
    if families.stage.points.shape[1] <= MAPPABLE:
        chosen = _by_density(families.stage, [one.candidate for one in sound])
    else:
        chosen = _by_score(sound)
    return sorted(ranked, key=lambda one: one.candidate is not chosen)


def _by_density(stage: Stage, ranked: list[Candidate]) -> Candidate:
    """In few dimensions the density can be mapped, and a cut is believed only where it thins."""
    banded = [candidate for candidate in ranked if candidate.gaps.isolation.min() > 1]
    base = _finest_band(stage, banded) if banded else None
    finer = [c for c in ranked if base is None or (c.k > base.k and _refines(c, base))]
    clear = max((c for c in finer if c.gaps.apart.all()), key=lambda c: c.k, default=base)
    best = ranked[0]
    if best in finer and best.gaps.dips and (clear is None or best.k >= clear.k):
        return best
    if clear is not None:
        return clear
    faint = [c for c in ranked if c.gaps.isolation.min() > _FAINT and c.shares.min() > 0.1]
    return _finest_band(stage, faint) if faint else best


def _finest_band(stage: Stage, candidates: list[Candidate]) -> Candidate:
    """Of those with the most groups, the one that parts the fewest neighbours."""
    index = stage.neighbours.index[:, :5]
    return min(candidates, key=lambda c: (-c.k, np.count_nonzero(c.labels[index] != c.labels[:, None])))


def _refines(fine: Candidate, coarse: Candidate) -> bool:
    """Whether each group of `fine` lies within one of `coarse`, but for a few rows."""
    table = np.bincount(fine.labels * coarse.k + coarse.labels, minlength=fine.k * coarse.k).reshape(fine.k, -1)
    return bool((table.max(axis=1) >= _WITHIN * table.sum(axis=1)).all())


def _by_score(ranked: list[Scored]) -> Candidate:
    """The best score, unless groups that all stand apart are finer and nearly as good, or fewer
    and no worse a fit."""
    best, top = ranked[0]
    clear = [one for one in ranked if one.candidate.gaps.apart.all()]
    finer = [c for c, score in clear if c.k > best.k and (score > top - _NEARLY or c.gaps.isolation.min() > 1)]
    if finer:
        return max(finer, key=lambda c: c.k)
    finest = max((one.candidate for one in clear), key=lambda c: c.k, default=best)
    return finest if finest.k < best.k and finest.fits.sum() >= best.fits.sum() else best
