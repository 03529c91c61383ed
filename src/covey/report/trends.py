"""Each cluster's curve with a band, for `--by trend`."""

from typing import Any

import numpy as np

from covey.arrays import Floats
from covey.explain.wording import clip, cluster_word
from covey.model.outcome import Outcome
from covey.preprocessing.composition import RowTransform
from covey.report.charts.chart import MUTED, OWN_COLOUR, TOOLTIP, Chart, Spec, chart, quantity

MAX_SERIES = 4
MAX_CLUSTERS = 24
MAX_POINTS = 240
MAX_ROWS = 2_000
"""How many of a cluster's rows its curve rests on."""
_LEVELS = (0.1, 0.5, 0.9)
_PANEL_HEIGHT = 130
_HEADING = 0.2  # The share of a panel that its label takes.
_TICKS = 12


def trend_charts(outcome: Outcome, labels: list[str], colours: list[str]) -> list[Chart]:
    """A chart for each series that was compared by its trend, with a panel for each cluster."""
    trends = [shape for shape in outcome.model.preprocessor.shapes if shape.by == "trend"]
    return [
        _trend_chart(f"trend-{at}" if trends[1:] else "trend", outcome, shape, labels, colours)
        for at, shape in enumerate(trends[:MAX_SERIES], 1)
    ]


def _quantiles(outcome: Outcome, shape: RowTransform, rows: np.ndarray) -> Floats:
    """`_LEVELS` by periods, of these rows' standardised series."""
    rows = rows[:: len(rows) // MAX_ROWS + 1]
    values = shape.values(outcome.table.data[shape.columns][rows])
    known = ~np.isnan(values[0])
    if not known.any():
        return np.full((len(_LEVELS), len(values)), np.nan)
    weights = None if outcome.weights is None else outcome.weights[rows][known]
    return np.quantile(values[:, known], _LEVELS, axis=1, weights=weights, method="inverted_cdf")


def _trend_chart(
    key: str, outcome: Outcome, shape: RowTransform, labels: list[str], colours: list[str]
) -> Chart:
    periods, shown = shape.columns, min(len(labels), MAX_CLUSTERS)
    steps = np.unique(np.linspace(0, len(periods) - 1, MAX_POINTS).round().astype(int))
    members = (np.flatnonzero(outcome.labels == cluster) for cluster in range(shown))
    bands = np.array([_quantiles(outcome, shape, rows) for rows in members])[:, :, steps]
    usual = _quantiles(outcome, shape, np.flatnonzero(outcome.labels >= 0))[1, steps]
    top, span = np.nanmax(bands), np.nanmax(bands) - np.nanmin(bands) or 1.0

    def placed(values: Floats, cluster: int) -> list[float]:
        depth = _HEADING + (0.95 - _HEADING) * (top - values) / span
        return (cluster + depth).round(4).tolist()

    curves = [
        {"group": cluster, "colour": colours[cluster], "tip": labels[cluster], "x": steps.tolist()}
        | {name: placed(own, cluster) for name, own in zip(("low", "y", "high"), band, strict=True)}
        | {"usual": placed(usual, cluster)}
        for cluster, band in enumerate(bands)
        if not np.isnan(band).any()
    ]
    word = cluster_word(outcome.validation.verdict)
    caption = (
        f"Each row is drawn against its own average and spread. The line is a {word}'s median, "
        "the band holds its middle 80%, and the dashed line is the median of all rows."
    )
    caption += f" The first {shown} of {len(labels):,} are shown." * (shown < len(labels))
    span_text = f"{clip(periods[0], 40)} to {clip(periods[-1], 40)}"
    return chart(
        key,
        f"Each {word}'s curve, {span_text}",
        caption,
        height=_PANEL_HEIGHT * shown,
        layer=_layers(curves, periods, shown),
    )


def _layers(curves: list[dict[str, Any]], periods: list[str], panels: int) -> list[Spec]:
    """The panels share one pair of axes, on which the vertical counts panels from the top."""
    x = quantity("x", axis=None, scale={"domain": [0, len(periods) - 1], "nice": False})
    scale = {"domain": [0, panels], "reverse": True, "nice": False}

    def y(field: str) -> Spec:
        return quantity(field, axis=None, stack=None, scale=scale)

    def drawn(mark: Spec, **encoding: Any) -> Spec:
        return {
            "data": {"values": curves},
            "transform": [{"flatten": ["x", "low", "y", "high", "usual"]}],
            "mark": mark,
            "encoding": {"x": x, "detail": {"field": "group"}, "tooltip": TOOLTIP, **encoding},
        }

    longest = min(max(map(len, periods)), 24)
    every = -(-len(periods) // min(_TICKS, max(60 // longest, 2)))
    ticks = [{"x": at, "text": clip(periods[at], 24)} for at in range(0, len(periods), every)]
    headings = [{"y": each["group"] + _HEADING / 2, "text": each["tip"]} for each in curves]
    text = {"field": "text"}
    return [
        {
            "data": {"values": ticks},
            "mark": {"type": "rule", "color": "#e9edf1"},
            "encoding": {"x": x},
        },
        {
            "data": {"values": ticks},
            "mark": {"type": "text", "color": MUTED, "y": "height", "dy": 10},
            "encoding": {"x": x, "text": text},
        },
        drawn(
            {"type": "area", "opacity": 0.25}, y=y("low"), y2={"field": "high"}, color=OWN_COLOUR
        ),
        drawn({"type": "line", "color": MUTED, "strokeDash": [4, 3], "size": 1}, y=y("usual")),
        drawn({"type": "line", "size": 2.5}, y=y("y"), color=OWN_COLOUR),
        {
            "data": {"values": headings},
            "mark": {"type": "text", "align": "left", "x": 2, "fontWeight": "bold"},
            "encoding": {"y": y("y"), "text": text},
        },
    ]
