"""The dendrogram of a hierarchical method."""

from typing import NamedTuple

import numpy as np

from covey.algorithms.ward import Dendrogram
from covey.arrays import Ints
from covey.explain.clustered_rows import split_by_cluster
from covey.explain.wording import clip, cluster_word, number, percent
from covey.model.outcome import Outcome
from covey.report.cards import row_titles
from covey.report.charts.chart import MUTED, OWN_COLOUR, TOOLTIP, Chart, Spec, chart, quantity

_LEAF_HEIGHT = 14
_MIXED = -1


class _Branch(NamedTuple):
    """Where a branch ends, and the cluster of all its leaves, unless they are mixed."""

    height: float
    place: float
    cluster: int


def dendrogram_chart(outcome: Outcome, labels: list[str], colours: list[str]) -> Chart | None:
    """The top of the tree, with each branch in its cluster's colour. None without a tree."""
    if (tree := outcome.search_result.dendrogram) is None:
        return None
    rows, word = outcome.evidence.rows, cluster_word(outcome.validation.verdict)
    members = [rows[each] for each in split_by_cluster(tree.leaves, len(tree.shares))]
    clusters = [
        int(np.bincount(outcome.labels[own]).argmax()) if len(own) else _MIXED for own in members
    ]
    places = np.argsort(_leaf_order(tree))
    numbers = [*(f" · {cluster}" for cluster in range(len(labels))), ""]
    labels, colours = [*labels, f"Several {word}s"], [*colours, MUTED]
    leaves = [
        {"x": 0, "y": int(place), "text": text + numbers[cluster], "tip": labels[cluster]}
        for place, cluster, own, share in zip(places, clusters, members, tree.shares, strict=True)
        for text in [_leaf_text(outcome, own, share)]
    ]
    ends = [_Branch(0.0, float(at), cluster) for at, cluster in zip(places, clusters, strict=True)]
    caption = (
        "Read from the left: rows and branches join where they are most alike, so a long branch "
        f"is one that stands apart. Colours and numbers are those of the {word}s."
    )
    if any(len(own) != 1 for own in members):
        caption += " An end with a share is a branch of several rows."
    return chart(
        "dendrogram",
        "The tree",
        caption,
        height=_LEAF_HEIGHT * len(leaves),
        encoding={
            "x": quantity(
                "x",
                "Distance at which branches join (Ward)",
                scale={"nice": False},
                axis={"tickCount": 6},
            ),
            "y": quantity("y", axis=None, scale={"domain": [len(leaves), -1], "nice": False}),
            "tooltip": TOOLTIP,
        },
        layer=[
            {
                "data": {"values": _lines(tree, ends, labels, colours)},
                "mark": {"type": "rule", "strokeWidth": 2, "strokeCap": "square"},
                "encoding": {"x2": {"field": "x2"}, "y2": {"field": "y2"}, "color": OWN_COLOUR},
            },
            {
                "data": {"values": leaves},
                "mark": {"type": "text", "align": "right", "dx": -6, "fontSize": 11},
                "encoding": {"text": {"field": "text"}},
            },
        ],
    )


def _leaf_order(tree: Dendrogram) -> list[int]:
    """The leaves from top to bottom, with the larger side of each merge first."""
    branches = {leaf: [leaf] for leaf in range(len(tree.shares))}
    for pair in tree.merges.tolist():
        first, second = sorted((branches[n] for n in pair), key=lambda n: -tree.shares[n].sum())
        branches |= dict.fromkeys(first + second, first + second)
    return branches[0]


def _lines(
    tree: Dendrogram, ends: list[_Branch], labels: list[str], colours: list[str]
) -> list[Spec]:
    """Three lines for each merge: one along either side, and one that joins them."""
    lines = []

    def draw(start: _Branch, end: _Branch, cluster: int) -> None:
        tip = f"{labels[cluster]}\nJoins at {number(end.height)}"
        points = {"x": start.height, "y": start.place, "x2": end.height, "y2": end.place}
        lines.append(points | {"colour": colours[cluster], "tip": tip})

    for (a, b), height in zip(tree.merges.tolist(), tree.heights.tolist(), strict=True):
        sides = ends[a], ends[b]
        cluster = sides[0].cluster if sides[0].cluster == sides[1].cluster else _MIXED
        for side in sides:
            draw(side, side._replace(height=height), side.cluster)
        draw(sides[0]._replace(height=height), sides[1]._replace(height=height), cluster)
        joined = _Branch(height, (sides[0].place + sides[1].place) / 2, cluster)
        ends = [joined if end is sides[0] or end is sides[1] else end for end in ends]
    return lines


def _leaf_text(outcome: Outcome, rows: Ints, share: float) -> str:
    if len(rows) == 1 and len(outcome.evidence.rows) == outcome.explanation.sizes.sum():
        return clip(row_titles(outcome, rows)[0], 30)
    if outcome.roles.name_column is None or not len(rows):
        return percent(share)
    return f"{clip(row_titles(outcome, rows[:1])[0], 24)} and others, {percent(share)}"
