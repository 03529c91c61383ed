"""What there is to explain: typed rows, each with its group."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.validation import Verdict

SAMPLE_ROWS = 4000
SAMPLE_ROWS_PER_GROUP = 60


@dataclass(frozen=True)
class Grouped:
    """The clustered rows. Every array has one entry for each row of `frame`."""

    frame: pl.DataFrame
    """Typed cells in original units. Rows set aside are not among them."""
    kinds: dict[str, str]
    """The kind of each column named below: "quantity", "category" and so on."""
    used: list[str]
    """The columns that formed the groups."""
    labels: Ints
    """Final numbers, from 0."""
    confidence: Floats
    distance: Floats
    outlier: Bools
    rows: Ints
    """Each row's position in the table."""
    verdict: Verdict
    described: list[str] = field(default_factory=list)
    """Columns that are profiled but took no part."""
    value: list[str] = field(default_factory=list)
    """Numeric columns, such as spending, of whose total each group's share is wanted."""
    name_column: str | None = None
    weights: Floats | None = None
    title: str = ""
    """The table's name, which may say what its numbers are."""
    seed: int = 0

    @property
    def k(self) -> int:
        """The number of groups."""
        return int(self.labels.max()) + 1


@dataclass(frozen=True)
class Sample:
    """Rows drawn from every group, weighted so that they stand for the whole table."""

    frame: pl.DataFrame
    labels: Ints
    weights: Floats
    k: int


def split_by_group(labels: Ints, k: int) -> list[Ints]:
    """The positions of each group's rows, in order."""
    narrow = labels.astype(np.min_scalar_type(k))  # NumPy sorts narrow integers by radix.
    order = np.argsort(narrow, kind="stable")
    return list(np.split(order, np.cumsum(np.bincount(narrow, minlength=k))[:-1]))


def draw_sample(grouped: Grouped, groups: list[Ints]) -> Sample:
    """All rows of a small table; of a large one, a sample in which no small group is lost."""
    sizes = np.array([len(rows) for rows in groups])
    drawn = zip(groups, draw_ranks(sizes, grouped.seed), strict=True)
    return weighted_sample(grouped, [rows[ranks] for rows, ranks in drawn], sizes)


def draw_ranks(sizes: Ints, seed: int) -> list[Ints]:
    """Which rows of each group are in the sample, counted within the group."""
    generator = np.random.default_rng(seed)
    fraction = SAMPLE_ROWS / sizes.sum()
    least = min(SAMPLE_ROWS_PER_GROUP, 5 * SAMPLE_ROWS // len(sizes) + 1)
    counts = (max(round(fraction * size), least) for size in sizes)
    return [
        np.arange(size) if count >= size else generator.choice(size, count, replace=False)
        for size, count in zip(sizes, counts, strict=True)
    ]


def weighted_sample(grouped: Grouped, picks: list[Ints], sizes: Ints) -> Sample:
    """The rows picked from each group, standing for groups of these sizes."""
    counts = np.array([len(picked) for picked in picks])
    chosen, weights = np.concatenate(picks), np.repeat(sizes / np.maximum(counts, 1), counts)
    if grouped.weights is not None:
        weights = weights * grouped.weights[chosen]
    labels = grouped.labels[chosen].astype(np.intp)
    return Sample(grouped.frame[chosen], labels, weights, len(picks))
