"""The main job on a streamed table. Its samples are those of the memory engine, row for row."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from covey import progress
from covey.arrays import Bools, Ints
from covey.engines.pool import Each
from covey.engines.pooled import Blocks, Points, PooledRows
from covey.jobs.conclusion import conclude, fences_for
from covey.jobs.likeness import choose_likeness
from covey.jobs.numbering import by_size
from covey.jobs.options import Options
from covey.jobs.preparation import (
    Prepared,
    fit_preparation,
    preparation_rows,
    recipe_of,
    usable_rows,
    weights_of,
)
from covey.jobs.searching import search_rows
from covey.jobs.streaming.census import Counts, Placed, take_excerpt
from covey.jobs.streaming.frames import Typed
from covey.jobs.streaming.labels import Labelled
from covey.jobs.streaming.opening import hold_pieces, opened
from covey.jobs.streaming.reading import read_streamed
from covey.jobs.streaming.result import StreamedResult
from covey.jobs.streaming.selection import Decided, Selection, sample_options, select_rows
from covey.methods.placer import Placer
from covey.model.fences import Fences
from covey.model.model import Assignment, Model, place
from covey.search.finding import Finding
from covey.search.grouping import Searched
from covey.search.verdict import judge
from covey.space.encoding import Encoding
from covey.space.space import Space
from covey.table.long import warn_of_shape
from covey.table.roles import assign_roles
from covey.table.table import Table


def cluster_streamed(source: Any, older: Model | None, options: Options) -> StreamedResult:
    """Find the groups in `source` on the disk or the dask engine."""
    with opened(options.engine, options) as pool:
        pieces = hold_pieces(pool, source, options, options.memory_bytes())
        if options.method == "buddy":
            from covey.jobs.streaming.buddy import divide_streamed

            return divide_streamed(pool, pieces, options)
        table = read_streamed(pool, pieces, options)
        decide = partial(_decide_roles, options)
        return _cluster(*select_rows(table, options, decide), older, options)


def _cluster(
    decided: Decided, selection: Selection, older: Model | None, options: Options
) -> StreamedResult:
    survey, roles, _ = decided
    table, weight = selection.table, roles.weight_column
    space = _fit(selection, decided, options)
    points, total = _points(selection, space, weight)
    progress.advance("Searching for groups")
    rows = PooledRows(table.pool, points, selection.counts.tolist(), total)
    searched, finding = search_rows(rows, space, selection.take, options)
    progress.advance("Testing whether the groups are real")
    judgement = judge(searched.problem, finding)
    placed = _place_all(selection, points, space, searched, finding)
    del rows, points  # Any scratch files of theirs go.

    sizes = Counts.summed(placed.counts).weights
    order = np.argsort(by_size(sizes, searched.problem.points, finding.labels))
    some = take_excerpt(placed, survey, roles, searched.numbers, order, options.seed)
    frame = some.table.data.filter(some.roles.kept)
    encoded, weights = space.encode(frame), weights_of(frame, weight)
    prepared = Prepared(some.table, some.roles, frame, weights, space, encoded, some.census)
    searched = searched._replace(numbers=some.numbers.searchsorted(searched.numbers))
    result = conclude(prepared, searched, finding, judgement, older, options)
    if result.explanation.derived and not table.is_small:
        count = result.explanation.sampled_rows
        note = f"Means and totals in the profiles rest on a sample of {count:,} rows."
        result = replace(result, notes=[*result.notes, note])
    return StreamedResult(result, Labelled(selection, placed.blocks, result.model.numbers))


def _decide_roles(options: Options, table: Table, is_sample: bool) -> Decided:
    roles = assign_roles(table, sample_options(options) if is_sample else options)
    roles, likeness = choose_likeness(
        table, roles if is_sample else warn_of_shape(table, roles), options
    )
    return Decided(table, usable_rows(table, roles), likeness)


def _fit(selection: Selection, decided: Decided, options: Options) -> Space:
    counts = Each(selection.counts.tolist())
    draws = selection.table.pool.map(
        preparation_rows, selection.starts, counts, selection.height, options.seed
    )
    sample = selection.take(np.concatenate(list(draws)))
    return fit_preparation(sample, decided.roles, recipe_of(options), decided.likeness)


def _points(selection: Selection, space: Space, weight: str | None) -> tuple[Blocks, float]:
    """The blocks as points, and their total weight.

    Encoding them for each pass is quicker than writing them out, unless they hold text.
    """
    pool, typed = selection.table.pool, (selection.table.blocks, selection.masks, space, weight)
    total = sum(pool.map(_total_weight, *typed)) if weight else float(selection.height)
    if not space.texts:
        return Blocks(_open, typed), total
    return Blocks(Points._make, (pool.keep("Encoding the texts", _encode, *typed)[0],)), total


def _open(block: Typed, mask: Bools, space: Space, weight: str | None) -> Points:
    frame = block.rows(mask)
    return Points(Encoding(space, frame), weights_of(frame, weight))


def _encode(*typed: Any) -> tuple[Points, None]:
    points, weights = _open(*typed)
    return Points(points[:], weights), None


def _total_weight(*typed: Any) -> float:
    return float(np.sum(_open(*typed).weights))  # type: ignore[arg-type]


def _place_all(
    selection: Selection, points: Blocks, space: Space, searched: Searched, finding: Finding
) -> Placed:
    labels: Each[Ints] | None = None
    if len(searched.numbers) == selection.height:  # Not all methods label by their rule.
        in_order = finding.labels[np.argsort(searched.numbers)]
        labels = Each(np.split(in_order, np.cumsum(selection.counts)[:-1]))
    fences = fences_for(space, searched, finding)
    pool = selection.table.pool
    blocks, counts = pool.keep(
        "Placing the rows", _place, finding.placer, fences, labels, points.open, *points.arguments
    )
    return Placed(selection, blocks, counts)


def _place(
    placer: Placer, fences: Fences, labels: Ints | None, open: Callable[..., Points], *own: Any
) -> tuple[Assignment, Counts]:
    rows = open(*own)
    placed = place(rows.points, placer, fences)
    if labels is not None:
        placed.labels[:] = labels
    return placed, Counts.of(placed, rows.weights, placer.k)
