"""The candidate that is best as a mixture model. Being it is one criterion of the score.

Fit is measured by the integrated completed likelihood (ICL) of Biernacki, Celeux and Govaert,
"Assessing a mixture model for clustering with the integrated completed likelihood" (2000).
"""

from typing import NamedTuple

import numpy as np

from covey.algorithms.consensus import agreements
from covey.algorithms.mixture import fit_classes
from covey.arrays import Floats
from covey.selection.candidates import VOTERS, Candidate, MixtureGains

# The weights of agreement, ICL with one shared covariance, ICL with one each, and balance.
_WEIGHTS = np.array([0.1, 0.38, 0.33, 0.19])
AGREEMENT_ROWS = 1000
SLIGHT_GAIN = 0.1
"""A gain in log-likelihood per row that is too slight to count for much."""

# A needless parameter gains 0.5 in log-likelihood on average, and more where it was searched for.
_CHANCE_GAIN_OF_SHAPES, _CHANCE_GAIN_OF_CLASSES, _CHANCE_GAIN_OF_CLUSTERS = 0.7, 1.0, 1.5


class _Modelled(NamedTuple):
    candidate: Candidate
    fit: MixtureGains


def best_mixture(candidates: list[Candidate]) -> Candidate | None:
    """The best of those that were fitted as mixtures, or None if none was."""
    modelled = [_Modelled(c, c.fit) for c in candidates if c.fit is not None]
    if not modelled:
        return None
    ranked = [modelled[at].candidate for at in np.argsort(-_merits(modelled), kind="stable")]
    ranked = [c for c in ranked if c.admissible] or ranked[:1]
    best = ranked[0]
    if best.reduced.one_hot.size:
        return _sufficient_latent_classes(ranked) or best
    plain = None if best.separation.isolated else _sufficient_mixture(modelled)
    return plain if plain and plain.k > best.k else best


def _merits(modelled: list[_Modelled]) -> Floats:
    """The weighted sum of agreement, tied ICL, full ICL and balance, each at most 1."""
    candidates = [c for c, _ in modelled]
    gains = np.array([fit.icl_per_row for _, fit in modelled])
    best = np.max([fit.icl_per_row for c, fit in modelled if c.admissible] or gains, axis=0)
    fits = np.clip(1 + (gains - best) / (np.abs(best).mean() + SLIGHT_GAIN), -0.5, 1.0)
    balance = [-(c.shares @ np.log(c.shares)) / np.log(c.k) for c in candidates]
    return np.c_[_agreement(candidates), fits, balance] @ _WEIGHTS


def _agreement(candidates: list[Candidate]) -> Floats:
    """Each candidate's mean adjusted Rand index with the other families at the same k."""
    weights = candidates[0].reduced.weights
    few = slice(None, None, -(-len(weights) // AGREEMENT_ROWS))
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
