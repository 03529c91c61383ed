"""The charts of one clustering run."""

from dataclasses import dataclass, replace

import numpy as np

from covey.explain.clustered_rows import split_by_cluster
from covey.explain.short_names import shorten_long
from covey.explain.wording import cluster_word, in_terms_of, numbered_names, percent, score
from covey.model.outcome import Outcome
from covey.report.charts.basic import Bar, bar_chart, curve_chart, silhouette_chart
from covey.report.charts.chart import Chart, cluster_colours
from covey.report.charts.flow import Partition, flow_chart, in_order
from covey.report.dendrogram import dendrogram_chart
from covey.report.maps import is_all_on_a_map, map_charts
from covey.report.projection import project_rows, rows_chart
from covey.report.revisions import accuracy_chart, solutions_chart
from covey.report.story import UNSTABLE_BELOW
from covey.report.trends import trend_charts
from covey.selection.base import Curve

MAX_BARS = 60
MAX_COLUMNS = 12
MAX_PARTITIONS = 6


@dataclass(frozen=True)
class Figures:
    """A run's charts, and the label and colour that they give each cluster."""

    labels: list[str]
    colours: list[str]
    charts: list[Chart]


def figures(outcome: Outcome) -> Figures:
    """Every chart for which the run has something to show."""
    explanation, evidence = outcome.explanation, outcome.evidence
    layout = project_rows(outcome)
    labels = numbered_names(explanation.names)
    colours = outcome.model.provenance.colours or cluster_colours(layout.centres)
    clusters = split_by_cluster(outcome.labels[evidence.rows], len(labels))
    silhouettes = [evidence.silhouettes[rows] for rows in clusters]
    charts = [
        _sizes(outcome, labels, colours),
        _strengths(outcome),
        *trend_charts(outcome, labels, colours),
        *map_charts(outcome, layout, labels, colours),
        None if is_all_on_a_map(outcome) else rows_chart(outcome, layout, labels, colours),
        *(
            _curve(outcome, f"curve-{at}", curve)
            for at, curve in enumerate(outcome.search_result.curves, 1)
        ),
        silhouette_chart(silhouettes, explanation.shares, labels, colours, evidence.silhouette),
        _stability(outcome, labels, colours),
        solutions_chart(outcome) or _splits(outcome, labels, colours),
        accuracy_chart(outcome, labels, colours),
        dendrogram_chart(outcome, labels, colours),
    ]
    return Figures(labels, colours, [chart for chart in charts if chart is not None])


def _sizes(outcome: Outcome, labels: list[str], colours: list[str]) -> Chart:
    explanation = outcome.explanation
    bars = [
        Bar(label, float(share), f"{percent(share)} ({size:,})", colour)
        for label, share, size, colour in zip(
            labels, explanation.shares, explanation.sizes, colours, strict=True
        )
    ]
    whole = "the rows" if outcome.weights is None else "the total weight"
    caption = f"Share of {whole}, with the number of rows." + _first_only(len(bars), MAX_BARS)
    return bar_chart("sizes", "Sizes", caption, bars[:MAX_BARS])


def _strengths(outcome: Outcome) -> Chart | None:
    strengths, word = outcome.explanation.strengths, cluster_word(outcome.validation.verdict)
    if not strengths:
        return None
    labels = shorten_long(list(strengths), list(strengths))
    bars = [
        Bar(label, part, percent(part))
        for label, part in zip(labels, strengths.values(), strict=True)
    ]
    caption = f"The share of a column's variation that lies between the {word}s."
    caption += _first_only(len(bars), MAX_COLUMNS)
    return bar_chart("columns", "Each column's part", caption, bars[:MAX_COLUMNS], full=1)


def _curve(outcome: Outcome, key: str, curve: Curve) -> Chart:
    title, x_label, y_label = (
        in_terms_of(outcome.validation.verdict, text)
        for text in (curve.title, curve.x_label, curve.y_label)
    )
    return curve_chart(key, replace(curve, title=title, x_label=x_label, y_label=y_label))


def _stability(outcome: Outcome, labels: list[str], colours: list[str]) -> Chart:
    word, stability = cluster_word(outcome.validation.verdict), outcome.validation.stability
    bars = [
        Bar(label, float(np.nan_to_num(overlap)), score(overlap), colour)
        for label, overlap, colour in zip(labels, stability, colours, strict=True)
    ]
    caption = (
        f"How fully each {word} comes back when the rows are resampled (mean Jaccard overlap). "
        f"From 0.85 it is firm; under {UNSTABLE_BELOW}, do not rely on it."
    )
    caption += _first_only(len(bars), MAX_BARS)
    return bar_chart("stability", "Stability", caption, bars[:MAX_BARS], full=1)


def _splits(outcome: Outcome, labels: list[str], colours: list[str]) -> Chart | None:
    k, word = len(labels), cluster_word(outcome.validation.verdict)
    chosen = outcome.model.numbers[outcome.search_result.labels]
    by_k = {each.k: each.labels for each in outcome.search_result.partitions_by_k} | {k: chosen}
    if len(by_k) < 2:
        return None
    counts = sorted(sorted(by_k, key=lambda count: abs(count - k))[:MAX_PARTITIONS])
    partitions, positions = [], chosen.astype(float)
    for count in counts:
        stacked = in_order(by_k[count], positions)
        title = f"{count} (chosen)" if count == k else str(count)
        partitions.append(Partition(title, stacked, chosen, numbered=count == k))
        positions = stacked + positions / (positions.max() + 1)
    caption = (
        f"The rows searched, cut into fewer and into more {word}s, in the colours of the chosen "
        "ones. Bands that split cleanly are nested; bands that cross and mix are not settled."
    )
    return flow_chart(
        "splits",
        f"How the {word}s split as their number grows",
        caption,
        partitions,
        labels,
        colours,
    )


def _first_only(count: int, most: int) -> str:
    return f" The first {most} of {count:,} are shown." if count > most else ""
