"""Report every filled cell that reading turned into a missing value."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from covey.table.cell_format import CellFormat, has_value, trimmed
from covey.table.infer_categories import AVERAGE, TOTAL
from covey.table.messages import all_quoted, counted, listed, quoted
from covey.table.table import Table

_EXPECTED = {
    "yes/no": "yes or no",
    "ordered": "on its scale",
    "date": "a date",
    "datetime": "a date",
}
_SHOWN = 5
_SENTINELS = (-99, -999, -9999, -99999, -99.9, -99.99, -999.9, -999.99)


def _lost_cells(original: pl.Series, typed: pl.Series) -> pl.Series:
    """The positions of the cells that were filled and are now missing."""
    if typed.null_count() == original.null_count():
        return pl.Series(dtype=pl.UInt32)
    return (typed.is_null() & original.is_not_null()).arg_true()


def stray_cells(original: pl.Series, typed: pl.Series, format: CellFormat) -> pl.Series:
    """The positions of the lost cells that did not themselves say "missing"."""
    lost = _lost_cells(original, typed)
    if lost.is_empty():
        return lost
    texts = trimmed(original.gather(lost).cast(pl.String))
    strays = lost.filter(has_value(texts) & ~texts.is_in(format.missing))
    if format.missing and typed.dtype.is_numeric():
        numbers = original.gather(strays).cast(pl.Float64, strict=False)
        return strays.filter(~numbers.is_finite().fill_null(False))
    return strays


class Strays(NamedTuple):
    """How many cells of a column did not fit its format, and the first of them."""

    total: int
    rows: list[int]
    cells: list[str]


class Losses(NamedTuple):
    """What typing some rows lost. Those of consecutive blocks merge."""

    strays: dict[str, Strays]
    spellings: frozenset[str]
    """The ways in which cells said that they were missing."""
    said_missing: int

    def merge(self, later: "Losses") -> "Losses":
        strays = self.strays | later.strays
        for name in self.strays.keys() & later.strays.keys():
            one, other = self.strays[name], later.strays[name]
            rows, cells = (one.rows + other.rows)[:_SHOWN], (one.cells + other.cells)[:_SHOWN]
            strays[name] = Strays(one.total + other.total, rows, cells)
        spellings = self.spellings | later.spellings
        return Losses(strays, spellings, self.said_missing + later.said_missing)

    def numbered(self, number: Callable[[int], int]) -> "Losses":
        """With other numbers for its rows."""
        strays = {n: s._replace(rows=list(map(number, s.rows))) for n, s in self.strays.items()}
        return self._replace(strays=strays)


def find_losses(cells: pl.DataFrame, data: pl.DataFrame, formats: dict[str, CellFormat]) -> Losses:
    """Compare the columns of `formats` before and after typing. Rows count from 0."""
    found: dict[str, Strays] = {}
    spellings: set[str] = set()
    count = 0
    for name, format in formats.items():
        original, typed = cells[name], data[name]
        if typed.null_count() == original.null_count():
            continue
        strays = stray_cells(original, typed, format)
        if len(faults := _without_total_labels(original, strays)):
            first = faults.head(_SHOWN).to_list()
            found[name] = Strays(len(faults), first, [str(original[row]) for row in first])
        lost = _lost_cells(original, typed)
        if len(lost) > len(strays) and original.dtype == pl.String:
            said = trimmed(original.gather(lost.filter(~lost.is_in(strays.implode()))))
            count += int((said != "").sum())
            spellings |= set(said.unique()) - {""}
    return Losses(found, frozenset(spellings), count)


def report_losses(table: Table, losses: Losses | None = None) -> None:
    """Add to a table's notes and caveats what became of cells that hold no usable value.

    Of a table that is only a sample, give the `losses` of the whole.
    """
    if losses is None:
        losses = find_losses(table.original, table.data, table.formats).numbered(table.row_number)
    for typed in table.data:
        if strays := losses.strays.get(typed.name):
            table.caveats.append(_stray_caveat(typed.name, strays, table.formats[typed.name]))
        if typed.dtype.is_numeric() and (lowest := typed.min()) in _SENTINELS:
            _suspect_sentinel(table, typed, lowest)
    if count := losses.said_missing:
        spellings = all_quoted(sorted(losses.spellings), 8)
        table.notes.append(f"Read as missing: {spellings} ({counted(count, 'cell')}).")


def _without_total_labels(original: pl.Series, strays: pl.Series) -> pl.Series:
    """The word "Total" among numbers is no fault; its row is reported as a total."""
    if strays.is_empty():
        return strays
    texts = original.gather(strays).cast(pl.String)
    return strays.filter(~texts.str.contains(TOTAL) & ~texts.str.contains(AVERAGE))


def _stray_caveat(name: str, strays: Strays, format: CellFormat) -> str:
    pairs = zip(strays.rows, strays.cells, strict=True)
    examples = (f"row {row} {quoted(cell, 30)}" for row, cell in pairs)
    expected = _EXPECTED.get(format.type, "a finite number")
    remedy = "Correct the source, or keep the column as written with --as-text."
    return (
        f"In {quoted(name)}, what is not {expected} counts as missing: "
        f"{listed(examples, total=strays.total)}. {remedy}"
    )


def _suspect_sentinel(table: Table, values: pl.Series, lowest: object) -> None:
    others = values.filter(values != lowest)
    if len(others) and not (others < float(str(lowest)) / 2).any():
        code = f"{lowest:g}"
        table.caveats.append(
            f"{quoted(values.name)} holds {code}, far below its other values. "
            f"If that stands for a missing value, pass --missing={code}."
        )
