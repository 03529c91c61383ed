"""What the commands print."""

from typing import Any

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from covey.advice import split_caveats
from covey.explain.wording import percent, printable, score
from covey.report.terminal import print_summary

_STYLES = {"cluster": "green", "describe": "cyan", "ignore": "dim"}
_ROWS_SHOWN = 20
_OVERRIDES = (
    "To change a use: --use, --describe, --ignore, --id, --weight. "
    "To change a role: --quantity, --ordered, --category, --as-number, --as-text."
)


def print_result(summary: dict[str, Any]) -> None:
    """Print the summary of `cluster` or `revise`, then any edits and other solutions."""
    console = Console()
    print_summary(summary, console)
    for edit in summary["edits"]:
        console.print(_text(f"Edited: {edit}", "cyan"), soft_wrap=True)
    if short := summary.get("shortening"):
        each = ", ".join(f"{at}: {percent(share)}" for at, share in enumerate(short["by_cluster"]))
        console.print(_text(f"Columns kept: {', '.join(short['columns'])}"), soft_wrap=True)
        console.print(_text(f"Accuracy by group: {each}"), soft_wrap=True)
    if solutions := summary.get("solutions"):
        headings = ("Groups", "Verdict", "Silhouette", "Least stability", "Smallest")
        table = Table(*headings, box=None, pad_edge=False, header_style="dim")
        for one in solutions:
            stability = min(each["stability"] or 0.0 for each in one["clusters"])
            smallest = percent(min(each["share"] for each in one["clusters"]))
            scores = score(one["silhouette"]), score(stability)
            table.add_row(str(one["k"]), one["verdict"], *scores, smallest)
        console.line()
        console.print(table)
        console.print(_text("The report compares these. --solution takes another.", "dim"))


def print_inspection(inspection: dict[str, Any]) -> None:
    """Print the result of `covey.table.inspection.inspection`."""
    console = Console()
    columns = inspection["columns"]
    used = sum(column["use"] == "cluster" for column in columns)
    on_shape, caveats = split_caveats(inspection["caveats"])
    for advice in on_shape:
        console.print(_text(advice, "bold yellow"), soft_wrap=True, end="\n\n")
    console.print(_text(inspection["source"], "bold"))
    console.print(
        _text(
            f"{inspection['rows']:,} rows x {len(columns):,} columns; "
            f"{inspection['rows_clustered']:,} x {used:,} would be clustered."
        )
    )
    console.print(_column_table(columns, with_examples=console.width >= 110))
    _print_list(console, "Rows set aside", _row_lines(inspection["rows_set_aside"]))
    decided = [f"{each['decision']} To undo: {each['undo']}" for each in inspection["decisions"]]
    _print_list(console, "Decided", decided, "cyan")
    _print_list(console, "How it was read", inspection["notes"])
    _print_list(console, "Check", caveats, "yellow")
    console.print(_text(_OVERRIDES, "dim"))


def _text(text: str, style: str = "") -> Text:
    """Text in which neither Rich's markup nor a terminal's control codes take effect."""
    return Text(printable(text), style, overflow="fold")


def _column_table(columns: list[dict[str, Any]], with_examples: bool) -> Table:
    headings = ["Column", "Role", "Use", "Missing", "Why", *["Examples"] * with_examples]
    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False)
    table.columns[3].justify = "right"
    for column, width in zip(table.columns[1:4], (10, 8, 7), strict=True):
        column.min_width = width
    for described in columns:
        name = _text(described["name"])
        if described["title"]:
            name.append("\n").append(_text(described["title"], "dim"))
        cells = [
            name,
            _text(described["role"]),
            _text(described["use"], _STYLES[described["use"]]),
            _text(f"{described['missing']:,}" if described["missing"] else ""),
            _text(described["reason"]),
            _text(", ".join(example[:24] for example in described["examples"]), "dim"),
        ]
        table.add_row(*cells[: len(headings)])
    return table


def _row_lines(rows: list[dict[str, Any]]) -> list[str]:
    lines = [
        f"Row {row['row']}" + (f" ({row['name']})" if row["name"] else "") + f" {row['reason']}."
        for row in rows[:_ROWS_SHOWN]
    ]
    more = len(rows) - len(lines)
    return [*lines, f"And {more:,} more; --json lists all."] if more else lines


def _print_list(console: Console, heading: str, lines: list[str], style: str = "") -> None:
    if lines:
        console.print(_text(heading, f"bold {style}"))
        for line in lines:
            console.print(Padding(_text(line), (0, 2), expand=False))
        console.print()


def print_prediction(summary: dict[str, Any]) -> None:
    """Print the clusters' shares, now and when fitted, then drift, outliers and caveats."""
    table = Table("#", "Name", box=None, pad_edge=False)
    for heading in ("Rows", "Share", "When fitted"):
        table.add_column(heading, justify="right")
    for cluster in summary["clusters"]:
        shares = f"{cluster['share']:.0%}", f"{cluster['fitted_share']:.0%}"
        table.add_row(str(cluster["id"]), Text(cluster["name"]), f"{cluster['size']:,}", *shares)
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    if summary["drifted"]:
        console.print(f"The shares have drifted (stability index {summary['drift']:.2f}).")
    if summary["outliers"]:
        console.print(f"Unlike the rows fitted on: {summary['outliers']:,} of {summary['rows']:,}.")
    if summary["rows_set_aside"]:
        console.print(f"Set aside, with no group: {summary['rows_set_aside']:,}.")
    for caveat in summary["caveats"]:
        console.print(caveat)
