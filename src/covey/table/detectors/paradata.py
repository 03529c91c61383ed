"""Find paradata: what a survey tool records about each response, beside the answers."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, dropwhile, pairwise

import numpy as np
import polars as pl

from covey.table import hints
from covey.table.detectors.base import Columns, Detection
from covey.table.roles.kinds import as_floats, sample_rows

_FEWEST_ITEMS = 4
_MOST_TIMES = 6


def find_paradata(columns: Columns) -> Iterator[Detection]:
    """The progress, duration and location of a survey's responses. They describe."""
    found = _by_name(columns) | _by_values(columns)
    names = [name for name in columns.clustered() if name in found]
    if names and len(names) < sum(role.use == "cluster" for role in columns.roles.values()):
        yield columns.described(names, "is the survey tool's record, not an answer")


def _by_name(columns: Columns) -> set[str]:
    """The columns that survey tools add, if there are several and some only such a tool has."""
    own = {name for name in columns.roles if hints.suggests_survey_tool(name)}
    if not own:
        return set()
    named = own | {name for name in columns.roles if hints.suggests_paradata(name)}
    return named if len(named) >= 3 else set()


def _by_values(columns: Columns) -> set[str]:
    """The paradata in a table that has times and a battery of items."""
    frame = columns.table.data
    times = [column.name for column in frame if column.dtype == pl.Datetime][:_MOST_TIMES]
    if not times or not (items := _battery(columns)):
        return set()
    sample = sample_rows(frame)
    before = [sample[name] for name in frame.columns[: frame.columns.index(items[0])]]
    numbers = [c for c in before if (c.dtype.is_numeric() or c.dtype == pl.Boolean) and c.count()]
    found = {column.name for column in numbers if _is_elapsed(column, sample[times])}
    for at, column in enumerate(numbers):
        if _is_progress(column):
            found.add(column.name)
            found |= {other.name for other in before if _marks_finished(other, column)}
            found |= {other.name for other in numbers[at + 1 : at + 2] if _is_duration(other)}
    later = dropwhile(lambda column: column.name not in found, numbers)
    places = [(a.name, b.name) for a, b in pairwise(later) if _are_coordinates(a, b)]
    found.update(*places[:1])
    # One such column alone could as well be a score, or the length of a trip.
    return found if len(found) > 1 or any(map(hints.suggests_paradata, found)) else set()


def _battery(columns: Columns) -> list[str]:
    """The most items that share a scale, if they are enough to make a questionnaire."""
    frame = columns.table.data
    tops = {
        n: frame[n].to_physical().max() for n, r in columns.roles.items() if r.kind == "ordered"
    }
    for top, count in Counter(tops.values()).most_common(1):
        if count >= _FEWEST_ITEMS:
            return [name for name in tops if tops[name] == top]
    return []


def _is_progress(column: pl.Series) -> bool:
    """Whether these are whole percentages, of which most are 100."""
    values = as_floats(column.drop_nulls())
    is_percent = values.min() >= 0 and values.max() == 100 and not (values % 1).any()
    return bool(is_percent and (values == 100).mean() >= 0.5)


def _marks_finished(column: pl.Series, progress: pl.Series) -> bool:
    """Whether a column of two values says if the progress is complete."""
    if column.drop_nulls().n_unique() != 2:
        return False
    agreement = ((column == column.drop_nulls()[0]) == (progress == 100)).to_numpy() == 1
    share = max(agreement.mean(), 1 - agreement.mean())
    return bool(1 - share <= 0.2 * (as_floats(progress) < 100).mean())


def _is_elapsed(column: pl.Series, times: pl.DataFrame) -> bool:
    """Whether these are the seconds or the minutes from one of the times to another."""
    values = as_floats(column)
    for start, end in combinations(times, 2):
        seconds = np.abs(as_floats(end.dt.epoch("s") - start.dt.epoch("s")))
        for unit in (1, 60):
            is_near = np.abs(seconds / unit - values) <= max(1, 60 / unit)
            if is_near.mean() >= 0.9 and np.nanstd(values) > max(1, 60 / unit):
                return True
    return False


def _is_duration(column: pl.Series) -> bool:
    """Whether these could be the seconds that responses took: positive, and skewed upwards."""
    values = as_floats(column.drop_nulls())
    is_skewed = values.mean() > np.median(values) >= 60 and values.max() > 2 * np.median(values)
    return bool(is_skewed and values.min() >= 0 and np.median(values) <= 3600)


def _are_coordinates(latitude: pl.Series, longitude: pl.Series) -> bool:
    """Whether both are degrees, given to three decimals or more."""
    pair = (as_floats(column.drop_nulls()) for column in (latitude, longitude))
    return all(
        np.abs(values).max() <= limit and (np.abs(values - values.round(2)) > 1e-6).mean() > 0.5
        for values, limit in zip(pair, (90, 180), strict=True)
    )
