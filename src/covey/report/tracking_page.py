"""The report's section on transitions over time, and its lines in the terminal."""

from typing import Any

import numpy as np
import polars as pl

from covey.explain.transitions import Paths
from covey.explain.wording import clip, percent, printable
from covey.model.outcome import Outcome
from covey.report.charts.chart import (
    COLOURS,
    OWN_COLOUR,
    TOOLTIP,
    Chart,
    category,
    chart,
    ink_on,
    quantity,
)
from covey.report.charts.flow import Partition, flow_chart
from covey.report.figures import figures
from covey.report.page import render_page
from covey.report.terminal import print_summary
from covey.table.messages import counted
from covey.table.row_names import as_names

MAX_PARTITIONS = 8
MAX_PERIODS = 36
MAX_PATHS = 200
MAX_MOVES = 200
MAX_LEGEND = 30
_ROOM_FOR_A_NUMBER = 0.05  # Of a bar's height.


def tracking_charts(outcome: Outcome, paths: Paths) -> list[Chart]:
    """The flow between clusters, and their shares over time."""
    drawn, periods = figures(outcome), paths.period_names
    shown = _evenly(len(periods), MAX_PARTITIONS)
    partitions = [Partition(periods[at], own := paths.at(at), own, numbered=True) for at in shown]
    caption = "A ribbon holds the entities that were seen at both of its ends."
    if len(shown) < len(periods):
        caption += f" It shows {len(shown)} of the {len(periods)} periods."
    flow = flow_chart("flow", "Who went where", caption, partitions, drawn.labels, drawn.colours)
    return [flow, _shares_chart(outcome, paths, drawn.labels, drawn.colours)]


def render_tracking(outcome: Outcome, paths: Paths, movers: pl.DataFrame) -> str:
    """The usual report, with a section on time after its opening."""
    periods = paths.period_names
    moved = np.bincount(paths.who[paths.moves], None, len(paths.entities))
    shown = _evenly(len(periods), MAX_PERIODS)
    listed = np.argsort(moved == 0, kind="stable")[:MAX_PATHS]
    grid = np.array([paths.at(at)[listed] for at in shown]).T
    return render_page(
        outcome,
        "tracking.html",
        tracking_charts(outcome, paths),
        movement=movement(paths),
        transitions=paths.transitions().tolist(),
        periods=[periods[at] for at in shown],
        all_periods=len(periods),
        entities=len(paths.entities),
        paths=list(zip(as_names(paths.entities.gather(listed)), grid.tolist(), strict=True)),
        moves=len(movers),
        movers=movers.sort("confidence", descending=True, maintain_order=True)
        .head(MAX_MOVES)
        .pipe(lambda shown: shown.with_columns(as_names(shown["entity"])))
        .to_dicts(),
    )


def movement(paths: Paths) -> str:
    """A sentence on how many entities changed cluster."""
    periods, movers = paths.period_names, len(np.unique(paths.who[paths.moves]))
    stayed = 1 - len(paths.moves) / len(paths.steps)
    return (
        f"Over {counted(len(periods), 'period')}, from {periods[0]} to {periods[-1]}, "
        f"{movers:,} of the {len(paths.entities):,} in “{paths.entities.name}” moved. "
        f"Between observations, {percent(stayed)} stayed where they were."
    )


def print_tracking(summary: dict[str, Any]) -> None:
    """Print the clusters, and then how entities moved among them."""
    print_summary(summary)
    tracking = summary["tracking"]
    counts, shares = np.array(tracking["transitions"]), np.array(tracking["shares"])
    first, *_, last = tracking["periods"]
    lines = ["", tracking["headline"], f"Shares in {first} and in {last}:"]
    lines += [
        f"  {cluster}: {percent(before):>4} to {percent(after):>4}"
        for cluster, (before, after) in enumerate(shares[[0, -1]].T)
    ]
    np.fill_diagonal(counts, 0)
    commonest = np.argsort(-counts, axis=None, kind="stable")[: min(np.count_nonzero(counts), 3)]
    pairs = zip(*np.unravel_index(commonest, counts.shape), strict=True)
    if moves := [f"{one} to {other} ({counts[one, other]:,})" for one, other in pairs]:
        lines.append(f"Commonest moves: {', '.join(moves)}")
    for line in lines:
        print(printable(line))


def _evenly(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _shares_chart(outcome: Outcome, paths: Paths, labels: list[str], colours: list[str]) -> Chart:
    """Stacked bars with a legend. Where clusters share colours, the parts show their numbers."""
    shares, periods = paths.shares(), paths.period_names
    tops, is_numbered = 1 - shares.cumsum(axis=1) + shares, len(labels) > len(COLOURS)
    values = [
        {
            "period": periods[at],
            "label": labels[cluster],
            "top": round(float(tops[at, cluster]), 4),
            "bottom": round(float(tops[at, cluster] - share), 4),
            "number": str(cluster) if is_numbered and share >= _ROOM_FOR_A_NUMBER else "",
            "ink": ink_on(colours[cluster]),
            "tip": f"{labels[cluster]}\n{periods[at]}: {percent(share)}",
        }
        for at in _evenly(len(periods), 2 * MAX_PERIODS)
        for cluster, share in enumerate(shares[at])
        if share > 0
    ]
    legend = {"orient": "bottom", "direction": "vertical", "symbolLimit": MAX_LEGEND}
    colour = category("label", scale={"domain": labels, "range": colours}, legend=legend)
    x_axis = {"labelAngle": 0, "labelOverlap": True, "labelSeparation": 8}
    y = quantity("top", axis={"format": "%"}, scale={"domain": [0, 1]})
    numbers = {"y": y, "text": {"field": "number"}, "fill": OWN_COLOUR | {"field": "ink"}}
    weight = outcome.roles.weight_column
    return chart(
        "shares-over-time",
        "Shares over time",
        f"Of those observed in each period{f', weighted by “{clip(weight)}”' if weight else ''}. "
        "So a change can also come from who was absent.",
        height=240,
        data={"values": values},
        encoding={"x": category("period", axis=x_axis), "tooltip": TOOLTIP},
        layer=[
            {"mark": "bar", "encoding": {"y": y, "y2": {"field": "bottom"}, "color": colour}},
            {"mark": {"type": "text", "dy": 7, "fontSize": 10}, "encoding": numbers},
        ],
    )
