"""Describe groups in the terms that formed them: shares, shapes, adjusted values and words."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints
from covey.explain.explanation import Explanation, Grouped, explain
from covey.explain.topics import Topics, find_topics
from covey.explain.trends import trend_name
from covey.space.adjustment import design, fit_slopes
from covey.space.shapes import Shape
from covey.space.space import Space
from covey.space.steps import numbers
from covey.space.words import common_terms, find_terms
from covey.table.names import unique_names

_MOST_SERIES_NAMED = 2


class Derived(NamedTuple):
    """A column that is shown in place of its source."""

    source: str
    cells: pl.Series


def explain_as_compared(grouped: Grouped, space: Space) -> Explanation:
    """As `explain`, but high rice in a mix is a high share of rice, and a text is its words."""
    derived, openings = _numbers(grouped, space), _trend_names(grouped, space)
    hidden = {name for shape in space.shapes if shape.by == "embedding" for name in shape.columns}
    texts = [step.column for step in space.texts]
    if hidden and not texts:
        texts = [name for name, kind in grouped.kinds.items() if kind == "text"][:1]
    if not derived and not texts:
        return explain(grouped)
    for name in texts:
        topics = _topics(grouped.frame[name], grouped.labels)
        derived += [Derived(name, pl.Series(f"“{w}”", has)) for w, has in topics.present.items()]
        openings.append(topics.names)
    taken = grouped.frame.columns
    names = unique_names([*taken, *(each.cells.name for each in derived)])[len(taken) :]
    cells = [each.cells.alias(name) for each, name in zip(derived, names, strict=True)]
    sources = {name: each.source for each, name in zip(derived, names, strict=True)}
    plain = [name for name in grouped.used if name not in {*sources.values(), *hidden, *texts}]
    kinds = {each.name: "yes/no" if each.dtype == pl.Boolean else "quantity" for each in cells}
    shown = replace(
        grouped,
        frame=grouped.frame.hstack(cells),
        used=[*plain, *names],
        kinds=grouped.kinds | kinds | dict.fromkeys(texts, "name"),
        name_column=texts[0] if texts else grouped.name_column,
    )
    found = explain(shown)
    strengths: dict[str, float] = {}
    for name, strength in found.strengths.items():
        if (source := sources.get(name, name)) in grouped.used:
            strengths.setdefault(source, strength)
    found = replace(found, strengths=strengths, derived=cells)
    return found.renamed(_names(found, openings, plain)) if openings else found


def _numbers(grouped: Grouped, space: Space) -> list[Derived]:
    """Numeric columns as they were compared, each with a word for how."""
    shown: dict[str, tuple[list[str], Floats]] = {}
    for shape in space.shapes:
        if shape.by != "embedding":
            values = shape.values(grouped.frame)
            word, values = ("%", 100 * values**2) if shape.by == "mix" else ("shape", values)
            shown |= {name: ([word], row) for name, row in zip(shape.columns, values, strict=True)}
    if (adjustment := space.adjustment) is not None:
        known = design([*adjustment.numbers, *adjustment.categories], grouped.frame)
        weights = np.ones(len(grouped.labels)) if grouped.weights is None else grouped.weights
        known[1:] -= np.average(known[1:], axis=1, weights=weights)[:, None]
        for step in space.numbers:
            cells = grouped.frame[step.column]
            if cells.dtype.is_numeric() and step.kind in ("quantity", "ordered"):
                words, values = shown.get(step.column, ([], numbers(cells, [])))
                slopes = fit_slopes(known, values[None], weights)[0]
                shown[step.column] = [*words, "adj."], values - slopes[1:] @ known[1:]
    return [
        Derived(name, pl.Series(f"{name} ({', '.join(words)})", values, nan_to_null=True))
        for name, (words, values) in shown.items()
        if name in grouped.used
    ]


def _topics(column: pl.Series, labels: Ints) -> Topics:
    terms = find_terms(column)
    safe = np.isin(terms.codes, common_terms(terms, column))
    return find_topics(terms.texts[safe], terms.codes[safe], terms.spellings.to_list(), labels)


def _trend_names(grouped: Grouped, space: Space) -> list[list[str]]:
    def names(shape: Shape) -> list[str]:
        values = np.nan_to_num(shape.values(grouped.frame))
        sums = np.array([np.bincount(grouped.labels, row) for row in values])
        courses = (sums / np.bincount(grouped.labels).clip(1)).T
        return [trend_name(course, shape.columns) for course in courses]

    trends = [shape for shape in space.shapes if shape.by == "trend"]
    return list(map(names, trends)) if len(trends) <= _MOST_SERIES_NAMED else []


def _names(found: Explanation, openings: list[list[str]], plain: list[str]) -> list[str]:
    """The openings; and the usual name too, where they clash or a plain column says more."""
    names = ["; ".join(filter(None, parts)) or "mixed" for parts in zip(*openings, strict=True)]
    names = [name[0].upper() + name[1:] for name in names]
    uses = Counter(names)
    return [
        f"{name}: {usual}"
        if uses[name] > 1 or any(each.measure.column in plain for each in traits[:1])
        else name
        for name, usual, traits in zip(names, found.names, found.traits, strict=True)
    ]
