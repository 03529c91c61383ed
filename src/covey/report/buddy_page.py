"""The report of a buddy clustering: its tree, and a pie nested by level."""

from collections import Counter
from typing import Any, cast

import numpy as np
import polars as pl

from covey.algorithms.buddy import WeightRanges
from covey.arrays import Floats
from covey.explain.wording import cell_text, number
from covey.model.outcome import Outcome
from covey.report.charts.basic import Bar, Slice, bar_chart, nested_pie
from covey.report.charts.chart import Chart
from covey.report.html import render
from covey.report.page import appendix
from covey.report.summary import summary

MAX_IN_A_RING = 128
MAX_BARS = 32
MAX_LISTED = 512
_RAMP = np.array([(214, 232, 245), (86, 160, 211), (16, 60, 112)])  # Light to heavy.


def range_names(tree: WeightRanges) -> list[str]:
    """A name for each leaf. Leaves that hold one and the same weight are numbered as parts."""
    names = [f"Weight {_span(*ends)}" for ends in zip(tree.lowest, tree.highest, strict=True)]
    uses, seen = Counter(names), Counter[str]()
    for leaf, name in enumerate(names):
        seen[name] += 1
        names[leaf] = f"{name}, part {seen[name]}" if uses[name] > 1 else name
    return names


def tree_summary(outcome: Outcome) -> dict[str, Any]:
    """The usual summary, with every cluster of every level under "tree"."""
    tree = _tree_of(outcome)
    return dict(summary(outcome), levels=tree.levels, branches=tree.branches, tree=_nodes(tree))


def _tree_of(outcome: Outcome) -> WeightRanges:
    return cast(WeightRanges, outcome.model.predictor)


def _nodes(tree: WeightRanges) -> list[dict[str, Any]]:
    """Every cluster of every level, as plain data."""
    return [
        {
            "level": level,
            "id": cluster,
            "parent": cluster // tree.branches if level > 1 else None,
            "size": int(size),
            "lowest_weight": int(lowest),
            "highest_weight": int(highest),
        }
        for level in range(1, tree.levels + 1)
        for cluster, (size, lowest, highest) in enumerate(zip(*tree.level(level), strict=True))
    ]


def render_tree_page(outcome: Outcome) -> str:
    """The whole report."""
    tree = _tree_of(outcome)
    depth = _depth(tree, MAX_LISTED)
    return render(
        "tree.html",
        tree_charts(outcome),
        summary=summary(outcome),
        tree=tree,
        depth=depth,
        branches=_listed(outcome, tree, depth),
        **appendix(outcome) | {"sampled_rows": len(outcome.labels)},  # Nothing is sampled.
    )


def tree_charts(outcome: Outcome) -> list[Chart]:
    """The nested pie, and a bar chart of each slice's mean text length."""
    tree = _tree_of(outcome)
    depth = _depth(tree, MAX_IN_A_RING)
    rings = [_ring(tree, level) for level in range(1, depth + 1)]
    caption = "Level 1 is the innermost ring. Weights rise clockwise from the top."
    if depth < tree.levels:
        caption += f" The first {depth} of {tree.levels} levels are drawn."
    level = _depth(tree, MAX_BARS)
    lengths = _mean_lengths(outcome, tree, level)[:MAX_IN_A_RING]
    bars = [
        Bar(f"Slice {cluster}", length, number(length), _colour(cluster, tree.branches**level))
        for cluster, length in enumerate(lengths.tolist())
    ]
    return [
        nested_pie("pie", "The slices, level by level", caption, rings),
        bar_chart("lengths", "Length of the text", f"Mean characters, at level {level}.", bars),
    ]


def _depth(tree: WeightRanges, most: int) -> int:
    """The deepest level with no more than `most` clusters, or else the first."""
    return max((n for n in range(1, tree.levels + 1) if tree.branches**n <= most), default=1)


def _ring(tree: WeightRanges, level: int) -> list[Slice]:
    clusters = list(zip(*tree.level(level), strict=True))
    return [
        Slice(
            int(size),
            str(cluster),
            f"Level {level}, slice {cluster}\n{size:,} rows\nWeight {_span(lowest, highest)}",
            _colour(cluster, len(clusters)),
        )
        for cluster, (size, lowest, highest) in enumerate(clusters)
    ]


def _listed(outcome: Outcome, tree: WeightRanges, depth: int) -> list[dict[str, Any]]:
    """The table rows of the tree's nodes down to `depth`, in depth-first order."""
    lengths = {level: _mean_lengths(outcome, tree, level) for level in range(1, depth + 1)}
    texts, rows = outcome.table.data[outcome.columns[0]], []
    for level in lengths:
        span = tree.branches ** (tree.levels - level)
        for cluster, (size, lowest, highest) in enumerate(zip(*tree.level(level), strict=True)):
            typical = outcome.explanation.members[cluster * span + span // 2].typical
            example = cell_text(texts[typical[0]], 160) if typical and level == depth else ""
            name = outcome.explanation.names[cluster] if level == tree.levels else ""
            rows.append(
                {
                    "first_leaf": cluster * span,
                    "level": level,
                    "id": cluster,
                    "name": "" if name.startswith(f"Weight {_span(lowest, highest)}") else name,
                    "colour": _colour(cluster, tree.branches**level),
                    "size": size,
                    "weights": _span(lowest, highest),
                    "length": lengths[level][cluster],
                    "example": example,
                }
            )
    return sorted(rows, key=lambda row: (row["first_leaf"], row["level"]))


def _mean_lengths(outcome: Outcome, tree: WeightRanges, level: int) -> Floats:
    counts = (outcome.table.data[name].str.len_chars() for name in outcome.columns)
    lengths = pl.DataFrame(counts).sum_horizontal().to_numpy()[outcome.labels >= 0]
    clusters = tree.ancestors(outcome.labels[outcome.labels >= 0], level)
    return np.bincount(clusters, lengths) / np.bincount(clusters)


def _span(lowest: float, highest: float) -> str:
    return f"{lowest:,.0f}" if lowest == highest else f"{lowest:,.0f} to {highest:,.0f}"


def _colour(cluster: int, count: int) -> str:
    place = (cluster + 0.5) / count * (len(_RAMP) - 1)
    return "#" + bytes(int(np.interp(place, range(len(_RAMP)), part)) for part in _RAMP.T).hex()
