"""Rows that have more cells than the header has names, as an unquoted delimiter makes them."""

import polars as pl

from covey.errors import CoveyError
from covey.table.cell_format import SAMPLE
from covey.table.messages import counted, row_list
from covey.table.table import Cells

_REMEDY = "Put quotes around any cell that holds the delimiter"
_NUMBER, _SPACED = r"^\s*[-+]?[\d.,]+\s*$", r"^ \S"
_MOST = 0.8


def report_overflow(cells: Cells, named: int, header: range | None) -> None:
    """Warn of rows that go on after the `named` columns. Refuse if most have shifted cells.

    `header` is None if the user gave its rows, and so has seen how they fit.
    """
    frame = cells.frame
    if named in (0, frame.width) or cells.row_numbers is None:
        return
    is_long = frame.to_series(named).is_not_null()
    rows = cells.row_numbers[is_long.to_numpy()].tolist()
    if not rows:
        return
    found = f"{len(rows):,} of {counted(len(frame), 'row')} {'are' if rows[1:] else 'is'}"
    found += f" longer than the header ({row_list(rows)})"
    is_shifted = 2 * len(rows) >= len(frame) and _is_shifted(frame, is_long, named)
    if is_shifted and header:
        span = f"{header.start + 1}-{header.stop}" if header[1:] else header.stop
        raise CoveyError(
            f"{found}, and their values lie in the wrong columns. {_REMEDY}, or export the table "
            f"again. To read it as it is, pass --header {span}."
        )
    if is_shifted or len(rows) < len(frame):
        cells.caveats.append(f"{found}, so values may lie in the wrong columns. {_REMEDY}.")


def has_split_text(rows: pl.DataFrame) -> bool:
    """Whether a column starts with a space, unlike most, as the end of "Yes, always" would."""
    spaced = [_share(column, _SPACED) > _MOST for column in rows if _share(column, _NUMBER) < _MOST]
    numbers = [_share(column, _SPACED) > 0 for column in rows if _share(column, _NUMBER) >= _MOST]
    return any(spaced) and not all(spaced) and sum(spaced) + sum(numbers) <= (rows.width - 1) / 2


def _is_shifted(frame: pl.DataFrame, is_long: pl.Series, named: int) -> bool:
    """Whether the long rows have text where the others have numbers, or the reverse."""
    long, sound = (frame.filter(mask).head(SAMPLE) for mask in (is_long, ~is_long))
    pairs = zip(long.get_columns()[:named], sound.get_columns(), strict=False)
    return has_split_text(long) or any(
        abs(_share(one, _NUMBER) - _share(other, _NUMBER)) > _MOST
        for one, other in pairs
        if one.count() and other.count() > 1
    )


def _share(column: pl.Series, pattern: str) -> float:
    return int(column.str.contains(pattern).sum()) / max(1, column.count())
