"""The columns of the encoded matrix: the kind of value that each holds, and how it is scaled."""

from dataclasses import dataclass
from typing import Literal

FeatureKind = Literal["quantity", "ordered", "yes/no", "category", "text", "distance"]
Scaling = Literal["robust", "standard", "raw"]
"""Robust scaling with long tails compressed, plain z-scores, or the values as they are."""


@dataclass(frozen=True)
class Feature:
    """One column of the encoded rows. A category gives several, with the same `source`."""

    source: str
    kind: FeatureKind
    partner: str | None = None
    """A column that is kept or left out with `source`, as a longitude is with its latitude."""
