"""The headers of survey exports: question codes, the questions, and a survey tool's own rows."""

import re
from collections import Counter

from covey.table.column_names import ANSWER_LABEL, QUESTION_CODE, unique_names, with_code
from covey.table.infer_categories import NO_ANSWER
from covey.table.layout.cell_classes import WORD, Window

_SENTENCE = re.compile(r"\S+ \S+ \S|[?？]|[\u3040-\u9fff\uac00-\ud7a3]{4}")


def with_survey_rows(window: Window, header: range) -> range:
    """The header, extended over the rows of a survey export that could pass for answers."""
    if not header:
        return header
    start, stop = header.start, header.stop
    for row in range(stop, min(start + 3, len(window.texts) - 1)):
        if is_metadata(window.texts[row]):
            return range(start, row + 1)
    if (
        len(header) > 1
        or stop + 2 >= len(window.texts)
        or window.count_values(window.classes[stop])
    ):
        return header
    is_header = _has_answer_labels(window, stop) or _has_questions(window, stop)
    return range(start, stop + is_header)


def is_metadata(row: list[str]) -> bool:
    """Whether every cell of a row is a JSON object, as in the third row that Qualtrics writes."""
    return sum(map(bool, row)) > 1 and all(re.match(r"\{['\"].*\}$", cell) for cell in row if cell)


def _has_answer_labels(window: Window, row: int) -> bool:
    """Whether a row says "Response" under the questions, in any language.

    Such a word stands in several columns and in no other row, and the row lacks a respondent's key.
    """
    texts, below = window.texts[row], window.texts[row + 1 :]
    answers = {cell for cells in below for cell in cells}
    words = Counter(
        text
        for text, kind in zip(texts, window.classes[row], strict=True)
        if kind == WORD and text not in answers and not NO_ANSWER.fullmatch(text.lower())
    )
    lacks_key = not texts[0] and len({cells[0] for cells in below} - {""}) > 0.9 * len(below)
    is_named = any(re.fullmatch(ANSWER_LABEL, word) for word in words)
    is_repeated = max(words.values(), default=0) > 1
    return is_named + lacks_key + is_repeated > 1 and (is_named or len(below) >= 20)


def _has_questions(window: Window, row: int) -> bool:
    """Whether a row has questions under codes, and is not the first of a table of free text."""
    asked = _asked(window.texts[row - 1], window.texts[row])
    closed = [j for j in asked[:50] if window.is_categorical(j) and not window.recurs(row, j)]
    return len(closed) > max(1, len(asked[:50]) / 2)


def _asked(codes: list[str], labels: list[str]) -> list[int]:
    """The columns that have a sentence under a code, if these are questions and not units."""
    coded = [j for j, code in enumerate(codes) if re.fullmatch(QUESTION_CODE, code)]
    asked = [j for j in coded if _SENTENCE.search(labels[j])]
    questions = {labels[j] for j in asked}
    stems = Counter(re.split(r"\d", codes[j])[0] for j in asked)
    is_series = len(questions) > 1 and max(stems.values()) > 1
    return asked if is_series or any(re.search("[?？]", each) for each in questions) else []


def question_names(rows: list[list[str]]) -> tuple[list[str], list[str]] | None:
    """Names and titles from a row of codes over a row of questions; None for any other header.

    A name such as "StartDate" or "age" says more than a code does, and stays.
    """
    has_metadata = any(map(is_metadata, rows))
    rows = [row for row in rows if not is_metadata(row)]
    if len(rows) != 2 or not all(rows[0]) or not (has_metadata or _asked(*rows)):
        return None
    names, titles = [], []
    for code, label in zip(unique_names(rows[0]), rows[1], strict=True):
        is_question = label not in ("", code) and re.fullmatch(QUESTION_CODE, code)
        names.append(with_code(label, code) if is_question else code)
        titles.append("" if is_question or label == code else label)
    return names, titles
