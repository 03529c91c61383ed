"""Classify cells as blank, missing, number, date or word, to tell a header from data."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from covey.arrays import Bools, Ints
from covey.table.cell_format import NO_VALUE, PADDING
from covey.table.infer_dates import LOOKS_DATED
from covey.table.infer_numbers import LOOKS_NUMERIC

BLANK, MISSING, NUMBER, DATE, WORD = range(5)
_YEAR = re.compile(r"(1[89]\d\d|20\d\d|2100)(?:\.0)?(?![\d.,])")


def classify(rows: pl.DataFrame) -> tuple[list[list[str]], Ints]:
    """The trimmed text of each cell of some rows, and its class."""
    stacked = pl.concat(rows.get_columns()).rechunk().str.strip_chars(PADDING).fill_null("")
    cell = pl.col("cell")
    cell_class = (
        pl.when(cell == "")
        .then(BLANK)
        # "x" names a column more often than it marks a suppressed value.
        .when(cell.str.contains(NO_VALUE) & (cell.str.to_lowercase() != "x"))
        .then(MISSING)
        .when(cell.str.contains(LOOKS_DATED))
        .then(DATE)
        .when(cell.str.contains(LOOKS_NUMERIC))
        .then(NUMBER)
        .otherwise(WORD)
    )
    classes = stacked.to_frame("cell").select(cell_class).to_series().to_numpy()
    texts = stacked.to_list()
    return [texts[i :: rows.height] for i in range(rows.height)], classes.reshape(rows.width, -1).T


@dataclass(frozen=True)
class Window:
    """The first rows of a grid, and what its columns usually hold."""

    texts: list[list[str]]
    classes: Ints
    usual: Ints
    """The commonest class in each column's full rows; BLANK where they have no value."""
    breadth: float
    """How many cells a data row usually fills."""

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "Window":
        """Classify the cells of these rows, and summarise each column."""
        texts, classes = classify(rows)
        filled = (classes != BLANK).sum(axis=1)
        several = filled[filled > 1] if (filled > 1).sum() > 1 else filled[filled > 0]
        breadth = float(np.sort(several)[len(several) * 2 // 3]) if len(several) else 0.0
        full = classes[filled > breadth / 2]
        counts = np.array([(full == cell_class).sum(axis=0) for cell_class in (NUMBER, DATE, WORD)])
        # Headers put a few words into every column, so a tie goes to the numbers.
        usual = np.where(counts.any(axis=0), NUMBER + counts.argmax(axis=0), BLANK)
        return cls(texts, classes, usual, breadth)

    @cached_property
    def valued(self) -> Bools:
        """The columns of numbers or dates."""
        return np.isin(self.usual, (NUMBER, DATE))

    def filled(self, row: int) -> list[int]:
        """The columns in which a row has something."""
        return np.flatnonzero(self.classes[row]).tolist()

    def is_broad(self, row: int) -> bool:
        """Whether a row fills enough cells to belong to the table."""
        return len(self.filled(row)) > self.breadth / 2

    def count_values(self, classes: Ints) -> Ints:
        """How many of each row's cells are the number or date that their column calls for."""
        return ((classes == self.usual) & self.valued).sum(axis=-1)

    def count_words(self, classes: Ints) -> Ints:
        """How many of each row's cells are something else than their column calls for."""
        foreign = (classes == WORD) | ((classes == DATE) & (self.usual == NUMBER))
        return (foreign & self.valued).sum(axis=-1)

    def recurs(self, row: int, column: int) -> bool:
        """Whether a cell's text comes again further down, other than in a repeat of its row."""
        own = self.texts[row]
        return any(other[column] == own[column] and other != own for other in self.texts[row + 1 :])

    def is_categorical(self, column: int) -> bool:
        """Whether a column's texts repeat so much that a new one would be a surprise."""
        counts = Counter(row[column] for row in self.texts if row[column])
        return sum(count == 1 for count in counts.values()) <= 1 + counts.total() / 10

    def has_years(self, row: int) -> bool:
        """Whether all numbers of a row are years, in columns that hold other numbers."""
        columns = self._numbered(row)
        if not columns or not all(_YEAR.match(self.texts[row][j]) for j in columns):
            return False
        below = [cells[j] for cells in self.texts[row + 1 : row + 30] for j in columns if cells[j]]
        return sum(bool(_YEAR.match(cell)) for cell in below) < len(below) / 2

    def has_axis_values(self, row: int) -> bool:
        """Whether a row's numbers rise like those on an axis, as other rows' do not."""
        if not self._rises(row):
            return False
        others = range(row + 1, min(row + 30, len(self.texts)))
        steps = np.diff(self.numbers(row))
        is_even = bool(np.allclose(steps, steps[0]))
        alike = sum(self._rises(other) for other in others)
        return alike < len(others) / 2 and (is_even or len(steps) >= 7)

    def has_numbering(self, row: int) -> bool:
        """Whether a row merely numbers the columns: 1, 2, 3 or (1), (2), (3)."""
        numbers = self.numbers(row)
        counts = len(numbers) >= 3 and numbers[0] <= 3 and set(np.diff(numbers)) == {1}
        return counts and self.has_axis_values(row)

    def numbers(self, row: int) -> list[float]:
        """A row's plain numbers, without sign; none if some are not plain."""
        try:
            numbers = [float(self.texts[row][j].strip("()%")) for j in self._numbered(row)]
        except ValueError:
            return []
        return numbers if all(abs(number) < 1e300 for number in numbers) else []

    def _numbered(self, row: int) -> list[int]:
        return np.flatnonzero((self.classes[row] == NUMBER) & (self.usual == NUMBER)).tolist()

    def _rises(self, row: int) -> bool:
        numbers = self.numbers(row)
        return len(numbers) >= 3 and all(a < b for a, b in pairwise(numbers))
