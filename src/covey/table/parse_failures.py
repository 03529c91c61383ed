"""Report every non-empty cell that parsing turned into a missing value."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from covey.table.cell_format import CellFormat, has_value, trimmed
from covey.table.infer_categories import AVERAGE, TOTAL
from covey.table.messages import all_quoted, counted, listed, quoted
from covey.table.parse import apply_format
from covey.table.table import Table

_EXPECTED = {
    "yes/no": "yes or no",
    "ordered": "on its scale",
    "date": "a date",
    "datetime": "a date",
}
_SHOWN = 5


def _nulled_cells(original: pl.Series, typed: pl.Series) -> pl.Series:
    """The positions of the cells that were filled and are now missing."""
    if typed.null_count() == original.null_count():
        return pl.Series(dtype=pl.UInt32)
    return (typed.is_null() & original.is_not_null()).arg_true()


def _failed_cells(original: pl.Series, typed: pl.Series, format: CellFormat) -> pl.Series:
    """The positions of the nulled cells that were not spellings of a missing value."""
    lost = _nulled_cells(original, typed)
    if lost.is_empty():
        return lost
    texts = trimmed(original.gather(lost).cast(pl.String))
    failures = lost.filter(has_value(texts) & ~texts.is_in(format.missing))
    if format.missing and typed.dtype.is_numeric():
        numbers = apply_format(original.gather(failures), replace(format, missing=[]))
        return failures.filter(numbers.is_null())
    return failures


class ColumnFailures(NamedTuple):
    """How many cells of a column did not fit its format, and the first of them."""

    total: int
    rows: list[int]
    cells: list[str]


class ParseReport(NamedTuple):
    """The cells of some rows that became null in parsing. Consecutive chunks can be merged."""

    failures: dict[str, ColumnFailures]
    """The parse failures, by column."""
    spellings: frozenset[str]
    """The ways in which cells said that they were missing."""
    missing_count: int

    def merge(self, later: "ParseReport") -> "ParseReport":
        failures = self.failures | later.failures
        for name in self.failures.keys() & later.failures.keys():
            one, other = self.failures[name], later.failures[name]
            rows, cells = (one.rows + other.rows)[:_SHOWN], (one.cells + other.cells)[:_SHOWN]
            failures[name] = ColumnFailures(one.total + other.total, rows, cells)
        spellings = self.spellings | later.spellings
        return ParseReport(failures, spellings, self.missing_count + later.missing_count)

    def numbered(self, number: Callable[[int], int]) -> "ParseReport":
        """A copy with each row position mapped by `number`."""
        failures = {n: s._replace(rows=list(map(number, s.rows))) for n, s in self.failures.items()}
        return self._replace(failures=failures)


def find_parse_failures(
    cells: pl.DataFrame, data: pl.DataFrame, formats: dict[str, CellFormat]
) -> ParseReport:
    """Compare the columns of `formats` before and after typing. Rows count from 0."""
    found: dict[str, ColumnFailures] = {}
    spellings: set[str] = set()
    count = 0
    for name, format in formats.items():
        original, typed = cells[name], data[name]
        if typed.null_count() == original.null_count():
            continue
        failures = _failed_cells(original, typed, format)
        if len(faults := _without_total_labels(original, failures)):
            first = faults.head(_SHOWN).to_list()
            found[name] = ColumnFailures(len(faults), first, [str(original[row]) for row in first])
        lost = _nulled_cells(original, typed)
        if len(lost) > len(failures) and original.dtype == pl.String:
            said = trimmed(original.gather(lost.filter(~lost.is_in(failures.implode()))))
            count += int((said != "").sum())
            spellings |= set(said.unique()) - {""}
    return ParseReport(found, frozenset(spellings), count)


def report_parse_failures(table: Table, report: ParseReport | None = None) -> None:
    """Add to a table's notes and caveats what became of cells that hold no usable value.

    Of a table that is only a sample, give the `report` of the whole.
    """
    if report is None:
        report = find_parse_failures(table.original, table.data, table.formats).numbered(
            table.row_number
        )
    for typed in table.data:
        if failures := report.failures.get(typed.name):
            table.caveats.append(_failure_caveat(typed.name, failures, table.formats[typed.name]))
    if count := report.missing_count:
        spellings = all_quoted(sorted(report.spellings), 8)
        table.notes.append(f"Read as missing: {spellings} ({counted(count, 'cell')}).")


def _without_total_labels(original: pl.Series, failures: pl.Series) -> pl.Series:
    """Drop the failures that say "Total" or "Average": their rows are reported as totals."""
    if failures.is_empty():
        return failures
    texts = original.gather(failures).cast(pl.String)
    return failures.filter(~texts.str.contains(TOTAL) & ~texts.str.contains(AVERAGE))


def _failure_caveat(name: str, failures: ColumnFailures, format: CellFormat) -> str:
    pairs = zip(failures.rows, failures.cells, strict=True)
    examples = (f"row {row} {quoted(cell, 30)}" for row, cell in pairs)
    expected = _EXPECTED.get(format.type, "a finite number")
    remedy = "Correct the source, or keep the column as written with --as-text."
    return (
        f"In {quoted(name)}, what is not {expected} counts as missing: "
        f"{listed(examples, total=failures.total)}. {remedy}"
    )
