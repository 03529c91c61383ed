"""The criteria of each candidate partition, and the one score that ranks them."""

from typing import NamedTuple

import numpy as np

from covey.algorithms.consensus import agreements
from covey.arrays import Bools, Floats
from covey.selection.candidates import QUICK_FAMILIES, Candidate, contending
from covey.selection.mixture_choice import SLIGHT_GAIN, is_sufficient_model, mixture_merits

WEIGHTS = {
    "mixture fit": 6.0,
    "sufficient model": 8.9,
    "tied BIC": 10.0,
    "separation": 6.6,
    "drop in separation": 7.2,
    "narrow borders": 11.4,
    "narrow widest border": -3.2,
    "size of the smallest": 17.8,
    "variance explained": -5.7,
    "graph communities": 5.7,
    "two clusters": -7.2,
}
"""Fitted by benchmarks/fit_selection.py. A score is a log-odds of being the best candidate."""

_WORST_SHORTFALL = 1.5
# A border that takes less than this share of a cluster's edges is as good as none.
_SLIGHT_BORDER = 0.003
# Mixtures count for nothing where their coordinates miss this share of the variance.
_MUCH_UNMODELLED = 0.5
_CLEARLY_MORE = 1.1
_AGREEMENT_ROWS = 1000


class Pool(NamedTuple):
    """Candidates, their criteria in the order of `WEIGHTS`, and the agreement of each two."""

    candidates: list[Candidate]
    criteria: Floats
    agreement: Floats


class Scored(NamedTuple):
    """A candidate, with its standing among the others."""

    candidate: Candidate
    score: float
    support: float = 1.0
    """Its expected adjusted Rand index with the best."""


def rank(pool: Pool) -> list[Scored]:
    """The chosen candidate, then the other admissible ones by score, then the rest.

    The chosen one has the most support. So of several that score alike the central one wins,
    which a slight change in the rows seldom upsets.
    """
    scores, rivals = pool.criteria @ list(WEIGHTS.values()), contending(pool.candidates)
    chances = softmax(np.where(rivals, scores, -np.inf))
    support = np.where(rivals, pool.agreement @ chances, 0.0)
    scored = list(map(Scored, pool.candidates, scores.tolist(), support.tolist()))
    chosen = scored.pop(int(np.round(support, 4).argmax()))
    return [chosen, *sorted(scored, key=lambda one: (not one.candidate.admissible, -one.score))]


def softmax(scores: Floats) -> Floats:
    """Probabilities from log-odds."""
    odds = np.exp(scores - scores.max())
    return odds / odds.sum()


def score_candidates(candidates: list[Candidate], excluded: list[Candidate]) -> Pool:
    """Measure each candidate by every criterion.

    `excluded` partitions break the user's limits, but still show what splitting further would do.
    """
    reduced, rivals = candidates[0].reduced, contending(candidates)
    few = slice(None, None, -(-len(reduced.weights) // _AGREEMENT_ROWS))
    agreement = agreements([c.labels[few] for c in candidates], reduced.weights[few])
    unmodelled = min(reduced.unmodelled_share / _MUCH_UNMODELLED, 1.0)
    modelled = 1.0 - unmodelled

    def each(measure: str) -> Floats:
        return np.array([getattr(candidate, measure) for candidate in candidates], float)

    k = each("k")
    borders = [-np.log(c.widest_borders + _SLIGHT_BORDER) / 3 for c in candidates]
    columns = {
        "mixture fit": modelled * mixture_merits(candidates, agreement),
        "sufficient model": is_sufficient_model(candidates),
        "tied BIC": _shortfall(each("tied_gain"), rivals, [c.tied_gain for c in excluded]),
        "separation": modelled * each("mean_separation") * each("entropy"),
        "drop in separation": 2 * np.log(k) * _drops(candidates, excluded),
        "narrow borders": [c.volumes @ own for c, own in zip(candidates, borders, strict=True)],
        "narrow widest border": [modelled * own.min() for own in borders],
        "size of the smallest": [np.log(c.shares.min() * c.k) / 3 for c in candidates],
        "variance explained": each("explained"),
        "graph communities": [unmodelled * (c.family == "graph") for c in candidates],
        "two clusters": unmodelled * (k == 2),
    }
    return Pool(candidates, np.array([columns[name] for name in WEIGHTS], float).T, agreement)


def clearly_more(k: int) -> int:
    """A number of clusters at which the mean separation would show that `k` was enough."""
    return max(k + 1, round(k * _CLEARLY_MORE))


def _drops(candidates: list[Candidate], excluded: list[Candidate]) -> Floats:
    """How far each one's mean separation exceeds that of every clearly finer partition.

    Coarse partitions of well separated clusters are well separated too. Only the finest is
    followed by a drop. Where the next k is tried by fewer families, a candidate counts for no more
    than the best of those at its own k, or the absence of its family would look like a drop.
    """
    # Among graph candidates alone, every finer one may have a cluster that is too small.
    graph_only = all(c.family == "graph" for c in candidates)
    splits = [c for c in candidates + excluded if c.admissible or graph_only]
    ks, separations = np.array([(c.k, c.mean_separation) for c in splits]).reshape(-1, 2).T
    thorough = {c.k for c in candidates + excluded if c.fit is not None}

    def drop(candidate: Candidate) -> float:
        k, own = candidate.k, candidate.mean_separation
        if not (finer := ks >= clearly_more(k)).any():
            return 0.0
        if not thorough.intersection(range(clearly_more(k), int(ks[finer].min()) + 1)):
            quick = (c.mean_separation for c in splits if c.k == k and c.family in QUICK_FAMILIES)
            own = min(own, max(quick, default=own))
        return max(own - float(separations[finer].max()), 0.0)

    return np.array(list(map(drop, candidates)))


def _shortfall(gains: Floats, rivals: Bools, excluded: list[float]) -> Floats:
    """Each gain less the best among the `rivals`, as a share of the most that was gained."""
    best = gains[rivals].max()
    most = abs(max([best, *excluded]))
    return np.clip((gains - best) / (most + SLIGHT_GAIN), -_WORST_SHORTFALL, 0.0)
