"""Tables that a plain model explains in full. There, its own choice of k can be trusted."""

import numpy as np

from covey.methods.latent_classes import fit_classes
from covey.search.candidate import Candidate

# A needless parameter gains 0.5 in log-likelihood on average, and more where it was searched for.
_CHANCE_GAIN_OF_SHAPES, _CHANCE_GAIN_OF_CLASSES, _CHANCE_GAIN_OF_GROUPS = 0.7, 1.0, 1.5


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
    stage = ranked[0].stage
    fits = [fit_classes(stage.answers, stage.weights, c.labels) for c in ranked]
    best = max(range(len(ranked)), key=lambda at: fits[at].bic)
    top, uncut = fits[best], np.zeros(len(stage.weights), np.intp)
    finer = [fit for fit in fits if fit.parameters > top.parameters]
    if not finer or top.bic <= fit_classes(stage.answers, stage.weights, uncut).bic:
        return None
    rises = [(f.likelihood - top.likelihood) / (f.parameters - top.parameters) for f in finer]
    if max(rises) > _CHANCE_GAIN_OF_CLASSES:
        return None
    # Several starts reach the same classes. The one that was nearest to them needs no steps.
    peers = [c for c in ranked if c.k == ranked[best].k]
    return max(peers, key=lambda c: fit_classes(stage.answers, stage.weights, c.labels, 1).bic)
