"""Explain clusters by the derived columns that formed them.

Under `--by mix` or `--by trend`, with adjustment, or with free text, the raw columns are not what
was compared. Shares, standardised series, residuals and phrase indicators are profiled instead, and
trends and topics give the clusters their names.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.algorithms.consensus import cluster_sums
from covey.arrays import Floats
from covey.explain.clustered_rows import ClusteredRows, split_by_cluster
from covey.explain.explanation import Explanation
from covey.explain.members import EXAMPLES
from covey.explain.topics import Topics, find_topics
from covey.explain.trend_names import trend_names
from covey.explain.wording import capitalised
from covey.preprocessing.composition import RowTransform
from covey.preprocessing.numeric import numbers
from covey.preprocessing.preprocessor import Preprocessor
from covey.preprocessing.residualise import design, fit_slopes
from covey.preprocessing.text import TextStep
from covey.table.column_names import unique_names
from covey.table.messages import counted

_ROWS_PER_CENTRE = 100
_MAX_SERIES_NAMED = 2

Explainer = Callable[[ClusteredRows], Explanation]


class Derived(NamedTuple):
    """A derived column, and the name of the column that it stands in for."""

    source: str
    cells: pl.Series


def explain_with_derived_columns(
    data: ClusteredRows, preprocessor: Preprocessor, explain: Explainer
) -> Explanation:
    """Run `explain` with derived columns in place of their sources, if there are any."""
    hidden = {n for shape in preprocessor.shapes if shape.by == "embedding" for n in shape.columns}
    texts = [step.column for step in preprocessor.texts if isinstance(step, TextStep)]
    hidden |= {step.column for step in preprocessor.texts} - set(texts)
    if hidden and not texts:
        texts = [n for n, kind in data.kinds.items() if kind == "text" and n not in hidden][:1]
    topics = {name: _topics(data, preprocessor, name) for name in texts}
    derived = _derived_numbers(data, preprocessor) + [
        Derived(name, pl.Series(f"“{word}”", has))
        for name, topic in topics.items()
        for word, has in topic.present.items()
    ]
    if not derived and not texts:
        return explain(data)
    replaced = {*(each.source for each in derived), *texts, *(hidden if texts else ())}
    plain = [name for name in data.used if name not in replaced]
    explanation = _explain_derived(data, derived, plain, explain)
    if texts:
        explanation = _with_quotes(explanation, data, texts[0], topics[texts[0]], plain)
    prefixes = _trend_names(data, preprocessor) + [topic.names for topic in topics.values()]
    return explanation.renamed(_names(explanation, prefixes, plain)) if prefixes else explanation


def _explain_derived(
    data: ClusteredRows, derived: list[Derived], plain: list[str], explain: Explainer
) -> Explanation:
    taken = data.frame.columns
    names = unique_names([*taken, *(each.cells.name for each in derived)])[len(taken) :]
    cells = [each.cells.alias(name) for each, name in zip(derived, names, strict=True)]
    kinds = {each.name: "yes/no" if each.dtype == pl.Boolean else "quantity" for each in cells}
    frame = data.frame.hstack(cells)
    explanation = explain(replace(data, frame=frame, used=plain + names, kinds=data.kinds | kinds))
    # One word's strength is not that of its text.
    sources = {n: d.source for d, n in zip(derived, names, strict=True) if kinds[n] == "quantity"}
    sources |= {name: name for name in plain}
    strengths = {sources[n]: value for n, value in explanation.strengths.items() if n in sources}
    return replace(explanation, strengths=strengths, derived=cells)


def _with_quotes(
    explanation: Explanation, data: ClusteredRows, column: str, topics: Topics, plain: list[str]
) -> Explanation:
    """Make each cluster's top phrases its traits, and central texts with one its examples."""
    by_name = {profile.measure.column: profile for profile in explanation.profiles}
    traits = [
        [each for each in usual if each.measure.column in plain]
        + [by_name[name] for word in words if (name := f"“{word}”") in by_name]
        for usual, words in zip(explanation.traits, topics.phrases, strict=True)
    ]
    order = np.lexsort((data.distance, ~topics.quotable, data.outlier))
    order = order[data.frame[column].gather(order).is_first_distinct().to_numpy()]
    members = [
        replace(each, typical=data.rows[order[data.labels[order] == at][:EXAMPLES]].tolist())
        for at, each in enumerate(explanation.members)
    ]
    caveats = list(explanation.caveats)
    if (misfits := sum(each.outliers for each in members)) and not plain:
        caveats.append(
            f"Flagged as outliers, since they fit no topic: {counted(misfits, 'text')}. Each is "
            "counted in the nearest group, whatever it is about."
        )
    return replace(
        explanation,
        traits=traits,
        members=members,
        caveats=caveats,
        quoted=column,
        themes=[] if plain else topics.themes,
    )


