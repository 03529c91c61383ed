"""Methods side by side, in the terminal and as a page. Both take `Comparison.summary()`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from covey.explain.wording import number, percent, printable, score
from covey.report.charts.basic import Bar, bar_chart
from covey.report.charts.chart import ACCENT, Chart
from covey.table.messages import counted

PAGE = "comparison.html"

_PEER_COLOUR = "#8c96a3"
_BAR_WIDTH = 30
_TITLES = {
    "sklearn-minibatch": "sklearn MiniBatchKMeans",
    "sklearn-dbscan": "sklearn DBSCAN",
    "sklearn-dbscan-tuned": "sklearn DBSCAN, tuned",
}


class Column(NamedTuple):
    """A column of the comparison table: one metric of each method."""

    key: str
    heading: str
    short: str
    show: Callable[[Any], str]
    best: Callable[..., Any] | None = None
    """Picks the best value, if there is such a thing. These columns get a chart."""


_COLUMNS = (
    Column("k", "Groups", "k", str),
    Column("adjusted_rand", "Adjusted Rand", "ARI", score, max),
    Column("accuracy", "Matched accuracy", "Acc", percent, max),
    Column("silhouette", "Silhouette", "Silh", score, max),
    Column("davies_bouldin", "Davies-Bouldin", "DB", score, min),
    Column("calinski_harabasz", "Calinski-Harabasz", "CH", number, max),
    Column("largest_share", "Largest group", "Largest", percent),
    Column("singletons", "Singletons", "Single", str),
    Column("noise_share", "Noise", "Noise", percent),
    Column("seconds", "Seconds", "Time s", "{:.3f}".format, min),
    Column("peak_megabytes", "Peak memory (MB)", "MB", "{:,.1f}".format, min),
)


def render_comparison(summary: dict[str, Any]) -> str:
    """The comparison as an HTML page."""
    from covey.report.html import render

    columns = _columns(summary)
    return render(
        PAGE,
        [_chart(summary, column) for column in columns if column.best],
        summary=summary,
        scope=_scope(summary),
        headings=[column.heading for column in columns],
        lines=[
            (_title(entry), entry["problem"], [_cell(summary, entry, each) for each in columns])
            for entry in summary["methods"]
        ],
    )


def print_comparison(summary: dict[str, Any]) -> None:
    """Print the table, and bars of the ARI or else the silhouette. Lines are never wrapped."""
    columns, entries = _columns(summary), summary["methods"]
    lines = [["Method", *(column.short for column in columns)]]
    lines += [[_title(one), *(_cell(summary, one, c)[0] for c in columns)] for one in entries]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    print(_scope(summary), end="\n\n")
    for name, *cells in lines:
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    if main := next((c for c in columns if c.key in ("adjusted_rand", "silhouette")), None):
        print(f"\n{main.heading}")
        for entry in entries:
            if (value := entry[main.key]) is not None:
                bar = "#" * round(_BAR_WIDTH * value)
                print(_title(entry).ljust(widths[0]), f"{score(value):>6}", bar)
    problems = [f"{_title(e)}: no valid groups. {e['problem']}" for e in entries if e["problem"]]
    for remark in ["", *problems, *summary["notes"]]:
        print(printable(remark))


def _scope(summary: dict[str, Any]) -> str:
    rows, columns = counted(summary["rows"], "row"), counted(len(summary["columns"]), "column")
    return f"Every method is scored on the same {rows}, in the z-scores of {columns}."


def _title(entry: dict[str, Any]) -> str:
    return _TITLES.get(entry["method"], entry["method"])


def _values(summary: dict[str, Any], column: Column) -> list[Any]:
    """A column's values, for the methods that found valid clusters."""
    valid = (entry[column.key] for entry in summary["methods"] if not entry["problem"])
    return [value for value in valid if value is not None]


def _columns(summary: dict[str, Any]) -> list[Column]:
    return [column for column in _COLUMNS if not column.best or _values(summary, column)]


def _cell(summary: dict[str, Any], entry: dict[str, Any], column: Column) -> tuple[str, bool]:
    """A cell's text, and whether it is the best of its column."""
    if entry[column.key] is None:
        return "-", False
    text = column.show(entry[column.key])
    if entry["problem"] or not column.best:
        return text, False
    return text, text == column.show(column.best(_values(summary, column)))


def _chart(summary: dict[str, Any], column: Column) -> Chart:
    bars = [
        Bar(_title(entry), 0.0, "no valid groups")
        if entry["problem"]
        else Bar(
            _title(entry),
            max(entry[column.key], 0.0),
            column.show(entry[column.key]),
            _PEER_COLOUR if entry["method"] in _TITLES else ACCENT,
        )
        for entry in summary["methods"]
    ]
    caption = f"{'Higher' if column.best is max else 'Lower'} is better."
    return bar_chart(column.key, column.heading, caption, bars)
