"""A candidate partition, and its score among the others."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints
from covey.methods.consensus import agreements
from covey.search.gaps import Gaps, find_gaps
from covey.search.pool import VOTERS, Families, Fit
from covey.search.remote import SMALL_SHARE
from covey.search.stage import Stage

# The weights of agreement, fit with one shared covariance, fit with one each, and balance. They
# were fitted to tables with known classes; docs/default.md says how.
_WEIGHTS = np.array([0.1, 0.38, 0.33, 0.19])
_AGREEMENT_ROWS = 1000
_FEWEST_ROWS = 5
# A gain in log-likelihood per row that is too slight to count for much.
_SLIGHT_GAIN = 0.1


@dataclass(frozen=True, eq=False)
class Candidate:
    """A partition of the stage's rows, and what can be said for it by itself."""

    family: str
    labels: Ints
    stage: Stage
    gaps: Gaps
    fit: Fit

    @property
    def gains(self) -> Floats:
        """How much better than one Gaussian it fits, as a tied mixture and as a full one."""
        return self.fit.icl_per_row

    @cached_property
    def shares(self) -> Floats:
        return self.stage.shares(self.labels)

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


def nominate(families: Families, family: str, labels: Ints) -> Candidate:
    """The candidate for one partition."""
    stage = families.stage
    return Candidate(family, labels, stage, find_gaps(stage, labels), families.fit(labels))


def by_score(pool: list[Candidate]) -> list[Scored]:
    """The sound candidates from the best down, and then the others."""
    parts = merits(pool)
    scored = map(Scored, pool, (parts @ _WEIGHTS).tolist(), parts[:, 0].tolist())
    return sorted(scored, key=lambda one: (not one.candidate.sound, -one.score))


def merits(pool: list[Candidate]) -> Floats:
    """Candidates by the four things that speak for them, each at most 1."""
    gains = np.array([candidate.gains for candidate in pool])
    best = np.max([c.gains for c in pool if c.sound] or gains, axis=0)
    fits = np.clip(1 + (gains - best) / (np.abs(best).mean() + _SLIGHT_GAIN), -0.5, 1.0)
    balance = [-(c.shares @ np.log(c.shares)) / np.log(c.k) for c in pool]
    return np.c_[_agreement(pool), fits, balance]


def _agreement(pool: list[Candidate]) -> Floats:
    """How nearly the other families, at the same k, find the same groups."""
    weights = pool[0].stage.weights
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
