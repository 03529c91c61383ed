"""Score the candidate partitions, and rank them.

Fit is measured by the integrated completed likelihood (ICL) of Biernacki, Celeux and Govaert,
"Assessing a mixture model for clustering with the integrated completed likelihood" (2000).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey.algorithms.consensus import agreements
from covey.algorithms.mixture import fit_classes
from covey.arrays import Floats, Ints
from covey.selection.candidates import VOTERS, CandidateGenerator, MixtureGains
from covey.selection.reduction import ReducedSample
from covey.selection.separation import Separation, measure_separation
from covey.selection.small_clusters import SMALL_SHARE

# The weights of agreement, fit with one shared covariance, fit with one each, and balance. They
# were fitted to tables with known classes; docs/default.md says how.
_WEIGHTS = np.array([0.1, 0.38, 0.33, 0.19])
_AGREEMENT_ROWS = 1000
_MIN_ROWS = 5
# A gain in log-likelihood per row that is too slight to count for much.
_SLIGHT_GAIN = 0.1

# A needless parameter gains 0.5 in log-likelihood on average, and more where it was searched for.
_CHANCE_GAIN_OF_SHAPES, _CHANCE_GAIN_OF_CLASSES, _CHANCE_GAIN_OF_CLUSTERS = 0.7, 1.0, 1.5

# Clusters that all are separated may score this much less than the best, and still win.
_SCORE_TOLERANCE = 0.08
_LOW_AGREEMENT, _HIGH_AGREEMENT = 0.65, 0.93
_LARGE_SHARE = 0.1
_NESTED_SHARE = 0.9
_CLOSE_NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class Candidate:
    """A partition of the reduced sample, with the measures that need no other candidate."""

    family: str
    labels: Ints
    reduced: ReducedSample
    separation: Separation
    fit: MixtureGains

    @property
    def gains(self) -> Floats:
        """The ICL gain per row over one Gaussian, with tied and with full covariances."""
        return self.fit.icl_per_row

    @cached_property
    def shares(self) -> Floats:
        return self.reduced.shares(self.labels)

    @property
    def k(self) -> int:
        return len(self.shares)

    @property
    def gain(self) -> float:
        """The sum of both gains. A negative one, as from too few rows, counts as 0."""
        return float(np.maximum(self.gains, 0.0).sum())

    @cached_property
    def admissible(self) -> bool:
        """Whether every cluster has enough rows, and every small one is separated."""
        if np.bincount(self.labels).min() < min(_MIN_ROWS, max(len(self.labels) // 12, 2)):
            return False
        small = self.shares < min(SMALL_SHARE, 0.25 / self.k)
        return bool(self.separation.separated[small].all())


class Scored(NamedTuple):
    """A candidate, and its score among the others: 1 at most."""

    candidate: Candidate
    score: float
    agreement: float = 0.0
    """How nearly the other families find the same clusters."""


def evaluate_candidate(generator: CandidateGenerator, family: str, labels: Ints) -> Candidate:
    """Measure a partition's separation and its fit as a mixture."""
    separation = measure_separation(generator.reduced, labels)
    return Candidate(family, labels, generator.reduced, separation, generator.fit(labels))


def criteria_matrix(candidates: list[Candidate]) -> Floats:
    """Candidates by criteria, each at most 1: agreement, tied ICL, full ICL and balance."""
    gains = np.array([candidate.gains for candidate in candidates])
    best = np.max([c.gains for c in candidates if c.admissible] or gains, axis=0)
    fits = np.clip(1 + (gains - best) / (np.abs(best).mean() + _SLIGHT_GAIN), -0.5, 1.0)
    balance = [-(c.shares @ np.log(c.shares)) / np.log(c.k) for c in candidates]
    return np.c_[_agreement(candidates), fits, balance]


