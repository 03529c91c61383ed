"""Find the rows that name the columns."""

import re

import numpy as np

from covey.table.layout.shapes import MISSING, NUMBER, WORD, Window

MAX_HEADER_ROWS = 5
_COMMENT = re.compile(r"#(?:$|\s|#)|//|```")


def find_header(window: Window) -> range:
    """The header's rows. If there is none, the empty range that stops at the first data row."""
    broad = [row for row in range(len(window.texts)) if window.is_broad(row)]
    # Only the last of the comments above the data may be a header: "# x, y, z".
    while len(broad) > 2 and _is_comment(window, broad[0]) and _is_preamble(window, broad[1]):
        del broad[0]
    if not window.valued.any():
        return _header_among_words(window, broad)
    header = None
    row = 0
    while row < len(window.texts):
        if not _opens_header(window, row, broad):
            row += 1
            continue
        above = _count_data(window, range(header.stop if header else 0, row))
        follows_data = row > 0 and window.is_broad(row - 1) and above > 0
        if above >= 3 or (header and follows_data):
            break
        header = _extend(window, row)
        row = header.stop
    return header or _first_row_or_none(window, broad[0])


def _is_comment(window: Window, row: int) -> bool:
    first = window.texts[row][0]
    return first != "#" and bool(_COMMENT.match(first))


def _is_preamble(window: Window, row: int) -> bool:
    return _is_comment(window, row) or _has_names(window, row)


def _has_names(window: Window, row: int) -> bool:
    shapes = window.shapes[row]
    if window.count_words(shapes) > window.count_values(shapes):
        return True
    return bool(window.count_values(shapes)) and window.has_years(row)


def _opens_header(window: Window, row: int, broad: list[int]) -> bool:
    if row < broad[0] or not window.is_broad(row) or not _has_names(window, row):
        return False
    is_first = row == broad[0]
    return is_first or window.count_words(window.shapes[row]) > 0 or len(window.numbers(row)) >= 2


def _count_data(window: Window, rows: range) -> int:
    return sum(
        window.is_broad(row)
        and not _is_comment(window, row)
        and bool(window.count_values(window.shapes[row]))
        for row in rows
    )


def _extend(window: Window, row: int) -> range:
    """Add the rows of group names above a header row, and those of names or units below it."""
    start, stop = row, row + 1
    while stop - start < MAX_HEADER_ROWS and stop < len(window.texts) - 1:
        if not _continues(window, stop):
            break
        stop += 1
    while stop - start < MAX_HEADER_ROWS and start > 0 and _has_groups(window, start - 1):
        start -= 1
    # A title with a date or a link beside it can be broad in a narrow table.
    while stop - start > 1 and _is_caption(window, start, start + 1):
        start += 1
    return range(start, stop)


def _continues(window: Window, row: int) -> bool:
    """Whether the row below a header row belongs to the header, and is not an odd data row."""
    filled, shapes = window.filled(row), window.shapes[row]
    if not len(filled) or window.texts[row] == window.texts[row - 1]:
        return False
    labels = [j for j in filled if window.usual[j] == WORD and shapes[j] != MISSING]
    if any(window.is_categorical(j) and window.recurs(row, j) for j in labels):
        return False
    has_gaps = len(window.filled(row - 1)) < np.count_nonzero(window.usual)
    if window.has_numbering(row):
        return window.texts[row][filled[-1]].startswith("(") or len(window.numbers(row)) >= 7
    if not _has_names(window, row):
        return False
    if not window.count_words(shapes):
        return has_gaps or len(window.numbers(row)) >= 3 and not _are_scattered(window, row)
    words = [j for j in filled if window.valued[j] and shapes[j] == WORD]
    if words and all(window.recurs(row, j) for j in words):
        return False
    if len(filled) == 1:
        return filled[0] > np.flatnonzero(window.usual)[0]
    return has_gaps or not labels or len({window.texts[row][j] for j in words}) > 1


def _are_scattered(window: Window, row: int) -> bool:
    return bool(np.ptp(window.numbers(row)) > 30)


def _has_groups(window: Window, row: int) -> bool:
    """Whether the row above a header row names groups of its columns."""
    filled = window.filled(row)
    if len(filled) < 2 or _is_comment(window, row) or _is_caption(window, row, row + 1):
        return False
    shapes = window.shapes[row]
    return not window.count_values(shapes) or window.has_years(row)


def _is_caption(window: Window, row: int, below: int) -> bool:
    """Whether a row is a pair such as "Exported, 3 May" above a wider one."""
    return window.filled(row)[-1] <= 1 < window.filled(below)[-1]


def _first_row_or_none(window: Window, row: int) -> range:
    """A first row with numbers in it is a header only if something sets it apart."""
    shapes = window.shapes[row]
    labels = np.flatnonzero((shapes == WORD) & (window.usual == WORD))
    is_header = (
        window.count_words(shapes) > 0
        or window.has_ruler(row)
        or (not shapes[0] and window.usual[0] and np.all(window.shapes[row + 1 : row + 9, 0]))
        or any(window.is_categorical(j) and not window.recurs(row, j) for j in labels)
        or (len(labels) > 0 and _is_whole_among_fractions(window, row))
    )
    return range(row, row + 1 if is_header else row)


def _is_whole_among_fractions(window: Window, row: int) -> bool:
    own, below = window.numbers(row), window.numbers(min(row + 1, len(window.texts) - 1))
    return len(own) > 1 and not any(np.mod(own, 1)) and len(below) > 1 and all(np.mod(below, 1))


def _header_among_words(window: Window, broad: list[int]) -> range:
    """In a table of words, the header is the first full row, unless its words are answers."""
    full = (row for row in broad[:3] if len(window.filled(row)) >= window.breadth - 1)
    row = next((row for row in full if not _is_comment(window, row)), broad[0])
    if row + 1 in broad and _is_caption(window, row, row + 1):
        row += 1
    filled = window.filled(row)
    answers = sum(window.recurs(row, j) or window.shapes[row, j] == NUMBER for j in filled[:200])
    is_data = (
        len(filled) > 1 and answers > 0.8 * len(filled[:200]) and NUMBER not in window.shapes[row]
    )
    return range(row, row if is_data else row + 1)
