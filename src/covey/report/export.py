"""Export charts as PNG and SVG files, and tables as a workbook."""

import json
import os
import subprocess
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path

from covey.errors import CoveyError
from covey.io.atomic import SIGNATURES, all_or_none, write_whole
from covey.model.outcome import Outcome
from covey.report.charts.chart import Chart, Spec
from covey.report.excel_tables import write_workbook
from covey.report.figures import figures
from covey.report.heatmap import heatmap_chart, main_heatmap

__all__ = ["chart_files", "report_charts", "save_charts", "write_workbook"]

FORMATS = ("png", "svg")
_PNG_HEADER = 33  # The signature, and the chunk that must come first.
_DRAW = """
import json, sys, vl_convert
specs = json.load(sys.stdin)
json.dump([vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]) for spec in specs], sys.stdout)
"""


def report_charts(outcome: Outcome) -> list[Chart]:
    """Every chart of the report."""
    drawn = figures(outcome)
    grid = main_heatmap(outcome)
    return [*([heatmap_chart(grid, drawn.labels)] if grid.shown else []), *drawn.charts]


def chart_files(charts: Iterable[Chart], folder: str | Path, formats: Iterable[str]) -> list[Path]:
    """The path of each chart in each format. An unknown format is refused."""
    formats = list(formats)
    if unknown := [name for name in formats if name not in FORMATS]:
        raise CoveyError(f"Charts cannot be saved as {unknown[0]!r}. Choose png or svg.")
    return [Path(folder).expanduser() / f"{c.key}.{name}" for c in charts for name in formats]


def save_charts(charts: Iterable[Chart], folder: str | Path, formats: Iterable[str]) -> list[Path]:
    """Write each chart to a file named by its key. None is replaced until all are ready."""
    import vl_convert

    charts, formats, files = list(charts), list(formats), []
    if not chart_files(charts, folder, formats):
        return []
    drawings = draw_svgs([chart.spec | {"title": chart.title} for chart in charts])
    with all_or_none():
        for chart, svg in zip(charts, drawings, strict=True):
            own = chart_files([chart], folder, formats)
            for file in own:
                content = (
                    _signed_svg(svg)
                    if file.suffix == ".svg"
                    else _signed_png(vl_convert.svg_to_png(svg, scale=2))
                )
                write_whole(file, content)
            files += own
    return files


def draw_svgs(specs: list[Spec]) -> list[str]:
    """Draw in a child process, because V8 aborts the one it is in if it cannot reserve 64 GB."""
    done = subprocess.run(
        [sys.executable, "-P", "-c", _DRAW],
        input=json.dumps(specs).encode(),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
    )
    if done.returncode == 0:
        return json.loads(done.stdout)
    if done.returncode == 1:  # Python's status for an exception.
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    else:
        cause = "the renderer crashed, as it does when `ulimit -v` allows under 70 GB"
    raise CoveyError(
        f"Cannot save the charts as pictures: {cause}. "
        "Leave png and svg out of --export, and use the Save buttons in the report."
    )


def _signed_svg(svg: str) -> bytes:
    return svg.replace("<svg ", f"<svg {SIGNATURES['.svg'].decode()} ", 1).encode()


def _signed_png(png: bytes) -> bytes:
    chunk = SIGNATURES[".png"]
    framed = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    return png[:_PNG_HEADER] + framed + png[_PNG_HEADER:]
