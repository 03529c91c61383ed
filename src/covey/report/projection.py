"""Where the rows go on the map, and what the reader must know to read it."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.pca import principal_components
from covey.arrays import Floats, Ints
from covey.explain.grouped import split_by_group
from covey.explain.measures import read_column
from covey.explain.short_names import short_labels
from covey.explain.wording import clip, group_word, percent
from covey.model.outcome import Outcome
from covey.report.cards import cell_texts, row_titles
from covey.report.charts.chart import Chart
from covey.report.charts.scatter import Plane, scatter_chart

MOST_POINTS = 2500
FEWEST_POINTS = 500
MOST_CELLS = 250_000
MOST_LABELLED = 60
HOVER_COLUMNS = 3
CLEAR_CORRELATION = 0.5
CROWDED = 12
"""A column whose range is this many times that of its middle half would plot as one smudge."""


@dataclass(frozen=True)
class Layout(Plane):
    """Some rows of the table in a plane."""

    rows: Ints
    """Positions in the table."""
    caption: str


def lay_out(outcome: Outcome) -> Layout:
    """Two plain columns as they are, and anything else in its first two principal components."""
    evidence, k = outcome.evidence, len(outcome.explanation.names)
    some = _choose_rows(outcome.labels[evidence.rows], k, evidence.points.shape[1])
    rows = evidence.rows[some]
    leading = sorted(outcome.explanation.profiles, key=lambda profile: -profile.explained)[:40]
    values = {
        measure: read_column(outcome.table.data[measure.column].gather(rows), [measure])[0]
        for measure in (profile.measure for profile in leading)
    }
    own_units = _is_plane(outcome, np.array(list(values.values())))
    if own_units:
        measures = [profile.measure for profile in outcome.explanation.profiles]
        points = np.column_stack([values[measure] for measure in measures])
        axes = [clip(measure.column, 50) for measure in measures]
        caption = "The map shows both columns in their own units."
    else:
        points, shares = _project(evidence.points[some])
        labels = short_labels(
            list(dict.fromkeys(p.measure.column for p in outcome.explanation.profiles))
        )
        readings = {
            " ".join([labels[m.column], m.level or ""]).strip(): v for m, v in values.items()
        }
        axes = [_axis_title(at, shares[at], points[:, at], readings) for at in range(2)]
        caption = _what_it_shows(float(shares.sum()), group_word(outcome.validation.verdict))
    if len(rows) < (clustered := outcome.explanation.sizes.sum()):
        caption += f" It draws a sample of {len(rows):,} of the {clustered:,} rows."
    groups = split_by_group(outcome.labels[rows], k)
    centres = [np.median(points[each] if len(each) else points, axis=0) for each in groups]
    return Layout(points, outcome.labels[rows], np.array(centres), axes, own_units, rows, caption)


def map_chart(outcome: Outcome, layout: Layout, labels: list[str], colours: list[str]) -> Chart:
    """The map, on which hovering shows a row's name and its values in the strongest columns."""
    titles = row_titles(outcome, layout.rows)
    columns = list(outcome.explanation.strengths)[:HOVER_COLUMNS]
    short = short_labels(columns)
    lines = [
        [f"{clip(short[column], 30)}: {text}" for text in cell_texts(outcome, column, layout.rows)]
        for column in columns
    ]
    flags = [" (outlier)" if far else "" for far in outcome.outlier[layout.rows]]
    headings = [title + flag for title, flag in zip(titles, flags, strict=True)]
    printed = outcome.explanation.members[0].names and len(titles) <= MOST_LABELLED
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
    """An even sample of each group, in which a small group keeps enough rows to be seen."""
    fraction = np.clip(MOST_CELLS // width, FEWEST_POINTS, MOST_POINTS) / len(labels)
    least = min(20, FEWEST_POINTS // k + 1)
    picks = []
    for rows in split_by_group(labels, k):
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


def _axis_title(axis: int, share: float, places: Floats, readings: dict[str, Floats]) -> str:
    """The component, and the column that follows it most closely, if one does."""
    if share == 0:
        return "No meaning: spreads the rows out"
    title, closest = f"Component {axis + 1} ({percent(share)})", CLEAR_CORRELATION
    meaning = ""
    for label, values in readings.items():
        known = ~np.isnan(values)
        if known.sum() < 3:
            continue
        with np.errstate(all="ignore"):
            correlation = np.corrcoef(places[known], values[known])[0, 1]
        if abs(correlation) > closest:
            closest = abs(correlation)
            meaning = f": {'more' if correlation > 0 else 'less'} {clip(label, 28)} →"
    return title + meaning


def _what_it_shows(share: float, word: str) -> str:
    text = (
        f"The map shows {percent(share)} of the variation in the columns that formed the {word}s."
    )
    if share < 0.9:
        text += (
            f" The {word}s were judged on all of it, so rows that touch here may still lie apart."
        )
    return text
