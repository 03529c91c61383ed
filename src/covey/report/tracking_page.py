"""The report's section on transitions over time, and its lines in the terminal."""

from typing import Any

import numpy as np
import polars as pl

from covey.explain.transitions import Paths
from covey.explain.wording import cell_text, percent, printable
from covey.model.outcome import Outcome
from covey.report.charts.chart import OWN_COLOUR, TOOLTIP, Chart, category, chart, quantity
from covey.report.charts.flow import Partition, flow_chart
from covey.report.figures import figures
from covey.report.page import render_page
from covey.report.terminal import print_summary
from covey.table.messages import counted

MAX_PARTITIONS = 8
MAX_PERIODS = 36
MAX_PATHS = 200
MAX_MOVES = 200


def period_names(paths: Paths) -> list[str]:
    """Each period as text."""
    return paths.periods.cast(pl.String).str.strip_suffix(".0").to_list()


def tracking_charts(outcome: Outcome, paths: Paths) -> list[Chart]:
    """The flow between clusters, and their shares over time."""
    drawn, periods = figures(outcome), period_names(paths)
    shown = _evenly(len(periods), MAX_PARTITIONS)
    partitions = [Partition(periods[at], own := paths.at(at), own, numbered=True) for at in shown]
    caption = "A ribbon holds the entities that were seen at both of its ends."
    if len(shown) < len(periods):
        caption += f" It shows {len(shown)} of the {len(periods)} periods."
    flow = flow_chart("flow", "Who went where", caption, partitions, drawn.labels, drawn.colours)
    return [flow, _shares_chart(paths, periods, drawn.labels, drawn.colours)]


def render_tracking(outcome: Outcome, paths: Paths, movers: pl.DataFrame) -> str:
    """The usual report, with a section on time after its opening."""
    periods = period_names(paths)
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
        paths=list(zip(map(cell_text, paths.entities.gather(listed)), grid.tolist(), strict=True)),
        moves=len(movers),
        movers=movers.sort("confidence", descending=True, maintain_order=True)
        .head(MAX_MOVES)
        .to_dicts(),
    )


def movement(paths: Paths) -> str:
    """A sentence on how many entities changed cluster."""
    periods, movers = period_names(paths), len(np.unique(paths.who[paths.moves]))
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


def _shares_chart(paths: Paths, periods: list[str], labels: list[str], colours: list[str]) -> Chart:
    shares, shown = paths.shares(), _evenly(len(periods), 2 * MAX_PERIODS)
    values = [
        {
            "period": periods[at],
            "group": cluster,
            "share": round(float(share), 4),
            "colour": colours[cluster],
            "tip": f"{labels[cluster]}\n{periods[at]}: {percent(share)}",
        }
        for at in shown
        for cluster, share in enumerate(shares[at])
    ]
    return chart(
        "shares-over-time",
        "Shares over time",
        "Of those observed in each period, so a change can also come from who was absent.",
        height=240,
        data={"values": values},
        mark="bar",
        encoding={
            "x": category(
                "period", axis={"labelAngle": 0, "labelOverlap": True, "labelSeparation": 8}
            ),
            "y": quantity("share", axis={"format": "%"}, scale={"domain": [0, 1]}),
            "color": OWN_COLOUR,
            "order": {"field": "group", "sort": "descending"},
            "tooltip": TOOLTIP,
        },
    )
