"""Charts as pictures, and tables as a workbook."""

from collections.abc import Iterable
from pathlib import Path

from covey.errors import CoveyError
from covey.model.outcome import Outcome
from covey.report.charts.chart import Chart
from covey.report.figures import figures
from covey.report.heatmap import heatmap, heatmap_chart
from covey.report.workbook import write_workbook
from covey.table.atomic import atomic_path

__all__ = ["export_charts", "save_charts", "write_workbook"]

FORMATS = ("png", "svg")


def export_charts(outcome: Outcome, folder: str | Path, formats: Iterable[str]) -> list[Path]:
    """Write every chart of the report into `folder`, in each format. Returns the files."""
    drawn = figures(outcome)
    grid = heatmap(outcome.explanation.profiles, len(drawn.labels))
    profiles = [heatmap_chart(grid, drawn.labels)] if grid.shown else []
    return save_charts([*profiles, *drawn.charts], folder, formats)


def save_charts(charts: Iterable[Chart], folder: str | Path, formats: Iterable[str]) -> list[Path]:
    """Write any charts, each under its key. Returns the files."""
    import vl_convert

    formats = list(formats)
    if unknown := [name for name in formats if name not in FORMATS]:
        raise CoveyError(f"Charts cannot be saved as {unknown[0]!r}. Choose png or svg.")
    files = []
    for chart in charts if formats else ():
        svg = vl_convert.vegalite_to_svg(chart.spec | {"title": chart.title}, allowed_base_urls=[])
        for name in formats:
            files.append(Path(folder) / f"{chart.key}.{name}")
            content = svg.encode() if name == "svg" else vl_convert.svg_to_png(svg, scale=2)
            with atomic_path(files[-1]) as temporary:
                temporary.write_bytes(content)
    return files
