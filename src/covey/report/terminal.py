"""The compact summary that the command line prints."""

from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from covey.advice import split_caveats
from covey.explain.short_names import shorten_long
from covey.explain.wording import clip, cluster_word, listing, percent, printable
from covey.report.summary import share_heading

MAX_CLUSTERS = 20
MAX_CAVEATS = 3
MAX_DECISIONS = 6
VERDICT_STYLES = {"distinct": "bold green", "overlapping": "bold cyan", "continuum": "bold yellow"}


def print_summary(summary: dict[str, Any], console: Console | None = None) -> None:
    """Print what `covey.report.summary.summary` returned."""
    console = console or Console()

    def say(text: str, style: str = "") -> None:
        console.print(_plain(text, style), soft_wrap=True)

    word, clusters = cluster_word(summary["verdict"]), summary["clusters"]
    on_shape, caveats = split_caveats(summary["caveats"])
    for advice in on_shape:
        say(advice, "bold yellow")
        console.line()
    say(summary["headline"], VERDICT_STYLES[summary["verdict"]])
    if summary["k_note"]:
        say(summary["k_note"])
    say(f"Verdict: {summary['verdict']}. {summary['verdict_reason']}")
    console.line()
    console.print(_cluster_table(clusters[:MAX_CLUSTERS], word, share_heading(summary)))
    if len(clusters) > MAX_CLUSTERS:
        say(f"and {len(clusters) - MAX_CLUSTERS} more, listed in the report and by --json", "dim")
    for theme in summary["themes"][:MAX_CLUSTERS]:
        say(f"Theme: {theme['name']} ({word}s {listing(list(map(str, theme['clusters'])), 12)})")
    strongest = list(dict.fromkeys([*summary["column_strengths"], *summary["columns_used"]]))
    console.line()
    source = "the table's distances" if summary["precomputed"] else _some(strongest)
    say(f"Formed by: {source} ({summary['algorithm']})")
    if summary["weight_column"]:
        say(f"Weighted by: {clip(summary['weight_column'])}")
    if summary["name_column"]:
        say(f"The report names rows by: {clip(summary['name_column'])} (--id none for no names)")
    else:
        say("The report gives rows by number, with no names.", "dim")
    if summary["columns_set_aside"]:
        say(f"Columns set aside: {_some(list(summary['columns_set_aside']))}", "dim")
    if left := summary["rows"] - summary["rows_clustered"]:
        say(f"Rows set aside: {left:,} of {summary['rows']:,}", "dim")
    for each in summary["decisions"][:MAX_DECISIONS]:
        say(f"Decided: {each['decision']} To undo: {clip(each['undo'], 200)}", "cyan")
    if more := summary["decisions"][MAX_DECISIONS:]:
        say(f"The report lists {len(more)} more.", "cyan")
    for caveat in caveats[:MAX_CAVEATS]:
        say(f"Caveat: {caveat}", "yellow")
    if len(caveats) > MAX_CAVEATS:
        say(f"The report has {len(caveats) - MAX_CAVEATS} more.", "yellow")


def _cluster_table(clusters: list[dict[str, Any]], word: str, share: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column(word.capitalize(), justify="right")
    table.add_column("Name", overflow="fold")
    values = [f"Share of {column}" for column in clusters[0]["value_shares"]]
    for heading in ["Rows", share, *values, "Stability"]:
        table.add_column(_plain(heading), justify="right", overflow="fold")
    for cluster in clusters:
        shares = map(percent, [cluster["share"], *cluster["value_shares"].values()])
        stability = "" if cluster["stability"] is None else f"{cluster['stability']:.2f}"
        name = _plain(cluster["name"], "bold")
        table.add_row(str(cluster["id"]), name, f"{cluster['size']:,}", *shares, stability)
    return table


def _some(columns: list[str]) -> str:
    return listing([clip(name) for name in shorten_long(columns, columns)], 5)


def _plain(text: str, style: str = "") -> Text:
    """Users' text for Rich, with no markup or control character taking effect."""
    return Text(printable(text), style)