def _derived_numbers(data: ClusteredRows, preprocessor: Preprocessor) -> list[Derived]:
    """The numeric columns as shares, standardised series or residuals, named to say which."""
    shown: dict[str, tuple[list[str], Floats]] = {}
    for shape in preprocessor.shapes:
        if shape.by != "embedding":
            values = shape.values(data.frame)
            word, values = ("%", 100 * values**2) if shape.by == "mix" else ("shape", values)
            word = "vs own average" if shape.by == "pattern" else word
            shown |= {name: ([word], row) for name, row in zip(shape.columns, values, strict=True)}
    if (adjustment := preprocessor.adjustment) is not None:
        covariates = design([*adjustment.numbers, *adjustment.categories], data.frame)
        weights = np.ones(len(data.labels)) if data.weights is None else data.weights
        covariates[1:] -= np.average(covariates[1:], axis=1, weights=weights)[:, None]
        for step in preprocessor.numbers:
            cells = data.frame[step.column]
            if cells.dtype.is_numeric() and step.kind in ("quantity", "ordered"):
                words, values = shown.get(step.column, ([], numbers(cells, [])))
                slopes = fit_slopes(covariates, values[None], weights)[0]
                shown[step.column] = [*words, "adj."], values - slopes[1:] @ covariates[1:]
    return [
        Derived(name, pl.Series(f"{name} ({', '.join(words)})", values, nan_to_null=True))
        for name, (words, values) in shown.items()
        if name in data.used
    ]


def _topics(data: ClusteredRows, preprocessor: Preprocessor, column: str) -> Topics:
    """The topics of one column, with centres among its own features if it has any."""
    clusters = split_by_cluster(data.labels, data.k)
    rows = np.concatenate([own[:: len(own) // _ROWS_PER_CENTRE + 1] for own in clusters])
    steps = (step for step in preprocessor.texts if isinstance(step, TextStep))
    step = next((step for step in steps if step.column == column), None)
    encode, knows_meaning = (step.directions, step.encoder is not None) if step else (None, False)
    sample = data.frame[rows]
    points = encode(sample[column]) if encode else preprocessor.encode(sample)
    sums = cluster_sums(points, data.labels[rows], None, data.k)
    centres = sums[:, :-1] / sums[:, -1:].clip(1)
    return find_topics(data.frame[column], data.labels, centres, encode, knows_meaning)


def _trend_names(data: ClusteredRows, preprocessor: Preprocessor) -> list[list[str]]:
    def names(shape: RowTransform) -> list[str]:
        values = np.nan_to_num(shape.values(data.frame))
        sums = np.array([np.bincount(data.labels, row) for row in values])
        mean_series = (sums / np.bincount(data.labels).clip(1)).T
        return trend_names(mean_series, np.bincount(data.labels), shape.columns)

    trends = [shape for shape in preprocessor.shapes if shape.by == "trend"]
    return list(map(names, trends)) if len(trends) <= _MAX_SERIES_NAMED else []


def _names(explanation: Explanation, prefixes: list[list[str]], plain: list[str]) -> list[str]:
    """Join each cluster's prefixes, adding its usual name if they repeat or leave out a trait."""
    joined = ("; ".join(filter(None, parts)) for parts in zip(*prefixes, strict=True))
    names = [capitalised(name or "mixed") for name in joined]
    if not plain and explanation.quoted:
        return [name.replace("Mixed_", "Mixed ") for name in unique_names(names)]
    uses = Counter(names)
    return [
        f"{name}: {usual}"
        if uses[name] > 1 or any(each.measure.column in plain for each in traits[:1])
        else name
        for name, usual, traits in zip(names, explanation.names, explanation.traits, strict=True)
    ]
