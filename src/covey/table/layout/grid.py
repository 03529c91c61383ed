"""Cut the table out of a grid of text, and say what was left around it."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Ints
from covey.errors import CoveyError
from covey.table.cell_format import PADDING, trimmed
from covey.table.column_names import unique_names
from covey.table.dashes import says_dash_is_zero
from covey.table.layout.body import EMPTY, HEADING, OTHER_TABLE, find_other_rows
from covey.table.layout.cell_classes import NUMBER, Window
from covey.table.layout.header import column_names, find_header
from covey.table.layout.overflow import report_overflow
from covey.table.messages import all_quoted, counted, quoted, row_list
from covey.table.read_options import ReadOptions
from covey.table.table import Cells

_MARK = r"(?:[a-z]{1,2}|[*†‡]+|\[\w{1,2}\]|\(\w{1,2}\))"
_FOOTNOTE = rf"^{_MARK}(?:, ?{_MARK})*$"


@dataclass(frozen=True)
class Layout:
    """A table, and where its cells lie in the grid."""

    cells: Cells
    rows: Ints
    columns: dict[str, int]


def find_table(grid: pl.DataFrame, options: ReadOptions) -> Layout:
    """Find the header, the data rows and the columns in a grid whose cells are all text."""
    asked = _asked_header(options.header, len(grid))
    depth = (asked.stop if asked else 0) + max(30, min(400, 100_000 // max(1, grid.width)))
    window = Window.of(grid.head(depth)) if not grid.is_empty() else None
    if window is None or not window.breadth:
        raise CoveyError("It is empty. Give a table with a header and some rows.")
    header = find_header(window) if asked is None else asked
    texts = [window.texts[row] for row in header]
    others = find_other_rows(grid[header.stop :], window, texts, options.keep_rows)
    others = {header.stop + row: kind for row, kind in sorted(others.items())}
    rows = np.delete(np.arange(len(grid)), [*range(header.stop), *others])
    if not len(rows):
        raise CoveyError(
            'It has a header but no rows. If its only row is data, pass --header "none".'
        )
    body = grid[rows] if rows[-1] - rows[0] >= len(rows) else grid[int(rows[0]) : int(rows[-1]) + 1]
    cells = Cells(body, row_numbers=rows + 1)
    _report_rows(cells, grid, window, header, others)
    columns = _name_columns(cells, window, header, asked is not None)
    cells.dash_is_zero = says_dash_is_zero(_notes(grid, header, others))
    _add_sections(cells, grid, rows, [row for row, kind in others.items() if kind == HEADING])
    if not header and asked is None:
        cells.caveats.append(
            f"Row {header.stop + 1} looks like data, so the columns are named x0, x1 and so on. "
            f"If it is the header, pass --header {header.stop + 1}."
        )
    return Layout(cells, rows, columns)


def _asked_header(given: str | int | None, height: int) -> range | None:
    if given is None:
        return None
    if str(given).lower() in ("none", "0", "false"):
        return range(0)
    match = re.fullmatch(r"(\d{1,9})(?:(?:-|\.\.)(\d{1,9}))?", str(given).strip())
    if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]) <= height:
        raise CoveyError(
            f"--header {quoted(given)} is not one of its {counted(height, 'row')}. "
            'Give a row such as 5, a range such as 5-7, or "none".'
        )
    return range(int(match[1]) - 1, int(match[2] or match[1]))


def _report_rows(
    cells: Cells, grid: pl.DataFrame, window: Window, header: range, others: dict[int, str]
) -> None:
    """Report the position of the header, and the rows that were left out."""

    def described(rows: list[int]) -> str:
        if rows[0] >= header.stop:  # They may be data, with a value in a private column only.
            return row_list([row + 1 for row in rows])
        firsts = [_first_text(grid, row) for row in rows[:3]]
        more = " and so on" if len(rows) > 3 else ""
        return f"{row_list([row + 1 for row in rows])} ({all_quoted(firsts)}{more})"

    if header and header != range(1):
        cells.notes.append(f"The header is on {row_list([row + 1 for row in header])}.")
    if above := [row for row in range(header.start) if len(window.filled(row))]:
        cells.notes.append(f"Left out above the table: {described(above)}. See --header.")
    last = next(row for row in reversed(range(len(grid))) if row not in others)
    for kind in dict.fromkeys(others.values()):
        rows = [row for row, own in others.items() if own == kind]
        if kind == EMPTY:
            if inside := [row + 1 for row in rows if row < last]:
                cells.notes.append(f"Left out as empty: {row_list(inside)}.")
        elif kind == OTHER_TABLE:
            cells.caveats.append(
                f"Left out as {kind}: {described(rows)}. To read that one, pass --header "
                f"{rows[0] + 1}; to read both as one, --keep-rows."
            )
        else:
            cells.notes.append(f"Left out as {kind}: {described(rows)}. See --keep-rows.")


def _notes(grid: pl.DataFrame, header: range, others: dict[int, str]) -> list[str]:
    """The rows above the header, and the last of those left out below it, each as one line."""
    rows = [*range(header.start), *[row for row in others if others[row] != EMPTY][-100:]]
    return [" ".join(cell.strip(PADDING) for cell in row if cell) for row in grid[rows].rows()]


def _first_text(grid: pl.DataFrame, row: int) -> str:
    return next((text for cell in grid.row(row) if cell and (text := cell.strip(PADDING))), "")


def _name_columns(cells: Cells, window: Window, header: range, is_asked: bool) -> dict[str, int]:
    """Name the columns of `cells`, and drop spacers and footnote marks."""
    body = cells.frame
    rows = [row for row in header if len(header) == 1 or not window.has_numbering(row)] or header
    texts = [window.texts[row] for row in rows]
    kept, marks = [], []
    for j in range(body.width):
        heads = [row[j] for row in texts if row[j]]
        if heads and (len(texts) == 1 or not all(re.match(_FOOTNOTE, head) for head in heads)):
            kept.append(j)
            continue
        filled = trimmed(body.to_series(j).drop_nulls())
        filled = filled.filter(filled != "")
        follows_numbers = bool(header) and j > 0 and window.usual[j - 1] == NUMBER
        if (
            follows_numbers
            and len(filled) <= 0.6 * len(body)
            and filled.str.contains(_FOOTNOTE).all()
        ):
            marks += [j + 1] * (len(filled) > 0)
        elif heads or len(filled):
            kept.append(j)
    if texts:
        wanted, titles = column_names([[row[j] for j in kept] for row in texts])
        wanted[0] = re.sub(r"^# (?=[a-z_]+$)", "", wanted[0])
    else:
        wanted, titles = [f"x{j}" for j in range(len(kept))], [""] * len(kept)
    names = unique_names(wanted)
    cells.frame = pl.DataFrame(
        [body.to_series(j).alias(n) for n, j in zip(names, kept, strict=True)]
    )
    cells.titles = {name: title for name, title in zip(names, titles, strict=True) if title}
    if marks:
        numbers = ", ".join(map(str, marks))
        cells.notes.append(f"Left out as footnote marks: the unnamed columns at {numbers}.")
    if renamed := [name for name, old in zip(names, wanted, strict=True) if name != old]:
        cells.notes.append(f"Columns without a name of their own became {all_quoted(renamed)}.")
    named = max((j + 1 for j, name in enumerate(wanted) if name), default=0)
    report_overflow(cells, named, None if is_asked else header)
    return dict(zip(names, kept, strict=True))


def _add_sections(cells: Cells, grid: pl.DataFrame, rows: Ints, headings: list[int]) -> None:
    """Add the section headings as a column, if each section lists the same names."""
    first = cells.frame.to_series(0)
    if len(headings) < 2 or headings[0] > rows[0]:
        return
    texts = [_first_text(grid, row) for row in headings]
    sections = pl.Series(texts).gather(np.searchsorted(headings, rows) - 1)
    pairs = pl.DataFrame({"first": first, "section": sections})
    if first.n_unique() <= len(first) / 2 and not pairs.is_duplicated().any():
        name = unique_names([*cells.frame.columns, "section"])[-1]
        cells.frame = cells.frame.with_columns(sections.alias(name))
        cells.notes.append(f"The headings became the column {quoted(name)}.")
