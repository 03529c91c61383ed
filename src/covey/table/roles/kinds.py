"""What kind of thing each column holds, judged by its values and then by its name."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Floats, all_whole
from covey.table import hints
from covey.table.cycles import worded_kind
from covey.table.messages import counted
from covey.table.roles.personal import is_personal
from covey.table.table import ColumnStats

SAMPLE = 5_000
MAX_CODES = 30
"""The most whole numbers that are taken for the codes of a category."""
MAX_CLUSTERED_LEVELS = 50
MAX_DESCRIBED_LEVELS = 1_000

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = rf"[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]+"
_TEXT_HEADER = re.compile(
    r"\b(?:answer|comment|description|feedback|headline|keyword|message|note|query|question|reason"
    r"|response|review|subject|summary|text|title|topic)s?\b"
)
_NAME_HEADER = re.compile(r"name|\b(?:user|login|author|customer|person)s?\b")


@dataclass(frozen=True)
class Role:
    """What a column holds, what it is used for, and why."""

    kind: str
    """identifier, name, quantity, ordered, category, yes/no, date, text, constant, copy, empty."""
    use: str
    """cluster, describe or ignore."""
    reason: str
    is_private: bool = False
    """Its values appear in the labels alone."""


_PERSONAL = Role(
    "identifier", "ignore", "may hold e-mail addresses, or phone, card or national numbers", True
)
CLOCK_TIMES = Role("identifier", "ignore", "says at what time a row was recorded")
SPARSE = "is empty in over 80% of the rows"
"""The reason why a column with few values only describes."""
_CONSTANT = Role("constant", "ignore", "is the same in every row that has a value")
_PIVOTED = {
    "row": Role("name", "ignore", "named by --rows"),
    "item": Role("quantity", "cluster", "was made in reshaping"),
    "rare item": Role("quantity", "describe", "is an item that most rows did not report"),
    "cohort tenure": Role("quantity", "describe", "is much the same for all, who began together"),
}


@dataclass(frozen=True)
class _Numbers:
    """Summary statistics of a numeric column. `levels` is exact if it is small."""

    count: int
    levels: int
    low: float
    high: float
    is_whole: bool
    is_unique: bool


def sample_rows(frame: pl.DataFrame, size: int = SAMPLE) -> pl.DataFrame:
    """The frame or, if it is long, some rows from all through it."""
    if len(frame) <= size:
        return frame
    return frame[np.sort(np.random.default_rng(0).choice(len(frame), size, replace=False))]


def is_sparse(column: pl.Series) -> bool:
    """Whether too few rows have a value for the column to form clusters."""
    return column.count() < 0.2 * len(column)


def mean_words(column: pl.Series) -> float:
    """The mean number of words in a filled cell. Two Chinese or Japanese characters make one."""
    cells = sample_rows(column.drop_nulls().to_frame()).to_series().cast(pl.String)
    return int(cells.str.count_matches(_WORD).sum()) / max(len(cells), 1)


def holds_short_texts(column: pl.Series, role: Role) -> bool:
    """Whether a column of names or of many categories holds titles or brief answers.

    The names of people and places have few words, each with a capital.
    """
    if role.kind not in ("name", "category") or role.use == "cluster" or column.dtype != pl.String:
        return False
    cells = sample_rows(column.drop_nulls().to_frame()).to_series()
    if cells.str.contains(r"\p{L}{2}").sum() < len(cells) / 2:
        return False
    if _TEXT_HEADER.search(hints.words_of(column.name)) or mean_words(cells) >= 3:
        return True
    is_worded = cells.str.contains(r"(?:^|\s)\p{Ll}").sum() > len(cells) / 2
    return is_worded and not _NAME_HEADER.search(hints.words_of(column.name))


def as_floats(column: pl.Series) -> Floats:
    """A numeric column, with NaN for its blanks."""
    return column.to_numpy().astype(float, copy=False)


def find_kinds(
    frame: pl.DataFrame, declared: dict[str, str], extents: dict[str, ColumnStats] | None = None
) -> dict[str, Role]:
    """The role that each column would have on its own. Of a sample, give the whole's `extents`."""
    sample = sample_rows(frame)
    numbers = {
        column.name: _summarise(column, sample[column.name])
        for column in frame
        if column.dtype.is_numeric() and column.count()
    }
    numbers |= {n: _scaled_up(numbers[n], e) for n, e in (extents or {}).items() if n in numbers}
    ranges = Counter((n.low, n.high) for n in numbers.values() if n.is_whole)
    roles = {}
    for position, column in enumerate(frame):
        name = column.name
        if not column.count():
            roles[name] = Role("empty", "ignore", "has no values")
        elif declared.get(name) == "identifier":
            roles[name] = Role("identifier", "ignore", "is the index of the data frame")
        elif declared.get(name) == "weight":
            roles[name] = Role("quantity", "ignore", "is the case weight that the file declares")
        elif declared.get(name) in _PIVOTED:
            roles[name] = _PIVOTED[declared[name]]
        elif own := numbers.get(name):
            # Many columns on one scale are the items of a questionnaire, whatever they ask about.
            is_item = ranges[own.low, own.high] >= 6
            place = position if frame.width > 1 else None
            label = _label_kind(name, own, place, is_item)
            roles[name] = label or _measure_kind(name, own, is_item)
        else:
            roles[name] = _other_kind(column, declared.get(name) == "category")
        if _is_personal(sample[name], roles[name], declared.get(name)):
            roles[name] = _PERSONAL
        if declared.get(name) == "carried" and roles[name].use == "cluster":
            roles[name] = Role(roles[name].kind, "describe", "was only carried along in reshaping")
    return roles


