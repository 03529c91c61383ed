"""The user's limits on the number and size of the groups."""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Floats, Ints
from covey.errors import CoveyError
from covey.search.problem import Problem
from covey.search.stage import Stage

_MOST_GROUPS = 100


@dataclass(frozen=True)
class Limits:
    """From `fewest` to `most` groups, none with less than `least_share` of the weight."""

    fewest: int
    most: int
    least_share: float

    def admit(self, labels: Ints, weights: Floats | None, k: int = 0) -> bool:
        """Whether this partition will do. Given `k`, it must use every label below that."""
        sizes = np.bincount(labels, weights, k)
        least = sizes.min() / sizes.sum()
        return self.fewest <= len(sizes) <= self.most and least > 0 and least >= self.least_share

    def unmet(self) -> CoveyError:
        """The error for a search that found nothing within these limits."""
        if self.least_share:
            return CoveyError(
                f"Found no {self.fewest} or more groups that each hold {self.least_share:.1%} of "
                "the rows. Lower --min-size, or ask for fewer groups."
            )
        remedy = "Ask for fewer" if self.fewest > 2 else "Try --method kmeans"
        return CoveyError(f"The rows do not fall into {self.fewest} groups. {remedy}.")


def limits_of(problem: Problem, stage: Stage) -> Limits:
    """The problem's limits, narrowed to what the rows allow."""
    fewest, most = problem.k or (2, _MOST_GROUPS)
    distinct = len(np.unique(stage.points @ np.random.default_rng(0).random(stage.points.shape[1])))
    if distinct < fewest:
        raise CoveyError(
            f"Only {distinct} of the rows differ, which is too few for {fewest} groups. "
            "Ask for fewer groups, or use more columns."
        )
    least_share = problem.min_share or 0.0
    limits = Limits(
        fewest, min(most, distinct, int(1 / max(least_share, 1e-9) + 1e-9)), least_share
    )
    if limits.most < fewest:
        raise limits.unmet()
    return limits
