"""The criteria of each candidate partition, and the one score that ranks them."""

from typing import NamedTuple

import numpy as np

from covey.algorithms.consensus import agreements
from covey.arrays import Bools, Floats
from covey.selection.candidates import Candidate
from covey.selection.mixture_choice import AGREEMENT_ROWS, SLIGHT_GAIN, best_mixture

WEIGHTS = {
    "best mixture": 9.6,
    "merges a separated mixture": -11.0,
    "drop in least separation": 7.9,
    "drop in mean separation": 11.5,
    "tied BIC": 7.5,
    "modularity": 8.3,
    "few edges cut": 5.7,
    "code length": 10.9,
}
"""Fitted by benchmarks/fit_selection.py. A score is a log-odds of being the best candidate."""

_WORST_SHORTFALL = 1.5
# A cut of fewer edges than this share of those that chance would cut is as good as none.
_SLIGHT_CUT = 0.003
# The code length counts in full where mixtures miss this share of the variance.
_MUCH_UNMODELLED = 0.3
_CLEARLY_MORE = 1.1
CONTENDERS = 10


class Scored(NamedTuple):
    """A candidate, and its score among the others."""

    candidate: Candidate
    score: float


def rank(candidates: list[Candidate], criteria: Floats) -> list[Scored]:
    """The chosen candidate, then the other admissible ones by score, then the rest.

    The chosen one agrees best with the contenders, each weighted by its odds. So of several
    that score alike the central one wins, which a slight change in the rows seldom upsets.
    """
    scores = criteria @ list(WEIGHTS.values())
    scored = map(Scored, candidates, scores.tolist())
    ranked = sorted(scored, key=lambda one: (not one.candidate.admissible, -one.score))
    contenders = [one for one in ranked[:CONTENDERS] if one.candidate.admissible] or ranked[:1]
    odds = np.exp([one.score - ranked[0].score for one in contenders])
    support = pairwise_agreement([one.candidate for one in contenders]) @ odds
    return [ranked.pop(int(np.round(support, 4).argmax())), *ranked]


def pairwise_agreement(candidates: list[Candidate]) -> Floats:
    """The adjusted Rand index of each two candidates, on about a thousand of the rows."""
    weights = candidates[0].reduced.weights
    few = slice(None, None, -(-len(weights) // AGREEMENT_ROWS))
    return agreements([c.labels[few] for c in candidates], weights[few])


def criteria_matrix(candidates: list[Candidate], excluded: list[Candidate]) -> Floats:
    """Candidates by the criteria of `WEIGHTS`.

    `excluded` partitions break the user's limits, but still show what splitting further would do.
    """
    admissible = np.array([c.admissible for c in candidates])
    rivals = admissible if admissible.any() else ~admissible
    mixture = best_mixture(candidates)
    # Among graph candidates alone, every finer one may have a cluster that is too small.
    splits = [c for c in candidates + excluded if c.admissible or mixture is None]
    chance, inside = np.transpose([(c.volumes @ c.volumes, c.links.trace()) for c in candidates])
    least_drop, mean_drop = np.transpose([_drops(c, splits) for c in candidates])
    code_gains = np.array([-_code_length(c) for c in candidates])
    unmodelled = min(candidates[0].reduced.unmodelled_share / _MUCH_UNMODELLED, 1.0)
    columns = {
        "best mixture": [mixture is not None and c.labels is mixture.labels for c in candidates],
        "merges a separated mixture": [_merging(c, mixture) for c in candidates],
        "drop in least separation": 2 * least_drop,
        "drop in mean separation": 2 * mean_drop * np.log([c.k for c in candidates]),
        "tied BIC": _shortfall(np.array([c.tied_gain for c in candidates]), rivals),
        "modularity": inside - chance,
        "few edges cut": -np.log((1 - inside) / np.maximum(1 - chance, 1e-9) + _SLIGHT_CUT) / 3,
        "code length": unmodelled * _shortfall(code_gains, rivals),
    }
    return np.array([columns[name] for name in WEIGHTS], float).T


def _merging(candidate: Candidate, mixture: Candidate | None) -> float:
    """For a candidate with fewer clusters than the best mixture, how separated that one's are."""
    if mixture is None or candidate.k >= mixture.k:
        return 0.0
    return 3 * float(mixture.separation_summary[1]) ** 2


def _drops(candidate: Candidate, others: list[Candidate]) -> Floats:
    """How far the least and the mean separation exceed those of every finer partition.

    Coarse partitions of well separated clusters are well separated too. Only the finest is
    followed by a drop.
    """
    own = candidate.separation_summary

    def best_from(k: int) -> Floats:
        return np.max([one.separation_summary for one in others if one.k >= k] or [own], axis=0)

    finer = best_from(candidate.k + 1)[0], best_from(clearly_more(candidate.k))[1]
    return np.maximum(own - finer, 0.0)


def clearly_more(k: int) -> int:
    """A number of clusters at which the mean separation would show that `k` was enough."""
    return max(k + 1, round(k * _CLEARLY_MORE))


def _shortfall(gains: Floats, rivals: Bools) -> Floats:
    """Each gain less the best among the `rivals`, as a share of that best."""
    best = gains[rivals].max()
    return np.clip((gains - best) / (abs(best) + SLIGHT_GAIN), -_WORST_SHORTFALL, 0.0)


def _code_length(candidate: Candidate) -> float:
    """The map equation, less its value for a single cluster.

    Rosvall and Bergstrom, "Maps of random walks on complex networks reveal community structure"
    (2008).
    """

    def p_log_p(rates: Floats) -> float:
        return float(rates @ np.log(np.maximum(rates, 1e-300)))

    exits = candidate.exits
    total = exits.sum(keepdims=True)
    return p_log_p(total) - 2 * p_log_p(exits) + p_log_p(exits + candidate.volumes)