def _is_personal(sample: pl.Series, role: Role, declared: str | None) -> bool:
    if role.kind in ("date", "text") or declared in ("item", "rare item", "weight"):
        return False
    is_label = role.kind in ("identifier", "name", "category") and role.use != "cluster"
    return is_personal(sample, is_label)


def _summarise(column: pl.Series, sample: pl.Series) -> _Numbers:
    values = as_floats(sample)
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    is_whole = all_whole(distinct)
    if len(sample) == len(column):
        # Integers beyond 2^53 run together as floats.
        levels = len(distinct) if distinct[-1] < 2**53 else sample.drop_nulls().n_unique()
        return _Numbers(
            len(values), levels, distinct[0], distinct[-1], is_whole, levels == len(values)
        )
    low, high = float(column.min()), float(column.max())  # type: ignore[arg-type]
    levels = len(distinct)
    if levels <= MAX_CODES:
        distinct = as_floats(column.unique().drop_nulls())
        levels, is_whole = len(distinct), all_whole(distinct)
    elif is_whole and levels == len(values):
        levels = column.drop_nulls().n_unique()
    return _Numbers(column.count(), levels, low, high, is_whole, levels == column.count())


def _scaled_up(seen: _Numbers, whole: ColumnStats) -> _Numbers:
    """Extrapolate a sample's statistics to the whole column.

    What never repeats in a large sample counts as unique, if its range has room for that.
    """
    count, low, high, _ = whole
    is_unique = (
        seen.is_unique and seen.levels > 1 and (not seen.is_whole or high - low + 1 >= count)
    )
    levels = count if is_unique else seen.levels + (low < seen.low) + (high > seen.high)
    is_whole = seen.is_whole and low.is_integer() and high.is_integer()
    return _Numbers(count, levels, low, high, is_whole, is_unique)


def _label_kind(name: str, numbers: _Numbers, place: int | None, is_item: bool) -> Role | None:
    """The role of numbers that measure nothing: constants, times, identifiers and codes."""
    if numbers.levels == 1:
        return _CONSTANT
    low, high, levels = numbers.low, numbers.high, numbers.levels
    if numbers.is_whole and 1800 <= low <= high <= 2100 and hints.suggests_year(name):
        return Role("date", "describe", "is the year of each row")
    # Spreadsheets count days, computers count seconds, and people write 20200131.
    is_day = 20_000 <= low <= high <= 60_000 or 18000101 <= low <= high <= 21001231
    if (is_day or low >= 1e8) and hints.suggests_date(name):
        return Role("date", "describe", "holds dates written as numbers")
    if not numbers.is_whole:
        return None
    if reason := _identifies(name, numbers, place):
        return Role("identifier", "ignore", reason)
    if (low, high) == (0, 1):
        return Role("yes/no", "cluster", "holds only 0 and 1")
    if levels <= MAX_CODES and hints.suggests_category(name) and not (is_item and levels > 2):
        return Role("category", "cluster", f"its name suggests that its {levels} numbers are codes")
    return None


