"""Buddy clustering of a streamed table: the same exact slices, with no row sampled."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from covey.arrays import Bools, Ints
from covey.engines.pool import Kept, Pool
from covey.jobs import buddy
from covey.jobs.options import Options
from covey.jobs.streaming.census import Counts, Placed, take_excerpt
from covey.jobs.streaming.frames import Typed
from covey.jobs.streaming.labels import Labelled
from covey.jobs.streaming.reading import read_streamed
from covey.jobs.streaming.result import StreamedResult
from covey.jobs.streaming.selection import Decided, Selection, sample_options, select_rows
from covey.methods.alphanumeric import add_weights
from covey.methods.buddy import WeightRanges, leaf_sizes
from covey.methods.ranks import Ties, parts_of, ties_at, values_at
from covey.model.model import Assignment
from covey.space.likeness import Likeness
from covey.table.pieces import Piece
from covey.table.table import Table


def divide_streamed(pool: Pool, pieces: Kept[Piece], options: Options) -> StreamedResult:
    """Weigh and sort each block, find the cuts by counting, and describe the slices."""
    names: list[str] = []

    def weighed_columns(sample: Table) -> list[str]:
        names[:] = buddy.weighed_columns(sample, options)
        return names

    def decide(sample: Table, is_sample: bool) -> Decided:
        asked = replace(sample_options(options), use=names) if is_sample else options
        return Decided(*buddy.texts_to_weigh(sample, asked), Likeness())

    table = read_streamed(pool, pieces, options, verbatim=weighed_columns)
    (survey, roles, _), selection = select_rows(table, options, decide)
    profiled, _ = pool.keep("Weighing the texts", _weigh, table.blocks, names)
    placed, tree, ties = _divide(selection, profiled, names, options)

    scored = buddy.scored_rows(selection.height, options.seed)
    some = take_excerpt(placed, survey, roles, scored, np.arange(tree.k), options.seed, profiled)
    division = buddy.Division(
        tree, placed.take(some.numbers), some.numbers.searchsorted(scored), ties
    )
    by_column = buddy.weigh(some.table.data, names)
    result = buddy.describe_division(
        some.table, some.roles, by_column, division, options, some.census
    )
    more = partial(_more_columns, tree, names)
    return StreamedResult(result, Labelled(selection, placed.blocks, np.arange(tree.k), more))


def _divide(
    selection: Selection, profiled: Kept[Typed], names: list[str], options: Options
) -> tuple[Placed, WeightRanges, int]:
    pool, branches = selection.table.pool, options.branches or 2
    sizes, levels = leaf_sizes(selection.height, buddy.levels_asked(options), branches)
    runs, most = pool.keep("Sorting the weights", _sort, profiled, selection.masks, names)
    ends = np.cumsum(sizes)
    ranks = np.concatenate([ends - sizes, ends - 1, buddy.median_ranks(sizes)])
    lowest, highest, medians = np.split(values_at(pool, runs, ranks, max(most)), 3)
    tree = WeightRanges(
        sizes, lowest.astype(float), highest.astype(float), branches, levels, len(names)
    )
    rows = profiled, selection.masks, ties_at(pool, runs, highest)
    blocks, parts = pool.keep("Placing the rows", _place, *rows, names, tree, highest, medians)
    counts, ties = zip(*parts, strict=True)
    return Placed(selection, blocks, list(counts)), tree, sum(ties)


def _weigh(block: Typed, names: list[str]) -> tuple[Typed, None]:
    """Each text gives way to its weight."""
    weights = buddy.weigh(block.frame, names)
    return Typed(
        block.frame.with_columns(pl.Series(n, w.astype(np.int64)) for n, w in weights.items())
    ), None


def _weights(block: Typed, mask: Bools, names: list[str]) -> Ints:
    return add_weights(block.frame[name].to_numpy() for name in names)[mask]


def _sort(block: Typed, mask: Bools, names: list[str]) -> tuple[Ints, int]:
    run = np.sort(_weights(block, mask, names))
    return run, int(run.max(initial=0))


def _place(
    block: Typed,
    mask: Bools,
    ties: Ties,
    names: list[str],
    tree: WeightRanges,
    highest: Ints,
    medians: Ints,
) -> tuple[Assignment, tuple[Counts, int]]:
    weights = _weights(block, mask, names)
    labels = parts_of(weights, np.cumsum(tree.sizes), highest, ties)
    placed = buddy.in_leaves(tree, weights.astype(float), labels, medians)
    return placed, (Counts.of(placed, None, tree.k), buddy.count_ties(tree, weights, labels))


def _more_columns(
    tree: WeightRanges, names: list[str], frame: pl.DataFrame, labels: Ints
) -> pl.DataFrame:
    return buddy.tree_columns(tree, add_weights(buddy.weigh(frame, names).values()), labels)
