"""Split multi-select cells, such as "Books; Toys", into the options that were ticked."""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.table.roles.kinds import sample_rows

MULTI_SELECT = "multi-select"
"""The kind of such a column."""
SEPARATORS = (";", "|", ",")
MAX_OPTIONS = 50
_RARE_SHARE = 0.01
_CONTACT = re.compile(r"\S@\S|\d{3}\D?\d{4}")


class Answers(NamedTuple):
    """A sample of a column's cells, split into their parts."""

    separator: str
    counts: Counter[tuple[str, ...]]
    """How many rows give each list of parts."""

    def options(self) -> list[str]:
        """The parts that many rows share, commonest first. Write-ins may be personal."""
        rows = self.counts.total()
        fewest = max(3 if rows < 100 else 5, _RARE_SHARE * rows)
        ticks = Counter[str]()
        for parts, count in self.counts.items():
            ticks.update(dict.fromkeys(parts, count))
        common = (part for part, n in ticks.items() if n >= fewest and not _CONTACT.search(part))
        return sorted(common, key=lambda part: (-ticks[part], part))[:MAX_OPTIONS]


def separator_of(cells: pl.Series) -> str | None:
    """The first of `SEPARATORS` that is in more than a few cells."""
    shares = ((each, cells.str.contains(each, literal=True).sum()) for each in SEPARATORS)
    return next((each for each, count in shares if count > 0.08 * cells.count()), None)


def split_answers(column: pl.Series) -> Answers:
    """Split a sample of the cells. Parts that differ only in case get their usual spelling."""
    cells = sample_rows(column.drop_nulls().cast(pl.String).to_frame()).to_series()
    separator = separator_of(cells) or SEPARATORS[0]
    lists = [
        [" ".join(words) for part in cell.split(separator) if (words := part.split())]
        for cell in cells
    ]
    spellings = Counter(part for parts in lists for part in parts)
    usual = {part.lower(): part for part in sorted(spellings, key=lambda p: (spellings[p], p))}
    counts = Counter(tuple(usual[part.lower()] for part in parts) for parts in lists if parts)
    return Answers(separator, _rejoined(counts) if separator == "," else counts)


def _rejoined(counts: Counter[tuple[str, ...]]) -> Counter[tuple[str, ...]]:
    """Mend the options that hold a comma.

    A part continues the one before it if it never follows another, and either that one never
    occurs without it, or it starts in lower case where options start with a capital.
    """
    before, after = defaultdict(set), defaultdict(set)
    for parts in counts:
        for first, second in zip(("", *parts), (*parts, ""), strict=True):
            before[second].add(first)
            after[first].add(second)
    capitalised = sum(first[0].isupper() for first in after[""]) > len(after[""]) / 2
    rows = Counter(part for parts in counts.elements() for part in parts)

    def continues(part: str, previous: str) -> bool:
        is_lower = capitalised and part[0].islower() and rows[part] > 1
        return before[part] == {previous} and (after[previous] == {part} or is_lower)

    mended = Counter[tuple[str, ...]]()
    for parts, count in counts.items():
        joined = [parts[0]]
        for previous, part in pairwise(parts):
            is_open = joined[-1].count("(") > joined[-1].count(")")
            joined.append(
                f"{joined.pop()}, {part}" if is_open or continues(part, previous) else part
            )
        mended[tuple(joined)] += count
    return mended


def enclosed(option: str, separator: str) -> str:
    """The text by which an option is found in a cell with no spaces and a separator at each end."""
    return separator + option.replace(" ", "") + separator


def ticks(cells: pl.Series, separator: str, options: list[str]) -> Floats:
    """Options by rows: 1 if ticked, else 0, and NaN for a blank cell.

    Case and spaces are ignored.
    """
    text = (
        (separator + cells.cast(pl.String) + separator)
        .str.to_lowercase()
        .str.replace_all(r"\s", "")
    )
    found = [text.str.contains(enclosed(each, separator).lower(), literal=True) for each in options]
    return np.array([each.cast(pl.Float64).to_numpy() for each in found])
