"""How well each candidate fits as a mixture model: two criteria of the score.

Fit is measured by the integrated completed likelihood (ICL) of Biernacki, Celeux and Govaert,
"Assessing a mixture model for clustering with the integrated completed likelihood" (2000).
"""

from typing import NamedTuple

import numpy as np

from covey.algorithms.mixture import fit_classes
from covey.arrays import Bools, Floats
from covey.selection.candidates import VOTERS, Candidate, MixtureGains, contending

# The weights of agreement, ICL with one shared covariance, ICL with one each, and balance.
_WEIGHTS = np.array([0.1, 0.38, 0.33, 0.19])
# A candidate that trails the best by this much counts for 1/e of it.
_CLOSE = 0.015
SLIGHT_GAIN = 0.1
"""A gain in log-likelihood per row that is too slight to count for much."""

# A needless parameter gains 0.5 in log-likelihood on average, and more where it was searched for.
_CHANCE_GAIN_OF_SHAPES, _CHANCE_GAIN_OF_CLASSES, _CHANCE_GAIN_OF_CLUSTERS = 0.7, 1.0, 1.5


class _Modelled(NamedTuple):
    candidate: Candidate
    fit: MixtureGains


def mixture_merits(candidates: list[Candidate], agreement: Floats) -> Floats:
    """1 for the best mixture, and quickly less for others; 0 for one that was not fitted as such.

    The best has the highest weighted sum of agreement, tied ICL, full ICL and balance.
    """
    merits = np.zeros(len(candidates))
    at = [number for number, c in enumerate(candidates) if c.fit is not None]
    if not at:
        return merits
    modelled = [candidates[number] for number in at]
    gains = np.array([c.fit.icl_per_row for c in modelled if c.fit is not None])
    rivals = contending(modelled)
    best = gains[rivals].max(axis=0)
    fits = np.clip(1 + (gains - best) / (np.abs(best).mean() + SLIGHT_GAIN), -0.5, 1.0)
    balance = [c.entropy / np.log(c.k) for c in modelled]
    sums = np.c_[_votes(modelled, agreement[np.ix_(at, at)]), fits, balance] @ _WEIGHTS
    merits[at] = np.exp(np.minimum(sums - sums[rivals].max(), 0.0) / _CLOSE)
    return merits


def is_sufficient_model(candidates: list[Candidate]) -> Bools:
    """Marks the partition of a simple model, if there is one that no richer model improves on."""
    modelled = [_Modelled(c, c.fit) for c in candidates if c.fit is not None]
    admissible = [c for c, _ in modelled if c.admissible]
    found = []
    if admissible:
        found.append(_sufficient_mixture(modelled))
        if admissible[0].reduced.one_hot.size:
            found.append(_sufficient_latent_classes(admissible))
    return np.array([any(one and c.labels is one.labels for one in found) for c in candidates])


def _votes(candidates: list[Candidate], agreement: Floats) -> Floats:
    """Each candidate's mean adjusted Rand index with the other families at the same k."""
    found = np.zeros(len(candidates))
    for k in {candidate.k for candidate in candidates}:
        peers = [i for i, candidate in enumerate(candidates) if candidate.k == k]
        table = agreement[np.ix_(peers, peers)]
        names = np.array([candidates[i].family for i in peers])
        votes = np.array([table[:, names == voter].max(axis=1, initial=0.0) for voter in VOTERS])
        others = np.array(VOTERS)[:, None] != names
        support = (votes * others).sum(axis=0) / others.sum(axis=0)
        # A consensus agrees with its own members by design, so it gets no more than their best.
        found[peers] = np.minimum(support, support[names != "consensus"].max(initial=0.0))
    return found


def _sufficient_mixture(modelled: list[_Modelled]) -> Candidate | None:
    """The best candidate by BIC, if it is a tied mixture that no richer model improves on.

    ICL merges clusters that overlap, since on most tables further components only follow a skew or
    a curve. Here neither more clusters nor freer shapes gain more than chance would.
    """
    best, top = max(modelled, key=lambda one: one.fit.bic.max())
    finer = [fit for c, fit in modelled if c.k > best.k]
    if not (best.admissible and finer and top.bic[0] >= max(top.bic[1], 0.0)):
        return None

    def beats(other: MixtureGains, shape: int, chance: float) -> bool:
        rise = other.likelihood[shape] - top.likelihood[0]
        return bool(rise > chance * (other.parameters[shape] - top.parameters[0]))

    more_clusters = any(beats(fit, 0, _CHANCE_GAIN_OF_CLUSTERS) for fit in finer)
    freer_shapes = any(
        beats(fit, 1, _CHANCE_GAIN_OF_SHAPES) for c, fit in modelled if c.k == best.k
    )
    return None if more_clusters or freer_shapes else best


def _sufficient_latent_classes(ranked: list[Candidate]) -> Candidate | None:
    """The best latent class model by BIC, if more classes gain no more than chance would.

    ICL would halve such classes by one column or another, since a Gaussian profits from ties.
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
