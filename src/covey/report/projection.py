"""The report's scatter plot: a sample of rows projected to two dimensions, with axis titles."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.embedding import embed
from covey.algorithms.neighbours import Neighbours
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
NEIGHBOURS, COMPONENTS = 10, 30
MIN_EMBEDDED = 100
MIXING_FACTOR, MIXING_MARGIN = 1.5, 0.01
"""A plane hides the clusters if it mixes them this many times as much as they are, plus this."""
_EMBEDDED = (
    "A flat view would pile the groups on each other, so this plot is a neighbour embedding: it "
    "puts each row near the rows most like it, and was drawn without knowing the groups. Only "
    "nearness has meaning. The sizes of the clumps and the distances between them have none, and "
    "gaps look wider than they are."
)


@dataclass(frozen=True)
class Layout(Plane):
    """The sampled rows of the scatter plot, with its caption."""

    rows: Ints
    """Positions in the table."""
    caption: str


def project_rows(outcome: Outcome) -> Layout:
    """Lay out a sample of rows: in two columns, two principal components or an embedding."""
    evidence, k = outcome.evidence, len(outcome.explanation.names)
    labels, word = outcome.labels[evidence.rows], cluster_word(outcome.validation.verdict)
    some = _choose_rows(labels, k, MAX_CELLS // evidence.points.shape[1])
    profiles = outcome.explanation.profiles
    leading = sorted(profiles, key=lambda profile: -profile.explained)[:40]
    values = {
        m: read_column(outcome.table.data[m.column].gather(evidence.rows[some]), [m])[0]
        for m in (profile.measure for profile in leading)
    }
    components, shares = _project(evidence.points[some])
    if own_units := _is_plane(outcome, np.array(list(values.values()))):
        points = np.column_stack([values[profile.measure] for profile in profiles])
        axes = [clip(profile.measure.column, 50) for profile in profiles]
        caption = "The plot shows both columns in their own units."
    # An embedding draws clumps even in one cloud, so a continuum keeps its plane.
    elif outcome.validation.verdict != "continuum" and _plane_hides(components, labels[some]):
        some = _choose_rows(labels, k, MAX_POINTS)
        components = _project(evidence.points[some])[0]
        points = embed(Neighbours(components, NEIGHBOURS).index, components[:, :2])
        axes, caption = ["Neighbour embedding: the axes have no meaning", ""], _EMBEDDED
    else:
        points = components[:, :2]
        short = short_labels(list(dict.fromkeys(p.measure.column for p in profiles)))
        named = {" ".join([short[m.column], m.level or ""]).strip(): v for m, v in values.items()}
        axes = [_axis_title(at, shares[at], points[:, at], named) for at in range(2)]
        caption = _what_it_shows(float(shares.sum()), word)
    rows = evidence.rows[some]
    if len(rows) < (total := outcome.explanation.sizes.sum()):
        caption += f" It draws a sample of {len(rows):,} of the {total:,} rows."
    clusters = split_by_cluster(labels[some], k)
    centres = [_middle(points[each] if len(each) else points) for each in clusters]
    return Layout(points, labels[some], np.array(centres), axes, own_units, rows, caption)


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


def _choose_rows(labels: Ints, k: int, wanted: int) -> Ints:
    """A systematic sample of each cluster, with a minimum size so that small ones show."""
    fraction = np.clip(wanted, MIN_POINTS, MAX_POINTS) / len(labels)
    least = min(20, MIN_POINTS // k + 1)
    picks = []
    for rows in split_by_cluster(labels, k):
        count = min(len(rows), max(round(len(rows) * fraction), least))
        picks.append(rows[np.linspace(0, len(rows) - 1, count).astype(int)])
    return np.sort(np.concatenate(picks))


def _middle(points: Floats) -> Floats:
    """The row nearest the median, so that the number of a curved or divided cluster lies on it."""
    offsets = (points - np.median(points, axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-300)
    return points[np.abs(offsets).sum(axis=1).argmin()]


def _is_plane(outcome: Outcome, values: Floats) -> bool:
    profiles = outcome.explanation.profiles
    if len(outcome.columns) != 2 or [p.measure.kind for p in profiles] != ["quantity"] * 2:
        return False
    low, lower, upper, high = np.quantile(values, [0, 0.25, 0.75, 1], axis=1)
    return bool((high - low <= CROWDED * (upper - lower)).all())  # False too with a blank.


def _project(points: Floats) -> tuple[Floats, Floats]:
    """The rows in their leading components, and the first two's shares of the variance."""
    points = points / (np.abs(points).max() or 1.0)
    projection, variances = principal_components(points, count=COMPONENTS)
    plane, shares = projection.apply(points), variances[:2] / (variances.sum() or 1.0)
    if plane.shape[1] == 1:
        spread = np.random.default_rng(0).random(len(plane))
        return np.column_stack([plane, spread]), np.append(shares, 0.0)
    return plane, shares


def _plane_hides(components: Floats, labels: Ints) -> bool:
    """Whether rows of different clusters meet far more often in the first two components."""

    def mixing(points: Floats) -> float:
        return float(np.mean(labels[Neighbours(points, NEIGHBOURS // 2).index] != labels[:, None]))

    if len(labels) < MIN_EMBEDDED or components.shape[1] == 2:
        return False
    excess = mixing(components[:, :2]) - MIXING_MARGIN
    return excess > 0 and excess > MIXING_FACTOR * mixing(components)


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
