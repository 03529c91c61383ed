"""The choice among candidate partitions. docs/default.md gives the evidence for each rule."""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Floats, Ints
from covey.methods.consensus import agreements
from covey.search.gaps import Gaps, find_gaps
from covey.search.pool import Families
from covey.search.remote import SMALL_SHARE

# The weights of agreement, fit with one shared covariance, fit with one each, and balance.
_WEIGHTS = np.array([2.0, 1.0, 0.7, 2.5])
_VOTERS = ("kmeans", "ward", "spectral", "tied mixture", "mixture")
_AGREEMENT_ROWS = 1000
_FEWEST_ROWS = 5


@dataclass(frozen=True)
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
        agreement[peers] = (votes * others).sum(axis=0) / others.sum(axis=0)
    return agreement


def rank(families: Families, pool: list[Candidate]) -> list[tuple[Candidate, float]]:
    """The candidates with their scores, the chosen one first and the rest by score."""
    scores = merits(families, pool) @ _WEIGHTS / _WEIGHTS.sum()
    ranked = sorted(
        zip(pool, scores.tolist(), strict=True), key=lambda pair: (not pair[0].sound, -pair[1])
    )
    chosen = _overrule(ranked[0][0], [c for c, _ in ranked], families.stage.points.shape[1])
    return sorted(ranked, key=lambda pair: pair[0] is not chosen)


def _overrule(best: Candidate, ranked: list[Candidate], width: int) -> Candidate:
    """The finest partition whose groups all stand apart, unless `best` shows more than it does."""
    clear = [c for c in ranked if c.sound and c.gaps.apart.all()]
    if not clear:
        return best
    finest = max(clear, key=lambda candidate: candidate.k)
    if width <= 3:
        return best if best.k >= finest.k and best.gaps.dipped.all() else finest
    if finest.k > best.k:
        return finest
    return finest if finest.k < best.k and (finest.fits >= best.fits)[1] else best
