"""One chart of the report, as a notebook shows it."""

import difflib
from dataclasses import dataclass
from functools import cached_property
from html import escape

from covey.errors import CoveyError
from covey.report.charts.chart import Chart
from covey.report.export import draw_svgs


@dataclass(frozen=True, repr=False)
class Plot(Chart):
    """A chart that draws itself as SVG, which needs no script and no network."""

    @cached_property
    def svg(self) -> str:
        """The picture, with its title."""
        return draw_svgs([self.spec | {"title": self.title}])[0]

    def __repr__(self) -> str:
        return f"Plot({self.key!r}: {self.title})"

    def _repr_svg_(self) -> str:
        return self.svg

    def _repr_html_(self) -> str:
        return f"<figure>{self.svg}<figcaption>{escape(self.caption)}</figcaption></figure>"


def plot_named(charts: list[Chart], name: str) -> Plot:
    """The chart with this key, in the singular or the plural. "curve" is the first curve."""
    by_key = {chart.key: chart for chart in charts}
    for key in (name, f"{name}s", f"{name}-1"):
        if key in by_key:
            return Plot(**vars(by_key[key]))
    near = difflib.get_close_matches(str(name), list(by_key), n=1)
    hint = f" Did you mean {near[0]}?" if near else ""
    raise CoveyError(f"This report has no chart {name!r}.{hint} Choose from {', '.join(by_key)}.")
