"""What a search returns."""

from dataclasses import dataclass, field
from typing import Literal

from covey.arrays import Floats, Ints
from covey.methods.placer import Placer

Verdict = Literal["distinct", "overlapping", "continuum"]


@dataclass(frozen=True)
class Curve:
    """Evidence that the report draws as a line, such as silhouette by k."""

    title: str
    x_label: str
    y_label: str
    x: list[int]
    y: list[float]
    marks: dict[str, int] = field(default_factory=dict)
    """Points to call out, such as {"chosen": 4, "elbow": 3}."""


@dataclass(frozen=True)
class Alternative:
    """Another partition of the rows searched."""

    method: str
    k: int
    score: float
    labels: Ints


@dataclass(frozen=True)
class Finding:
    """The groups that a search chose, and what it saw on the way."""

    method: str
    """The algorithm that formed the groups. Under "auto", the one that won."""
    placer: Placer
    """Takes rows with all of the problem's features."""
    labels: Ints
    """Of the rows searched. Every group from 0 to `placer.k - 1` has a row."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Source columns that took no part, each with the reason."""
    curves: list[Curve] = field(default_factory=list)
    ladder: list[Alternative] = field(default_factory=list)
    """The best partition at each of a few values of k, rising: how the groups split."""
    runners_up: list[Alternative] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Judgement:
    """Whether the groups are real."""

    verdict: Verdict
    reason: str
    """The evidence, in a sentence or two of plain words."""
    stability: Floats
    """Each group's mean Jaccard overlap with its best match over bootstrap refits."""
