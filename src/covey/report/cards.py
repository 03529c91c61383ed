"""The report's card for each cluster, with its traits, members and example rows."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.arrays import Ints
from covey.explain.measures import read_numbers
from covey.explain.members import Members
from covey.explain.profiles import Profile, distinctive_profiles
from covey.explain.short_names import short_labels
from covey.explain.wording import cell_text, clip
from covey.model.outcome import Outcome
from covey.table.row_names import as_names

MAX_CARDS = 150
NAMES_SHOWN = 24
NOTABLE = 0.2
"""The Cliff's delta from which a `--describe` column is shown on a card."""
EXAMPLE_COLUMNS = 3
_CONTACT = re.compile(r"[\w.+-]{0,64}@[\w.-]*\w|\+?\(?\d(?:[ ()./-]{0,2}\d){6,}")
"""An e-mail address, a handle, or seven digits and more, as in a phone or card number."""
_QUOTE_LENGTH = 280


def cell_texts(outcome: Outcome, column: str, rows: Ints | list[int]) -> list[str]:
    """The cells of one column at these row positions, as text."""
    cells = outcome.table.data[column].gather(rows)
    if column == outcome.explanation.quoted:
        return [_quote(cell) for cell in cells.to_list()]
    measures = (p.measure for p in outcome.explanation.profiles if p.measure.column == column)
    if cells.dtype.is_integer() and any(m.kind == "quantity" and not m.years for m in measures):
        cells = cells.cast(float)  # Amounts take a thousands separator, unlike codes and years.
    return [cell_text(cell) for cell in cells.to_list()]


def _quote(cell: object) -> str:
    """The start of a text, without what could be used to reach its writer."""
    masked = cell and _CONTACT.sub("[…]", str(cell)[: 10 * _QUOTE_LENGTH])
    return cell_text(masked, _QUOTE_LENGTH)


def row_titles(outcome: Outcome, rows: Ints | list[int]) -> list[str]:
    """Each row's name, with its period in a panel; or else its number among the data rows."""
    column, data = outcome.roles.name_column, outcome.table.data
    names, prefix = [None] * len(rows), ""
    if column is not None:
        names = as_names(data[column].gather(rows)).to_list()
        prefix = f"{clip(column, 20)} " if data[column].dtype.is_numeric() else ""
    titles = [
        f"Row {outcome.table.ordinal(row):,}" if name is None else prefix + clip(name, 40)
        for row, name in zip(rows, names, strict=True)
    ]
    if outcome.time_column is None:
        return titles
    periods = as_names(data[outcome.time_column].gather(rows))
    return [f"{title} ({cell_text(when, 30)})" for title, when in zip(titles, periods, strict=True)]


class Span(NamedTuple):
    """The quartiles of some rows, in percent of the width of a box plot."""

    start: float
    middle: float
    end: float


class Trait(NamedTuple):
    """One measure of a cluster beside that of the whole table, ready to show."""

    label: str
    value: str
    overall: str
    span: Span
    overall_span: Span
    is_share: bool


class Example(NamedTuple):
    """A typical, borderline or outlying row, ready to show."""

    kind: str
    title: str
    cells: list[str]
    remark: str


@dataclass(frozen=True)
class Card:
    """The contents of one cluster's card. `more_names` are collapsed until clicked."""

    traits: list[Trait]
    described: list[Trait]
    names: list[str]
    more_names: list[str]
    unnamed: int
    """How many members neither list holds."""
    example_columns: list[str]
    examples: list[Example]
    quotes: list[str]
    """Typical texts, if the examples' cells are free text."""


def cards(outcome: Outcome) -> list[Card]:
    """A card for each cluster. With more than 12 clusters, the cards are briefer."""
    k = len(outcome.explanation.names)
    return [_card(outcome, cluster, brief=k > 12) for cluster in range(min(k, MAX_CARDS))]


def _card(outcome: Outcome, cluster: int, brief: bool) -> Card:
    explanation = outcome.explanation
    members = explanation.members[cluster]
    traits = explanation.traits[cluster][: 3 if brief else None]
    described = distinctive_profiles(explanation.described, cluster, 1 if brief else 3)
    columns = list(dict.fromkeys(profile.measure.column for profile in traits)) or outcome.columns
    columns = [explanation.quoted] if explanation.quoted else columns
    names = [clip(name, 50) for name in members.names]
    typical = members.typical[: 2 if brief else None]
    return Card(
        traits=[_trait(profile, cluster) for profile in traits],
        described=[_trait(p, cluster) for p in described if abs(p.separation[cluster]) >= NOTABLE],
        names=names[:NAMES_SHOWN],
        more_names=names[NAMES_SHOWN:],
        unnamed=int(members.entities or explanation.sizes[cluster]) - len(names),
        example_columns=list(short_labels(columns[:EXAMPLE_COLUMNS]).values()),
        examples=_examples(outcome, members, columns[:EXAMPLE_COLUMNS], 1 if brief else 2),
        quotes=cell_texts(outcome, explanation.quoted, typical) if explanation.quoted else [],
    )


def _trait(profile: Profile, cluster: int) -> Trait:
    measure = profile.measure
    means = [profile.means[cluster], profile.overall]
    if measure.is_share:
        positions = np.array([[0, share, share] for share in means])
    else:
        quantiles = profile.quantiles
        known = quantiles[~np.isnan(quantiles)]
        low, high = (known.min(), known.max()) if len(known) else (0.0, 0.0)
        positions = (quantiles[[cluster, -1], 1:-1] - low) / (high - low or 1.0)
    own, overall = (Span(*row) for row in np.nan_to_num(100 * positions).round(1).tolist())
    value, overall_value = map(profile.show, means)
    return Trait(clip(measure.label), value, overall_value, own, overall, measure.is_share)


def _examples(outcome: Outcome, members: Members, columns: list[str], count: int) -> list[Example]:
    kinds = dict.fromkeys(members.typical[:count], "typical")
    kinds |= dict.fromkeys(members.borderline[:count], "borderline")
    kinds |= dict.fromkeys(members.outlying[:count], "outlying")
    rows = list(kinds)
    cells = zip(*(cell_texts(outcome, column, rows) for column in columns), strict=True)
    return [
        Example(
            kinds[row],
            title,
            list(texts),
            _most_extreme_cell(outcome, row) if kinds[row] == "outlying" else "",
        )
        for row, title, texts in zip(rows, row_titles(outcome, rows), cells, strict=True)
    ]


def _most_extreme_cell(outcome: Outcome, row: int) -> str:
    """A remark on the cell of a row that lies farthest outside its cluster's deciles."""
    cluster, farthest, remark = outcome.labels[row], 1.0, ""
    for profile in outcome.explanation.profiles:
        if profile.measure.kind != "quantity":
            continue
        column, (low, *_, high) = profile.measure.column, profile.quantiles[cluster]
        value = read_numbers(outcome.table.data[column].slice(row, 1))[0]
        width = max(high - low, profile.interdecile_range)
        if width > 0 and (beyond := max(low - value, value - high) / width) > farthest:
            farthest, remark = beyond, f"{clip(column, 40)} is {profile.measure.show(value, 4)}"
    return remark
