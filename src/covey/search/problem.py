"""What a search is given."""

from dataclasses import dataclass
from typing import Literal

from covey.arrays import Bools, Floats

FeatureKind = Literal["quantity", "ordered", "yes/no", "category", "text"]


@dataclass(frozen=True)
class Feature:
    """One column of the encoded rows. A category gives several, with the same `source`."""

    source: str
    kind: FeatureKind


@dataclass(frozen=True)
class Problem:
    """Encoded rows, and the user's wishes for their groups."""

    points: Floats
    """Rows by features: finite, C-ordered float64. Of a large table, a sample."""
    features: list[Feature]
    weights: Floats | None = None
    missing: Bools | None = None
    """Which cells of `points` stand in for a blank."""
    k: tuple[int, int] | None = None
    """The fewest and the most groups allowed. None leaves it to the method."""
    min_share: float | None = None
    """The smallest share of the total weight that a group may hold."""
    keep_columns: bool = False
    """The user chose these columns, so none is left out."""
    seed: int = 0
