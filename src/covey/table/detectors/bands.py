"""Find banded copies: columns that only say in which range another column's value lies."""

import math
import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.table.detectors.base import Columns, Detection
from covey.table.hints import words_of
from covey.table.messages import quoted
from covey.table.roles.kinds import as_floats, sample_rows

_MOST_BANDS = 25
_SCREENED_ROWS = 500
_MOST_PAIRS = 20_000
"""Of a table with more pairs of columns, only the columns of text are tried as bands."""
_SURPRISE = math.log(1e9)


def find_bands(columns: Columns) -> Iterator[Detection]:
    """The columns that cut a clustered quantity into ranges. They describe."""
    frame = columns.table.data
    if columns.table.pivot is not None:
        return
    sample = sample_rows(frame, _SCREENED_ROWS)
    levels = {n: _count_levels(sample[n]) for n, r in columns.roles.items() if r.use == "cluster"}
    sources = [n for n, count in levels.items() if count >= 6 and frame[n].dtype.is_numeric()]
    sources = [name for name in sources if columns.roles[name].kind in ("quantity", "ordered")]
    bands = [name for name in columns.clustered() if levels[name] <= _MOST_BANDS]
    if len(bands) * len(sources) > _MOST_PAIRS:
        bands = [name for name in bands if not frame[name].dtype.is_numeric()]
    if not (bands and sources):
        return
    values = np.column_stack([as_floats(sample[name]) for name in sources])
    for name in bands:
        for at in np.flatnonzero(_do_not_overlap(*_ranges(sample[name], values)[:2])):
            if sources[at] != name and _is_banded(frame[name], frame[sources[at]]):
                yield columns.described([name], f"repeats {quoted(sources[at])} in bands")
                break


def _count_levels(column: pl.Series) -> int:
    """Polars takes several times as long as NumPy to count a few hundred floats."""
    return len(np.unique(as_floats(column))) if column.dtype.is_float() else column.n_unique()


def _ranges(band: pl.Series, values: Floats) -> tuple[Floats, Floats, Ints]:
    """The lowest and the highest of each column of `values` in each band, and the bands' sizes."""
    codes = band.to_physical().rank("dense").fill_null(0).to_numpy()
    order = np.argsort(codes, kind="stable")[band.null_count() :]
    _, starts, sizes = np.unique(codes[order], return_index=True, return_counts=True)
    return np.fmin.reduceat(values[order], starts), np.fmax.reduceat(values[order], starts), sizes


def _do_not_overlap(lows: Floats, highs: Floats) -> Bools:
    """For each column, whether its ranges at most touch, as they do if it was rounded later."""
    return np.asarray(~(np.sort(highs, axis=0)[:-1] > np.sort(lows, axis=0)[1:]).any(axis=0))


def _is_banded(band: pl.Series, source: pl.Series) -> bool:
    """Whether the bands are ranges of the source, and neither chance nor a gap explains that."""
    both = band.is_not_null() & source.is_not_null()
    if both.sum() < 0.9 * band.count():
        return False
    values = as_floats(source.filter(both))
    lows, highs, sizes = _ranges(band.filter(both), values[:, None])
    if not _do_not_overlap(lows, highs)[0] or (highs > lows).sum() < 2:
        return False
    distinct, rows = np.unique(values, return_counts=True)
    if len(sizes) == 2 and rows[0] > len(values) / 2:
        # Where most rows have none of a thing, whether there is any is a fact of its own.
        return False
    arrangements = math.lgamma(sizes.sum() + 1) - sum(math.lgamma(size + 1) for size in sizes)
    if len(distinct) < 2 * len(sizes) or arrangements - math.lgamma(len(sizes) + 1) < _SURPRISE:
        return False
    # Kinds that really differ leave a gap between them. Bands cut where the values run on.
    gaps = np.sort(lows[:, 0])[1:] - np.sort(highs[:, 0])[:-1]
    is_cut = np.median(gaps) <= 3 * np.median(np.diff(distinct))
    # Any two columns that rise with the rows have ranges that only touch.
    is_cut &= gaps.all() or (np.diff(values) < 0).any()
    return bool(is_cut or _is_named_after(band, source.name) or _states_ranges(band))


def _is_named_after(band: pl.Series, source: str) -> bool:
    words = words_of(source)
    return len(words) > 2 and words in words_of(band.name)


def _states_ranges(band: pl.Series) -> bool:
    """Whether the labels give bounds, as "18-34" and "(0, 5]" do."""
    labels = band.drop_nulls().unique().cast(pl.String)
    ranges = sum(bool(re.search(r"\d[^\d.]+\d|[<>≤≥] ?\d|\d\+", label)) for label in labels)
    return not band.dtype.is_numeric() and ranges >= len(labels) / 2