def _agreement(candidates: list[Candidate]) -> Floats:
    """Each candidate's mean adjusted Rand index with the other families at the same k."""
    weights = candidates[0].reduced.weights
    few = slice(None, None, -(-len(weights) // _AGREEMENT_ROWS))
    agreement = np.zeros(len(candidates))
    for k in {candidate.k for candidate in candidates}:
        peers = [i for i, candidate in enumerate(candidates) if candidate.k == k]
        table = agreements([candidates[i].labels[few] for i in peers], weights[few])
        names = np.array([candidates[i].family for i in peers])
        votes = np.array([table[:, names == voter].max(axis=1, initial=0.0) for voter in VOTERS])
        others = np.array(VOTERS)[:, None] != names
        support = (votes * others).sum(axis=0) / others.sum(axis=0)
        # A consensus agrees with its own members by design, so it gets no more than their best.
        agreement[peers] = np.minimum(support, support[names != "consensus"].max(initial=0.0))
    return agreement


def _sufficient_mixture(candidates: list[Candidate]) -> Candidate | None:
    """The best candidate by BIC, if it is a tied mixture that no richer model improves on.

    The score merges clusters that overlap, since on most tables further components only follow a
    skew or a curve. Here neither more clusters nor freer shapes gain more than chance would.
    """
    best = max(candidates, key=lambda c: c.fit.bic.max())
    finer = [c for c in candidates if c.k > best.k]
    if not (best.admissible and finer and best.fit.bic[0] >= max(best.fit.bic[1], 0.0)):
        return None

    def beats(other: Candidate, shape: int, chance: float) -> bool:
        rise = other.fit.likelihood[shape] - best.fit.likelihood[0]
        return bool(rise > chance * (other.fit.parameters[shape] - best.fit.parameters[0]))

    more_clusters = any(beats(c, 0, _CHANCE_GAIN_OF_CLUSTERS) for c in finer)
    freer_shapes = any(beats(c, 1, _CHANCE_GAIN_OF_SHAPES) for c in candidates if c.k == best.k)
    return None if more_clusters or freer_shapes else best


def _sufficient_latent_classes(ranked: list[Candidate]) -> Candidate | None:
    """The best latent class model by BIC, if more classes gain no more than chance would.

    The score would halve such classes by one column or another, since a Gaussian profits from ties.
    """
    reduced = ranked[0].reduced
    fits = [fit_classes(reduced.one_hot, reduced.weights, c.labels) for c in ranked]
    best = max(range(len(ranked)), key=lambda at: fits[at].bic)
    top, unsplit = fits[best], np.zeros(len(reduced.weights), np.intp)
    finer = [fit for fit in fits if fit.parameters > top.parameters]
    if not finer or top.bic <= fit_classes(reduced.one_hot, reduced.weights, unsplit).bic:
        return None
    rises = [(f.likelihood - top.likelihood) / (f.parameters - top.parameters) for f in finer]
    if max(rises) > _CHANCE_GAIN_OF_CLASSES:
        return None
    # Several starts reach the same classes. The one that was nearest to them needs no steps.
    peers = [c for c in ranked if c.k == ranked[best].k]
    return max(peers, key=lambda c: fit_classes(reduced.one_hot, reduced.weights, c.labels, 1).bic)


def rank(candidates: list[Candidate]) -> list[Scored]:
    """The chosen candidate, then the other admissible ones by score, then the rest."""
    criteria = criteria_matrix(candidates)
    scored = map(Scored, candidates, (criteria @ _WEIGHTS).tolist(), criteria[:, 0].tolist())
    ranked = sorted(scored, key=lambda one: (not one.candidate.admissible, -one.score))
    admissible = [one for one in ranked if one.candidate.admissible] or ranked[:1]
    if candidates[0].reduced.is_low_dimensional:
        chosen = _choose_by_density([one.candidate for one in admissible])
    else:
        chosen = _choose_by_score(admissible)
    if candidates[0].reduced.one_hot.size:
        chosen = _sufficient_latent_classes([one.candidate for one in admissible]) or chosen
    elif not chosen.separation.isolated and (mixture := _sufficient_mixture(candidates)):
        chosen = mixture if mixture.k > chosen.k else chosen
    return sorted(ranked, key=lambda one: one.candidate is not chosen)


def _choose_by_density(ranked: list[Candidate]) -> Candidate:
    """The choice in few dimensions: cut along every empty band, then along density valleys.

    The score alone would chop a ring or a crescent into arcs that a mixture fits better.
    """
    isolated = _finest([c for c in ranked if c.separation.isolated])
    finer = [c for c in ranked if isolated is None or _refines(c, isolated)]
    separated = [c for c in finer if c.separation.separated.all()]
    clear = max(separated, key=lambda c: c.k, default=isolated)
    if clear is None:
        weak = _finest([c for c in ranked if _credibly_weakly_isolated(c)])
        return weak if weak and not ranked[0].separation.has_significant_valleys else ranked[0]
    # Shallow valleys will do for a candidate that scores better too. Inside a band, where arcs of
    # a ring compete, they must be beyond chance.
    for c in ranked[: ranked.index(clear)]:
        valleys = c.separation.has_significant_valleys if isolated else c.separation.has_valleys
        if valleys and c in finer and c.k >= clear.k:
            return c
    return clear


def _credibly_weakly_isolated(candidate: Candidate) -> bool:
    """Whether the clusters are weakly isolated, where chance would not explain that.

    Chance leaves narrow bands around small clusters, and all along a single column.
    """
    large = candidate.shares.min() > _LARGE_SHARE
    return candidate.separation.weakly_isolated and large and candidate.reduced.points.shape[1] > 1


def _finest(candidates: list[Candidate]) -> Candidate | None:
    """Of those with the most clusters, the one that parts the fewest close neighbours."""

    def split_neighbours(candidate: Candidate) -> int:
        close = candidate.reduced.neighbours.index[:, :_CLOSE_NEIGHBOURS]
        return int(np.count_nonzero(candidate.labels[close] != candidate.labels[:, None]))

    return min(candidates, key=lambda c: (-c.k, split_neighbours(c)), default=None)


def _refines(fine: Candidate, coarse: Candidate) -> bool:
    """Whether `fine` splits clusters of `coarse`, but for a few rows, and fits better for it."""
    cells = np.bincount(fine.labels * coarse.k + coarse.labels, minlength=fine.k * coarse.k)
    table = cells.reshape(fine.k, coarse.k)
    within = (table.max(axis=1) >= _NESTED_SHARE * table.sum(axis=1)).all()
    return bool(fine.k > coarse.k and within and (fine.gains > coarse.gains).any())


def _choose_by_score(ranked: list[Scored]) -> Candidate:
    """The best score, unless a fully separated partition does about as well.

    The score favours even sizes, so by itself it would halve a large cluster or absorb a small one.
    """
    best, top, agreement = ranked[0]
    clear = [one for one in ranked if one.candidate.separation.separated.all()]
    close = [c for c, score, _ in clear if score > top - _SCORE_TOLERANCE and _fits_better(c, best)]
    empty = [c for c, *_ in clear if c.separation.has_empty_valleys]
    if finer := [c for c, *_ in clear if c.k > best.k and c in close + empty]:
        return max(finer, key=lambda c: c.k)
    finest, _, support = max(clear, key=lambda one: one.candidate.k, default=ranked[0])
    # Subclusters of a skewed cluster fit better than the whole, but each family cuts them its own
    # way.
    arbitrary = agreement < _LOW_AGREEMENT and support > _HIGH_AGREEMENT
    return finest if finest.k < best.k and (finest.gain >= best.gain or arbitrary) else best


def _fits_better(fine: Candidate, best: Candidate) -> bool:
    """Whether `fine` fits better by either mixture, or by both if `best` has empty valleys.

    Among so many candidates, some cut through a small clean cluster finds a valley by chance.
    """
    better = fine.gains > best.gains
    return bool(better.all() if best.separation.has_empty_valleys else better.any())
