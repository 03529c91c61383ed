"""Describe groups in the terms that formed them: shares, shapes, adjusted values and words."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.explain.explanation import Explanation, Grouped
from covey.explain.members import EXAMPLES
from covey.preprocessing.composition import Shape
from covey.preprocessing.numeric import numbers
from covey.preprocessing.preprocessor import Preprocessor
from covey.preprocessing.residualise import design, fit_slopes
from covey.preprocessing.text import TextStep, common_terms, find_terms
from covey.table.column_names import unique_names
from covey.table.messages import counted

# In units of each series' own spread.
_FLAT = 0.8
_TURN = 0.3
_EARLY, _LATE = 0.3, 0.7

_WORDS_IN_A_NAME = 3
_WORDS_PER_GROUP = 4
_MOST_WORDS = 80
_LEAST_LIFT = 1.3
# A later word of a name must tell at least this part of what its first does.
_WORTH_NAMING = 0.03

_MOST_SERIES_NAMED = 2

Explainer = Callable[[Grouped], Explanation]


def trend_name(course: Floats, periods: list[str]) -> str:
    """Words such as "rising, mostly late" or "peak at 2019"."""
    span = float(np.ptp(course))
    if span < _FLAT:
        return "flat"
    peak = course.max() - max(course[0], course[-1])
    dip = min(course[0], course[-1]) - course.min()
    top, bottom = periods[int(course.argmax())], periods[int(course.argmin())]
    if min(peak, dip) > _TURN * span:
        return f"peak at {top}, dip at {bottom}"
    if max(peak, dip) > _TURN * span:
        return f"peak at {top}" if peak > dip else f"dip at {bottom}"
    progress = (course - course[0]) / (course[-1] - course[0])
    when = 1 - progress.mean()
    pace = "mostly early" if when < _EARLY else "mostly late" if when > _LATE else "steadily"
    return f"{'rising' if course[-1] > course[0] else 'falling'} {pace}"


class Topics(NamedTuple):
    """What each group's texts are about."""

    names: list[str]
    """Empty for a group that no word sets apart."""
    present: dict[str, Bools]
    """The telling words of all groups, each with the texts that have it."""
    words: list[list[str]]
    """Each group's own telling words."""
    matches: Ints
    """How many of its own group's telling words each text has."""
    wordless: int
    """How many texts have no word at all."""


