"""Excel and OpenDocument workbooks."""

import io
from dataclasses import replace
from typing import Any

import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from covey.errors import CoveyError
from covey.io import limits
from covey.io.sources.sheet_extents import check_workbook, check_xls
from covey.table.layout.grid import find_table
from covey.table.messages import all_quoted, first_line, quoted, suggestion
from covey.table.read_options import ReadOptions
from covey.table.table import Cells, series_of, text_of

Rows = list[list[Any]]


def read_workbook(data: bytes, options: ReadOptions) -> Cells:
    """Read the sheet that the options name, or else the one that holds the most numbers."""
    (check_workbook if data.startswith(b"PK") else check_xls)(data)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            names = book.sheet_names
            sheets = {name: _rows(book, name) for name in _candidates(book, options.sheet)}
    except CalamineError as error:
        raise CoveyError(
            f"The workbook is damaged or has a password ({first_line(error)}). "
            "Open it, and save it again as .xlsx or CSV."
        ) from error
    scores = {name: _score(rows) for name, rows in sheets.items()}
    # Sheets of a similar size are most often editions of one table, with the main one first.
    name = next(name for name, score in scores.items() if score >= 0.7 * max(scores.values()))
    cells = _table(sheets[name], options)
    limits.check_cells(cells.frame)
    if others := [other for other in names if other != name]:
        has_rival = any(score >= scores[name] / 3 for own, score in scores.items() if own != name)
        remark = f"Read the sheet {quoted(name)}. --sheet chooses another: {all_quoted(others)}."
        (cells.caveats if has_rival else cells.notes).insert(0, remark)
    return cells


def _candidates(book: CalamineWorkbook, asked: str | int | None) -> list[str]:
    names = book.sheet_names
    if asked is None:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        shown = [sheet for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if not sheets:
            raise CoveyError("The workbook has no sheet of cells. Give one that holds a table.")
        return [sheet.name for sheet in shown or sheets]
    wanted = str(asked).strip()
    if same := [name for name in names if name.strip().casefold() == wanted.casefold()]:
        return same[:1]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    raise CoveyError(f"--sheet: there is no sheet {quoted(wanted)}. {suggestion(wanted, names)}")


def _rows(book: CalamineWorkbook, name: str) -> Rows:
    """A sheet's values. A cell merged down several rows belongs to each of them."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.end:
        limits.check_grid(sheet.end[0] + 1, sheet.end[1] + 1)
    rows: Rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _score(rows: Rows) -> float:
    """Score a sheet by how much numeric data it holds. Notes and code lists are mostly words."""
    step = len(rows) // 500 + 1
    score = 0.0
    for row in rows[::step]:
        filled = [cell for cell in row if cell != ""]
        numbers = sum(
            not isinstance(cell, str) or cell.lstrip("-")[:1].isdigit() for cell in filled
        )
        score += (numbers + 0.1 * len(filled)) * (1 if len(filled) > 1 else 0.05)
    return score * step


def _table(rows: Rows, options: ReadOptions) -> Cells:
    # One stray cell far to the right brings many empty columns, which need no work.
    columns = [
        [] if column.count("") == len(column) else list(map(_plain, column))
        for column in zip(*rows, strict=True)
    ]
    texts = (pl.Series(str(j), list(map(text_of, c)), pl.String) for j, c in enumerate(columns))
    grid = pl.DataFrame([text if len(text) else text.clear(len(rows)) for text in texts])
    layout = find_table(grid, options)
    kept = layout.rows.tolist()
    # The sheet's own values say more than their text: 1.234 is no thousand there.
    typed = [series_of(name, [columns[j][i] for i in kept]) for name, j in layout.columns.items()]
    return replace(layout.cells, frame=layout.cells.frame.with_columns(typed))


def _plain(value: Any) -> Any:
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if isinstance(value, CellError):
        return value.value
    return None if value == "" else value
