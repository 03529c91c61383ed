"""The input of an explanation: labelled rows, and a sample of them stratified by cluster."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.validation import Verdict

SAMPLE_ROWS = 4000
SAMPLE_ROWS_PER_CLUSTER = 60


@dataclass(frozen=True)
class ClusteredRows:
    """The clustered rows with their labels. Every array has one entry for each row of `frame`."""

    frame: pl.DataFrame
    """Typed cells in original units. Rows set aside are not among them."""
    kinds: dict[str, str]
    """The kind of each column named below: "quantity", "category" and so on."""
    used: list[str]
    """The columns that formed the clusters."""
    labels: Ints
    """The cluster of each row, as users see it, from 0."""
    confidence: Floats
    distance: Floats
    outlier: Bools
    rows: Ints
    """Each row's position in the table."""
    verdict: Verdict
    described: list[str] = field(default_factory=list)
    """Columns that are profiled but took no part."""
    value: list[str] = field(default_factory=list)
    """Numeric columns, such as spending, of whose total each cluster's share is wanted."""
    name_column: str | None = None
    weights: Floats | None = None
    title: str = ""
    """The table's name, from which cluster names may take a word such as "prices"."""
    seed: int = 0

    @property
    def k(self) -> int:
        """The number of clusters."""
        return int(self.labels.max()) + 1


@dataclass(frozen=True)
class Sample:
    """A sample stratified by cluster, weighted so that it stands for the whole table."""

    frame: pl.DataFrame
    labels: Ints
    weights: Floats
    k: int


def split_by_cluster(labels: Ints, k: int) -> list[Ints]:
    """The positions of each cluster's rows, in order."""
    narrow = labels.astype(np.min_scalar_type(k))  # NumPy sorts narrow integers by radix.
    order = np.argsort(narrow, kind="stable")
    return list(np.split(order, np.cumsum(np.bincount(narrow, minlength=k))[:-1]))


def draw_sample(data: ClusteredRows, clusters: list[Ints]) -> Sample:
    """A stratified sample with a minimum size for each cluster. A small table is taken whole."""
    sizes = np.array([len(rows) for rows in clusters])
    drawn = zip(clusters, draw_ranks(sizes, data.seed), strict=True)
    return weighted_sample(data, [rows[ranks] for rows, ranks in drawn], sizes)


def draw_ranks(sizes: Ints, seed: int) -> list[Ints]:
    """For each cluster, the indices of its sampled rows among its own rows."""
    generator = np.random.default_rng(seed)
    fraction = SAMPLE_ROWS / sizes.sum()
    least = min(SAMPLE_ROWS_PER_CLUSTER, 5 * SAMPLE_ROWS // len(sizes) + 1)
    counts = (max(round(fraction * size), least) for size in sizes)
    return [
        np.arange(size) if count >= size else generator.choice(size, count, replace=False)
        for size, count in zip(sizes, counts, strict=True)
    ]


def weighted_sample(data: ClusteredRows, picks: list[Ints], sizes: Ints) -> Sample:
    """The rows in `picks`, weighted to stand for clusters of these `sizes`."""
    counts = np.array([len(picked) for picked in picks])
    chosen, weights = np.concatenate(picks), np.repeat(sizes / np.maximum(counts, 1), counts)
    if data.weights is not None:
        weights = weights * data.weights[chosen]
    labels = data.labels[chosen].astype(np.intp)
    return Sample(data.frame[chosen], labels, weights, len(picks))
