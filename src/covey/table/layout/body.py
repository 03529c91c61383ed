"""Among the rows below the header, tell data from headings, notes and other tables."""

import re
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import polars as pl

from covey.arrays import Bools, Ints
from covey.table.cell_format import PADDING, has_value, trimmed
from covey.table.layout.cell_classes import BLANK, DATE, WORD, Window, classify

EMPTY = "empty"
HEADING = "headings"
NOTE = "notes"
REPEAT = "the header again"
SUMMARY = "a summary below the table"
OTHER_TABLE = "another table"
_REMARK = re.compile(
    r"(?i)#(?:$|\s|#)|//|```|[*†©¹²³]|_{3}|-{3}|={3}|\(\d+ rows?\b"
    r"|[\[(]?[a-z\d]{1,2}[.)\]] \w+ \w+ "
    r"|(?:sources?|notes?|quelle|fuente|fonte|footnotes?|copyright"
    r"|last updated|data (?:from|extracted))\b"
)
_LOOKED_AT = 5_000
"""The most thin rows that are examined. Where there are more, they are the table's own."""


@dataclass(frozen=True)
class _Row:
    position: int
    texts: list[str]
    classes: Ints

    @property
    def filled(self) -> Ints:
        return np.flatnonzero(self.classes)

    @property
    def first(self) -> str:
        return self.texts[self.filled[0]]


def find_other_rows(
    body: pl.DataFrame, window: Window, header: list[list[str]], only_empty: bool
) -> dict[int, str]:
    """The rows that are not data, by position, with what each is instead."""
    filled = _count_filled(body)
    sparse = np.flatnonzero(filled <= min(body.width - 1, max(2, window.breadth / 2)))
    empty = _empty_rows(body, sparse)
    found = dict.fromkeys(empty.tolist(), EMPTY)
    if only_empty:
        return found
    found |= dict.fromkeys(_repeats(body, header), REPEAT)
    # Whatever is not data is sparse, comes first or last, or follows an empty row.
    sparse = np.setdiff1d(sparse, empty)
    after_empty = [*(empty[-1000:] + 1), *(empty[-1000:] + 2)]
    edges = [*range(15), *range(len(body) - 30, len(body)), *after_empty]
    thin = sparse if len(sparse) <= _LOOKED_AT else sparse[filled[sparse] == 1]
    picked = np.union1d(thin if len(thin) <= _LOOKED_AT else thin[:0], edges)
    picked = picked[(picked >= 0) & (picked < len(body)) & ~np.isin(picked, list(found))]
    if not len(picked):
        return found
    rows = [_Row(*row) for row in zip(picked.tolist(), *classify(body[picked]), strict=True)]
    found |= _lone_rows(body, window, rows, found)
    found |= _series_details(window, rows)
    found |= _footer(window, rows, found, len(body))
    if ending := _other_table(window, rows, found, len(body)) or _summary(body, window, found):
        start, kind = ending
        found |= {row: kind for row in range(start, len(body)) if found.get(row) != EMPTY}
    return found


def _count_filled(body: pl.DataFrame) -> Ints:
    counts = np.full(len(body), body.width, np.int32)
    for column in body:
        if column.has_nulls():
            counts -= column.is_null().to_numpy()
    return counts


def _empty_rows(body: pl.DataFrame, sparse: Ints) -> Ints:
    """The rows that hold only padding. In a long table, only sparse rows are looked at."""
    rows = np.arange(len(body)) if len(body) <= 10_000 else sparse
    for column in body:
        if not len(rows):
            break
        text = column.gather(rows).str.strip_chars(PADDING + "\x1a\f\v\u2028\u2029")
        rows = rows[(text == "").fill_null(True).to_numpy()]
    return rows


def _repeats(body: pl.DataFrame, header: list[list[str]]) -> list[int]:
    """The rows that repeat a row of the header, as on each page or in joined files."""
    found = []
    for names in header:
        named = [j for j, name in enumerate(names) if name]
        if len(named) > 1:
            last = body.to_series(named[-1]).str.contains(names[named[-1]], literal=True)
            rows = last.arg_true()
            for j in named:
                if len(rows):
                    rows = rows.filter(trimmed(body.to_series(j).gather(rows)) == names[j])
            found += rows.to_list()
    return found


def _lone_rows(
    body: pl.DataFrame, window: Window, rows: list[_Row], found: dict[int, str]
) -> dict[int, str]:
    """Classify rows of a single text as headings or notes, unless they are data without values."""
    lone = [
        row for row in rows if len(row.filled) == 1 and row.classes[row.filled[0]] in (DATE, WORD)
    ]
    comments = {
        row.position: NOTE
        for row in rows
        if re.match(r"# \D|```", row.first) and not window.count_values(row.classes)
    }
    if window.breadth < 2:
        return comments
    kinds: dict[int, str] = {}
    for column in {int(row.filled[0]) for row in lone}:
        own = [row for row in lone if row.filled[0] == column]
        if window.usual[column] in (WORD, BLANK):
            kinds |= _headings_among_names(body, column, own, found)
        else:
            foreign = [row for row in own if row.classes[column] != window.usual[column]]
            kinds |= {
                row.position: NOTE if _REMARK.match(row.first) else HEADING for row in foreign
            }
    return kinds | comments


