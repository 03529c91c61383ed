"""The report's parts on other solutions, and on a shortened model."""

from typing import Any, NamedTuple

import numpy as np

from covey.explain.wording import clip, cluster_word, numbered_names, percent
from covey.model.outcome import Outcome
from covey.report.charts.chart import INK, TOOLTIP, Chart, category, chart, quantity
from covey.report.charts.flow import Partition, flow_chart, in_order
from covey.report.charts.scatter import legend_for
from covey.report.heatmap import Line, heat_line

_MEASURES = 8


def revisions_summary(outcome: Outcome) -> dict[str, Any]:
    """The summary's entries on edits, on the solutions compared, and on a short model."""
    entries: dict[str, Any] = {"edits": outcome.model.provenance.edits}
    if outcome.solutions:
        entries["solutions"] = [_solution(each.outcome) for each in outcome.solutions]
    if short := outcome.shortening:
        steps = enumerate(zip(short.order, short.accuracy, short.recall.tolist(), strict=True), 1)
        entries["shortening"] = {
            "columns": short.columns,
            "accuracy": short.accuracy[short.n - 1],
            "by_cluster": short.recall[short.n - 1].tolist(),
            "baseline": short.shares.max(),
            "by_n": [
                {"n": n, "column": column, "accuracy": accuracy, "by_cluster": recall}
                for n, (column, accuracy, recall) in steps
            ],
        }
    return entries


def _solution(outcome: Outcome) -> dict[str, Any]:
    explanation, stability = outcome.explanation, outcome.validation.stability
    clusters = zip(explanation.names, explanation.sizes, explanation.shares, stability, strict=True)
    return {
        "k": len(explanation.names),
        "verdict": outcome.validation.verdict,
        "silhouette": outcome.evidence.silhouette,
        "clusters": [
            {"id": number, "name": name, "size": size, "share": share, "stability": stability}
            for number, (name, size, share, stability) in enumerate(clusters)
        ],
        "command": outcome.command,
    }


class SideBySide(NamedTuple):
    """The solutions' profiles, in the measures that part their clusters most."""

    headings: list[Line]
    lines: list[list[Line | None]]
    """For each solution, a line for each heading, or None if it lacks that measure."""
    colours: list[list[str]]


def side_by_side(outcome: Outcome) -> SideBySide:
    """The profiles of `outcome.solutions`."""
    profiles = [
        {profile.measure.label: profile for profile in each.outcome.explanation.profiles}
        for each in outcome.solutions
    ]

    def strength(label: str) -> float:
        return sum(own[label].explained for own in profiles if label in own)

    known = {label: profile for own in profiles for label, profile in own.items()}
    labels = sorted(known, key=strength, reverse=True)[:_MEASURES]
    return SideBySide(
        [heat_line(known[label]) for label in labels],
        [[heat_line(own[at]) if at in own else None for at in labels] for own in profiles],
        [each.colours for each in outcome.solutions],
    )


def solutions_chart(outcome: Outcome) -> Chart | None:
    """How the clusters of each solution flow into those of the next."""
    solutions, word = outcome.solutions, cluster_word(outcome.validation.verdict)
    if not solutions:
        return None
    partitions, first, positions = [], 0, solutions[0].labels.astype(float)
    for each in solutions:
        stacked, k = in_order(each.labels, positions), len(each.colours)
        title = f"{k} (this report)" if k == outcome.model.k else str(k)
        partitions.append(Partition(title, stacked, each.labels + first, True, first))
        first, positions = first + k, stacked + positions / (positions.max() + 1)
    caption = (
        f"Each band is a set of rows. A {word} that persists keeps its colour; "
        "bands that cross and mix show borders that are not settled."
    )
    return flow_chart(
        "solutions",
        f"How the {word}s of one solution flow into the next",
        caption,
        partitions,
        [name for each in solutions for name in numbered_names(each.outcome.explanation.names)],
        [colour for each in solutions for colour in each.colours],
    )


def accuracy_chart(outcome: Outcome, labels: list[str], colours: list[str]) -> Chart | None:
    """A short model's cross-validated accuracy against its number of columns."""
    if (short := outcome.shortening) is None:
        return None
    word, legend = cluster_word(outcome.validation.verdict), legend_for(labels)
    labels, colours = [*labels, "All rows"], [*colours, INK]
    curves = zip(labels, colours, [*short.recall.T, short.accuracy], strict=True)
    values = [
        {
            "n": n,
            "share": round(float(share), 4),
            "curve": label,
            "width": 3 if colour == INK else 1.2,
            "tip": f"{label}\n{percent(share)} with {n}, the last being {clip(short.order[n - 1])}",
        }
        for label, colour, curve in curves
        for n, share in enumerate(np.asarray(curve), 1)
    ]
    x = quantity("n", "Columns kept", scale={"zero": False, "nice": False}, axis={"tickMinStep": 1})
    y = quantity(
        "share", f"Placed in their own {word}", axis={"format": "%"}, scale={"domain": [0, 1]}
    )
    by_curve = category("curve", scale={"domain": labels, "range": colours}, legend=legend)
    along = {"x": x, "y": y, "color": by_curve}
    width = {"field": "width", "type": "quantitative", "scale": None}
    return chart(
        "accuracy",
        "Accuracy by number of columns",
        f"The black line is all rows, and the others are the {word}s. The dashes mark this model.",
        height=260,
        data={"values": values},
        layer=[
            {
                "data": {"values": [{"n": short.n}]},
                "mark": {"type": "rule", "strokeDash": [4, 4], "color": INK},
                "encoding": {"x": x},
            },
            {
                "mark": "line",
                "encoding": along | {"detail": {"field": "curve"}, "strokeWidth": width},
            },
            {"mark": {"type": "circle", "size": 18}, "encoding": along | {"tooltip": TOOLTIP}},
        ],
    )
