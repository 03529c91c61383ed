"""Tell a questionnaire's ratings, which share a scale, from its other numbers."""

import re
from collections import Counter

import numpy as np
import polars as pl

from covey.table.hints import words_of

_WIDER = 1.45  # A scale of 1 to 7 is not one of 1 to 5.
_FACT = re.compile(r"\b(?:age|educ\w*|income|gender|sex|region|size|children|siblings)\b")


def find_other_scales(frame: pl.DataFrame) -> list[str]:
    """The numeric or ordered columns that are not on the scale that most of them share."""
    worded = {c.name: set(c.dtype.categories) for c in frame if isinstance(c.dtype, pl.Enum)}
    numeric = [column for column in frame if column.name not in worded and column.count()]
    rated = max(_on_usual_numbers(numeric), _in_usual_words(worded), key=len)
    return [name for name in frame.columns if name not in rated]


def _on_usual_numbers(columns: list[pl.Series]) -> set[str]:
    if not columns:
        return set()
    low, middle, high = np.array([(c.min(), c.median(), c.max()) for c in columns], float).T
    is_within = (np.median(low) <= middle) & (middle <= np.median(high))
    fits = is_within & (high - low <= _WIDER * np.median(high - low))
    # "Education" from 1 to 5 is a fact among ratings from 1 to 6, and may be a topic among 1 to 5.
    is_fact = np.array([bool(_FACT.search(words_of(column.name))) for column in columns])
    fits &= ~is_fact | ((low == np.median(low)) & (high == np.median(high)))
    return {column.name for column, own in zip(columns, fits, strict=True) if own}


def _in_usual_words(scales: dict[str, set[str]]) -> set[str]:
    """The columns that have most of their words from the commonest scale. Some may go unused."""
    if not scales:
        return set()
    ((usual, _),) = Counter(map(frozenset, scales.values())).most_common(1)
    return {name for name, words in scales.items() if len(words & usual) > len(words) / 2}
