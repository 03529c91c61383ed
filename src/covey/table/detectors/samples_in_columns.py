"""Recognise a table with a row for each feature, such as a gene, and a column for each sample."""

import re

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.table import hints
from covey.table.detectors.layout import PERIOD, Layout, Shape, names_entity
from covey.table.messages import quoted

_FEWEST_SAMPLES = 6
_FEWEST_FEATURES = 50
_FEWEST_LEVELS = 15
_MOST_LABELS = 3
_ROWS, _COLUMNS = 2_000, 60
_FEATURE = re.compile(
    r"\b(?:gene?s?|geneid|probe\w*|transcript|protein|peptide|metabolite|otu|asv|taxon|feature)\b"
)
_TIME = re.compile(
    r"\d[:/-]\d\d|\b(?:h|hour|t|d|day|w|wk|week|m|month|q|y|year|jan|feb|oct|nov|dec) ?\d"
)


def find_samples_in_columns(layout: Layout) -> Shape | None:
    """Advise --transpose where the columns are alike, and each row has a level of its own."""
    data = layout.table.data
    label = data.to_series()
    samples = [name for name in layout.numbers if name != label.name]
    if len(samples) < _FEWEST_SAMPLES or data.width - len(samples) > _MOST_LABELS:
        return None
    is_named = bool(_FEATURE.search(hints.words_of(label.name)))
    if len(data) < max(_FEWEST_FEATURES, (1 if is_named else 4) * len(samples)):
        return None
    if layout.roles[label.name].kind not in ("identifier", "name"):
        return None
    if not is_named and (names_entity(label.name) or not _are_sample_names(samples)):
        return None
    frame = data[samples[:_COLUMNS]].head(_ROWS).drop_nulls()
    if len(frame) < _FEWEST_FEATURES or frame.to_series().n_unique() < _FEWEST_LEVELS:
        return None
    ranks = frame.cast(pl.Float64).unpivot()["value"].rank().to_numpy().reshape(frame.width, -1)
    if not _share_a_scale(ranks) or not (is_named or _are_replicates(ranks)):
        return None
    return Shape(
        f"as if it has a sample in each column: its {len(samples):,} columns of numbers are "
        f"alike, and what is grouped is each {quoted(label.name)}. To group the columns",
        ["--transpose"],
    )


def _are_sample_names(names: list[str]) -> bool:
    """Whether the names are numbered, and are no periods."""
    periods = sum(bool(re.search(PERIOD, n) or _TIME.search(n.lower())) for n in names)
    numbered = sum(bool(re.search(r"\d", name)) for name in names)
    return periods < len(names) / 2 < numbered


def _share_a_scale(ranks: Floats) -> bool:
    """Whether the columns differ less from each other than the values within one do."""
    return bool(ranks.mean(axis=1).std() < 0.6 * ranks.std(axis=1).mean())


def _are_replicates(ranks: Floats) -> bool:
    """Whether the columns agree, and neighbours no more than others, as they would in a series."""
    agreement = ranks.mean(axis=0).var() / ranks.var()
    one, two = (np.median((ranks[lag:] - ranks[:-lag]).var(axis=1)) for lag in (1, 2))
    return bool(agreement > 0.5 and two < 1.25 * one)
