"""The columns of the encoded matrix, and the kind of value that each holds."""

from dataclasses import dataclass
from typing import Literal

FeatureKind = Literal["quantity", "ordered", "yes/no", "category", "text"]


@dataclass(frozen=True)
class Feature:
    """One column of the encoded rows. A category gives several, with the same `source`."""

    source: str
    kind: FeatureKind