def _headings_among_names(
    body: pl.DataFrame, index: int, lone: list[_Row], found: dict[int, str]
) -> dict[int, str]:
    column = body.to_series(index)
    positions = [row.position for row in lone]
    is_data = np.ones(len(body), bool)
    is_data[[*positions, *found]] = False
    data = body[np.flatnonzero(is_data)[:10_000]]
    known = set(trimmed(data.to_series(index).drop_nulls()))
    longest = max(map(len, known), default=0)
    shouts = 2 * sum(name.isupper() for name in known) > len(known)
    in_order = _is_alphabetical(column, positions)
    is_first = not is_data[: positions[0]].any()
    opens_table = is_first and not in_order and _are_sections(positions, data, len(known))
    kinds = {}
    for row in lone:
        text = row.first
        if text in known:
            continue
        if _REMARK.match(text) or len(text) > max(40, 2 * longest):
            kinds[row.position] = NOTE
        elif (
            opens_table
            or text.endswith(":")
            or (text.isupper() and len(text) > 3 and not shouts)
            or (found.get(row.position - 1) == EMPTY and not in_order)
        ):
            kinds[row.position] = HEADING
    return kinds


def _are_sections(positions: list[int], data: pl.DataFrame, names: int) -> bool:
    """Whether bare names head runs of rows, and are not just the emptiest rows among many."""
    if len(positions) < 2 or len(data) < 2 * len(positions) or np.diff(positions).min() < 2:
        return False
    blanks = [column.null_count() / len(data) for column in data if column.count() > len(data) / 5]
    is_full = len(blanks) > 2 and sum(blanks) < 0.1 * len(blanks)
    return is_full or names <= len(data) / 2


def _is_alphabetical(column: pl.Series, positions: list[int]) -> bool:
    """Whether each of these rows has its alphabetical place between its neighbours."""
    runs = (column[max(0, position - 2) : position + 3] for position in positions)
    return all(run.drop_nulls().str.to_lowercase().is_sorted() for run in runs)


def _series_details(window: Window, rows: list[_Row]) -> dict[int, str]:
    """Rows such as "Unit" and "Frequency" between the header and the first date of a series."""
    if window.usual[0] != DATE:
        return {}
    top = [row for position, row in enumerate(rows) if row.position == position]
    details = list(takewhile(lambda row: row.classes[0] == WORD, top))
    is_block = len(details) > 1 and any(window.count_words(row.classes) > 1 for row in details)
    return {row.position: NOTE for row in details} if is_block else {}


def _footer(window: Window, rows: list[_Row], found: dict[int, str], height: int) -> dict[int, str]:
    """The thin rows at the end, from the first gap or remark among them on."""
    by_position = {row.position: row for row in rows}
    start = height
    while start > 0 and (start - 1 in found or _is_thin(window, by_position.get(start - 1))):
        start -= 1
    if start == 0:
        return {}
    for first in range(start, height):
        if first in found or _REMARK.match(by_position[first].first):
            notes = range(first, height)
            return {row: NOTE for row in notes if found.get(row) not in (EMPTY, REPEAT)}
    return {}


def _is_thin(window: Window, row: _Row | None) -> bool:
    if row is None or window.breadth < 2:
        return False
    is_remark = bool(_REMARK.match(row.first)) or row.first.endswith(":")
    if window.count_values(row.classes):
        return len(row.filled) == 2 < window.breadth and is_remark
    if not window.valued.any():
        return len(row.filled) == 1
    return len(row.filled) <= max(2, window.breadth / 3) and (
        len(row.filled) < window.breadth or is_remark
    )


def _other_table(
    window: Window, rows: list[_Row], found: dict[int, str], height: int
) -> tuple[int, str] | None:
    """Where a second table starts, if one does: a gap, and then another header."""
    for row in rows:
        names = [text for text in row.texts if text]
        is_header = (
            window.count_words(row.classes) >= min(2, max(1, window.valued.sum()))
            and not window.count_values(row.classes)
            and len(set(names)) == len(names) > 1
        )
        after_gap = row.position - 1 in found and any(i not in found for i in range(row.position))
        if is_header and after_gap and row.position not in found and row.position + 1 < height:
            return row.position, OTHER_TABLE
    return None


def _summary(body: pl.DataFrame, window: Window, found: dict[int, str]) -> tuple[int, str] | None:
    """Where a summary starts, if one does: a gap, a heading, and rows without the usual key."""
    if HEADING not in found.values():
        return None
    keyed: Bools = has_value(body.to_series(int(np.flatnonzero(window.usual)[0]))).to_numpy()
    is_data = np.ones(len(body), bool)
    is_data[list(found)] = False
    last = max(np.flatnonzero(keyed & is_data), default=len(body))
    for row in range(last + 1, len(body) - 1):
        if found.get(row) == EMPTY and found.get(row + 1) == HEADING:
            is_key = keyed[:row][is_data[:row]].mean() >= 0.9
            is_small = is_data[row:].sum() < is_data[:row].sum() / 2
            return (row, SUMMARY) if is_key and is_small else None
    return None
