"""Tell tick boxes from constants among the columns that hold one word or nothing."""

import re
from collections import defaultdict

import polars as pl

from covey.table.cell_format import SAMPLE, CellFormat, FormatGuess

_MARK = re.compile(r"(?i)\W+|x|y|ja|oui|s[ií]m?|on|checked|selected|ticked|quoted")
_FEWEST_BOXES = 3
_FEWEST_ROWS = 5
"""Of each kind, filled and blank, for two columns to agree by more than chance."""


def find_ticks(frame: pl.DataFrame, guesses: dict[str, FormatGuess]) -> None:
    """Read columns of one word or nothing as tick boxes, if there are three or more."""
    words = {
        name: guess.format.levels[0]
        for name, guess in guesses.items()
        if guess.format.type == "text"
        and len(guess.format.levels) == 1
        and frame[name].null_count() >= 0.05 * len(frame)
    }
    if len(words) < _FEWEST_BOXES:
        return
    evident = {
        name
        for name, word in words.items()
        if _MARK.fullmatch(word) or re.search(rf"(?i)(?<![^\W_]){re.escape(word)}(?![^\W_])", name)
    }
    constants = _filled_with_others(frame, words) - evident
    # Where blanks come from the table's structure, they are no sign of a box elsewhere either.
    boxes = evident if len(constants) >= max(2, len(words) / 4) else words.keys() - constants
    for name in boxes if len(boxes) >= _FEWEST_BOXES else ():
        guesses[name].format = CellFormat("tick", missing=guesses[name].format.missing)
        guesses[name].notes.append("a filled cell was read as yes, and an empty one as no")


def _filled_with_others(frame: pl.DataFrame, words: dict[str, str]) -> set[str]:
    """The one-word columns that are filled in just the same rows as a column of other values.

    Their blanks mark a kind of row, such as a product's further images, and are nobody's choice.
    """
    by_pattern = defaultdict(list)
    for column in frame.head(SAMPLE):
        if min(column.null_count(), column.count()) >= _FEWEST_ROWS:
            by_pattern[column.is_null().to_numpy().tobytes()].append(column.name)
    mixed = (names for names in by_pattern.values() if len(set(map(words.get, names))) > 1)
    return {name for names in mixed for name in names if name in words}