def find_topics(texts: Ints, codes: Ints, words: list[str], labels: Ints) -> Topics:
    """A word tells as far as it is both common in a group and rarer elsewhere.

    Text `texts[i]` has word `codes[i]`.
    """
    sizes, k = np.bincount(labels).clip(1), int(labels.max()) + 1
    cells = labels[texts].astype(np.intp) * len(words) + codes
    counts = np.bincount(cells, minlength=k * len(words)).reshape(k, len(words))
    shares = counts / sizes[:, None]
    lift = (shares / (counts.sum(axis=0).clip(1) / len(labels))).clip(1.0)
    scores = shares * np.log(lift) * (lift >= min(_LEAST_LIFT, 1 + 0.5 / k))
    telling, shown = [], list[int]()
    for own in scores:
        best = np.argsort(-own, kind="stable")[:_WORDS_PER_GROUP].tolist()
        best = [code for code in best if own[code] > _WORTH_NAMING * own[best[0]]]
        telling.append(best)
        shown += best[: max(_MOST_WORDS // k, 1)]
    present = {words[code]: np.zeros(len(labels), bool) for code in shown}
    for code in set(shown):
        present[words[code]][texts[codes == code]] = True
    is_own = np.zeros(counts.shape, bool)
    for group, best in enumerate(telling):
        is_own[group, best] = True
    matches = np.bincount(texts[is_own.ravel()[cells]], minlength=len(labels))
    own_words = [[words[code] for code in best] for best in telling]
    names = [", ".join(each[:_WORDS_IN_A_NAME]) for each in own_words]
    return Topics(names, present, own_words, matches, len(labels) - len(np.unique(texts)))


class Derived(NamedTuple):
    """A column that is shown in place of its source."""

    source: str
    cells: pl.Series


def explain_as_compared(
    grouped: Grouped, preprocessor: Preprocessor, explain: Explainer
) -> Explanation:
    """As `explain`, but high rice in a mix is a high share of rice, and a text is its words."""
    hidden = {
        name for shape in preprocessor.shapes if shape.by == "embedding" for name in shape.columns
    }
    texts = [step.column for step in preprocessor.texts if isinstance(step, TextStep)]
    hidden |= {step.column for step in preprocessor.texts} - set(texts)
    if hidden and not texts:
        texts = [
            name for name, kind in grouped.kinds.items() if kind == "text" and name not in hidden
        ][:1]
    topics = {name: _topics(grouped.frame[name], grouped.labels) for name in texts}
    derived = _numbers(grouped, preprocessor) + [
        Derived(name, pl.Series(f"“{word}”", has))
        for name, topic in topics.items()
        for word, has in topic.present.items()
    ]
    if not derived and not texts:
        return explain(grouped)
    replaced = {*(each.source for each in derived), *texts, *(hidden if texts else ())}
    plain = [name for name in grouped.used if name not in replaced]
    found = _explain_derived(grouped, derived, plain, explain)
    if texts:
        found = _quoting(found, grouped, texts[0], topics[texts[0]], plain)
    openings = _trend_names(grouped, preprocessor) + [topic.names for topic in topics.values()]
    return found.renamed(_names(found, openings, plain)) if openings else found


def _explain_derived(
    grouped: Grouped, derived: list[Derived], plain: list[str], explain: Explainer
) -> Explanation:
    taken = grouped.frame.columns
    names = unique_names([*taken, *(each.cells.name for each in derived)])[len(taken) :]
    cells = [each.cells.alias(name) for each, name in zip(derived, names, strict=True)]
    kinds = {each.name: "yes/no" if each.dtype == pl.Boolean else "quantity" for each in cells}
    frame = grouped.frame.hstack(cells)
    found = explain(replace(grouped, frame=frame, used=plain + names, kinds=grouped.kinds | kinds))
    # One word's strength is not that of its text.
    sources = {n: d.source for d, n in zip(derived, names, strict=True) if kinds[n] == "quantity"}
    sources |= {name: name for name in plain}
    strengths = {sources[name]: value for name, value in found.strengths.items() if name in sources}
    return replace(found, strengths=strengths, derived=cells)


def _quoting(
    found: Explanation, grouped: Grouped, column: str, topics: Topics, plain: list[str]
) -> Explanation:
    """A group's traits are its own words, and its typical texts are those with most of them."""
    by_name = {profile.measure.column: profile for profile in found.profiles}
    traits = [
        [each for each in usual if each.measure.column in plain]
        + [by_name[name] for word in words if (name := f"“{word}”") in by_name]
        for usual, words in zip(found.traits, topics.words, strict=True)
    ]
    order = np.lexsort((grouped.distance, -topics.matches))
    order = order[grouped.frame[column].gather(order).is_first_distinct().to_numpy()]
    members = [
        replace(each, typical=grouped.rows[order[grouped.labels[order] == at][:EXAMPLES]].tolist())
        for at, each in enumerate(found.members)
    ]
    caveats = list(found.caveats)
    if topics.wordless and not plain and column in grouped.used:
        caveats.append(
            f"No common word is in {counted(topics.wordless, 'text')}. Such a text joins the "
            "group that is nearest to the average, whatever it is about."
        )
    return replace(found, traits=traits, members=members, caveats=caveats, quoted=column)


def _numbers(grouped: Grouped, preprocessor: Preprocessor) -> list[Derived]:
    """Numeric columns as they were compared, each with a word for how."""
    shown: dict[str, tuple[list[str], Floats]] = {}
    for shape in preprocessor.shapes:
        if shape.by != "embedding":
            values = shape.values(grouped.frame)
            word, values = ("%", 100 * values**2) if shape.by == "mix" else ("shape", values)
            shown |= {name: ([word], row) for name, row in zip(shape.columns, values, strict=True)}
    if (adjustment := preprocessor.adjustment) is not None:
        known = design([*adjustment.numbers, *adjustment.categories], grouped.frame)
        weights = np.ones(len(grouped.labels)) if grouped.weights is None else grouped.weights
        known[1:] -= np.average(known[1:], axis=1, weights=weights)[:, None]
        for step in preprocessor.numbers:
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


def _trend_names(grouped: Grouped, preprocessor: Preprocessor) -> list[list[str]]:
    def names(shape: Shape) -> list[str]:
        values = np.nan_to_num(shape.values(grouped.frame))
        sums = np.array([np.bincount(grouped.labels, row) for row in values])
        courses = (sums / np.bincount(grouped.labels).clip(1)).T
        return [trend_name(course, shape.columns) for course in courses]

    trends = [shape for shape in preprocessor.shapes if shape.by == "trend"]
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
