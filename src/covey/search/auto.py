"""The default search: many candidates, one choice."""

from dataclasses import replace

import numpy as np

from covey.engines.threads import parallel_map, serial_blas
from covey.search.choice import Candidate, describe, rank
from covey.search.columns import idle_columns
from covey.search.finding import Finding
from covey.search.gaps import valleys
from covey.search.limits import Limits, limits_of
from covey.search.placing import placers
from covey.search.pool import Families
from covey.search.problem import Problem
from covey.search.remote import find_remote
from covey.search.stage import set_stage

_USUAL_MOST = 12


def search(problem: Problem) -> Finding:
    with serial_blas:
        left_out = idle_columns(problem)
        whole = set_stage(problem, left_out)
        limits = limits_of(problem, whole)
        sample = whole.sample(4000 if whole.points.shape[1] <= 3 else 2000)
        remote = find_remote(sample, limits.least_share, limits.most - 2)
        islands = int(remote.islands.max()) + 1
        stage = sample if remote.mainland.all() else sample.take(remote.mainland)
        families = Families(stage)
        rest = replace(limits, fewest=max(limits.fewest - islands, 2), most=limits.most - islands)
        pool = _pool(families, rest)
        ranked = rank(families, pool)
        kept = remote.mainland | (remote.islands >= 0)
        for candidate, _ in ranked:
            labels = remote.islands + candidate.k
            labels[remote.mainland] = candidate.labels
            for placer in placers(whole, sample.take(kept), labels[kept], candidate.family):
                placed = placer.place(problem.points).labels
                if limits.admit(
                    np.bincount(placed, problem.weights, placer.k)
                    / (len(placed) if problem.weights is None else problem.weights.sum())
                ):
                    return Finding(candidate.family, placer, placed, left_out)
        raise limits.unmet()


def _pool(families: Families, limits: Limits) -> list[Candidate]:
    count = len(families.stage.points)
    usual = max(min(limits.most, _USUAL_MOST, count // 5), limits.fewest)
    ks = [*range(limits.fewest, usual + 1), *_wider(families, usual, min(limits.most, count // 8))]

    def at(k: int) -> list[Candidate]:
        return [
            describe(families, family, labels)
            for family, labels in families.partitions(k)
            if limits.admit(families.stage.shares(labels))
        ]

    return [candidate for found in parallel_map(at, ks) for candidate in found]


def _wider(families: Families, usual: int, most: int) -> list[int]:
    def standing(k: int) -> float:
        depth, certainty = valleys(families.stage.blurred, families.centres(k))
        apart = ((depth < 0.55) & (certainty > 2.5)).all(axis=1)
        return apart.sum() - 0.5 * (~apart).sum()

    scores = {}
    k = usual + 1
    while k <= most:
        scores[k] = standing(k)
        if scores[k] < -0.3 * k and k > 30:
            break
        k = int(k * 1.2) + 1
    if not scores or max(scores.values()) <= 0:
        return []
    best = max(scores, key=scores.get)
    for k in range(max(int(best / 1.2), usual + 1), min(int(best * 1.2) + 1, most) + 1):
        if k not in scores:
            scores[k] = standing(k)
    best = max(scores, key=scores.get)
    if scores[best] < 0.6 * best:
        return []
    return [k for k in (best - 1, best, best + 1) if usual < k <= most]
