"""Report every filled cell that reading turned into a missing value."""

import polars as pl

from covey.table.formats import CellFormat
from covey.table.table import Table
from covey.table.values.missing import has_value, trimmed
from covey.table.values.words import AVERAGE, TOTAL
from covey.table.wording import all_quoted, counted, listed, quoted

_EXPECTED = {
    "yes/no": "yes or no",
    "ordered": "on its scale",
    "date": "a date",
    "datetime": "a date",
}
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


def report_losses(table: Table) -> None:
    """Add to a table's notes and caveats what became of cells that hold no usable value."""
    spellings: set[str] = set()
    count = 0
    for original, typed in zip(table.original, table.data, strict=True):
        format = table.formats[typed.name]
        strays = stray_cells(original, typed, format)
        if len(faults := _without_total_labels(original, strays)):
            table.caveats.append(_stray_caveat(table, original, faults, format))
        lost = _lost_cells(original, typed)
        if len(lost) > len(strays) and original.dtype == pl.String:
            said = trimmed(original.gather(lost.filter(~lost.is_in(strays.implode()))))
            count += int((said != "").sum())
            spellings |= set(said.unique()) - {""}
        if typed.dtype.is_numeric() and (lowest := typed.min()) in _SENTINELS:
            _suspect_sentinel(table, typed, lowest)
    if count:
        table.notes.append(
            f"Read as missing: {all_quoted(sorted(spellings), 8)} ({counted(count, 'cell')})."
        )


def _without_total_labels(original: pl.Series, strays: pl.Series) -> pl.Series:
    """The word "Total" among numbers is no fault; its row is reported as a total."""
    if strays.is_empty():
        return strays
    texts = original.gather(strays).cast(pl.String)
    return strays.filter(~texts.str.contains(TOTAL) & ~texts.str.contains(AVERAGE))


def _stray_caveat(table: Table, original: pl.Series, strays: pl.Series, format: CellFormat) -> str:
    examples = (f"row {table.row_number(i)} {quoted(original[i], 30)}" for i in strays.head(5))
    expected = _EXPECTED.get(format.type, "a finite number")
    remedy = "Correct the source, or keep the column as written with --as-text."
    return (
        f"In {quoted(original.name)}, what is not {expected} counts as missing: "
        f"{listed(examples, total=len(strays))}. {remedy}"
    )


def _suspect_sentinel(table: Table, values: pl.Series, lowest: object) -> None:
    others = values.filter(values != lowest)
    if len(others) and not (others < float(str(lowest)) / 2).any():
        code = f"{lowest:g}"
        table.caveats.append(
            f"{quoted(values.name)} holds {code}, far below its other values. "
            f"If that stands for a missing value, pass --missing={code}."
        )
