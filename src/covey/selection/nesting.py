"""Choose a candidate for each k, such that clusters can be followed from one to the next."""

from collections import defaultdict

import numpy as np

from covey.algorithms.consensus import agreements
from covey.selection.candidates import Candidate
from covey.selection.criteria import Scored

# Candidates that score alike can be unrelated. This is the score that full agreement is worth.
_AGREEMENT = 15.0
_CONTENDERS = 6
_ROWS = 500


def nested_candidates(ranked: list[Scored]) -> list[Candidate]:
    """The first of `ranked` and, outwards from its k, a good one that resembles the one before."""
    chosen = ranked[0].candidate
    by_k: dict[int, list[Scored]] = defaultdict(list)
    for one in ranked:
        if one.candidate.admissible or not by_k[one.candidate.k]:
            by_k[one.candidate.k].append(one)
    few = slice(None, None, -(-len(chosen.labels) // _ROWS))
    picked = [chosen]
    coarser = sorted((k for k in by_k if k < chosen.k), reverse=True)
    for side in (coarser, sorted(k for k in by_k if k > chosen.k)):
        last = chosen
        for k in side:
            contenders = by_k[k][:_CONTENDERS]
            partitions = [
                each.labels[few] for each in (last, *(one.candidate for one in contenders))
            ]
            agreement = agreements(partitions, np.ones(len(partitions[0])))[0, 1:]
            scores = [one.score for one in contenders] + _AGREEMENT * agreement
            last = contenders[int(np.argmax(scores))].candidate
            picked.append(last)
    return picked
