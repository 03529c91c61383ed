"""Score the candidate partitions, and rank them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey.algorithms.consensus import agreements
from covey.algorithms.mixture import fit_classes
from covey.arrays import Floats, Ints
from covey.selection.candidates import VOTERS, CandidateGenerator, Fit
from covey.selection.reduction import ReducedSample
from covey.selection.separation import Gaps, find_gaps
from covey.selection.small_clusters import SMALL_SHARE

# The weights of agreement, fit with one shared covariance, fit with one each, and balance. They
# were fitted to tables with known classes; docs/default.md says how.
_WEIGHTS = np.array([0.1, 0.38, 0.33, 0.19])
_AGREEMENT_ROWS = 1000
_FEWEST_ROWS = 5
# A gain in log-likelihood per row that is too slight to count for much.
_SLIGHT_GAIN = 0.1

# A needless parameter gains 0.5 in log-likelihood on average, and more where it was searched for.
_CHANCE_GAIN_OF_SHAPES, _CHANCE_GAIN_OF_CLASSES, _CHANCE_GAIN_OF_GROUPS = 0.7, 1.0, 1.5

# Groups that all stand apart may score this much less than the best, and still win.
_NEARLY = 0.08
_DISPUTED, _UNDISPUTED = 0.65, 0.93
_LARGE_SHARE = 0.1
_WITHIN = 0.9
_CLOSE_NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class Candidate:
    """A partition of the stage's rows, and what can be said for it by itself."""

    family: str
    labels: Ints
    reduced: ReducedSample
    gaps: Gaps
    fit: Fit

    @property
    def gains(self) -> Floats:
        """How much better than one Gaussian it fits, as a tied mixture and as a full one."""
        return self.fit.icl_per_row

    @cached_property
    def shares(self) -> Floats:
        return self.reduced.shares(self.labels)

    @property
    def k(self) -> int:
        return len(self.shares)

    @property
    def gain(self) -> float:
        """Both gains together. A mixture with too few rows to beat one Gaussian has no say."""
        return float(np.maximum(self.gains, 0.0).sum())

    @cached_property
    def sound(self) -> bool:
        """No group is a mere handful of rows, and a small one stands clearly apart."""
        if np.bincount(self.labels).min() < min(_FEWEST_ROWS, max(len(self.labels) // 12, 2)):
            return False
        small = self.shares < min(SMALL_SHARE, 0.25 / self.k)
        return bool(self.gaps.apart[small].all())


class Scored(NamedTuple):
    """A candidate, and its score among the others: 1 at most."""

    candidate: Candidate
    score: float
    agreement: float = 0.0
    """How nearly the other families find the same groups."""


def evaluate_candidate(families: CandidateGenerator, family: str, labels: Ints) -> Candidate:
    """The candidate for one partition."""
    reduced = families.reduced
    return Candidate(family, labels, reduced, find_gaps(reduced, labels), families.fit(labels))


def by_score(pool: list[Candidate]) -> list[Scored]:
    """The sound candidates from the best down, and then the others."""
    parts = criteria_matrix(pool)
    scored = map(Scored, pool, (parts @ _WEIGHTS).tolist(), parts[:, 0].tolist())
    return sorted(scored, key=lambda one: (not one.candidate.sound, -one.score))


def criteria_matrix(pool: list[Candidate]) -> Floats:
    """Candidates by the four things that speak for them, each at most 1."""
    gains = np.array([candidate.gains for candidate in pool])
    best = np.max([c.gains for c in pool if c.sound] or gains, axis=0)
    fits = np.clip(1 + (gains - best) / (np.abs(best).mean() + _SLIGHT_GAIN), -0.5, 1.0)
    balance = [-(c.shares @ np.log(c.shares)) / np.log(c.k) for c in pool]
    return np.c_[_agreement(pool), fits, balance]


def _agreement(pool: list[Candidate]) -> Floats:
    """How nearly the other families, at the same k, find the same groups."""
    weights = pool[0].reduced.weights
    few = slice(None, None, -(-len(weights) // _AGREEMENT_ROWS))
    agreement = np.zeros(len(pool))
    for k in {candidate.k for candidate in pool}:
        peers = [place for place, candidate in enumerate(pool) if candidate.k == k]
        table = agreements([pool[place].labels[few] for place in peers], weights[few])
        names = np.array([pool[place].family for place in peers])
        votes = np.array([table[:, names == voter].max(axis=1, initial=0.0) for voter in VOTERS])
        others = np.array(VOTERS)[:, None] != names
        support = (votes * others).sum(axis=0) / others.sum(axis=0)
        # A consensus agrees with its own members by design, so it gets no more than their best.
        agreement[peers] = np.minimum(support, support[names != "consensus"].max(initial=0.0))
    return agreement


def plain_mixture(pool: list[Candidate]) -> Candidate | None:
    """Gaussian groups of one shape, if they explain all that there is to explain.

    The score merges groups that overlap, since on most tables further components only follow a
    skew or a curve. Here neither more groups nor freer shapes gain more than chance would.
    """
    best = max(pool, key=lambda c: c.fit.bic.max())
    finer = [c for c in pool if c.k > best.k]
    if not (best.sound and finer and best.fit.bic[0] >= max(best.fit.bic[1], 0.0)):
        return None

    def beats(other: Candidate, shape: int, chance: float) -> bool:
        rise = other.fit.likelihood[shape] - best.fit.likelihood[0]
        return bool(rise > chance * (other.fit.parameters[shape] - best.fit.parameters[0]))

    more_groups = any(beats(c, 0, _CHANCE_GAIN_OF_GROUPS) for c in finer)
    freer_shapes = any(beats(c, 1, _CHANCE_GAIN_OF_SHAPES) for c in pool if c.k == best.k)
    return None if more_groups or freer_shapes else best


def plain_classes(ranked: list[Candidate]) -> Candidate | None:
    """Groups within which the answers are unrelated, if more groups gain no more than chance would.

    The score halves such groups by one answer or another, since a Gaussian profits from ties.
    """
    reduced = ranked[0].reduced
    fits = [fit_classes(reduced.answers, reduced.weights, c.labels) for c in ranked]
    best = max(range(len(ranked)), key=lambda at: fits[at].bic)
    top, uncut = fits[best], np.zeros(len(reduced.weights), np.intp)
    finer = [fit for fit in fits if fit.parameters > top.parameters]
    if not finer or top.bic <= fit_classes(reduced.answers, reduced.weights, uncut).bic:
        return None
    rises = [(f.likelihood - top.likelihood) / (f.parameters - top.parameters) for f in finer]
    if max(rises) > _CHANCE_GAIN_OF_CLASSES:
        return None
    # Several starts reach the same classes. The one that was nearest to them needs no steps.
    peers = [c for c in ranked if c.k == ranked[best].k]
    return max(peers, key=lambda c: fit_classes(reduced.answers, reduced.weights, c.labels, 1).bic)


def rank(pool: list[Candidate]) -> list[Scored]:
    """The chosen candidate, and then the rest by score."""
    ranked = by_score(pool)
    sound = [one for one in ranked if one.candidate.sound] or ranked[:1]
    if pool[0].reduced.mappable:
        chosen = _where_density_thins([one.candidate for one in sound])
    else:
        chosen = _best_or_clearer(sound)
    if pool[0].reduced.answers.size:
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
    return candidate.gaps.faintly_banded and large and candidate.reduced.points.shape[1] > 1


def _finest_bands(candidates: list[Candidate]) -> Candidate | None:
    """Of those with the most groups, the one that parts the fewest close neighbours."""

    def parted(candidate: Candidate) -> int:
        close = candidate.reduced.neighbours.index[:, :_CLOSE_NEIGHBOURS]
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
