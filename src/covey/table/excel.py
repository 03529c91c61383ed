"""Write a table as an Excel workbook."""

from pathlib import Path
from typing import IO, Any

import polars as pl

from covey.errors import CoveyError

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_TIME_FORMATS: dict[object, str] = {
    pl.Date: "yyyy-mm-dd",
    pl.Datetime: "yyyy-mm-dd hh:mm:ss",
    pl.Duration: "[h]:mm:ss",
}


def check_height(target: str | Path, rows: int) -> None:
    """Refuse more rows than the target's format holds."""
    if rows > _EXCEL_ROWS and Path(target).suffix.lower() == ".xlsx":
        raise CoveyError("The table has more rows than Excel holds. Write CSV or Parquet.")


def write_excel(frame: pl.DataFrame, file: IO[bytes]) -> None:
    """One sheet, in which every text stays text."""
    import xlsxwriter

    texts = (column.str.len_chars() for column in frame if column.dtype == pl.String)
    is_long = any((lengths > _EXCEL_CHARACTERS).any() for lengths in texts)
    if len(frame) > _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS or is_long:
        raise CoveyError(
            "The table or one of its cells is too large for Excel. Write CSV or Parquet."
        )
    frame = pl.DataFrame([_for_excel(column) for column in frame])
    settings = {"constant_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}
    try:
        with xlsxwriter.Workbook(file, settings) as book:
            book.set_properties({"author": "Covey"})  # By this a later run may replace it.
            sheet = book.add_worksheet("labels")
            sheet.add_write_handler(str, write_cell_text)
            sheet.add_write_handler(float, _write_float)
            shown = [_number_format(dtype) for dtype in frame.dtypes]
            looks = {text: book.add_format({"num_format": text}) for text in shown if text}
            styles = [looks.get(text) for text in shown]
            sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, frame.width - 1, 18)
            for i, row in enumerate(frame.iter_rows(), 1):
                for j, value in enumerate(row):
                    if value is not None:
                        sheet.write(i, j, value, styles[j])
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(str(error)) from error


def _number_format(dtype: pl.DataType) -> str:
    """Excel's own would drop a decimal's last zeros, and round an integer of 12 digits."""
    if isinstance(dtype, pl.Decimal) and dtype.scale:
        return "0." + "0" * dtype.scale
    if dtype.is_integer() or dtype.is_decimal():
        return "0"
    return _TIME_FORMATS.get(dtype.base_type(), "")


class _AllDigits(float):
    """XlsxWriter prints 16 digits of a number, and some floats need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self))


def _write_float(page: Any, row: int, column: int, value: float, look: Any = None) -> int:
    return page.write_number(row, column, _AllDigits(value), look)


def _for_excel(column: pl.Series) -> pl.Series:
    """Excel keeps 15 digits, has no NaN, and knows no date before 1900."""
    if column.dtype.is_float():
        return column.fill_nan(None)
    is_long = (
        column.dtype.is_numeric() and (column.to_physical().cast(pl.Float64).abs() >= 1e15).any()
    )
    is_early = column.dtype in (pl.Date, pl.Datetime) and (column.dt.year() < 1900).any()
    return column.cast(pl.String) if is_long or is_early else column


def write_cell_text(page: Any, row: int, column: int, text: str, look: Any = None) -> int:
    """Whatever its options, XlsxWriter takes "{=...}" for a formula and "<r>...</r>" for XML."""
    text = text[:_EXCEL_CHARACTERS]  # It gives up the rest of a row after a longer one.
    if text.startswith("<r>") and text.endswith("</r>"):
        return page.write_rich_string(row, column, "<", "r", text[2:], *([look] if look else []))
    return page.write_string(row, column, text, look)
