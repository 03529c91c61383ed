"""Build the `Explanation` of labelled rows: names, profiles, members, rules and caveats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.errors import CoveyError
from covey.explain.caveats import blank_caveats, category_caveats, column_caveats, level_caveats
from covey.explain.clustered_rows import ClusteredRows, Sample, draw_sample, split_by_cluster
from covey.explain.compass import compass_names, with_places
from covey.explain.measures import (
    ClusterSums,
    Measure,
    column_measures,
    read_column,
    safe_divide,
    sum_block,
)
from covey.explain.members import Members, find_members
from covey.explain.name_traits import name_traits
from covey.explain.naming import name_clusters
from covey.explain.overall_level import level_names
from covey.explain.profiles import Profile, build_profiles, column_strengths, distinctive_profiles
from covey.explain.rules import RuleSet, find_rules
from covey.explain.wording import cluster_word

BLOCK_ROWS = 65_536
TRAITS = 5


@dataclass(frozen=True)
class Theme:
    """Several clusters of texts that are about related things."""

    name: str
    clusters: list[int]


@dataclass(frozen=True)
class Explanation:
    """The clusters in the table's original units. Lists go by cluster unless stated otherwise."""

    names: list[str]
    traits: list[list[Profile]]
    """The measures that most set each cluster apart, those in its name first."""
    sizes: Ints
    shares: Floats
    """Each cluster's share of the total weight."""
    profiles: list[Profile]
    """One for each measure of the columns that formed the clusters."""
    described: list[Profile]
    """The profiles of the `--describe` columns, which did not form the clusters."""
    values: list[Profile]
    """The profiles of the `--value` columns."""
    strengths: dict[str, float]
    """For each column that formed the clusters, its share of between-cluster variance."""
    members: list[Members]
    rules: RuleSet | None
    caveats: list[str]
    sampled_rows: int
    """How many rows the quantiles and rules rest on. Sizes, means and totals use every row."""
    derived: list[pl.Series] = field(default_factory=list)
    """Profiled columns that the table lacks, such as shares, with a cell for each clustered row."""
    quoted: str | None = None
    """The free-text column that examples quote, if any."""
    themes: list[Theme] = field(default_factory=list)
    """Where texts form many clusters, the broader themes that they fold under."""

    def renamed(self, names: Sequence[str]) -> "Explanation":
        """A copy with these cluster names, which must be distinct and not empty."""
        names = [name.strip() for name in names]
        if len(names) != len(self.names):
            raise CoveyError(f"Give {len(self.names)} names, one for each group, not {len(names)}.")
        if not all(names) or len(set(names)) < len(names):
            raise CoveyError("A name is empty or repeated. Give each group a name of its own.")
        return replace(self, names=names)


def explain(data: ClusteredRows) -> Explanation:
    """Explain the clusters of rows that are all in memory."""
    clusters = split_by_cluster(data.labels, data.k)
    summed = partial(sum_blocks, data.frame, data.labels, data.weights, len(clusters))
    return explain_from_sums(data, draw_sample(data, clusters), summed, clusters)


def explain_from_sums(
    data: ClusteredRows,
    sample: Sample,
    summed: Callable[[dict[str, list[Measure]]], ClusterSums],
    clusters: list[Ints],
) -> Explanation:
    """Explain the clusters from a sample, given the parts that need every row.

    `summed` returns the sums of the given measures over the whole table. `clusters` holds the
    positions of each cluster's rows in `data`, which include its notable ones.
    """
    measures = _measures(data, sample)
    sums = summed(measures)
    own = [read_column(sample.frame[column], measures[column]) for column in measures]
    values = np.vstack([np.empty((0, len(sample.labels))), *own])
    profiles = build_profiles([m for each in measures.values() for m in each], sums, sample, values)

    def of(columns: set[str]) -> list[Profile]:
        return [profile for profile in profiles if profile.measure.column in columns]

    used = of(set(data.used))  # These come first among the measures.
    values = values[: len(used)]
    shares, word = safe_divide(sums.weights, sums.weights.sum()), cluster_word(data.verdict)
    others, places = compass_names(data, used, sample)
    pairs = name_traits([used[at] for at in others], values[others], sample)
    levels = level_names([used[at] for at in others], shares, data.title)
    names = name_clusters([p for p, _ in pairs], sample.k, with_places(levels, places))
    stands_for = {trait.measure: profile for trait, profile in pairs}
    named = [[stands_for[trait.measure] for trait in name.traits] for name in names]
    traits = [distinctive_profiles(used, at, TRAITS, own) for at, own in enumerate(named)]
    rules = find_rules(used, values, sample, data.seed)
    return Explanation(
        names=[name.text for name in names],
        traits=traits,
        sizes=sums.sizes,
        shares=shares,
        profiles=used,
        described=of(set(data.described) - set(data.used)),
        values=of(set(data.value)),
        strengths=column_strengths(used),
        members=find_members(data, clusters, sums.sizes, traits),
        rules=rules,
        caveats=[
            *blank_caveats(used, values, sample, word, data.seed),
            *level_caveats(used, values, sample, shares, word),
            *category_caveats(used, rules, word),
            *(column_caveats(used, values, sample, word, data.seed) if others else ()),
        ],
        sampled_rows=len(sample.labels),
    )


def _measures(data: ClusteredRows, sample: Sample) -> dict[str, list[Measure]]:
    kinds = dict(data.kinds)
    for column in data.value:
        if not data.frame[column].dtype.is_numeric():
            raise CoveyError(f'"{column}" has no total to share out. Give --value numeric columns.')
        if kinds.get(column) != "yes/no":
            kinds[column] = "quantity"
    columns = dict.fromkeys([*data.used, *data.described, *data.value])
    measures = {column: column_measures(sample, column, kinds[column]) for column in columns}
    return {column: own for column, own in measures.items() if own}


def sum_blocks(
    frame: pl.DataFrame,
    labels: Ints,
    weights: Floats | None,
    k: int,
    measures: dict[str, list[Measure]],
) -> ClusterSums:
    """The per-cluster sums of the measures over a frame.

    Blocks fit the CPU cache, and are merged in order so that the thread count changes nothing.
    """

    def one(start: int) -> ClusterSums:
        block = slice(start, start + BLOCK_ROWS)
        own = None if weights is None else weights[block]
        return sum_block(frame[block], measures, labels[block], own, k)

    return reduce(ClusterSums.merge, parallel_map(one, range(0, len(labels), BLOCK_ROWS)))
