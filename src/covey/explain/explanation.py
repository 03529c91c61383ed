"""From labelled rows to what a reader needs: names, profiles, members and rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints
from covey.engines.threads import parallel_map
from covey.errors import CoveyError
from covey.explain.caveats import blank_caveats, category_caveats, level_caveats
from covey.explain.grouped import Grouped, Sample, draw_sample, split_by_group
from covey.explain.measures import Measure, Tally, column_measures, read_column, share_of, tally
from covey.explain.members import Members, find_members
from covey.explain.naming import name_groups
from covey.explain.overall_level import level_names
from covey.explain.profiles import Profile, build_profiles, column_strengths, telling_profiles
from covey.explain.rules import RuleSet, find_rules
from covey.explain.wording import group_word

__all__ = ["Explanation", "Grouped", "explain"]

BLOCK_ROWS = 65_536
TRAITS = 5


@dataclass(frozen=True)
class Explanation:
    """The groups in the table's own terms. Lists and arrays go by group unless they say not."""

    names: list[str]
    traits: list[list[Profile]]
    """The measures that most set each group apart, those in its name first."""
    sizes: Ints
    shares: Floats
    """Of the total weight."""
    profiles: list[Profile]
    """One for each measure of the columns that formed the groups."""
    described: list[Profile]
    """Likewise for the columns that took no part."""
    values: list[Profile]
    """Likewise for the columns whose totals are shared out."""
    strengths: dict[str, float]
    """Of each column that formed the groups, the share of its variance that lies between them."""
    members: list[Members]
    rules: RuleSet | None
    caveats: list[str]
    sampled_rows: int
    """How many rows the quantiles and rules rest on. Sizes, means and totals use every row."""
    derived: list[pl.Series] = field(default_factory=list)
    """Profiled columns that the table lacks, such as shares, with a cell for each clustered row."""
    quoted: str | None = None
    """The column of free text by which single rows are best shown."""

    def renamed(self, names: Sequence[str]) -> "Explanation":
        """The same groups under other names."""
        names = [name.strip() for name in names]
        if len(names) != len(self.names):
            raise CoveyError(f"Give {len(self.names)} names, one for each group, not {len(names)}.")
        if not all(names) or len(set(names)) < len(names):
            raise CoveyError("A name is empty or repeated. Give each group a name of its own.")
        return replace(self, names=names)


def explain(grouped: Grouped) -> Explanation:
    """Describe the groups."""
    groups = split_by_group(grouped.labels, grouped.k)
    summed = partial(tally_blocks, grouped.frame, grouped.labels, grouped.weights, len(groups))
    return explain_with(
        grouped, draw_sample(grouped, groups), summed, find_members(grouped, groups)
    )


def explain_with(
    grouped: Grouped,
    sample: Sample,
    summed: Callable[[dict[str, list[Measure]]], Tally],
    members: list[Members],
) -> Explanation:
    """The same, given all that takes a look at every row. `summed` tallies the measures."""
    measures = _measures(grouped, sample)
    sums = summed(measures)
    readings = [read_column(sample.frame[column], measures[column]) for column in measures]
    values = np.vstack([np.empty((0, len(sample.labels))), *readings])
    profiles = build_profiles([m for each in measures.values() for m in each], sums, sample, values)

    def of(columns: set[str]) -> list[Profile]:
        return [profile for profile in profiles if profile.measure.column in columns]

    used = of(set(grouped.used))  # These come first among the measures.
    values = values[: len(used)]
    shares, word = share_of(sums.weights, sums.weights.sum()), group_word(grouped.verdict)
    names = name_groups(used, sample.k, level_names(used, shares, grouped.title))
    rules = find_rules(used, values, sample, grouped.seed)
    return Explanation(
        names=[name.text for name in names],
        traits=[telling_profiles(used, at, TRAITS, name.traits) for at, name in enumerate(names)],
        sizes=sums.sizes,
        shares=shares,
        profiles=used,
        described=of(set(grouped.described) - set(grouped.used)),
        values=of(set(grouped.value)),
        strengths=column_strengths(used),
        members=members,
        rules=rules,
        caveats=[
            *blank_caveats(used, values, sample, word, grouped.seed),
            *level_caveats(used, shares, word),
            *category_caveats(used, rules, word),
        ],
        sampled_rows=len(sample.labels),
    )


def _measures(grouped: Grouped, sample: Sample) -> dict[str, list[Measure]]:
    kinds = dict(grouped.kinds)
    for column in grouped.value:
        if not grouped.frame[column].dtype.is_numeric():
            raise CoveyError(f'"{column}" has no total to share out. Give --value numeric columns.')
        if kinds.get(column) != "yes/no":
            kinds[column] = "quantity"
    columns = dict.fromkeys([*grouped.used, *grouped.described, *grouped.value])
    measures = {column: column_measures(sample, column, kinds[column]) for column in columns}
    return {column: readings for column, readings in measures.items() if readings}


def tally_blocks(
    frame: pl.DataFrame,
    labels: Ints,
    weights: Floats | None,
    k: int,
    measures: dict[str, list[Measure]],
) -> Tally:
    """Blocks stay in the processor's cache, and merge in order whatever the thread count."""

    def one(start: int) -> Tally:
        block = slice(start, start + BLOCK_ROWS)
        own = None if weights is None else weights[block]
        return tally(frame[block], measures, labels[block], own, k)

    return reduce(Tally.merge, parallel_map(one, range(0, len(labels), BLOCK_ROWS)))
