"""The report's scatter plot: a sample of rows projected to two dimensions, with axis titles."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.pca import principal_components
from covey.arrays import Floats, Ints
from covey.explain.clustered_rows import split_by_cluster
from covey.explain.measures import read_column
from covey.explain.short_names import short_labels
from covey.explain.wording import clip, cluster_word, percent
from covey.model.outcome import Outcome
from covey.report.cards import cell_texts, row_titles
from covey.report.charts.chart import Chart
from covey.report.charts.scatter import Plane, scatter_chart

MAX_POINTS = 2500
MIN_POINTS = 500
MAX_CELLS = 250_000
MAX_LABELLED = 60
HOVER_COLUMNS = 3
CLEAR_CORRELATION = 0.5
CROWDED = 12
"""The ratio of range to interquartile range past which a column is not plotted as it is."""


@dataclass(frozen=True)
class Layout(Plane):
    """The sampled rows of the scatter plot, with its caption."""

    rows: Ints
    """Positions in the table."""
    caption: str


def project_rows(outcome: Outcome) -> Layout:
    """Project a sample of rows on two principal components, or plot two columns as they are."""
    evidence, k = outcome.evidence, len(outcome.explanation.names)
    some = _choose_rows(outcome.labels[evidence.rows], k, evidence.points.shape[1])
    rows = evidence.rows[some]
    profiles = outcome.explanation.profiles
    leading = sorted(profiles, key=lambda profile: -profile.explained)[:40]
    values = {
        measure: read_column(outcome.table.data[measure.column].gather(rows), [measure])[0]
        for measure in (profile.measure for profile in leading)
    }
    own_units = _is_plane(outcome, np.array(list(values.values())))
    if own_units:
        measures = [profile.measure for profile in profiles]
        points = np.column_stack([values[measure] for measure in measures])
        axes = [clip(measure.column, 50) for measure in measures]
        caption = "The plot shows both columns in their own units."
    else:
        points, shares = _project(evidence.points[some])
        labels = short_labels(list(dict.fromkeys(p.measure.column for p in profiles)))
        by_label = {
            " ".join([labels[m.column], m.level or ""]).strip(): v for m, v in values.items()
        }
        axes = [_axis_title(at, shares[at], points[:, at], by_label) for at in range(2)]
        caption = _what_it_shows(float(shares.sum()), cluster_word(outcome.validation.verdict))
    if len(rows) < (total := outcome.explanation.sizes.sum()):
        caption += f" It draws a sample of {len(rows):,} of the {total:,} rows."
    clusters = split_by_cluster(outcome.labels[rows], k)
    centres = [np.median(points[each] if len(each) else points, axis=0) for each in clusters]
    return Layout(points, outcome.labels[rows], np.array(centres), axes, own_units, rows, caption)


def rows_chart(outcome: Outcome, layout: Layout, labels: list[str], colours: list[str]) -> Chart:
    """The plot, on which hovering shows a row's name and its values in the strongest columns."""
    titles = row_titles(outcome, layout.rows)
    columns = list(outcome.explanation.strengths)[:HOVER_COLUMNS]
    short = short_labels(columns)
    lines = [
        [f"{clip(short[column], 30)}: {text}" for text in cell_texts(outcome, column, layout.rows)]
        for column in columns
    ]
    flags = [" (outlier)" if far else "" for far in outcome.outlier[layout.rows]]
    headings = [title + flag for title, flag in zip(titles, flags, strict=True)]
    printed = outcome.explanation.members[0].names and len(titles) <= MAX_LABELLED
    return scatter_chart(
        "Rows that are alike lie close together",
        layout.caption,
        layout,
        tips=["\n".join(each) for each in zip(headings, *lines, strict=True)],
        texts=[clip(title, 16) for title in titles] if printed else [],
        labels=labels,
        colours=colours,
    )


def _choose_rows(labels: Ints, k: int, width: int) -> Ints:
    """A systematic sample of each cluster, with a minimum size so that small ones show."""
    fraction = np.clip(MAX_CELLS // width, MIN_POINTS, MAX_POINTS) / len(labels)
    least = min(20, MIN_POINTS // k + 1)
    picks = []
    for rows in split_by_cluster(labels, k):
        count = min(len(rows), max(round(len(rows) * fraction), least))
        picks.append(rows[np.linspace(0, len(rows) - 1, count).astype(int)])
    return np.sort(np.concatenate(picks))


def _is_plane(outcome: Outcome, values: Floats) -> bool:
    profiles = outcome.explanation.profiles
    if len(outcome.columns) != 2 or [p.measure.kind for p in profiles] != ["quantity"] * 2:
        return False
    low, lower, upper, high = np.quantile(values, [0, 0.25, 0.75, 1], axis=1)
    return bool((high - low <= CROWDED * (upper - lower)).all())  # False too with a blank.


def _project(points: Floats) -> tuple[Floats, Floats]:
    """The rows in two components, and each one's share of the variance."""
    points = points / (np.abs(points).max() or 1.0)
    projection, variances = principal_components(points, count=2)
    plane, shares = projection.apply(points), variances[:2] / (variances.sum() or 1.0)
    if plane.shape[1] == 1:
        spread = np.random.default_rng(0).random(len(plane))
        return np.column_stack([plane, spread]), np.append(shares, 0.0)
    return plane, shares


def _axis_title(axis: int, share: float, coordinates: Floats, by_label: dict[str, Floats]) -> str:
    """The component's title, with the column most correlated with it, if any clearly is."""
    if share == 0:
        return "No meaning: spreads the rows out"
    title, closest = f"Component {axis + 1} ({percent(share)})", CLEAR_CORRELATION
    meaning = ""
    for label, values in by_label.items():
        known = ~np.isnan(values)
        if known.sum() < 3:
            continue
        with np.errstate(all="ignore"):
            correlation = np.corrcoef(coordinates[known], values[known])[0, 1]
        if abs(correlation) > closest:
            closest = abs(correlation)
            meaning = f": {'more' if correlation > 0 else 'less'} {clip(label, 28)} →"
    return title + meaning


def _what_it_shows(share: float, word: str) -> str:
    shown = f"{percent(share)} of the variation in the columns that formed the {word}s."
    rest = f" The {word}s were judged on all of it, so rows that touch here may still lie apart."
    return f"The plot shows {shown}{rest if share < 0.9 else ''}"
