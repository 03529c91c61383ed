"""Charts as pictures, and tables as a workbook."""

import zlib
from collections.abc import Iterable
from pathlib import Path

from covey.errors import CoveyError
from covey.model.outcome import Outcome
from covey.report.charts.chart import Chart
from covey.report.figures import figures
from covey.report.heatmap import heatmap, heatmap_chart
from covey.report.workbook import write_workbook
from covey.table.atomic import SIGNATURES, all_or_none, write_whole

__all__ = ["chart_files", "report_charts", "save_charts", "write_workbook"]

FORMATS = ("png", "svg")
_PNG_HEADER = 33  # The signature, and the chunk that must come first.


def report_charts(outcome: Outcome) -> list[Chart]:
    """Every chart of the report."""
    drawn = figures(outcome)
    grid = heatmap(outcome.explanation.profiles, len(drawn.labels))
    return [*([heatmap_chart(grid, drawn.labels)] if grid.shown else []), *drawn.charts]


def chart_files(charts: Iterable[Chart], folder: str | Path, formats: Iterable[str]) -> list[Path]:
    """Where each chart goes, in each format."""
    formats = list(formats)
    if unknown := [name for name in formats if name not in FORMATS]:
        raise CoveyError(f"Charts cannot be saved as {unknown[0]!r}. Choose png or svg.")
    return [Path(folder).expanduser() / f"{c.key}.{name}" for c in charts for name in formats]


def save_charts(charts: Iterable[Chart], folder: str | Path, formats: Iterable[str]) -> list[Path]:
    """Write any charts, each under its key. None is replaced until all are ready."""
    import vl_convert

    formats, files = list(formats), []
    with all_or_none():
        for chart in charts if formats else ():
            own = chart_files([chart], folder, formats)
            svg = vl_convert.vegalite_to_svg(
                chart.spec | {"title": chart.title}, allowed_base_urls=[]
            )
            for file in own:
                content = (
                    _signed_svg(svg)
                    if file.suffix == ".svg"
                    else _signed_png(vl_convert.svg_to_png(svg, scale=2))
                )
                write_whole(file, content)
            files += own
    return files


def _signed_svg(svg: str) -> bytes:
    return svg.replace("<svg ", f"<svg {SIGNATURES['.svg'].decode()} ", 1).encode()


def _signed_png(png: bytes) -> bytes:
    chunk = SIGNATURES[".png"]
    framed = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    return png[:_PNG_HEADER] + framed + png[_PNG_HEADER:]
