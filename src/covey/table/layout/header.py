"""Find the rows that name the columns, and make one name for each column from them."""

import re
import unicodedata

import numpy as np

from covey.table.column_names import ANSWER_LABEL
from covey.table.hints import words_of
from covey.table.layout.cell_classes import MISSING, NUMBER, WORD, Window
from covey.table.layout.survey import is_metadata, question_names, with_survey_rows

MAX_HEADER_ROWS = 5
_MIN_DATA_ROWS = 3
"""Names over fewer rows than this may be details of the export, with the table still to come."""
_DIGIT = re.compile(r"\d")
_COMMENT = re.compile(r"#(?:$|\s|#)|//|```")


def find_header(window: Window) -> range:
    """The header's rows. If there is none, the empty range that stops at the first data row."""
    return with_survey_rows(window, _find_names(window))


def _find_names(window: Window) -> range:
    broad = [row for row in range(len(window.texts)) if window.is_broad(row)]
    # Only the last of the comments above the data may be a header: "# x, y, z".
    while len(broad) > 2 and _is_comment(window, broad[0]) and _is_preamble(window, broad[1]):
        del broad[0]
    if not window.valued.any():
        return _header_among_words(window, broad)
    header = None
    for row in broad:
        if header and row < header.stop:
            continue
        above = _count_data(window, range(header.stop if header else 0, row))
        if above >= _MIN_DATA_ROWS:
            break
        is_inside = header is not None and _is_inside(window, row, header, above)
        if not is_inside and _opens_header(window, row, broad[0]):
            header = _extend(window, row)
    return header or _first_row_or_none(window, broad[0])


def _is_comment(window: Window, row: int) -> bool:
    first = window.texts[row][0]
    return first != "#" and bool(_COMMENT.match(first))


def _is_preamble(window: Window, row: int) -> bool:
    return _is_comment(window, row) or _has_names(window, row)


def _has_names(window: Window, row: int) -> bool:
    classes = window.classes[row]
    if window.count_words(classes) > window.count_values(classes):
        return True
    return bool(window.count_values(classes)) and window.has_years(row)


def _opens_header(window: Window, row: int, first: int) -> bool:
    if not _has_names(window, row):
        return False
    return (
        row == first
        or bool(window.count_words(window.classes[row]))
        or len(window.numbers(row)) > 1
    )


def _is_inside(window: Window, row: int, header: range, data_rows: int) -> bool:
    """Whether a row with words for numbers is an odd row of a table, and opens no new one."""
    if data_rows and window.is_broad(row - 1):
        return window.filled(row)[-1] <= window.filled(row - 1)[-1]
    fullest = max(len(window.filled(named)) for named in header)
    return not data_rows and row == header.stop and len(window.filled(row)) <= fullest


def _count_data(window: Window, rows: range) -> int:
    return sum(
        window.is_broad(row)
        and not _is_comment(window, row)
        and bool(window.count_values(window.classes[row]))
        for row in rows
    )


def _extend(window: Window, row: int) -> range:
    """Add the rows of group names above a header row, and those of names or units below it."""
    start, stop = row, row + 1
    while stop - start < MAX_HEADER_ROWS and stop < len(window.texts) - 1:
        below = stop if len(window.filled(stop)) else stop + 1
        is_thinner = len(window.filled(below)) < len(window.filled(row))
        if not _continues(window, below, stop - 1) or (below > stop and not is_thinner):
            break
        stop = below + 1
    while stop - start < MAX_HEADER_ROWS and start > 0 and _has_groups(window, start - 1):
        start -= 1
    # A title with a date or a link beside it can be broad in a narrow table.
    while stop - start > 1 and _is_caption(window, start, start + 1):
        start += 1
    return range(start, stop)


def _continues(window: Window, row: int, above: int) -> bool:
    """Whether a row below a header row belongs to the header, and is not an odd data row."""
    filled, classes, texts = window.filled(row), window.classes[row], window.texts[row]
    if not len(filled) or texts == window.texts[above]:
        return False
    labels = [j for j in filled if window.usual[j] == WORD and classes[j] != MISSING]
    has_gaps = len(window.filled(above)) < int(np.count_nonzero(window.usual))
    has_answers = any(window.is_categorical(j) and window.recurs(row, j) for j in labels)
    # Survey tools list a question's options below it, and those are the answers too.
    if has_answers and (classes[0] or not has_gaps):
        return False
    if window.has_numbering(row):
        is_marked = texts[filled[-1]].startswith("(") or any(classes[j] == NUMBER for j in labels)
        return is_marked or len(window.numbers(row)) >= 7
    if all(re.fullmatch(r":?-{3,}:?", texts[j]) for j in filled):
        return True
    if all(texts[j] in ("-", "–") for j in filled):
        return any(window.usual[j] == WORD and not classes[j] for j in range(len(texts)))
    if not _has_names(window, row):
        # Below a row of years comes the row that names the columns of labels: "Country, Unit".
        is_axis = words_of(window.texts[above][0]) in ("time", "year", "period")
        names_gap = any(not window.classes[above, j] for j in filled[1:])
        return labels == filled and (names_gap or (is_axis and window.has_years(above)))
    if not window.count_words(classes):
        years = window.numbers(row)
        return has_gaps or (len(years) >= 3 and max(years) - min(years) <= 30)
    words = [j for j in filled if window.valued[j] and classes[j] == WORD]
    if words and all(window.recurs(row, j) for j in words):
        return False
    if len(filled) == 1:
        return bool(window.usual[: filled[0]].any())
    # Beside a label, one or two plain words are a respondent's "refused", not questions or units.
    are_names = len({texts[j] for j in words}) > 2 or sum(not texts[j].isalpha() for j in words) > 1
    return has_gaps or not labels or are_names or _is_described(window, row, labels)