def _identifies(name: str, numbers: _Numbers, place: int | None) -> str | None:
    """The reason why whole numbers are an identifier, if they are one."""
    count, levels = numbers.count, numbers.levels
    if hints.suggests_code(name) and (levels > MAX_CODES or levels > 0.8 * count):
        return "is named like an identifier or a code"
    if hints.suggests_serial(name) and (levels > 0.9 * count or numbers.is_unique):
        return "is named like an identifier, and each row has its own number"
    if not numbers.is_unique or place is None or hints.suggests_measure(name) or numbers.low < 0:
        return None
    span = numbers.high - numbers.low + 1
    if span == count and count >= (5 if place == 0 else 12) and numbers.low <= 1:
        return "numbers the rows"
    if place != 0 or name == "x0":
        return None
    if count >= 20 and span <= 2 * count:
        return "comes first, and gives each row its own number with few gaps"
    # Measurements drawn from so narrow a range would repeat about count^2 / (2 span) times.
    if count**2 / (2 * span) > 100 and span <= 20 * count:
        return "comes first, and never repeats, as a measurement in its range would"
    return None


def _measure_kind(name: str, numbers: _Numbers, is_item: bool) -> Role:
    low, high = numbers.low, numbers.high
    is_scale = numbers.is_whole and -5 <= low <= 1 and high - low <= 10
    if is_scale and (is_item or not hints.suggests_count(name)):
        return Role("ordered", "cluster", f"whole numbers from {low:g} to {high:g}")
    return Role("quantity", "cluster", f"numbers from {low:.6g} to {high:.6g}")


def _other_kind(column: pl.Series, is_category: bool) -> Role:
    filled = column.drop_nulls()
    sample = sample_rows(filled.to_frame()).to_series()
    is_long_and_varied = len(filled) > SAMPLE and sample.n_unique() > 0.99 * SAMPLE
    levels = len(filled) if is_long_and_varied else filled.n_unique()
    if levels == 1:
        return _CONSTANT
    if column.dtype == pl.Boolean:
        return Role("yes/no", "cluster", "holds only yes and no")
    if column.dtype.is_temporal():
        return Role("date", "describe", "holds dates")
    if isinstance(column.dtype, pl.Enum):
        steps = column.dtype.categories
        return Role("ordered", "cluster", f"a scale from {steps[0]} to {steps[-1]}")
    share = levels / len(filled)
    if not is_category and (share > 0.9 or (share > 0.5 and levels > 10)):
        return _varied_kind(sample.cast(pl.String))
    if levels > MAX_CLUSTERED_LEVELS and hints.suggests_serial(column.name):
        return Role("identifier", "ignore", "is named like an identifier or a code")
    if levels > MAX_CLUSTERED_LEVELS:
        use = "describe" if levels <= MAX_DESCRIBED_LEVELS else "ignore"
        return Role("category", use, f"has too many different values (over {MAX_CLUSTERED_LEVELS})")
    return Role("category", "cluster", counted(levels, "different value"))


def _varied_kind(sample: pl.Series) -> Role:
    """The role of text that differs in most rows."""
    if mean_words(sample) >= 6:
        return Role("text", "ignore", "is free text")
    if worded_kind(sample) == "time of day":
        return CLOCK_TIMES
    coded = sample.str.contains(r"^\S*\d\S*$|^[A-Z]{2,4}$|@").sum() > 0.9 * len(sample)
    if coded or hints.suggests_code(sample.name):
        return Role("identifier", "ignore", "gives most rows a code of their own")
    return Role("name", "ignore", "gives most rows a name of their own")
