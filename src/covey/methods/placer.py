"""What every method leaves behind: a rule that places rows in groups."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from covey.arrays import Floats, Ints


class Placement(NamedTuple):
    """Where each row falls."""

    labels: Ints
    confidence: Floats
    """From 0 to 1: how clearly the row belongs to its group rather than to another."""
    distance: Floats
    """How far the row lies from its group, in the placer's own unit. Never negative."""


class Placer(ABC):
    """A fitted rule. Subclasses are frozen dataclasses, which the model file stores field by field.

    A field holds a number, a string, an array, another such dataclass, or a list of those. Kernels
    check no bounds, so `__post_init__` raises ValueError where shapes or indices disagree.
    """

    @property
    @abstractmethod
    def k(self) -> int:
        """The number of groups."""

    @property
    @abstractmethod
    def n_features(self) -> int:
        """The width of the rows that it takes."""

    @abstractmethod
    def place(self, points: Floats) -> Placement:
        """Place finite rows, each regardless of the others."""