def _is_described(window: Window, row: int, labels: list[int]) -> bool:
    """Whether a row has a plain word over codes, or one of its own over a few that repeat."""
    below = window.texts[row + 1 : row + 30]
    return any(
        (len(window.texts) > 20 and window.is_categorical(j))
        or (
            not _DIGIT.search(window.texts[row][j])
            and all(_DIGIT.search(cells[j]) for cells in below)
        )
        for j in labels
    )


def _has_groups(window: Window, row: int) -> bool:
    """Whether the row above a header row names groups of its columns."""
    filled = window.filled(row)
    if len(filled) < 2 or _is_comment(window, row) or _is_caption(window, row, row + 1):
        return False
    classes = window.classes[row]
    return not window.count_values(classes) or window.has_years(row)


def _is_caption(window: Window, row: int, below: int) -> bool:
    """Whether a row is a title with commas, or a pair such as "Exported, 3 May"."""
    own, lower = window.filled(row), window.filled(below)
    if not len(lower) or own[-1] >= lower[-1]:
        return False
    is_complete = len(set(window.texts[below]) - {""}) == lower[-1] + 1
    return own[-1] <= 1 or (own[-1] == len(own) - 1 and is_complete)


def _first_row_or_none(window: Window, row: int) -> range:
    """A first row with numbers in it is a header only if something sets it apart."""
    classes = window.classes[row]
    labels = np.flatnonzero((classes == WORD) & (window.usual == WORD)).tolist()
    is_header = (
        window.count_words(classes) > 0
        or window.has_axis_values(row)
        or (not classes[0] and window.usual[0] and np.all(window.classes[row + 1 : row + 9, 0]))
        or any(window.is_categorical(j) and not window.recurs(row, j) for j in labels)
        or (
            (len(labels) > 0 or window.texts[row] == ["0", "1"])
            and _is_whole_among_fractions(window, row)
        )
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
    filled = window.filled(row)[:200]
    is_data = len(filled) > 1 and sum(window.recurs(row, j) for j in filled) > 0.8 * len(filled)
    return range(row, row if is_data else row + 1)


def column_names(header: list[list[str]]) -> tuple[list[str], list[str]]:
    """Each column's name, and the rest of what the header says about it.

    One row supplies the names if it tells all columns apart. Otherwise the rows are joined.
    """
    rows = [[_tidy(cell) for cell in row] for row in header]
    if named_questions := question_names(rows):
        return named_questions
    rows = [row for row in rows if not is_metadata(row)] or rows
    stacks = [list(dict.fromkeys(filter(None, s))) for s in zip(*_spanned(rows), strict=True)]
    for row in rows:
        named = [name for name, stack in zip(row, stacks, strict=True) if stack]
        if len(rows) == 1 or (all(named) and len(set(named)) == len(named)):
            rests = [
                " ".join(part for part in stack if part != name and not _is_markup(part))
                for name, stack in zip(row, stacks, strict=True)
            ]
            return row, rests
    joined = (re.sub(f" {ANSWER_LABEL}$", "", " ".join(stack)) for stack in stacks)
    return list(joined), [""] * len(stacks)


def _is_markup(cell: str) -> bool:
    """Whether a header cell is JSON, or the rule under a Markdown header."""
    return cell.startswith(("{", "---", ":--"))


def _tidy(name: str) -> str:
    """A name on one line, without padding."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def _spanned(rows: list[list[str]]) -> list[list[str]]:
    """Repeat each group's name over the columns to its right, as a merged cell would show it."""
    spanned = [list(row) for row in rows]
    for level, row in enumerate(spanned[:-1]):
        for column in range(1, len(row)):
            opens_group = any(upper[column] for upper in rows[: level + 1])
            has_members = all(
                any(low[j] for low in rows[level + 1 :]) for j in (column - 1, column)
            )
            if not opens_group and has_members:
                row[column] = row[column - 1]
    return spanned
