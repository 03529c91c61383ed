"""What `covey predict` prints."""

from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text


def show(summary: dict[str, Any]) -> None:
    """Print the groups' shares, now and when fitted, and what stands out."""
    table = Table("#", "Name", box=None, pad_edge=False)
    for heading in ("Rows", "Share", "When fitted"):
        table.add_column(heading, justify="right")
    for group in summary["clusters"]:
        shares = f"{group['share']:.0%}", f"{group['fitted_share']:.0%}"
        table.add_row(str(group["id"]), Text(group["name"]), f"{group['size']:,}", *shares)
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
