"""Whether the clusters are real, and how stable they are."""

from dataclasses import dataclass
from typing import Literal

from covey.arrays import Floats

Verdict = Literal["distinct", "overlapping", "continuum"]


@dataclass(frozen=True)
class Validation:
    """The verdict on a clustering, its evidence, and the stability of each cluster."""

    verdict: Verdict
    reason: str
    """The evidence, in a sentence or two of plain words."""
    stability: Floats
    """Each cluster's mean Jaccard overlap with its best match over bootstrap refits."""
